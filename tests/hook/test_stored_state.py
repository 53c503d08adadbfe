"""A person may upgrade in mid-turn. The samples were written by the releases that brought each format."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from mulligan.hook.store import FORMAT
from scripts.format_sample import SAMPLES, unpack
from scripts.hook_sample import REPEATED, RUNNING, SESSION, SKIP
from tests.hook.talk import Talk
from tests.support.project import Project
from tests.support.scripted import TESTS


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path, monkeypatch):
    folder = tmp_path.resolve()
    unpack((SAMPLES / f"hooks-version-{request.param}.jsonl").read_text(), folder)
    with closing(sqlite3.connect(folder / "state" / "hooks.db")) as db, db:
        db.execute("UPDATE records SET at = ?", (time.time(),))  # or they would have expired by now
    monkeypatch.setenv("MULLIGAN_HOME", str(folder / "state"))
    return Talk(Project(folder / "conversation"), session_id=SESSION)


def end_the_command(talk):
    return talk.send("PostToolUse", **RUNNING, tool_response={"stdout": "", "stderr": ""})


def test_the_strikes_count_on_and_the_same_run_resolves(stored):
    assert end_the_command(stored) == {}
    assert "strike 2" in stored.stop().notice
    stored.edit("calc.py", "a * b", "a + b")
    assert stored.stop() == {"systemMessage": "Mulligan: 2 passed"}
    (run,) = json.loads(stored.project.mulligan("list", "--json").stdout)["runs"]
    assert run["status"] == "resolved"


def test_the_command_that_was_running_answers_for_its_change(stored):
    stored.project.write({"test_calc.py": TESTS.replace(*SKIP[1:])})
    assert "Undo it now" in end_the_command(stored).context


def test_the_denied_edit_can_be_allowed(stored):
    assert stored.project.mulligan("allow").returncode == 0
    assert not stored.edit(*SKIP).refusal


def test_the_frozen_policy_holds_and_the_repeats_count_on(stored):
    stored.project.write({"mulligan.toml": None})
    assert "in a loop" in stored.shell(REPEATED).notice


def test_a_rule_that_was_off_stays_off_and_the_others_on(stored):
    stored.project.write({"mulligan.toml": None})
    assert "test-skipped" in stored.edit(*SKIP).refusal
    assert not stored.write("test_calc.py", TESTS.partition("\n    def test_double")[0]).refusal
