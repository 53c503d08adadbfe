"""What an earlier release stored must still open, and what a later one stored must not be guessed at."""

import json
import sqlite3
from contextlib import closing

import pytest

from mulligan.core.spec import FORMAT_VERSION
from mulligan.journal.runs import Journal
from scripts.format_sample import SAMPLES, unpack
from tests.e2e.faults.causes import QUICK, home, refused
from tests.support.project import Project
from tests.support.scripted import FIX, Outcome


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def sample(request, tmp_path, monkeypatch):
    folder = tmp_path.resolve()
    unpack((SAMPLES / f"version-{request.param}.jsonl").read_text(), folder)
    monkeypatch.setenv("MULLIGAN_HOME", str(folder / "state"))
    return folder


def test_a_stored_resolved_run_is_shown_remembered_and_undone(sample):
    project = Project(sample / "resolved")
    shown = Outcome(project.mulligan("show", "--json"))
    assert (shown.status, shown.results) == ("resolved", ["tampered", "resolved"])
    with Journal(home()) as journal:
        assert [len(journal.entries(run.id)) > 5 for run in journal.summaries()] == [True, True]
    assert "test_add" in project.mulligan("memory").stdout
    assert project.mulligan("undo").returncode == 0
    assert "a - b" in project.read("calc.py") and project.git("status", "--porcelain") == "?? draft.txt"


def test_a_stored_paused_run_is_resumed(sample):
    project = Project(sample / "paused")
    run = Outcome(project.mulligan("resume", "--guidance", "return the sum", "--json"))
    assert (run.code, run.results) == (0, ["tampered", "failed", "resolved"]), run


def test_a_newer_journal_is_refused_and_left_as_it_is(bench):
    Journal(home()).close()
    with closing(sqlite3.connect(home() / "journal.db")) as db:
        db.execute(f"PRAGMA user_version={FORMAT_VERSION + 1}")
    before = (home() / "journal.db").read_bytes()
    for command in (["list"], ["resume"], bench.arguments(FIX, check=QUICK)):
        refused(bench.project.mulligan(*command), 2, f"format version {FORMAT_VERSION + 1}", "upgrade")
    assert ((home() / "journal.db").read_bytes(), bench.agent.calls) == (before, 0)


def test_json_outputs_carry_the_version(sample):
    for command in ("show", "list"):
        shown = json.loads(Project(sample / "paused").mulligan(command, "--json").stdout)
        assert shown["format_version"] == FORMAT_VERSION
