"""GitHub Copilot CLI. Under Claude Code's names for the events it sends nearly Claude Code's fields."""

import json
import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from mulligan.agents.transcripts.copilot import arguments_of, output_and_exit_code
from mulligan.hook.agents import claude
from mulligan.hook.agents.session_file import last_lines, record_in, records_with
from mulligan.hook.agents.wire import read_common
from mulligan.hook.call import HookCall, Kind, Reply, Table, table, tables, text
from mulligan.hook.places import checkout_above, subagent_file

if TYPE_CHECKING:
    from pathlib import Path

TITLE = "Copilot CLI"
SHELL_VARIABLE = "COPILOT_AGENT_SESSION_ID"
PID_VARIABLE = ""
SWITCH_FILE = "../settings.json"
EVENTS = claude.EVENTS
_TASK_ENDED = "<system_notification>"
_ENDS_AUTOPILOT = "task_complete"
_AUTOPILOT_GOES_ON = "You have not yet marked the task as complete using the task_complete tool."
# How long to wait for the saved session, which is about a tenth of a second behind. A stop has more to lose.
_SECONDS_TO_SAVE: dict[Kind, float] = {"after": 1.0, "stop": 3.0}


def read(payload: Table) -> HookCall | None:
    call = read_common(payload, EVENTS)
    if call is None or call.text.startswith(_AUTOPILOT_GOES_ON):
        return None
    call = call._replace(
        session=_conversation(call, text(payload, "parent_agent_id")),
        arguments=_arguments(payload.get("tool_input")),
        origin=os.environ.get("COPILOT_HOOK_DIR", ""),
    )
    if call.kind == "prompt":
        return call._replace(is_report=call.text.lstrip().startswith(_TASK_ENDED))
    if call.kind == "before" and call.tool == _ENDS_AUTOPILOT:
        return call._replace(kind="stop", text=text(call.arguments, "summary"), takes_context=False)
    if call.kind == "before":  # it has a dialog, but no event says whether a person or a model would answer it
        return call
    if call.kind == "stop":
        call = call._replace(sent_on=payload.get("stop_hook_active") is True)
        return call if call.subagent else _stop(call, _last_message(call, payload))
    output, exit_code = output_and_exit_code(text(table(payload, "tool_result"), "text_result_for_llm"))
    failed = call.event == "PostToolUseFailure"
    call = call._replace(output=text(payload, "error") or output, exit_code=exit_code, failed=failed)
    message = _last_message(call, payload)
    return call._replace(batch=text(message, "messageId"), reasoning=text(message, "reasoningText"))


def _conversation(call: HookCall, parent: str) -> str:
    """A subagent has a session of its own, and names only its parent, which may be a subagent too."""
    if not parent:
        return call.session
    session = parent
    with suppress(OSError), open(subagent_file(parent)) as file:
        session = file.read() or parent
    if call.kind == "prompt":
        with suppress(OSError), open(subagent_file(call.session), "w") as file:
            file.write(session)
    return session


def _arguments(given: object) -> Table:
    arguments = arguments_of(given)
    return arguments | {"run_in_background": True} if arguments.get("mode") == "async" else arguments


def _stop(call: HookCall, message: Table) -> HookCall:
    """After `task_complete` it ignores a refusal. So that call is judged as a stop, and this one can only tell."""
    if any(sent.get("name") == _ENDS_AUTOPILOT for sent in tables(message, "toolRequests")):
        return call._replace(final=True)
    return call._replace(text=text(message, "content"))


def _last_message(call: HookCall, payload: Table) -> Table:
    """The model's, which no event holds. Empty if the saved session does not catch up with this event in time."""
    path = text(payload, "transcript_path") or f"{_home()}/session-state/{call.session}/events.jsonl"
    deadline = time.monotonic() + _SECONDS_TO_SAVE[call.kind]
    while _saved_until(lines := last_lines(path)) < text(payload, "timestamp"):
        if time.monotonic() > deadline:
            return {}
        time.sleep(0.02)
    for record in reversed(records_with('"assistant.message"', lines)):
        if record.get("type") == "assistant.message" and text(record, "agentId") == call.subagent:
            return table(record, "data")
    return {}


def _saved_until(lines: list[bytes]) -> str:
    """The time of the last whole record, in ISO 8601, which sorts as text."""
    return text(record_in(lines[-2]), "timestamp") if len(lines) > 1 else ""


def write(call: HookCall, reply: Reply) -> Table:
    """No hook can end its turn. A notice is shown only if it is printed ahead of the reply, on a line of its own."""
    if reply.notice:
        print(json.dumps(_shown(reply.notice)))
    answer: Table = {"additionalContext": reply.context} if reply.context else {}
    if reply.refusal and call.event == "PreToolUse":
        answer |= {"permissionDecision": "deny", "permissionDecisionReason": reply.refusal}
    elif reply.refusal:
        answer |= {"decision": "block", "reason": reply.refusal}
    return answer


def _shown(notice: str) -> Table:
    return {"type": "progress", "message": notice}


def _home() -> str:
    return os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")


def settings_file(root: "Path | None") -> "Path":
    from pathlib import Path

    return (root / ".github" if root else Path(_home())) / "hooks" / "mulligan.json"


def installed(settings: str, program: str) -> str:
    from mulligan.hook.agents import entries

    return entries.added(settings, program, "copilot", EVENTS, shown=_shown)


def uninstalled(settings: str) -> str:
    from mulligan.hook.agents import entries

    return entries.removed(settings)


def obstacles(file: "Path", root: "Path") -> list[str]:
    from pathlib import Path

    from mulligan.hook.agents import entries

    found, home = entries.strictness(file, TITLE), Path(_home())
    names = ("settings.json", "settings.local.json")
    settings = [root / folder / name for folder in (".github/copilot", ".claude") for name in names]
    for path in (file, *settings, home / "settings.json"):
        if entries.loaded(path).get("disableAllHooks"):
            found.append(f"remove `disableAllHooks` from {path}")
    if file == settings_file(None):
        return found
    if (top := checkout_above(str(root))[0]) not in ("", str(root)):
        found.append(f"install the hooks in {top} or with --user; it reads them only at the top of a repository")
    if not _is_trusted(root, entries.loaded(home / "config.json")):
        found.append("start `copilot` in this folder, trust it and have that remembered; until then it skips the hooks")
    return found


def _is_trusted(root: "Path", config: Table) -> bool:
    folders = config.get("trustedFolders")
    is_listed = isinstance(folders, list) and any(root.is_relative_to(str(folder)) for folder in folders)
    return is_listed or os.environ.get("COPILOT_ALLOW_ALL") == "true"
