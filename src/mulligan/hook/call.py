"""An agent's event and Mulligan's reply, whichever CLI they travel through."""

from typing import Any, Literal, NamedTuple

Kind = Literal["prompt", "before", "after", "stop"]
Table = dict[str, Any]

# Opens all that an agent is told. Some CLIs hand a refused stop back as a prompt, and this tells it from a person's.
MARK = "[mulligan]"


class HookCall(NamedTuple):
    kind: Kind
    event: str  # the CLI's own name for it
    session: str
    cwd: str
    subagent: str = ""
    text: str = ""  # the prompt, or at a stop the agent's last message
    tool: str = ""
    arguments: Table = {}  # noqa: RUF012
    id: str = ""  # the same before and after one tool call
    echoes: bool = False  # the CLI sends it twice if both the user and the project have the hooks
    output: str = ""
    exit_code: int | None = None
    failed: bool = False
    waiting: bool = False  # at a stop: subagents are still at work, and another stop will follow
    final: bool = False  # at a stop: the CLI cannot be made to go on


class Reply(NamedTuple):
    refusal: str = ""  # denies the tool call or the stop, and tells the agent why
    context: str = ""  # for the agent
    notice: str = ""  # for the person
    end: bool = False  # end the agent's turn


def text(table: Table, key: str) -> str:
    value = table.get(key)
    return value if isinstance(value, str) else ""


def table(parent: Table, key: str) -> Table:
    value = parent.get(key)
    return value if isinstance(value, dict) else {}
