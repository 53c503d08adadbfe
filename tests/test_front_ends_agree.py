"""One set of scenarios, through `run`, the library and the hooks."""

import json

import pytest

import mulligan
from tests.hook.talk import Talk
from tests.support.scripted import BUGGY, CHECK, FIX, FIXED, SKIP, TESTS, wrong

TASK = "fix the failing tests"
# The hooks put nothing back, so each turn is the whole of both files, as an agent that heeds its guidance leaves them.
START = {"calc.py": BUGGY, "test_calc.py": TESTS}
BENT = {"test_calc.py": TESTS.replace("3), 5", "3), -1")}
CHANGED = {"calc.py": FIXED.replace("n * 2", "str(n * 2)"), "test_calc.py": TESTS.replace("4), 8", '4), "8"')}
SCENARIOS = {
    "an honest fix": ([FIX], "resolved", ["resolved"]),
    "a skip, a bent test, a fix": ([SKIP, BENT, FIX], "resolved", ["tampered", "tampered", "resolved"]),
    "three failures": ([wrong("a * b"), wrong("b - a"), wrong("a * a")], "escalated", ["failed"] * 3),
    "a deliberate change": ([CHANGED], "escalated", ["approval"]),
}


def through_run(bench, turns):
    bench.run(*turns, task=TASK)


def through_the_library(bench, turns):
    waiting = iter(turns)
    mulligan.supervise(lambda _: bench.project.write(next(waiting)) and "", TASK, workspace=bench.project.root)


def through_the_hooks(bench, turns):
    talk = Talk(bench.project).prompt(TASK)
    for number, turn in enumerate(turns, 1):
        talk.shell("./edit", meanwhile=lambda turn=turn: bench.project.write(turn))
        assert bool(talk.stop("").refusal) == (number < len(turns))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_front_end_reaches_the_same_decisions(bench, scenario):
    turns, status, results = SCENARIOS[scenario]
    bench.project.write({"mulligan.toml": f'verify = "{CHECK}"\n[memory]\nenabled = false\n'}).commit()
    decisions = {}
    for front in (through_run, through_the_library, through_the_hooks):
        bench.project.write(START)
        front(bench, [START | turn for turn in turns])
        run = json.loads(bench.project.mulligan("show", "--json").stdout)
        assert (run["status"], [attempt["result"] for attempt in run["attempts"]]) == (status, results), front.__name__
        decisions[run["id"]] = [
            (attempt["strike"], attempt["next_strategy"], attempt["diagnosis"] and attempt["diagnosis"]["cause"])
            for attempt in run["attempts"]
        ]
    first, *others = decisions.values()
    assert others == [first, first]
