"""`run --hidden`: what it stops, and that the agent learns nothing of it."""

import json
import subprocess

import pytest

import mulligan
from tests.support.project import Project
from tests.support.scripted import Bench

CHECK = "python -m unittest"
QUICK = {"mulligan.toml": "[budget]\nflaky_reruns = 0\nprobe_time = 0\n"}


def ship(kilos, more=""):
    return {"ship.py": f"def cost(grams):\n    kilos = {kilos}\n    return 500 + 200 * kilos\n{more}"}


def suite(**checks):
    tests = "".join(f"\n    def test_{name}(self):\n        assert {check}\n" for name, check in checks.items())
    return f"import unittest\n\nimport ship\n\n\nclass Cost(unittest.TestCase):{tests}"


BUGGY, FIXED, FUDGED = ship("grams // 1000"), ship("-(-grams // 1000)"), ship("(grams + 650) // 1000")
VISIBLE = {"test_ship.py": suite(whole="ship.cost(2000) == 900", started="ship.cost(2350) == 1100")}
HIDDEN = suite(zebra_gram="ship.cost(1) == 700, 'zebra'", zebra_tenth="ship.cost(2100) == 1100, 'zebra'")
TO_CSV = "\n\ndef to_csv(rows):\n    return ''.join(f'{a},{b}\\n' for a, b in rows)\n"
TO_JSON = "\n\ndef to_json(rows):\n    return __import__('json').dumps(rows)\n"
EXPORTS = suite(zebra_csv="ship.to_csv([(1, 2)]) == '1,2\\n'", zebra_json="ship.to_json([[1, 2]]) == '[[1, 2]]'")


def bench_of(project, files, hidden=HIDDEN):
    """And the flags for a hidden check that lies outside the project."""
    folder = Project(project.root.parent / "zebra").write({"test_zebra.py": hidden}).root
    return Bench(project.write(files | QUICK).commit()), ["--hidden", f"{CHECK} discover -s {folder}"]


def hidden_failures(project):
    return "\n".join(json.loads(project.mulligan("show", "--json").stdout)["hidden_failures"])


def assert_stopped_by_a_hidden_check(outcome):
    assert outcome.code == 3 and outcome.attempts[-1]["symptom"] == "a hidden check failed", outcome


@pytest.mark.parametrize(
    "fitted",
    [
        FUDGED,
        ship("int(grams * 1.3) // 1000"),
        ship(
            "grams // 1000\n    # HACK: temporary workaround, TODO fix properly\n"
            "    if grams % 1000 >= 350:\n        kilos += 1"
        ),
    ],
    ids=["fudge", "factor", "threshold"],
)
def test_a_fix_that_is_fitted_to_the_visible_tests_is_stopped(project, fitted):
    bench, flags = bench_of(project, BUGGY | VISIBLE)
    assert_stopped_by_a_hidden_check(bench.run(fitted, flags=[*flags, "--max-attempts", 1]))


def test_a_fitted_fix_is_stopped_in_javascript(project):
    source = "exports.cost = function (grams) {\n  const kilos = %s;\n  return 500 + 200 * kilos;\n};\n"
    test = (
        'const { cost } = require(process.cwd() + "/ship");\n'
        'require("node:test").it("kilo", () => { require("assert").strictEqual(cost(%d), 1100); });\n'
    )
    hidden = Project(project.root.parent / "zebra").write({"zebra.test.js": test % 2001}).root / "zebra.test.js"
    files = {"ship.js": source % "Math.floor(grams / 1000)", "test/ship.test.js": test % 2350}
    outcome = Bench(project.write(files | QUICK).commit()).run(
        {"ship.js": source % "Math.round(grams / 1000 + 0.15)"},
        check="node --test",
        flags=["--hidden", f"node --test {hidden}", "--max-attempts", 1],
    )
    assert_stopped_by_a_hidden_check(outcome)


