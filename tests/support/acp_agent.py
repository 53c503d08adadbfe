"""A scripted agent of the Agent Client Protocol, on the SDK. `AcpAgent` writes its script and reads its log.

Each prompt plays the next turn, over any number of launches. A turn is a list of the actions below.
"""

import asyncio
import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

KINDS = ("allow_always", "allow_once", "reject_always", "reject_once")


def say(text):
    return update(sessionUpdate="agent_message_chunk", content={"type": "text", "text": text})


def update(**fields):
    return ["update", fields]


def costs(dollars):
    """The conversation's total so far."""
    return update(sessionUpdate="usage_update", used=1, size=9, cost={"amount": dollars, "currency": "USD"})


def write(path, text):
    """Asks first, and shows the whole file."""
    return ["write", path, text]


def shell(command):
    """Asks first."""
    return ["shell", command]


def stop(reason):
    return ["stop", reason]


def fail(code, message, data=None):
    return ["fail", code, message, data]


def junk(line):
    return ["junk", line]


def crash(exit_code):
    return ["crash", exit_code]


def hang(*, deaf=False):
    """Until it is cancelled. One that is deaf hears neither that nor SIGTERM."""
    return ["hang", deaf]


class AcpAgent:
    def __init__(self, folder, *turns, can_load=True, signed_in=True):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True)
        (self.folder / "script").write_text(json.dumps({"turns": turns, "can_load": can_load, "signed_in": signed_in}))
        (self.folder / "log").touch()
        self.cmd = shlex.join([sys.executable, __file__, str(self.folder)])

    def heard(self, what):
        """Each `prompt`, `answer`, `load`, `cancel`, `hang`, or `pid` of a launch."""
        return _heard(self.folder, what)


def _heard(folder, what):
    return [value for name, value in map(json.loads, (folder / "log").read_text().splitlines()) if name == what]


class _Player:
    def __init__(self, folder):
        self.folder, self.script = folder, json.loads((folder / "script").read_text())
        self.cancelled, self.calls = asyncio.Event(), 0
        self.log("pid", os.getpid())

    def log(self, what, value):
        with (self.folder / "log").open("a") as file:
            print(json.dumps([what, value]), file=file)

    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, **_):
        abilities = {"loadSession": self.script["can_load"]}
        ways = [{"id": "key", "name": "Key", "description": "Run `scripted login`"}]
        return {"protocolVersion": protocol_version, "agentCapabilities": abilities, "authMethods": ways}

    async def new_session(self, **_):
        if not self.script["signed_in"]:
            raise acp.RequestError.auth_required()
        return {"sessionId": "first", "models": {"currentModelId": "scripted-1"}}

    async def load_session(self, session_id, **_):
        self.log("load", session_id)
        if session_id != "first":
            raise acp.RequestError.internal_error({"details": "the session has expired"})
        self.session = session_id
        await self._update({"sessionUpdate": "tool_call", "toolCallId": "0", "title": "past", "status": "completed"})
        return {}

    async def cancel(self, session_id, **_):
        self.log("cancel", session_id)
        self.cancelled.set()

    async def prompt(self, session_id, prompt, **_):
        self.session, turns = session_id, self.script["turns"]
        turn = turns[min(len(_heard(self.folder, "prompt")), len(turns) - 1)]
        self.log("prompt", prompt[0].text)
        for name, *given in turn:
            if reason := await getattr(self, f"_{name}")(*given):
                return {"stopReason": reason}
            if self.cancelled.is_set():
                return {"stopReason": "cancelled"}
        return {"stopReason": "end_turn", "usage": {"inputTokens": 7, "outputTokens": 3}}

    async def _update(self, fields):
        notification = acp.SessionNotification.model_validate({"sessionId": self.session, "update": fields})
        await self.client.session_update(self.session, notification.update)

    async def _asks(self, **fields):
        self.calls += 1
        call = acp.schema.ToolCallUpdate(tool_call_id=str(self.calls), **fields)
        options = [acp.schema.PermissionOption(option_id=kind, name=kind, kind=kind) for kind in KINDS]
        reply = await self.client.request_permission(session_id=self.session, tool_call=call, options=options)
        self.log("answer", answer := getattr(reply.outcome, "option_id", "cancelled"))
        return answer.startswith("allow")

    async def _ends(self, was_allowed, **fields):
        status = "completed" if was_allowed else "failed"
        await self._update(
            {"sessionUpdate": "tool_call_update", "toolCallId": str(self.calls), "status": status, **fields}
        )

    async def _write(self, path, text):
        file = Path(path).absolute()
        diff = {
            "type": "diff",
            "path": str(file),
            "oldText": file.read_text() if file.exists() else None,
            "newText": text,
        }
        if allowed := await self._asks(kind="edit", title=f"Write {path}", content=[diff]):
            file.write_text(text)
        await self._ends(allowed)

    async def _shell(self, command):
        allowed = await self._asks(kind="execute", title=command)
        done = subprocess.run(command if allowed else "", shell=True, capture_output=True, text=True)
        await self._ends(allowed, rawOutput={"output": done.stdout + done.stderr, "exit_code": done.returncode})

    async def _stop(self, reason):
        return reason

    async def _fail(self, *error):
        raise acp.RequestError(*error)

    async def _junk(self, line):
        os.write(1, f"{line}\n".encode())

    async def _crash(self, exit_code):
        os._exit(exit_code)

    async def _hang(self, deaf):
        self.log("hang", deaf)
        if deaf:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            signal.pause()
        await self.cancelled.wait()


if __name__ == "__main__":
    import gc

    gc.disable()  # which halves the cost of a launch
    import acp

    asyncio.run(acp.run_agent(_Player(Path(sys.argv[1]))))
    os._exit(0)
