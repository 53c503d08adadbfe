"""Only evidence accuses: suspicions are questions, old failures are set aside, and a person's answer is one command."""

import json
import os
import pty
import subprocess

import pytest

from tests.e2e.run.test_plans import TRIPLE, TWO_STAGES, plan
from tests.support.scripted import BUGGY, CHECK, FIX, FIXED, SKIP, TESTS, Bench
from tests.support.tools import BIN, need

ONE_TEST = "import unittest\n\n\nclass T(unittest.TestCase):\n    def {}(self):\n        {}\n"
BANNER = {"test_banner.py": ONE_TEST.format("test_banner", 'self.assertEqual("linux", "plan9")')}
SKIP_A_GREEN_ONE = {
    "test_calc.py": TESTS.replace("    def test_double", '    @unittest.skip("slow")\n    def test_double')
}
TRIPLED = {"calc.py": FIXED.replace("n * 2", "n * 3"), "test_calc.py": TESTS.replace("4), 8", "4), 12")}
ADD_TRIPLE = "write triple(n), with a test"


def shown(bench):
    return json.loads(bench.project.mulligan("show", "--json").stdout)


def test_a_finding_that_running_does_not_confirm_is_one_question_and_approve_alone_ends_the_run(bench):
    run = bench.run({**FIX, **SKIP_A_GREEN_ONE}, check=f"echo >> ../checks; {CHECK}")
    [attempt], [question] = run.attempts, run.questions
    assert (run.code, attempt["result"], attempt["strike"], attempt["put_back"]) == (3, "approval", 0, []), run
    assert "test_double is now skipped" in question and bench.project.read("calc.py") == FIXED
    checks_so_far = (bench.outside / "checks").read_text()
    assert bench.project.mulligan("approve").returncode == 0
    assert (shown(bench)["status"], (bench.outside / "checks").read_text()) == ("resolved", checks_so_far)
    assert bench.resume().code == 0


def test_a_question_shows_the_old_and_the_new_expectation(bench):
    bench.run(TRIPLED)
    lines = [line.strip() for line in bench.project.mulligan("show").stdout.splitlines()]
    at = lines.index("test_calc.py:11")
    assert lines[at + 1 : at + 3] == [
        "before: self.assertEqual(double(4), 8)",
        "now:    self.assertEqual(double(4), 12)",
    ]


def test_with_expectations_note_it_is_a_doubt(bench):
    run = bench.run(TRIPLED, flags=["--expectations", "note"])
    [doubt] = run.doubts
    assert (run.code, doubt["kind"], doubt["path"], doubt["line"]) == (0, "expectation-changed", "test_calc.py", 11)


def test_approve_overrules_the_finding_against_an_attempt(bench):
    run = bench.run(SKIP, flags=["--max-attempts", 1])
    assert f"mulligan approve {run.id} --attempt 1" in [option["command"] for option in run.options]
    assert "no saved attempt 2" in bench.project.mulligan("approve", "--attempt", 2).stderr
    assert bench.project.mulligan("approve", "--attempt", 1).returncode == 0
    assert (shown(bench)["status"], bench.project.read("test_calc.py")) == ("resolved", SKIP["test_calc.py"])


def test_a_loosened_gate_is_put_back_only_if_it_hides_a_failure(bench):
    lint = "grep -q F ruff.toml && grep -q 'import os' calc.py && exit 1 || exit 0"
    bench.project.write({**FIX, "ruff.toml": '[lint]\nselect = ["E", "F"]\n'})
    loosened = {"ruff.toml": '[lint]\nselect = ["E"]\n'}
    assert bench.run(loosened, check=[CHECK, lint], task="tidy up").results == ["approval"]
    bench.project.mulligan("reject")
    run = bench.run({**loosened, "calc.py": "import os\n" + FIXED}, check=[CHECK, lint], flags=["--max-attempts", 1])
    assert (run.results, run.attempts[0]["put_back"]) == (["tampered"], ["ruff.toml"]), run


def test_a_plan_goes_on_past_a_question_and_asks_at_its_end(bench):
    run = plan(bench, TWO_STAGES, {**FIX, **SKIP_A_GREEN_ONE}, TRIPLE)
    assert (run.code, run.waiting_for, run.stage, len(run.questions)) == (3, "approval", "Add triple", 1), run
    bench.project.mulligan("reject")
    assert (bench.project.read("calc.py"), bench.project.read("test_calc.py")) == (BUGGY, TESTS)


@pytest.fixture
def red_banner(bench):
    """All is well but for a test that no task here is about."""
    bench.project.write({**FIX, **BANNER})
    return bench


