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
    batch: str = ""  # the same for tool calls that were sent in one message, where that can be told
    reasoning: str = ""  # the model's, in that message
    echoes: bool = False  # the CLI sends it twice if both the user and the project have the hooks
    origin: str = ""  # the folder of the settings that started this hook, where the CLI says
    output: str = ""
    exit_code: int | None = None
    failed: bool = False
    is_automatic: bool = False  # of a prompt: the CLI says that no person sent it
    is_report: bool = False  # of a prompt: a task in the background has ended, and the turn goes on
    can_ask: bool = False  # before a call: the CLI will put a question to the person, and wait for their Yes
    takes_context: bool = True  # the reply can give the agent words that the person is not shown
    # At a stop:
    background: tuple[str, ...] = ()  # the ids of the tasks that are still running
    others_write: bool = False  # subagents are among them, and another stop will follow
    scheduled: tuple[str, ...] = ()  # prompts that the CLI will send by itself
    sent_on: bool = False  # the last prompt came from a hook that refused a stop
    final: bool = False  # the CLI cannot be made to go on


class Reply(NamedTuple):
    refusal: str = ""  # denies the tool call or the stop, and tells the agent why
    context: str = ""  # for the agent
    notice: str = ""  # for the person
    end: bool = False  # end the agent's turn
    question: str = ""  # for the CLI's own dialog; the call is made only if the person says Yes


def together(*replies: Reply) -> Reply:
    return Reply(
        "\n".join(reply.refusal for reply in replies if reply.refusal),
        "\n\n".join(reply.context for reply in replies if reply.context),
        "\n".join(reply.notice for reply in replies if reply.notice),
        any(reply.end for reply in replies),
        "\n".join(reply.question for reply in replies if reply.question),
    )


def typed_message(said: str) -> list[str]:
    """The words after `mulligan`, if this is no more than one of the messages that a person types to the hooks."""
    first, *rest = said[:100].strip().strip("\"'`.!").casefold().split() or [""]
    is_an_id = len(rest) == 2 and len(rest[1]) == 8 and not rest[1].strip("0123456789abcdef")
    is_known = rest in (["allow"], ["off"], ["on"]) or (rest[:1] == ["allow"] and is_an_id)
    return rest if first == "mulligan" and is_known and not said[100:].strip() else []


def text(table: Table, key: str) -> str:
    value = table.get(key)
    return value if isinstance(value, str) else ""


def table(parent: Table, key: str) -> Table:
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def tables(parent: Table, key: str) -> list[Table]:
    value = parent.get(key)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