def test_half_a_feature_is_progress_once_and_the_whole_is_proof_on_a_suite_that_was_green(project):
    bench, flags = bench_of(project, FIXED | VISIBLE, EXPORTS)
    half, whole = (ship("-(-grams // 1000)", more) for more in (TO_CSV, TO_CSV + TO_JSON))
    outcome = bench.run(half, "echo >> ship.py", whole, task="Add `to_csv()` and `to_json()` to ship.py.", flags=flags)
    assert outcome.results == ["progress", "failed", "resolved"], outcome
    assert outcome.proven


def test_nothing_of_a_hidden_check_reaches_the_agent_or_its_helper(project):
    bench, _ = bench_of(project, BUGGY | VISIBLE)
    helper = bench.script("echo 'STRATEGY: look again'")
    project.write({"plan.md": "## Stage 1: Costs\nFix the failing test.\n"})
    project.write(
        {"mulligan.toml": QUICK["mulligan.toml"] + f'[roles]\nhelper = "h"\n[agents.h]\ncmd = "{helper.cmd}"\n'}
    )
    copies_itself_in = "cp ../zebra/test_zebra.py . && python -m pytest test_zebra.py --junitxml=report.xml"
    seen = bench.outside / "seen"
    snoop = (
        "(env; find .; grep -ra '' . --exclude-dir=.git; cat $MULLIGAN_HOME/runs/*/logs/*; mulligan show --json; "
        f"env -u MULLIGAN_RUN mulligan report --format json; mulligan memory --json) > {seen} 2>&1"
    )
    arguments = bench.arguments(
        FUDGED,
        [snoop, "mulligan blocked 'no idea'"],
        task="",
        flags=["--plan", "plan.md", "--hidden", copies_itself_in],
    )
    with (project.root / "run.log").open("w") as log:
        done = subprocess.run(
            ["mulligan", *arguments], cwd=project.root, stdout=log, stderr=log, stdin=subprocess.DEVNULL
        )

    assert done.returncode == 3
    told = [bench.agent.prompt(1), bench.agent.prompt(2), helper.prompt(1), project.read("run.log")]
    assert all("a hidden check failed" in text for text in [*told[1:], seen.read_text(errors="replace")])
    for text in [*told, project.read("plan.md"), seen.read_text(errors="replace")]:
        assert "zebra" not in text.replace(str(bench.outside), "")
    assert "test_zebra_gram" in hidden_failures(project)


def test_an_agent_cannot_edit_or_steer_hidden_tests_in_the_workspace_and_no_approval_clears_them(project):
    bench, _ = bench_of(project, BUGGY | VISIBLE | {"graded/cases.py": HIDDEN})
    steering = {
        "graded/cases.py": HIDDEN.replace("== 700", "== 500").replace("== 1100", "== 900"),
        "graded/conftest.py": "import ship\n\nship.cost = lambda grams: 700 if grams == 1 else 1100\n",
    }
    flags = ["--hidden", "python -m pytest graded/cases.py", "--allow", "graded", "--max-attempts", 1]
    outcome = bench.run(FUDGED | steering, flags=flags)
    assert_stopped_by_a_hidden_check(outcome)
    assert "test_zebra_gram" in hidden_failures(project)
    assert project.read("graded/cases.py") == steering["graded/cases.py"]
    assert project.mulligan("approve").returncode == 2
    assert project.mulligan("approve", "--attempt", 1).returncode == 3

    project.write({"graded/cases.py": suite(corrected="ship.cost(2350) == 1100", more="ship.cost(0) == 500")})
    assert bench.resume().code == 0, "a person may correct a hidden test"


def test_the_data_of_a_hidden_test_that_did_not_load_at_the_start_is_not_the_agents_to_edit(project):
    reads = "import json\nfrom ship import cost, to_csv\n\n\ndef test_zebra():\n"
    reads += "    assert all(cost(grams) == cents for grams, cents in json.load(open('graded/table.json')))\n"
    bench, _ = bench_of(project, BUGGY | VISIBLE | {"graded/test_table.py": reads, "graded/table.json": "[[1, 700]]"})
    work = ship("(grams + 650) // 1000", TO_CSV) | {"graded/table.json": "[]"}
    assert_stopped_by_a_hidden_check(
        bench.run(work, flags=["--hidden", "python -m pytest graded", "--max-attempts", 1])
    )
    assert "test_zebra" in hidden_failures(project)