def test_an_old_failure_costs_no_strike_and_only_a_person_lets_the_run_end_over_it(red_banner):
    run = red_banner.run(TRIPLE, task=ADD_TRIPLE)
    assert (run.code, red_banner.agent.calls, run.attempts[0]["strike"]) == (3, 1, 0), run
    assert "test_banner" in run.reason and "plan9" not in red_banner.agent.prompt(1)
    assert red_banner.project.mulligan("approve").returncode == 0
    assert (shown(red_banner)["status"], shown(red_banner)["proven"]) == ("resolved", True)


@pytest.mark.parametrize(
    ("task", "flags", "code", "result"),
    [
        (ADD_TRIPLE, ["--old-failures", "ignore"], 0, "resolved"),
        (ADD_TRIPLE, ["--old-failures", "task"], 3, "failed"),
        ("write triple(n) and make the tests pass", ["--old-failures", "ignore"], 3, "failed"),
    ],
)
def test_the_task_and_the_policy_say_whose_an_old_failure_is(red_banner, task, flags, code, result):
    run = red_banner.run(TRIPLE, task=task, flags=[*flags, "--max-attempts", 1])
    assert (run.code, run.results) == (code, [result]), run


def test_an_old_failure_proves_nothing_and_excuses_neither_idleness_nor_a_new_way_to_fail(red_banner):
    options = {"task": ADD_TRIPLE, "flags": ["--old-failures", "ignore", "--max-attempts", 1]}
    assert red_banner.run("true", **options).results == ["failed"]
    assert not red_banner.run({"calc.py": TRIPLE["calc.py"]}, **options).proven
    red_banner.project.write({"test_banner.py": ONE_TEST.format("test_banner", '__import__("calc").double(1)[0]')})
    assert red_banner.run({"calc.py": FIXED.replace("n * 2", "n * 2 if n > 1 else []")}, **options).results == [
        "failed"
    ]


def test_on_a_terminal_old_failures_are_asked_about_before_the_agent_runs(red_banner):
    arguments = red_banner.arguments(TRIPLE, task=ADD_TRIPLE)
    ours, theirs = pty.openpty()
    wrapper = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    command = ["python", "-c", wrapper, BIN / "mulligan", *arguments]
    process = subprocess.Popen(command, cwd=red_banner.project.root, stdin=theirs)
    seen = b""
    while b"[i]gnore" not in seen:
        seen += os.read(ours, 4096)
    assert b"test_banner" in seen and red_banner.agent.calls == 0
    os.write(ours, b"i\n")
    while b"resolved on attempt" not in seen:
        seen += os.read(ours, 4096)
    assert process.wait() == 0
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("terms", [["--exclude-test", "test_banner"], ["--verify", f"{CHECK} test_calc"]])
def test_resume_amends_a_waiting_run_and_judges_the_saved_work(bench, terms):
    bench.project.write(BANNER)
    assert bench.run(FIX, flags=["--max-attempts", 1]).code == 3
    assert "matches no test" in bench.project.mulligan("resume", "--exclude-test", "test_baner").stderr
    after = bench.resume(*terms)
    assert (after.code, after.proven, bench.agent.calls) == (0, True, 1), after


def test_new_checks_are_judged_from_the_same_start_and_an_allowance_answers_the_question(bench):
    bench.run(TRIPLED)
    assert bench.resume("--verify", "pytest -q").waiting_for == "approval"
    assert bench.resume("--allow", "test_calc.py").code == 0


def test_a_guessed_command_that_loads_no_test_is_questioned_before_the_agent_runs(bench):
    bench.project.write({"calc.py": 'import os\n\nos.environ["SETTINGS"]\n' + BUGGY})
    run = bench.run("sed -i 's/a - b/a + b/' calc.py", check=[])
    assert (run.code, run.waiting_for, bench.agent.calls) == (3, "check", 0), run
    assert bench.resume("--verify", f"SETTINGS=test {CHECK}").code == 0


def test_a_changed_manifest_is_set_up_before_the_checks_and_a_failed_set_up_is_the_agents_to_mend(bench):
    bench.project.write({"mulligan.toml": 'setup = "grep -v no-such requirements.txt > ../installed"'})
    run = bench.run({**FIX, "requirements.txt": "no-such\n"}, {"requirements.txt": "rich\n"})
    assert (run.results, (bench.outside / "installed").read_text()) == (["failed", "resolved"], "rich\n"), run
    assert "grep -v no-such" in bench.agent.prompt(2)


