"""Old runs give up their space, and open ones never do."""

import shutil
import time

import pytest

from mulligan.core.policy.store import Store
from mulligan.journal import stats
from mulligan.journal.runs import Journal
from mulligan.runs import control, start
from mulligan.supervisor import retention
from mulligan.workspace.workspace import Workspace
from scripts.format_sample import SAMPLES, unpack
from tests.e2e.faults.causes import home, refused
from tests.support.project import Project

DAY = 86400


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """A resolved run and a paused one, each in its own project, at the moment that the second paused."""
    folder = tmp_path.resolve()
    unpack(max(SAMPLES.iterdir()).read_text(), folder)
    monkeypatch.setenv("MULLIGAN_HOME", str(folder / "state"))
    with Journal(home()) as journal:
        now = max(run.updated for run in journal.holdings(0))

        def prune(name, days=0, **limits):
            with monkeypatch.context() as patch:
                patch.setattr(time, "time", lambda: now + days * DAY)
                retention.prune(Workspace(folder / name, home(), Store(**limits)), journal, Store(**limits))
            kept = [run for run in journal.summaries() if (home() / "runs" / run.id).exists()]
            assert all(bool(journal.size(run.id)) == (run in kept) for run in journal.summaries())
            return {run.status for run in kept}

        yield prune, journal, folder


@pytest.mark.parametrize("pressure", [{"days": 31}, {"quota_mb": 0.0001}])
def test_a_finished_run_is_pruned_and_still_listed_and_counted(runs, pressure):
    prune, journal, folder = runs
    with journal.reading() as db:
        counted = stats.read(db)
        assert prune("resolved", days=29) == {"resolved", "escalated"}
        assert prune("resolved", **pressure) == {"escalated"}
        assert stats.read(db) == counted != {}
    project = Project(folder / "resolved")
    for command in (["list"], ["show"], ["report", "--format", "md"]):
        assert "resolved" in project.mulligan(*command).stdout, command
    if "quota_mb" in pressure:
        refused(project.mulligan("undo"), 2, "no longer in the store")


def test_a_paused_run_keeps_all_it_needs_whatever_the_limits(runs):
    prune, journal, _ = runs
    assert prune("paused", days=400, quota_mb=0.0001) == {"resolved", "escalated"}
    assert (
        control.resume(journal.summaries()[0].id, start.Watcher(), control.resumption("return the sum")).status
        == "resolved"
    )


def test_a_gate_that_nobody_answered_does_not_hold_its_space_for_ever(runs):
    assert runs[0]("paused", days=10_001) == {"resolved"}


def test_the_runs_of_a_deleted_project_are_pruned_from_another(runs):
    prune, _, folder = runs
    shutil.rmtree(folder / "resolved")
    assert prune("paused", days=29, retention_days=1) == {"resolved", "escalated"}
    assert prune("paused", days=31) == {"escalated"}
