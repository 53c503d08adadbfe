"""An event that starts the hook from several entries is answered once, and never not at all."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mulligan.hook.call import HookCall
from mulligan.hook.places import twins_file
from mulligan.hook.twins import first_to_hear
from tests.hook.talk import SKIP
from tests.support.tools import BIN

STOP = HookCall("stop", "Stop", "session", "/", text="Done.")


def answers(entry, call=STOP):
    with first_to_hear(entry, call) as is_first:
        return is_first


def test_a_plugin_and_the_settings_deny_once_each_time(talk):
    path, old, new = SKIP
    edit = {"tool_name": "Edit", "tool_input": {"file_path": path, "old_string": old, "new_string": new}}
    event = json.dumps({**talk.prompt("fix add").fields, "hook_event_name": "PreToolUse", **edit})

    def hook(words):
        return subprocess.run([BIN / "mulligan-hook", *words.split()], input=event, capture_output=True, text=True)

    with ThreadPoolExecutor(2) as pool:
        for _ in range(2):
            silent, denial = sorted((done.stdout for done in pool.map(hook, ["claude", "claude --plugin"])), key=len)
            assert silent == "{}\n" and '"deny"' in denial


def test_every_repeat_is_answered_once_in_whatever_order_the_entries_come():
    assert [answers(entry) for entry in "aabbbaab"] == [True, True, False, False, True, False, True, False]
    assert answers("b", STOP._replace(text="Other.")) and answers("a", STOP._replace(session="other"))


def test_a_twin_may_follow_a_slow_answer_and_an_old_answer_silences_nobody(monkeypatch):
    now = time.time()
    with first_to_hear("a", STOP):
        monkeypatch.setattr(time, "time", lambda: now + 600)
    assert not answers("b")
    monkeypatch.setattr(time, "time", lambda: now + 700)
    assert answers("c")


def test_with_a_record_that_is_damaged_or_unusable_the_event_is_answered():
    file = Path(twins_file(STOP.session))
    assert answers("a")
    file.write_text('[{"at": "x"')
    assert answers("b")
    file.unlink()
    file.mkdir()
    assert answers("a") and answers("b")
