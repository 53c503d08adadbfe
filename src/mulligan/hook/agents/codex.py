"""Codex."""

import os
from typing import TYPE_CHECKING

from mulligan.agents.transcripts.fields import text_of
from mulligan.hook.agents.session_file import last_lines, record_in
from mulligan.hook.agents.wire import output_of, read_common, write_common
from mulligan.hook.call import HookCall, Kind, Reply, Table, table, text

if TYPE_CHECKING:
    from pathlib import Path

TITLE = "Codex"
SHELL_VARIABLE = "CODEX_THREAD_ID"
PID_VARIABLE = ""
SWITCH_FILE = "config.toml"
EVENTS: dict[str, Kind] = {"UserPromptSubmit": "prompt", "PreToolUse": "before", "PostToolUse": "after", "Stop": "stop"}
_TRUST_KEYS = {"UserPromptSubmit": "user_prompt_submit", "PreToolUse": "pre_tool_use", "PostToolUse": "post_tool_use"}


def read(payload: Table) -> HookCall | None:
    call = read_common(payload, EVENTS)
    if call is None:
        return None
    if call.kind == "prompt":
        call = call._replace(id=text(payload, "turn_id"))
    call = call._replace(echoes=bool(call.id))
    if call.kind not in ("before", "after"):
        return call
    lines = last_lines(text(payload, "transcript_path")) if call.id else []
    call = _with_its_message(call, lines)
    if call.kind == "before":
        return call
    code = _exit_code(call.id, lines) if call.tool == "Bash" else None
    return call._replace(output=output_of(payload.get("tool_response")), exit_code=code)


def _exit_code(call: str, lines: list[bytes]) -> int | None:
    """The event leaves it out."""
    ends = [line for line in lines if b'"item_completed"' in line and call.encode(errors="replace") in line]
    item = table(table(record_in(ends[-1]), "payload"), "item") if ends else {}
    code = item.get("exit_code")
    return code if item.get("id") == call and isinstance(code, int) else None


def _with_its_message(call: HookCall, lines: list[bytes]) -> HookCall:
    """A rollout has no message ids. It lists a message's reasoning, then all its calls, and then their results."""
    for line in reversed(lines):
        is_wanted = b'"response_item"' in line if call.batch else call.id.encode(errors="replace") in line
        item = table(record_in(line), "payload") if is_wanted else {}
        kind = text(item, "type")
        if kind.endswith("_call") and (call.batch or item.get("call_id") == call.id):
            call = call._replace(batch=text(item, "call_id") or call.batch)
        elif call.batch and kind == "reasoning":
            return call._replace(reasoning=text_of(item.get("content")) or text_of(item.get("summary")))
        elif call.batch and (kind.endswith("_call_output") or item.get("role") == "user"):
            break
    return call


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

    path = settings_file(None).with_name(SWITCH_FILE)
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
