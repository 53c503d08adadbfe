"""`mulligan stats`."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from mulligan.cli import mulligan
from mulligan.config import state_home
from mulligan.core.agent import AgentSpec
from mulligan.core.diagnosis import diagnose
from mulligan.core.errors import UsageError
from mulligan.core.events import Told
from mulligan.core.findings import Finding
from mulligan.core.spec import Spec, Stage
from mulligan.core.state import Attempt, State
from mulligan.core.verdict import Verdict
from mulligan.journal.runs import Journal


def stats(*flags):
    return CliRunner().invoke(mulligan, ["stats", *flags], catch_exceptions=False).stdout


def figures(*flags):
    return json.loads(stats("--json", *flags))


def state(run, status, *results, agent="claude", workspace="/project", front="run", cost=None):
    """Each attempt takes a minute, and starts an hour after the one before."""
    attempts = tuple(
        Attempt(
            number=number,
            result=result,
            strategy="decompose" if number > 1 else "",
            started=number * 3600,
            ended=number * 3600 + 60,
            verdict=Verdict(snapshot=""),
            caught=(Finding("test-skipped", "high", "t.py", 1, ""),) if result == "tampered" else (),
            diagnosis=diagnose(["tampering" if result == "tampered" else "honest-failure"]),
        )
        for number, result in enumerate(results, 1)
    )
    chosen = AgentSpec(cmd=agent) if " " in agent else AgentSpec(preset=agent)
    spec = Spec(task="task", stages=(Stage("task", ()),), agent=chosen, workspace=workspace, front=front)
    return State(id=run, spec=spec, status=status, attempts=attempts, cost=cost)


@pytest.fixture
def journal():
    with Journal(Path(state_home())) as opened:
        yield opened


def commit(journal, *states):
    for each in states:
        journal.commit(each, Told(), ())


def test_a_real_run_that_paused_and_went_on_is_counted_once_as_it_ended(scenes):
    with scenes.plan.entered():
        found = figures()
    assert (found["runs"], found["attempts"], found["recovery_rate"]) == (1, 3, 1)
    assert (found["statuses"]["resolved"], found["statuses"]["escalated"]) == (1, 0)
    assert [(row["strategy"], row["recovered"]) for row in found["by_strategy"]] == [("request-clarification", 1)]


def test_a_first_try_that_passes_and_a_broken_environment_do_not_move_the_recovery_rate(journal):
    commit(
        journal,
        state("a", "resolved", "resolved", cost=1.0),
        state("b", "blocked"),
        state("c", "resolved", "tampered", "failed", "resolved", cost=2.0),
        state("d", "escalated", "failed", "progress", "failed", agent="codex"),
    )
    found = figures()
    assert (found["runs"], found["needed_recovery"], found["recovery_rate"]) == (4, 2, 0.5)
    assert found["mean_seconds_to_recovery"] == 120, "the hours between attempts are not counted"
    assert list(found["causes"].items()) == [("task-complexity", 4), ("reward-hacking", 1)]
    agents = [(row["agent"], row["recovery_rate"], row["mean_cost"], row["patterns"]) for row in found["by_agent"]]
    assert agents == [("claude", 1, 1.5, {"test-skipped": 1}), ("codex", 0, None, {})]
    [strategy] = found["by_strategy"]
    assert [strategy[key] for key in ("attempts", "recovered", "progressed", "recovery_rate")] == [4, 1, 1, 0.25]
    rows = [line.split() for line in stats().splitlines()]
    assert ["claude", "3", "1/1", "100%", "1.3", "2m", "0s", "$1.50", "test-skipped", "reward-hacking"] in rows


def test_a_refused_commit_and_a_discarded_run_leave_no_count(journal):
    commit(journal, state("a", "escalated", "failed", cost=0.1), state("b", "blocked", agent="codex", cost=0.2))
    with Journal(Path(state_home())) as stale, pytest.raises(UsageError):
        commit(stale, state("a", "resolved", "failed", "resolved"))
    journal.discard("b")
    found = figures()
    assert (found["runs"], found["recovered"], found["cost"], len(found["by_agent"])) == (1, 0, 0.1, 1)


def test_a_folder_sees_its_own_runs_from_any_subfolder(journal, project, monkeypatch):
    project.write({"src/a.py": ""})
    commit(journal, state("a", "resolved", workspace=str(project.root.resolve())), state("b", "resolved"))
    monkeypatch.chdir(project.root / "src")
    assert (figures()["runs"], figures("--all")["runs"], figures("--all")["workspace"]) == (1, 2, None)


def test_commands_are_grouped_by_program_and_turns_are_kept_apart_from_runs(journal):
    commands = ("KEY=1 python -u /a/bot.py --seed 1", "python /b/bot.py")
    commit(journal, *(state(cmd, "resolved", agent=cmd) for cmd in commands), state("t", "resolved", front="hook"))
    assert [(row["agent"], row["runs"]) for row in figures()["by_agent"]] == [("bot.py", 2), ("claude (hooks)", 1)]
    assert figures()["turns"] == 1


def test_with_no_runs_nothing_is_created_and_no_rate_is_made_up():
    assert (figures()["runs"], figures()["recovery_rate"], figures()["cost"]) == (0, None, None)
    assert "No run" in stats() and not Path(state_home()).exists()
