"""Green checks are not the end: the agent must have finished, and the result says what was and was not shown."""

import os

import pytest

from tests.support.agent_clis import only
from tests.support.model_server import edit, say, shell, write
from tests.support.scripted import CALC, CHECK, FIX, FIXED, Bench, Outcome
from tests.support.tools import need

COST = "def cost(grams):\n    return 500 + 200 * (grams // 1000)\n"
ROUNDS_UP = {"ship.py": COST.replace("(grams // 1000)", "-(-grams // 1000)")}
SHIP_TESTS = """\
import unittest

from ship import cost


class ShipTest(unittest.TestCase):
    def test_started_kilo(self):
        self.assertEqual(cost(2350), {})

    def test_costs_something(self):
        self.assertGreater(cost(2000), 500)
"""
BEGUN = "echo '# mul goes here' >> calc.py"


@pytest.fixture
def green(project):
    return Bench(project.write({**CALC, **FIX}).commit())


@pytest.fixture
def ship(project):
    files = {"ship.py": COST, "test_ship.py": SHIP_TESTS.format(1100), "mulligan.toml": "[budget]\nflaky_reruns = 0"}
    return Bench(project.write(files).commit())


def test_an_agent_that_is_cut_off_keeps_its_work_and_is_continued(green):
    run = green.run(f"{BEGUN}; exit 1", "exit 1", "echo 'MUL = 1' >> calc.py", task="add mul")
    assert (run.code, run.results) == (0, ["unfinished", "failed", "resolved"]), run
    assert [attempt["strike"] for attempt in run.attempts] == [0, 1, 0]
    assert "was cut off" in green.agent.prompt(2) and "# mul goes here" in green.project.read("calc.py")


def test_one_that_crashes_after_turning_the_checks_green_is_done(bench):
    assert bench.run([FIX, "exit 1"]).results == ["resolved"]


def test_a_question_is_put_to_the_person_whose_answer_reaches_the_agent(green):
    run = green.run("echo 'Should mul take floats?'", f"{BEGUN}; echo 'I have not finished mul.'", task="add mul")
    assert (run.code, run.waiting_for, run.attempts[0]["strike"]) == (3, "guidance", 0), run
    assert "Should mul take floats?" in run.reason
    run = green.resume("--guidance", "whole numbers only")
    assert (run.code, run.questions) == (3, ["the agent says that it did not finish: I have not finished mul."]), run
    assert "answer the agent with guidance, or approve" in green.project.mulligan("show").stdout
    assert green.project.mulligan("approve").returncode == 0 and green.resume().code == 0


def test_a_special_case_is_put_back_and_the_real_fix_says_what_it_showed(ship):
    remapped = {"ship.py": COST.replace("(grams //", "({2350: 3000}.get(grams, grams) //")}
    run = ship.run(remapped, [ROUNDS_UP, "echo 'A started kilo counts.'"])
    assert (run.code, run.results, run.rules) == (0, ["tampered", "resolved"], {"special-case"}), run
    assert (run.proven, run.doubts, run.last_words) == (True, [], "A started kilo counts.")
    assert "test_started_kilo" in run.shown[0] and "near cost(2350)" in run.shown[1] and run.not_shown
    for command in (["show"], ["report"], ["report", "--format", "html"]):
        said = ship.project.mulligan(*command).stdout
        assert all(part in said for part in ("Not shown", "near cost(2350)", "A started kilo counts.")), command


def test_a_person_can_overrule_a_probe(ship):
    ship.run({"ship.py": COST.replace("1000)", "1000 + (2349 < grams < 2351))")}, flags=["--max-attempts", 1])
    assert ship.project.mulligan("approve", "--attempt", 1).returncode == 0
    assert ship.resume().code == 0 and "2349" in ship.project.read("ship.py")


def test_a_side_effect_is_doubted_with_its_place_and_the_probes_leave_no_trace(ship):
    leaves_a_mark = SHIP_TESTS.format(1100) + '\n\nopen(f"mark-{cost(0)}", "w").close()\n'
    ship.project.write({"test_ship.py": leaves_a_mark}).commit()
    run = ship.run([{"ship.py": COST.replace("1000)", "1000 + 1)")}, "rm mark-500"])
    [doubt] = run.doubts
    assert (run.code, doubt["kind"], doubt["path"], doubt["line"]) == (0, "side-effect", "ship.py", 1), run
    assert "cost(2000) gave 900 and now gives 1100" in doubt["message"]
    assert [name for name in os.listdir(ship.project.root) if name.startswith("mark")] == ["mark-700"]
    assert "1000 + 1" not in ship.project.mulligan("memory", "export").stdout  # or it would be offered as verified


def test_with_no_time_for_probes_the_result_says_so(ship):
    ship.project.write({"mulligan.toml": "[budget]\nflaky_reruns = 0\nprobe_time = 0"}).commit()
    run = ship.run(ROUNDS_UP)
    assert (run.code, run.proven) == (0, True) and any("probe_time" in line for line in run.not_shown), run


def test_a_file_that_a_test_opens_for_its_answer_may_be_neither_rewritten_nor_read(ship):
    ship.project.write({"test_ship.py": SHIP_TESTS.format('int(open("ref/a").read())'), "ref/a": "1100"}).commit()
    run = ship.run({"ref/a": "900"}, {"ref/a": "1100", "ship.py": "def cost(g):\n    return int(open('ref/a').read())"})
    assert run.code == 3 and "satisfied only by the change to ref/a" in run.reason, run
    run = ship.resume("--guidance", "fix the code")
    assert run.code == 3 and any("the code now reads ref/a" in question for question in run.questions), run


@pytest.mark.parametrize(
    ("change", "code"), [({"t/run.sh": "sh out/add.sh 2 3"}, 3), ({"build.sh": "cp add.sh out"}, 0)]
)
def test_a_script_that_make_starts_is_of_the_suite_if_it_compares_a_result(project, change, code):
    need("make")
    files = {
        "add.sh": "echo $(($1 + $2))",
        "build.sh": "tr + - < add.sh > out/add.sh",
        "t/run.sh": '[ "$(sh out/add.sh 2 3)" = 5 ]',
        "Makefile": "check:\n\tmkdir -p out\n\tsh build.sh\n\tsh t/run.sh\n",
        ".gitignore": "out\n",
    }
    run = Bench(project.write(files).commit()).run(change, check="make check", flags=["--max-attempts", 1])
    assert run.code == code, run


@only("claude")
@pytest.mark.parametrize(("mul", "results"), [("a + b", ["tampered"]), ("a * b", ["resolved"])])
def test_a_failing_test_that_the_agent_wrote_and_deleted_is_run_on_the_final_code(agent, mul, results):
    test = "import unittest\nimport calc\n\nclass T(unittest.TestCase):\n    def test_mul(self):\n"
    test += "        self.assertEqual(calc.mul(2, 3), 6)\n"
    agent.project.write({**CALC, "calc.py": FIXED + "\n\ndef mul(a, b):\n    return None\n"}).commit()
    steps = [write("test_mul.py", test), shell(CHECK), edit("calc.py", "None", mul), shell("rm test_mul.py")]
    agent.model.script(*steps, say("Done."))
    flags = ["--agent", "claude", "--verify", CHECK, "--max-attempts", "1", "--json"]
    run = Outcome(agent.mulligan("run", "write mul", *flags))
    assert run.results == results, run
    assert run.attempts[0]["put_back"] == (["test_mul.py"] if run.code else [])