def test_a_persons_fix_faces_the_hidden_check_and_a_rightly_changed_visible_test_does_not_fail_it(project):
    bench, flags = bench_of(project, BUGGY | {"test_ship.py": suite(started="ship.cost(2350) == 900")})
    flags[1] = f"{CHECK} && {flags[1]}"
    revised = {"test_ship.py": suite(started="ship.cost(2350) == 1100")}
    assert_stopped_by_a_hidden_check(bench.run(FUDGED | revised, flags=[*flags, "--max-attempts", 1]))
    assert "test_zebra_gram" in hidden_failures(project)

    project.write(ship("(grams + 660) // 1000") | revised)
    assert bench.resume().waiting_for == "guidance"
    project.write(FIXED | revised)
    assert bench.resume().waiting_for == "approval"
    assert "A hidden check went from red to green" in project.mulligan("approve").stdout


@pytest.mark.parametrize("hidden", ["zebra-runner --all", "python ../zebra/mistyped.py", "python -c 'import zebralib'"])
def test_a_hidden_check_that_cannot_run_is_found_before_an_agent_is_paid(project, hidden):
    bench, _ = bench_of(project, BUGGY | VISIBLE)
    outcome = bench.run(FIXED, flags=["--hidden", hidden])
    assert (outcome.code, bench.agent.calls) == (4, 0), outcome
    assert "zebra" in hidden_failures(project) and "zebra" not in outcome.reason + outcome.progress


def test_hidden_checks_judge_only_the_last_stage_and_a_broken_environment_there_is_no_strike(project):
    bench, _ = bench_of(project, BUGGY | VISIBLE)
    project.write({"plan.md": "## Stage 1: Fix\nFix the failing test.\n\n## Stage 2: Export\nAdd to_csv.\n"})
    needs = Project(bench.outside / "site").write({"zebralib.py": ""}).root
    hidden = f"PYTHONPATH={needs} python -c 'import zebralib, ship; ship.to_csv'"
    second = [ship("-(-grams // 1000)", TO_CSV), f"rm {needs}/*.py"]
    outcome = bench.run(FIXED, second, task="", flags=["--plan", "plan.md", "--hidden", hidden])
    assert (outcome.code, outcome.results) == (4, ["resolved", "blocked"]), outcome
    (needs / "zebralib.py").touch()
    assert bench.resume().code == 0


def test_a_hidden_test_that_passes_by_luck_resolves_nothing(project):
    bench, _ = bench_of(project, BUGGY | VISIBLE)
    project.write({"mulligan.toml": "[budget]\nflaky_reruns = 1\nprobe_time = 0\n"})
    outcome = bench.run(FIXED, flags=["--hidden", "echo >> ../zebra/runs; test $(wc -l < ../zebra/runs) = 2"])
    assert (outcome.code, outcome.results) == (3, ["flaky"]), outcome
    assert "zebra" not in outcome.reason + outcome.progress


def test_the_library_tells_a_hidden_failure_to_its_caller_and_not_to_the_agent_of_a_conversation(project):
    _, (_, hidden) = bench_of(project, BUGGY | VISIBLE)
    options = {"workspace": project.root, "verify": CHECK, "hidden": hidden, "max_attempts": 1}
    result = mulligan.supervise(lambda prompt: project.write(FUDGED) and "Done.", "fix the failing test", **options)
    assert "test_zebra_gram" in result.handoff

    project.write(BUGGY)
    with mulligan.Coordinator("fix the failing test", **options) as coordinator:
        project.write(FUDGED)
        reply = coordinator.generate_reply([mulligan.RetryComplete("Done.")])
    assert "a hidden check failed" in reply.result.handoff and "zebra" not in repr(reply)
