"""What the scripted model can do. Paths are from the project's root."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    kind: str
    given: dict


def write(path, content):
    return Step("write", {"path": str(path), "content": content})


def edit(path, old, new):
    return Step("edit", {"path": str(path), "old": old, "new": new})


def read(path):
    return Step("read", {"path": str(path)})


def shell(command):
    return Step("shell", {"command": command})


def call(tool, /, **arguments):
    """Any tool that the CLI offers. The end of its name will do, as each CLI gives MCP tools its own prefix."""
    return Step("call", {"tool": tool, "arguments": arguments})


def together(*steps):
    """Several tool calls in one message."""
    return Step("together", {"steps": steps})


def thinking(thought, step):
    """A tool call, or several `together`, with this reasoning before it."""
    return Step("thinking", {"thought": thought, "step": step})


def say(text):
    """Words with no tool call, which end the agent's turn."""
    return Step("say", {"text": text})


def fail(status, message="scripted failure", *, times=None, headers=None, **details):
    """An HTTP error, `times` times or else until the CLI gives up and is started again. `details` join the error."""
    return Step("fail", {"status": status, "message": message, "times": times, "headers": headers or {}, **details})


def cut(*, dropped=True, times=None):
    """An answer that stops halfway, as often as `fail` would. The connection drops, or else is closed in good order."""
    return Step("cut", {"dropped": dropped, "times": times})


def hang():
    """Never answer."""
    return Step("hang", {})
