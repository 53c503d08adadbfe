"""`mulligan-hook AGENT`: one event of an agent CLI on standard input, one reply on standard output.

This is a new process for every tool call, so each module is imported only by the events that need it. The exit code is
always 0: to most CLIs any other means "deny", and a fault here must never block an agent.
"""

import json
import os
import sys

from mulligan.collector import collect_less_often
from mulligan.core.errors import UsageError
from mulligan.hook.agents import NAMES, agent_named, sender
from mulligan.hook.call import HookCall, Reply
from mulligan.hook.twins import first_to_hear

MAX_PAYLOAD = 32 << 20
FROM_A_PLUGIN = "--plugin"  # after the agent's name; it makes a plug-in's entry differ from that of `mulligan install`
SESSION_START = "SessionStart"  # an event that only the plug-ins ask for


def main() -> None:
    if sys.argv[1:] in (["-h"], ["--help"]) or sys.stdin.isatty():
        print(f"usage: mulligan-hook {'|'.join(NAMES)}\nAn agent runs this; `mulligan install AGENT` sets that up.")
        return
    collect_less_often()
    print(json.dumps(_reply(" ".join(sys.argv[1:]).removesuffix(f" {FROM_A_PLUGIN}"))), flush=True)
    os._exit(0)  # all is saved, and tearing the interpreter down would cost a tenth of the whole call


def _reply(name: str) -> dict[str, object]:
    try:
        payload = _payload()
        name = sender(name, payload)
        agent = agent_named(name)
        call = agent.read(payload)
    except Exception as error:
        from mulligan.hook.fault import guard_is_off

        return {"systemMessage": guard_is_off(error)}
    if payload.get("hook_event_name") == SESSION_START:
        return _greeting()
    if call is None:
        return {}
    try:
        with first_to_hear(" ".join([*sys.argv, call.origin]), call) as is_first:
            reply = _answer(name, call) if is_first else Reply()
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the parser's native code is no Exception
        from mulligan.hook.fault import degraded

        reply = degraded(name, call, error)
    return agent.write(call, reply)


def _greeting() -> dict[str, object]:
    """A CLI says at most that the plug-in's MCP server has failed, and not why."""
    from mulligan.hook.plugins import why_no_tools

    cause = why_no_tools()
    return {"systemMessage": f"Mulligan's hooks are on, but its tools are not: {cause}."} if cause else {}


def _payload() -> dict[str, object]:
    data = sys.stdin.buffer.read(MAX_PAYLOAD + 1)
    if len(data) > MAX_PAYLOAD:
        while sys.stdin.buffer.read(1 << 20):  # a CLI may take a broken pipe for a denial
            pass
        raise UsageError(f"this event is over the limit of {MAX_PAYLOAD >> 20} MB; the next will be read as usual")
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise UsageError("the agent's event is not a JSON object; run `mulligan doctor`")
    return payload


def _answer(name: str, call: HookCall) -> Reply:
    if not call.session:
        raise UsageError("the agent's event names no conversation; upgrade the agent or Mulligan")
    if call.kind == "before":
        from mulligan.hook.before import before

        return before(name, call)
    if call.kind == "after":
        from mulligan.hook.after import after

        return after(name, call)
    if call.kind == "prompt":
        from mulligan.hook.prompt import prompt

        return prompt(name, call)
    from mulligan.hook.stop import stop

    return stop(name, call)
