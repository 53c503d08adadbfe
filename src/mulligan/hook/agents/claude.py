"""Claude Code."""

import os
from typing import TYPE_CHECKING

from mulligan.hook.agents.wire import output_of, read_common, write_common
from mulligan.hook.call import HookCall, Kind, Table, text

if TYPE_CHECKING:
    from pathlib import Path

TITLE = "Claude Code"
SHELL_VARIABLE = "CLAUDECODE"
EVENTS: dict[str, Kind] = {
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "Stop": "stop",
}

write = write_common


def read(payload: Table) -> HookCall | None:
    call = read_common(payload, EVENTS)
    if call is None or call.kind == "before":
        return call
    if call.kind == "prompt":  # it also fires when a background task reports back
        return None if call.text.lstrip().startswith("<task-notification>") else call
    if call.kind == "stop":
        tasks = payload.get("background_tasks")
        kinds = [text(task, "type") for task in tasks if isinstance(task, dict)] if isinstance(tasks, list) else []
        return call._replace(waiting=any("agent" in kind for kind in kinds))
    if call.event == "PostToolUse":
        return call._replace(
            output=output_of(payload.get("tool_response")), exit_code=0 if call.tool == "Bash" else None
        )
    error = text(payload, "error")
    code = error.partition("\n")[0].removeprefix("Exit code ")
    return call._replace(output=error, failed=True, exit_code=int(code) if code.isdecimal() else None)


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
