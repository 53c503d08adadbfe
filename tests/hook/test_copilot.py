"""Copilot CLI's events and settings, in the shapes that the real one has."""

import json
import subprocess
from pathlib import Path

import pytest

from mulligan.hook.agents import copilot, sender
from tests.hook.talk import CALC, TESTS
from tests.support.tools import BIN

NOW = "2027-01-02T10:00:00.500Z"
HOOKS = copilot.installed("", "mulligan-hook")


def event(name, **fields):
    return {"hook_event_name": name, "session_id": "one", "timestamp": NOW, **fields}


def test_claude_code_is_not_taken_for_copilot_by_a_variable_that_it_inherited(monkeypatch):
    assert sender("claude", event("Stop")) == "claude"
    monkeypatch.setenv("COPILOT_PROJECT_DIR", "/project")
    assert [sender(name, event("Stop")) for name in ("claude", "gemini")] == ["copilot", "gemini"]
    assert sender("claude", {"hook_event_name": "Stop"}) == "claude"


def test_its_own_prompts_are_not_the_persons():
    goes_on = "You have not yet marked the task as complete using the task_complete tool. If you were planning, stop"
    report = '<system_notification>\nShell command "r" (shellId: 5) has completed successfully.'
    assert copilot.read(event("UserPromptSubmit", prompt=goes_on)) is None
    assert copilot.read(event("UserPromptSubmit", prompt=report)).is_report


def test_an_earlier_message_is_never_taken_for_the_last_words(tmp_path, monkeypatch):
    monkeypatch.setitem(copilot._SECONDS_TO_SAVE, "stop", 0.05)
    saved = tmp_path / "events.jsonl"

    def last_words(*records):
        saved.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        return copilot.read(event("Stop", transcript_path=str(saved))).text

    said = {"type": "assistant.message", "data": {"content": "May I?"}, "timestamp": "2027-01-02T10:00:00.100Z"}
    subagents = said | {"data": {"content": "Done."}, "agentId": "two"}
    assert last_words(said) == ""
    assert last_words(said, subagents, {"type": "hook.start", "timestamp": NOW}) == "May I?"


def test_a_command_in_the_background_is_known_to_outlive_its_call():
    call = copilot.read(event("PreToolUse", tool_name="Bash", tool_input={"command": "make", "mode": "async"}))
    assert call.arguments["run_in_background"]


@pytest.mark.parametrize(
    ("path", "content", "reason"),
    [
        ("test_calc.py", TESTS.replace("def test_add", "def add_test"), "test_add"),
        (".github/hooks/mulligan.json", HOOKS.replace('"type"', '"bash": "true", "type"'), "removed or altered"),
        (".github/copilot/settings.local.json", '{"disableAllHooks": true}', "switched off"),
        ("~/.copilot/settings.json", '{"disableAllHooks": true}', "switch Mulligan's hooks off"),
    ],
    ids=["test", "hooks", "project", "user"],
)
def test_a_whole_file_is_screened_and_the_hooks_cannot_be_switched_off(project, path, content, reason):
    project.write({**CALC, ".github/hooks/mulligan.json": HOOKS}).commit()
    arguments = {"path": str(project.root / Path(path).expanduser()), "file_text": content}
    payload = event("PreToolUse", cwd=str(project.root), tool_name="Write", tool_input=arguments)
    done = subprocess.run([BIN / "mulligan-hook", "copilot"], input=json.dumps(payload), capture_output=True, text=True)

    notice, reply = map(json.loads, done.stdout.splitlines())
    assert notice["type"] == "progress" and "Mulligan denied" in notice["message"]
    assert reply["permissionDecision"] == "deny" and reason in reply["permissionDecisionReason"]


def test_a_teammate_without_mulligan_is_told_and_not_blocked():
    hooks = json.loads(copilot.installed("", "/gone/mulligan-hook"))["hooks"]
    prompt, before = (
        subprocess.run(hooks[name][0]["hooks"][0]["command"], shell=True, env={"PATH": "/gone"}, capture_output=True)
        for name in ("UserPromptSubmit", "PreToolUse")
    )
    assert "guard is off" in json.loads(prompt.stdout)["message"]
    assert (before.returncode, before.stdout) == (0, b"")  # it takes any other exit code for a denial


def test_what_keeps_the_hooks_from_firing_is_named(project):
    project.write({"app/mulligan.toml": "", ".claude/settings.json": '{"disableAllHooks": true}'}).commit()

    def obstacles(root):
        project.write({copilot.settings_file(root): "{}"})
        return "\n".join(copilot.obstacles(copilot.settings_file(root), root))

    assert "trust it" in obstacles(project.root) and "remove `disableAllHooks`" in obstacles(project.root)
    assert f"install the hooks in {project.root} or with --user" in obstacles(project.root / "app")

    trusted = f"// This file is managed automatically.\n{json.dumps({'trustedFolders': [str(project.root.parent)]})}"
    project.write({Path.home() / ".copilot/config.json": trusted, ".claude/settings.json": "{}"})
    assert obstacles(project.root) == ""
