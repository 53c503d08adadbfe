"""Codex."""

import json
import os
from typing import TYPE_CHECKING

from mulligan.hook.agents.wire import output_of, read_common, write_common
from mulligan.hook.call import HookCall, Kind, Reply, Table, table, text

if TYPE_CHECKING:
    from pathlib import Path

TITLE = "Codex"
SHELL_VARIABLE = "CODEX_THREAD_ID"
PID_VARIABLE = ""
EVENTS: dict[str, Kind] = {"UserPromptSubmit": "prompt", "PreToolUse": "before", "PostToolUse": "after", "Stop": "stop"}
_TRUST_KEYS = {"UserPromptSubmit": "user_prompt_submit", "PreToolUse": "pre_tool_use", "PostToolUse": "post_tool_use"}
_TRANSCRIPT_TAIL = 1 << 18


def read(payload: Table) -> HookCall | None:
    call = read_common(payload, EVENTS)
    if call is None:
        return None
    if call.kind == "prompt":
        call = call._replace(id=text(payload, "turn_id"))
    call = call._replace(echoes=bool(call.id))
    if call.kind != "after":
        return call
    code = _exit_code(text(payload, "transcript_path"), call.id) if call.tool == "Bash" and call.id else None
    return call._replace(output=output_of(payload.get("tool_response")), exit_code=code)


def _exit_code(transcript: str, call: str) -> int | None:
    """The event leaves it out."""
    try:
        with open(transcript, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TRANSCRIPT_TAIL))
            lines = [line for line in file if b'"item_completed"' in line and call.encode() in line]
        item = table(table(json.loads(lines[-1]), "payload"), "item")
    except (OSError, ValueError, IndexError):
        return None
    code = item.get("exit_code")
    return code if item.get("id") == call and isinstance(code, int) else None


def write(call: HookCall, reply: Reply) -> Table:
    return write_common(call, reply._replace(end=False))  # no tool hook can end its turn, and to try voids a denial


def settings_file(root: "Path | None") -> "Path":
    from pathlib import Path

    return (root / ".codex" if root else Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")) / "hooks.json"


def installed(settings: str, program: str) -> str:
    from mulligan.hook.agents import entries

    return entries.added(settings, program, "codex", EVENTS)


def uninstalled(settings: str) -> str:
    from mulligan.hook.agents import entries

    return entries.removed(settings)


def obstacles(file: "Path", root: "Path") -> list[str]:
    """Codex passes over a hook that the user has not trusted, and says nothing."""
    from mulligan.config.parse import parse_toml, read_file
    from mulligan.hook.agents import entries

    path = settings_file(None).with_name("config.toml")
    config = parse_toml(read_file(path), str(path)) if path.exists() else {}
    found = entries.strictness(file, TITLE)
    if table(config, "features").get("hooks") is False:
        found.append(f"remove `hooks = false` from [features] in {path}")
    levels = (text(table(table(config, "projects"), str(folder)), "trust_level") for folder in (root, *root.parents))
    if file != settings_file(None) and next(filter(None, levels), "") != "trusted":
        found.append("start `codex` in this folder and trust the project")
    keys = (
        f"{file}:{_TRUST_KEYS.get(event, event.lower())}:{group}:{index}"
        for event, group, index in entries.places(entries.loaded(file))
    )
    states = [table(table(table(config, "hooks"), "state"), key) for key in keys]
    if not all(state.get("trusted_hash") and state.get("enabled", True) for state in states):
        found.append("in `codex`, type /hooks and trust Mulligan's hooks; until then it skips them silently")
    return found