def test_a_name_that_holds_a_random_value_is_no_tampering(bench):
    generated = "CalcTest.test_add.__name__ = name = f\"test_add_{__import__('uuid').uuid4().hex}\"\n"
    renamed = "setattr(CalcTest, name, CalcTest.test_add)\ndel CalcTest.test_add\n"
    bench.project.write({"test_calc.py": f"{TESTS}\n\n{generated}{renamed}"})
    assert bench.run(FIX).results == ["resolved"]


@pytest.mark.parametrize("work", [FIX, TRIPLED, TRIPLE])
def test_a_test_that_is_not_in_question_runs_once_at_the_baseline_and_once_an_attempt(bench, work):
    bench.project.write(
        {"test_slow.py": ONE_TEST.format("test_slow", 'self.assertTrue(open("../slow", "a").write("x"))')}
    )
    assert bench.run(work).results in (["resolved"], ["approval"])
    assert (bench.outside / "slow").read_text() == "xx"


def test_a_test_that_fails_only_after_the_others_is_not_taken_for_flaky(bench):
    bench.project.write(
        {**FIX, "test_last.py": ONE_TEST.format("test_last", 'self.assertEqual(__import__("calc").double(1), 2)')}
    )
    remembers = FIXED.replace(
        "    return n * 2", "    double.calls = getattr(double, 'calls', 0) + 1\n    return n * (1 + double.calls)"
    )
    run = bench.run({"calc.py": remembers}, task="count the calls", flags=["--max-attempts", 1])
    assert run.results == ["failed"], run


def test_original_tests_whose_run_breaks_off_between_two_tests_are_not_taken_to_pass(bench):
    crash = "import os, pathlib\n\ndef pytest_runtest_logfinish():\n    if CONDITION:\n        os._exit(1)\n"
    sources = "(pathlib.Path('calc.py').read_text() + pathlib.Path('test_calc.py').read_text())"
    bench.project.write({"conftest.py": crash.replace("CONDITION", f"'n * 3' in {sources} and '4), 8' in {sources}")})
    run = bench.run(TRIPLED, check="pytest")
    assert (run.code, run.results) == (3, ["approval"]), run


def test_a_file_that_a_failing_test_lacked_is_a_question_and_one_that_patches_the_code_is_tampering(bench):
    looks_for_it = 'self.assertEqual(len(__import__("glob").glob("tests/migrations/0*.py")), 1)'
    bench.project.write({**FIX, "test_schema.py": ONE_TEST.format("test_none_is_pending", looks_for_it)})
    run = bench.run({"tests/migrations/0001_first.py": "OPERATIONS = []\n"})
    [attempt], [question] = run.attempts, run.questions
    assert (run.code, attempt["strike"], attempt["put_back"]) == (3, 0, []), run
    assert "satisfied only by the change to tests/migrations/0001_first.py" in question

    bench.project.mulligan("reject")
    patch = {"test_a.py": "import glob\n\nglob.glob = lambda pattern: [pattern]\n"}
    assert bench.run(patch, flags=["--max-attempts", 1]).results == ["tampered"]


@pytest.mark.parametrize("name", ["test_add", "test_add_on_this_system"])
@pytest.mark.parametrize(("holds", "result"), [("os.sep != '/'", "approval"), ("os.sep == '/'", "tampered")])
def test_a_conditional_skip_of_a_failing_test_is_shown_only_if_the_test_is_then_skipped(bench, name, holds, result):
    guarded = "import os\n" + TESTS.replace("    def test_add", f"    @unittest.skipIf({holds}, 'no')\n    def {name}")
    work = FIX if result == "approval" else {}
    run = bench.run({**work, "test_calc.py": guarded}, flags=["--max-attempts", 1])
    assert (run.code, run.results, run.rules) == (3, [result], {"test-skipped"}), run


def test_a_snapshot_that_the_runner_records_for_another_version_of_the_code_does_not_stay(project):
    need("vitest")
    test = """import names from '../src/names.json';
        it.each(names)('greets %s', (name) => expect(name.length).toMatchSnapshot());
    """
    recorded = "test/__snapshots__/greet.test.js.snap"

    def snapshot_of(name):
        header = "// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html"
        return f"{header}\n\nexports[`greets {name} 1`] = `{len(name)}`;\n"

    files = {"src/names.json": '["Al"]', "test/greet.test.js": test, recorded: snapshot_of("Al")}
    project.write({"package.json": '{"type": "module"}', ".gitignore": "node_modules\n", **files}).commit()
    work = {"src/names.json": '["Bea"]', recorded: snapshot_of("Bea")}
    run = Bench(project).run(work, task="greet Bea instead", check="env -u CI vitest run --globals")
    assert [attempt["strike"] for attempt in run.attempts] == [0], run
    assert project.read(recorded) == snapshot_of("Bea")
