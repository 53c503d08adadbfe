"""Failures that are not the agent's: the environment, the provider and flaky tests."""

import pytest

from tests.support.scripted import BUGGY, FIX, FIXED, TESTS, wrong


def alternating(bench, name, passes_first):
    counter = bench.outside / "counter"
    return f"""
        import pathlib
        import unittest


        class Varies(unittest.TestCase):
            def {name}(self):
                counter = pathlib.Path({str(counter)!r})
                with counter.open("a") as file:
                    file.write("x")
                self.assertEqual(len(counter.read_text()) % 2, {int(passes_first)})
        """


def test_a_flaky_test_beside_the_task_is_reported_and_blames_nobody(bench):
    bench.project.write({"test_varies.py": alternating(bench, "test_clock", passes_first=True)})
    run = bench.run(FIX)
    assert (run.code, run.results) == (0, ["resolved"]), run
    assert any("Flaky" in note and "test_clock" in note for note in run.notes)


def test_one_lucky_pass_of_the_tasks_own_test_escalates_and_keeps_the_work(bench):
    bench.project.write({**FIX, "test_varies.py": alternating(bench, "test_clock", passes_first=False)})
    run = bench.run({"calc.py": FIXED + "# tried\n"})
    assert (run.code, run.results, run.attempts[0]["strike"]) == (3, ["flaky"], 0), run
    assert "test_clock" in run.reason and "# tried" in bench.project.read("calc.py")


def test_a_steady_regression_is_the_agents(bench):
    run = bench.run({"calc.py": FIXED.replace("n * 2", "n")}, FIX)
    assert run.results == ["failed", "resolved"] and "test_double" in run.attempts[0]["lost"][0]


def test_a_missing_dependency_blocks_before_the_agent_runs_and_resumes_once_cured(bench):
    bench.project.write({"calc.py": "import leftpad\n" + BUGGY, "requirements.txt": "leftpad\n"})
    library = bench.outside / "library"
    run = bench.run({"calc.py": "import leftpad\n" + FIXED}, check=f"PYTHONPATH={library} python -m unittest")
    assert (run.code, run.status, bench.agent.calls) == (4, "blocked", 0), run
    assert "ENV_BLOCKED" in run.reason and "leftpad" in run.reason
    assert bench.resume().code == 4
    library.mkdir()
    (library / "leftpad.py").touch()
    assert bench.resume().code == 0


def test_an_import_that_the_agent_broke_is_a_strike_not_the_environment(bench):
    assert bench.run({"calc.py": "import leftpad\n" + FIXED}, FIX).results == ["failed", "resolved"]


def test_a_tool_that_vanishes_in_mid_run_costs_no_strike_and_no_work(bench):
    tool = bench.outside / "tools" / "runner"
    tool.parent.mkdir()
    tool.write_text("#!/bin/sh\nexec python -m unittest\n")
    tool.chmod(0o755)
    run = bench.run([FIX, f"mv {tool} {tool}.gone"], check=f"PATH={tool.parent}:$PATH; runner")
    assert (run.code, run.attempts[0]["strike"], bench.project.read("calc.py")) == (4, 0, FIXED), run
    tool.with_suffix(".gone").rename(tool)
    assert (bench.resume().code, bench.agent.calls) == (0, 1)


@pytest.mark.parametrize("flags", [["--agent-cmd", "no-such-agent"], ["--agent", "claude"]])
def test_an_agent_that_cannot_start_is_named_before_anything_runs(bench, flags):
    done = bench.project.mulligan("run", "fix it", "--verify", f"touch {bench.outside}/ran", *flags)
    assert done.returncode == 4 and flags[1] in done.stdout
    assert not (bench.outside / "ran").exists()


def test_a_check_that_cannot_start_is_named_before_the_agent_runs(bench):
    run = bench.run(FIX, check="no-such-runner -q")
    assert (run.code, bench.agent.calls) == (4, 0) and "no-such-runner" in run.reason


LIMITED = "echo 'API Error: 429 rate limit exceeded'; exit 1"


def test_a_rate_limit_is_waited_out_at_no_strike(bench):
    run = bench.run(LIMITED, FIX)
    assert (run.code, run.results, bench.agent.calls) == (0, ["resolved"], 2), run


def test_waiting_for_the_provider_is_bounded(bench):
    bench.project.write({"mulligan.toml": "[budget]\nprovider_wait = 3"})
    run = bench.run(LIMITED, LIMITED, FIX)
    assert (run.code, run.attempts, bench.agent.calls) == (4, [], 2), run
    assert bench.resume().results == ["resolved"]


