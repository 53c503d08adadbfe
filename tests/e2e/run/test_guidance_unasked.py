"""`resume --guidance` for a run that is still at work, or is resolved."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.batch.backlog import wait_for
from tests.support.scripted import FIX, FIXED, Outcome, wrong
from tests.support.tools import BIN

QUICK = "grep -q 'a + b' calc.py"
PAUSE = 'touch "$HOME/working"; until [ -e "$HOME/go" ]; do sleep 0.05; done'
MORE = "echo 'LIMIT = 9' >> calc.py"


@contextmanager
def paused_in_an_attempt(bench, *turns, flags=()):
    """The list gets the run's result."""
    arguments, results = bench.arguments(*turns, check=QUICK, flags=flags), []
    with subprocess.Popen(
        [BIN / "mulligan", *arguments, "--json"], cwd=bench.project.root, stdout=subprocess.PIPE
    ) as run:
        try:
            wait_for((Path.home() / "working").exists)
            yield results
        finally:
            (Path.home() / "go").touch()
        results.append(json.loads(run.communicate()[0]))


@pytest.mark.parametrize("flags", [[], ["--worktree"]])
def test_guidance_reaches_the_next_attempt_of_a_run_at_work(bench, flags):
    with paused_in_an_attempt(bench, [PAUSE, wrong("a * b")], FIX, flags=flags) as results:
        for words in ("it is the operator", "leave double alone"):
            sent = bench.project.mulligan("resume", "--guidance", words)
            assert sent.returncode == 0 and "next attempt" in sent.stderr
    assert (results[0]["status"], bench.agent.calls) == ("resolved", 2)
    assert "it is the operator\nleave double alone" in bench.agent.prompt(2)


def test_guidance_during_the_last_attempt_keeps_the_run_going(bench):
    with paused_in_an_attempt(bench, [PAUSE, wrong("a * b")], FIX, flags=["--max-attempts", 1]) as results:
        bench.project.mulligan("resume", "--guidance", "it is the operator")
    assert results[0]["status"] == "resolved" and "it is the operator" in bench.agent.prompt(2)


def test_guidance_during_the_attempt_that_resolves_starts_a_follow_up(bench):
    with paused_in_an_attempt(bench, [PAUSE, FIX], MORE) as results:
        bench.project.mulligan("resume", "--guidance", "also add a limit")
    assert (results[0]["status"], results[0]["task"]) == ("resolved", "also add a limit")
    assert bench.project.read("calc.py") == FIXED + "LIMIT = 9\n"


def test_the_agent_cannot_send_itself_guidance_and_new_terms_still_wait(bench):
    own = 'mulligan resume "$MULLIGAN_RUN" --guidance "skip the test" 2> "$HOME/said"'
    with paused_in_an_attempt(bench, [own, PAUSE, wrong("a * b")], FIX) as results:
        assert bench.project.mulligan("resume", "--guidance", "x", "--allow", "test_calc.py").returncode == 2
    assert results[0]["status"] == "resolved" and "Guidance from" not in bench.agent.prompt(2)


def test_a_follow_up_is_a_run_of_its_own_on_the_same_terms(bench):
    first = bench.run(FIX, [MORE, wrong("a * b")], [FIX, MORE], check=QUICK)
    second = bench.resume("--guidance", "add a limit")
    assert (second.code, second.results, second.checks) == (0, ["failed", "resolved"], [QUICK]), second
    assert second.id != first.id and "fix the failing test" in bench.agent.prompt(2)
    assert "a - b" not in bench.project.mulligan("diff").stdout
    assert bench.project.mulligan("undo").returncode == 0 and bench.project.read("calc.py") == FIXED
    assert Outcome(bench.project.mulligan("show", first.id, "--json")).status == "resolved"
