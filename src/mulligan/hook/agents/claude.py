"""Claude Code."""

import os
from typing import TYPE_CHECKING

from mulligan.agents.transcripts.fields import reasoning_in
from mulligan.hook.agents.session_file import last_lines, records_with
from mulligan.hook.agents.wire import output_of, read_common, write_common
from mulligan.hook.call import HookCall, Kind, Table, table, tables, text

if TYPE_CHECKING:
    from pathlib import Path

TITLE = "Claude Code"
SHELL_VARIABLE = "CLAUDECODE"
PID_VARIABLE = "CLAUDE_PID"
SWITCH_FILE = ""
EVENTS: dict[str, Kind] = {
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "Stop": "stop",
}
# In any other mode the person has asked not to be asked, and a call that runs would not show that they said Yes.
_MODES_WITH_DIALOGS = ("default", "acceptEdits", "plan")
_AGENTS_AT_WORK = ("subagent", "workflow")
_ENDED = ("completed", "failed", "killed", "stopped")
_TASK_ENDED = "<task-notification"
_NOT_FROM_A_PERSON = ("<agent-message", "<cross-session-message")

write = write_common


def read(payload: Table) -> HookCall | None:
    call = read_common(payload, EVENTS)
    if call is None:
        return None
    if call.id:
        call = _with_its_message(call, text(payload, "transcript_path"))
    if call.kind == "before":
        return call._replace(can_ask=text(payload, "permission_mode") in _MODES_WITH_DIALOGS)
    if call.kind == "prompt" and call.text.lstrip().startswith(_TASK_ENDED):
        return call._replace(is_report=True)
    if call.kind == "prompt":
        source = text(payload, "source") or "user"  # not every version says
        only_reports = source == "system" or call.text.lstrip().startswith(_NOT_FROM_A_PERSON)
        return None if only_reports else call._replace(is_automatic=source not in ("user", "sdk"))
    if call.kind == "stop":
        tasks = [task for task in tables(payload, "background_tasks") if task.get("status") not in _ENDED]
        return call._replace(
            background=tuple(text(task, "id") for task in tasks),
            others_write=any(text(task, "type") in _AGENTS_AT_WORK for task in tasks),
            scheduled=tuple(text(job, "prompt") for job in tables(payload, "session_crons")),
        )
    if call.event == "PostToolUse":
        return call._replace(
            output=output_of(payload.get("tool_response")), exit_code=0 if call.tool == "Bash" else None
        )
    error = text(payload, "error")
    code = error.partition("\n")[0].removeprefix("Exit code ")
    return call._replace(output=error, failed=True, exit_code=int(code) if code.isdecimal() else None)


def _with_its_message(call: HookCall, transcript: str) -> HookCall:
    """The one that sent a tool call, if it has been saved yet. Each of its blocks is a record of its own."""
    if call.subagent:
        transcript = f"{transcript.removesuffix('.jsonl')}/subagents/agent-{call.subagent}.jsonl"
    lines = last_lines(transcript)
    for message in (table(record, "message") for record in records_with(call.id, lines)):
        if (id := text(message, "id")) and any(block.get("id") == call.id for block in tables(message, "content")):
            pieces = (table(record, "message") for record in records_with(id, lines))
            blocks = [block for piece in pieces if piece.get("id") == id for block in tables(piece, "content")]
            return call._replace(batch=id, reasoning=reasoning_in(blocks))
    return call


def settings_file(root: "Path | None") -> "Path":
    from pathlib import Path

    folder = root / ".claude" if root else Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    return folder / "settings.json"


def installed(settings: str, program: str) -> str:
    from mulligan.hook.agents import entries

    return entries.added(settings, program, "claude", EVENTS)


def uninstalled(settings: str) -> str:
    from mulligan.hook.agents import entries

    return entries.removed(settings)


def obstacles(file: "Path", root: "Path") -> list[str]:
    from mulligan.hook.agents import entries

    found = entries.strictness(file, TITLE, mark=True)
    for path in (root / ".claude/settings.local.json", settings_file(root), settings_file(None)):  # the first one wins
        if (off := entries.loaded(path).get("disableAllHooks")) is not None:
            return [*found, f"remove `disableAllHooks` from {path}"] if off else found
    return found
