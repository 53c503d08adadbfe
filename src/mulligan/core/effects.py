"""What the protocol asks for. Each is journaled before it runs, is safe to run again, and is answered by an event."""

from typing import Literal

from msgspec import Struct

Role = Literal["developer", "senior", "review", "pasted"]
Status = Literal["running", "resolved", "escalated", "blocked", "halted", "abandoned"]
Question = Literal["", "guidance", "approval", "sign-off", "senior", "check", "environment", "provider"]


class _Effect(Struct, frozen=True, tag=True, omit_defaults=True):
    pass


class TakeBaseline(_Effect, frozen=True):
    """Snapshot the tree and run the stage's checks. Later work is judged against the result."""

    accepted: bool = False  # in mid-stage, because a person accepted the tree as it is
    again: bool = False  # of the tree that it was taken of, because a person changed the checks


class RunAgent(_Effect, frozen=True):
    role: Role = "developer"


class Wait(_Effect, frozen=True):
    seconds: float
    why: str


class Verify(_Effect, frozen=True):
    person: bool = False  # the tree changed while the run was paused, so there is no attempt to blame


class Rollback(_Effect, frozen=True):
    """Return to snapshot `to`. With `only`, the other files of snapshot `source` are kept."""

    to: str
    source: str
    only: tuple[str, ...] = ()


class Consult(_Effect, frozen=True):
    """Ask a read-only agent: the helper, or a link of the escalation chain. No name means Mulligan's own advice."""

    agent: str
    trigger: str


class Amend(_Effect, frozen=True):
    """Record the latest advice in the plan's iteration notes."""

    again: bool = False


class Alert(_Effect, frozen=True):
    """Tell the channels of a critical finding, at once."""

    rules: tuple[str, ...]


class Finish(_Effect, frozen=True):
    """End or pause the run, and tell the channels. `question` is what a person is asked for."""

    status: Status
    reason: str
    question: Question = ""


Effect = TakeBaseline | RunAgent | Wait | Verify | Rollback | Consult | Amend | Alert | Finish
