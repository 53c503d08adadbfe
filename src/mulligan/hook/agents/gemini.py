"""Gemini CLI."""

import os
import re
from typing import TYPE_CHECKING

from mulligan.hook.agents.session_file import last_lines, record_in
from mulligan.hook.agents.wire import output_of, read_common, write_common
from mulligan.hook.call import HookCall, Kind, Reply, Table, table, tables, text

if TYPE_CHECKING:
    from pathlib import Path

TITLE = "Gemini CLI"
SHELL_VARIABLE = "GEMINI_CLI"
PID_VARIABLE = ""
SWITCH_FILE = ""
EVENTS: dict[str, Kind] = {"BeforeAgent": "prompt", "BeforeTool": "before", "AfterTool": "after", "AfterAgent": "stop"}


def read(payload: Table) -> HookCall | None:
    call = read_common(payload, EVENTS)
    if call is None or call.kind == "prompt":
        return call
    if call.kind == "stop":
        return call._replace(text=text(payload, "prompt_response"), sent_on=payload.get("stop_hook_active") is True)
    call = _with_its_message(call, text(payload, "transcript_path"))
    if call.kind == "before":
        return call._replace(takes_context=False)
    response = table(payload, "tool_response")
    call = call._replace(output=output_of(response.get("llmContent")), failed=bool(response.get("error")))
    if call.tool != "run_shell_command":
        return call
    output = call.output.removeprefix("<untrusted_context>\n").partition("\nProcess Group PGID: ")[0]
    code = re.search(r"\nExit Code: (\d+)", output[-200:])
    return call._replace(output=output.removeprefix("Output: "), exit_code=int(code[1]) if code else 0)


def _with_its_message(call: HookCall, transcript: str) -> HookCall:
    """The events give a call no id. But the model's message is saved before its calls run, so it is the last one."""
    records = (record_in(line) for line in reversed(last_lines(transcript)) if b'"gemini"' in line)
    message = next((record for record in records if record.get("type") == "gemini"), {})
    if not any(sent.get("name") == call.tool for sent in tables(message, "toolCalls")):
        return call
    thoughts = (text(thought, "description") for thought in tables(message, "thoughts"))
    return call._replace(batch=text(message, "id"), reasoning="\n".join(thoughts))


def write(call: HookCall, reply: Reply) -> Table:
    denial = {"decision": "deny", "reason": reply.refusal} if reply.refusal else {}
    return write_common(call, reply._replace(refusal="")) | denial


def settings_file(root: "Path | None") -> "Path":
    from pathlib import Path

    return (root or Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())) / ".gemini" / "settings.json"


def installed(settings: str, program: str) -> str:
    from mulligan.hook.agents import entries

    return entries.added(settings, program, "gemini", EVENTS, ticks_a_second=1000)


def uninstalled(settings: str) -> str:
    from mulligan.hook.agents import entries

    return entries.removed(settings)


def obstacles(file: "Path", root: "Path") -> list[str]:
    from mulligan.hook.agents import entries

    found = entries.strictness(file, TITLE, comments=True)
    for path in dict.fromkeys((settings_file(root), settings_file(None))):
        switches = table(entries.loaded(path), "hooksConfig")
        if switches.get("enabled") is False or "mulligan" in str(switches.get("disabled")):
            found.append(f"switch the hooks back on under `hooksConfig` in {path}")
    if file != settings_file(None) and not _is_trusted(root):
        found.append("start `gemini` in this folder and trust it; it runs no project hook in an untrusted folder")
    return found


def _is_trusted(root: "Path") -> bool:
    from mulligan.hook.agents import entries

    user = settings_file(None)
    unasked = table(table(entries.loaded(user), "security"), "folderTrust").get("enabled") is False
    levels = entries.loaded(user.with_name("trustedFolders.json"))
    trusted = [path for path, level in levels.items() if level == "TRUST_FOLDER"]
    trusted += [os.path.dirname(path) for path, level in levels.items() if level == "TRUST_PARENT"]
    return unasked or os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true" or any(map(root.is_relative_to, trusted))
