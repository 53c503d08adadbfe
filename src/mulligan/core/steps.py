"""What an agent did, one step at a time, whichever CLI or transcript it came from."""

from typing import Literal, NamedTuple

StepKind = Literal["shell", "edit", "read", "other", "say", "think", "prompt"]


class Step(NamedTuple):
    """A tool call with its result, words with no call (`say`), reasoning (`think`), or a person's turn (`prompt`)."""

    kind: StepKind
    tool: str = ""
    action: str = ""  # the shell command, or the call's arguments as JSON
    result: str = ""
    exit_code: int | None = None
    text: str = ""  # what the agent said with the call, or the whole of a step that is no call
    paths: tuple[str, ...] = ()  # the files that an edit or a read names
    old: str = ""  # what an edit replaced, where the call says
    new: str = ""  # what an edit wrote
    at: float | None = None  # seconds since the epoch
    failed: bool = False  # the tool reported an error, with or without an exit code
    batch: str = ""  # the same for calls that were sent in one message; empty where that is not known
    subagent: str = ""  # which one made the call, where a stream mixes their calls with the agent's own
    id: str = ""  # of a call in a saved transcript


class Alarm(NamedTuple):
    """A loop or a stall."""

    step: int
    rule: str
    level: Literal["nudge", "stop"]
    message: str


class Claim(NamedTuple):
    """A claim of success that the steps before it do not support."""

    step: int
    rule: str
    text: str
    message: str
    check: str = "test"  # what is said to pass: `test`, `build`, `types` or `lint`


LOOP_RULES = (
    "repeated-action",
    "cycle",
    "edit-undone",
    "edit-refused",
    "same-failure",
    "no-effect",
    "endless-poll",
    "repeated-text",
    "repeated-intent",
)
CLAIM_RULES = ("claim-untested", "claim-after-failure", "claim-on-subset", "claim-exit-hidden")


class LoopLimits(NamedTuple):
    """Each is where the stop comes. The nudge comes just past half way."""

    off: tuple[str, ...] = ()
    repeats: int = 5  # the same thing, with nothing changed in between
    tries: int = 7  # the same outcome, whatever was changed in between
    rewrites: int = 4  # of the agent's own fix, with as many runs in a row that show nothing new
    polls: int = 60
    poll_time: float = 4 * 3600.0
