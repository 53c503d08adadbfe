"""A fault in Mulligan never blocks the agent and is never silent."""

import os
import shutil
import sqlite3
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from mulligan.hook import MAX_PAYLOAD
from tests.hook.talk import CHECK, FIX, SKIP, WRONG, Talk, send


def home():
    return Path(os.environ["MULLIGAN_HOME"])


def rows(query):
    with closing(sqlite3.connect(home() / "hooks.db")) as db:
        return db.execute(query).fetchall()


def only_tells(reply, words):
    return reply.keys() == {"systemMessage"} and words in reply.notice


def test_input_that_is_no_event_only_tells_the_person(calc):
    for payload in (b"", b"\xff{", b"[]", b"[" * 100_000, {"hook_event_name": "Stop", "session_id": ""}):
        assert only_tells(send("claude", payload), "guard is off")
    assert only_tells(send("claude", b" " * (MAX_PAYLOAD + 100_000)), "over the limit")
    assert only_tells(send("nobody", {}), "no agent")
    assert send("claude", {"hook_event_name": "Newer"}) == {}

    odd = Talk(calc, session_id="../\ud800/x")
    assert odd.send("PreToolUse", tool_name="Edit", tool_input=[1]) == {}
    assert odd.ask("Write", file_path="\udcff.py", content="\ud800") == {}
    assert odd.ask("Edit", file_path="a\0b", old_string="", new_string="x") == {}
    assert odd.send("PostToolUse", tool_name=7, tool_response=[{"a": None}]) == {}


@pytest.mark.parametrize("broken", ["hooks.db", "journal.db", "workspaces"])
def test_broken_state_lets_the_agent_go_and_grants_no_new_strikes(talk, broken):
    talk.prompt("fix add").edit(*WRONG)
    assert talk.stop().refusal
    shutil.rmtree(home() / broken, ignore_errors=True)
    (home() / broken).write_bytes(b"rubbish" * 1000)
    assert only_tells(talk.stop(), "guard is off")
    assert not talk.stop().refusal


def test_a_deleted_state_folder_is_not_a_silent_pass(talk):
    talk.prompt("fix add").edit(*WRONG)
    shutil.rmtree(home())
    assert only_tells(talk.stop(), "not verified")


def test_a_bad_policy_or_a_newer_store_is_named(talk):
    policy = talk.project.read("mulligan.toml")
    talk.project.write({"mulligan.toml": "verfy = 1"})
    assert only_tells(talk.send("UserPromptSubmit", prompt="fix add"), "did you mean `verify`")
    talk.project.write({"mulligan.toml": policy})
    assert talk.edit(*SKIP).refusal
    rows("PRAGMA user_version=99")
    assert only_tells(talk.edit(*SKIP), "upgrade Mulligan")


def test_degraded_mode_is_announced_and_binds_only_where_the_policy_asks(calc):
    calc.write({"mulligan.toml": "[store]\nquota_mb = 0.00001\n"})
    talk = Talk(calc)
    assert only_tells(talk.ask("Bash", command="make"), "degraded")
    assert "test-skipped" in talk.edit(*SKIP).refusal
    assert "over the quota" in calc.mulligan("install", "claude").stdout + calc.mulligan("doctor").stdout

    calc.write({"mulligan.toml": "[store]\nquota_mb = 0.00001\n[hooks]\nenforce_degraded = true\n"})
    assert "only reading" in talk.prompt("go on").ask("Bash", command="make").refusal
    assert "only reading" in talk.edit(*FIX).refusal
    assert talk.ask("Bash", command="cat calc.py") == {}
    assert not talk.ask("Bash", command="mulligan blocked 'no snapshots'").refusal and not talk.stop().refusal


def test_eight_processes_at_once_lose_no_event_and_no_change(talk):
    def work(worker):
        mine = talk if worker % 2 else Talk(talk.project)
        return [mine.write(f"notes_{worker}_{number}.md", "x") for number in range(4)]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [[{}] * 4] * 8
    assert rows("SELECT kind, count(*) FROM events GROUP BY kind") == [("after", 32), ("before", 32)]
    states = [zlib.decompress(data) for (data,) in rows("SELECT data FROM records WHERE kind = 'conversation'")]
    assert sorted(state.partition(b'"left"')[0].count(b"notes_") for state in states) == [4, 4, 4, 4, 16]


def test_retrying_a_denied_edit_is_a_loop_that_ends_until_a_person_speaks(talk):
    talk.prompt("fix add")
    replies = [talk.edit(*SKIP) for _ in range(9)]
    assert all(reply.refusal for reply in replies) and replies[-1]["continue"] is False
    assert talk.prompt("fix the code instead").edit(*FIX) == {}


def test_subagents_that_read_the_same_file_are_in_no_loop(talk):
    for number in range(6):
        assert Talk(talk.project, **talk.fields, agent_id=str(number)).shell("cat calc.py") == {}


def test_secrets_reach_the_check_and_neither_the_store_nor_a_reply(calc):
    token, password = "ghp_" + "a1" * 18, "hunter2hunter2"
    check = f"test $(echo postgres://me:{password}@db | wc -c) = 32 || exit 0; {CHECK}"
    talk = Talk(calc.write({"mulligan.toml": f"verify = '{check}'"})).prompt(f"fix add, with {token}")
    replies = [talk.edit("test_calc.py", "def test_add", f"import pytest\n@pytest.mark.skip('{token}')\ndef test_add")]
    talk.edit(*WRONG)
    replies += [talk.stop(token), talk.edit("calc.py", "b - a", "a * b") or talk.stop()]

    assert all(reply.refusal for reply in replies)
    kept = [zlib.decompress(data) for (data,) in rows("SELECT data FROM records")]
    everything = repr((replies, kept, rows("SELECT * FROM events")))
    assert token not in everything and password not in everything