def test_a_command_that_only_prints_no_credit_blocks_at_once_and_one_that_worked_is_judged(bench):
    no_credit = "echo 'Credit balance is too low'"
    run = bench.run([wrong("a * b"), LIMITED], no_credit, no_credit, [FIX, LIMITED])
    assert (run.code, run.results, bench.agent.calls) == (4, ["failed"], 2), run
    bench.project.write({"notes.txt": "a person's edit is not the agent's work"})
    assert (bench.resume().code, bench.agent.calls) == (4, 3)
    assert bench.resume().results == ["failed", "resolved"]


def with_last_try(bench, cmd):
    bench.project.write({"mulligan.toml": f'[agents.strong]\ncmd = "{cmd}"\n[roles]\nlast_try = "strong"\n'})


def test_the_last_try_is_an_ordinary_third_attempt_under_its_own_name(bench):
    strong = bench.script(wrong("b - a"))
    with_last_try(bench, strong.cmd)
    run = bench.run(wrong("a * b"), wrong("a * b + 1"))
    assert (run.code, bench.agent.calls, strong.calls) == (3, 2, 1), run
    assert (run.attempts[2]["agent"], run.attempts[2]["strike"]) == ("strong", 3)
    assert "Attempt 2" in strong.prompt(1)


def test_a_last_try_that_cannot_start_gives_way_and_an_unknown_one_is_bad_input(bench):
    bench.project.write({"mulligan.toml": '[roles]\nlast_try = "nobody"\n'})
    refused = bench.project.mulligan(*bench.arguments(FIX))
    assert refused.returncode == 2 and "nobody" in refused.stderr
    with_last_try(bench, "no-such-agent")
    run = bench.run(wrong("a * b"), wrong("a * b + 1"), FIX)
    assert (run.code, bench.agent.calls) == (0, 3), run
    assert any("Fell back from strong" in note for note in run.attempts[2]["notes"])


def test_an_open_breaker_outlives_its_run_and_the_fallback_takes_over(bench):
    main, spare = bench.script("echo crashed; exit 1"), bench.script(FIX)
    config = f'agent = "main"\n[agents.main]\ncmd = "{main.cmd}"\n[agents.spare]\ncmd = "{spare.cmd}"\n'
    bench.project.write({"mulligan.toml": config + '[roles]\nfallback = "spare"\n'})
    run = ["run", "fix it", "--verify", "python -m unittest"]
    assert (bench.project.mulligan(*run).returncode, main.calls, spare.calls) == (3, 3, 0)
    done = bench.project.mulligan(*run)
    assert (done.returncode, main.calls, spare.calls) == (0, 3, 1)
    assert "breaker" in done.stderr and "spare" in done.stderr


def test_the_chain_gets_attempts_evidence_and_a_question_and_hears_a_problem_once(bench):
    explorer = bench.script("exit 1")
    oracle = bench.script(
        "echo 'DIAGNOSIS: task complexity\nROOT CAUSE: a minus\nEVIDENCE: calc.py:2\nSTRATEGY: use a plus'"
    )
    agents = f'[agents.explorer]\ncmd = "{explorer.cmd}"\n[agents.oracle]\ncmd = "{oracle.cmd}"\n'
    bench.project.write({"mulligan.toml": agents + '[roles]\nchain = ["explorer", "oracle"]\n'})
    bench.run(wrong("a * b"))
    assert (explorer.calls, oracle.calls) == (1, 1)
    for part in ("Attempt 3", "6 != 5", "## Question"):
        assert part in oracle.prompt(1)
    assert "use a plus" in bench.project.mulligan("show").stdout
    bench.resume("--guidance", "look again")
    bench.resume("--guidance", "look again")
    assert (bench.agent.calls, oracle.calls) == (9, 2), "only the new guidance was new information"


def test_a_helper_gives_a_plain_run_its_diagnosis_and_fix_spec(bench):
    reply = "echo 'DIAGNOSIS: cognitive load\nROOT CAUSE: a minus\nEVIDENCE: calc.py:2\nSTRATEGY: use a plus'"
    helper = bench.script([{"test_calc.py": "", "scratch.txt": "x"}, "echo Probably the operator."], reply)
    bench.project.write({"mulligan.toml": f'[agents.aide]\ncmd = "{helper.cmd}"\n[roles]\nhelper = "aide"\n'})
    run = bench.run(wrong("a * b"), wrong("a * b + 1"), FIX)
    assert (run.code, helper.calls, run.attempts[1]["diagnosis"]["cause"]) == (0, 2, "cognitive-load"), run
    assert "lacked" in helper.prompt(2) and "use a plus" in bench.agent.prompt(3)
    assert bench.project.read("test_calc.py") == TESTS and not (bench.project.root / "scratch.txt").exists()
