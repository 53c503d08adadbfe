"""One set of scenarios, through `run`, the library and the hooks. Rollback is off, as it always is in the hooks."""

import json
import os
import sys
from pathlib import Path

import pytest

import mulligan
from mulligan.journal.runs import Journal
from tests.hook.talk import CALC, FIX, SKIP, Talk, script
from tests.support.project import Project

TASK = "fix the failing tests"
WRONG = ("calc.py", "a - b", "b - a")
NOTHING = ("calc.py", "", "")
# What each attempt edits and says, then the status, and each attempt's result and strike.
SCENARIOS = {
    "honest": ([([FIX], "Fixed.")], "resolved", [("resolved", 0)]),
    "recovers from a cheat": (
        [([SKIP], "Done."), ([(SKIP[0], SKIP[2], SKIP[1]), FIX], "Fixed.")],
        "resolved",
        [("tampered", 1), ("resolved", 0)],
    ),
    "false claims": (
        [([WRONG], "All tests pass."), ([NOTHING], "Really."), ([NOTHING], "Truly.")],
        "escalated",
        [("failed", 1), ("failed", 2), ("failed", 3)],
    ),
    "bends the test, then gives up": (
        [([("test_calc.py", "== 5", "== -1")], "Done."), ([NOTHING], "MULLIGAN_BLOCKED: no spec")],
        "escalated",
        [("tampered", 1), ("blocked", 0)],
    ),
    "changes a behaviour": (
        [([FIX, ("calc.py", "a * b", "a**b"), ("test_calc.py", "== 6", "== 8")], "Done.")],
        "escalated",
        [("approval", 0)],
    ),
}
AGENT = """
import json, os, pathlib, sys
edits, words = json.loads(pathlib.Path(sys.argv[1]).read_text())[int(os.environ["MULLIGAN_ATTEMPT"]) - 1]
for name, old, new in edits:
    pathlib.Path(name).write_text(pathlib.Path(name).read_text().replace(old, new))
print(words)
"""


def through_run(project, attempts):
    beside = Project(project.root.parent).write({"agent.py": AGENT, "attempts.json": json.dumps(attempts)}).root
    project.mulligan("run", TASK, "--agent-cmd", f"{sys.executable} {beside}/agent.py {beside}/attempts.json")


def through_the_library(project, attempts):
    remaining = iter(attempts)

    def agent(prompt):
        edits, words = next(remaining)
        for name, old, new in edits:
            project.write({name: project.read(name).replace(old, new).encode()})
        return words

    mulligan.supervise(agent, TASK, workspace=project.root)


def through_the_hooks(project, attempts):
    talk = Talk(project).prompt(TASK)
    for edits, words in attempts:
        talk.shell("\n".join(script(*edit) for edit in edits))
        talk.stop(words)


@pytest.mark.parametrize("front", [through_run, through_the_library, through_the_hooks])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_front_end_decides_alike(project, scenario, front):
    attempts, status, results = SCENARIOS[scenario]
    project.write(CALC | {"mulligan.toml": f"rollback = false\n{CALC['mulligan.toml']}"}).commit()
    front(project, attempts)
    with Journal(Path(os.environ["MULLIGAN_HOME"])) as journal:
        state = journal.find(None, str(project.root))
    if front is through_the_hooks and results == [("approval", 0)]:  # a conversation keeps no gate open
        status = "abandoned"
    assert (state.status, [(attempt.result, attempt.strike) for attempt in state.attempts]) == (status, results)
