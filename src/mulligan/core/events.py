"""What happens to a run. Time, ids and observations reach the protocol only in these."""

from typing import Literal

from msgspec import Struct

from mulligan.core.agent import AgentReport
from mulligan.core.guard import Receipt
from mulligan.core.interventions import Intervention
from mulligan.core.spec import Amendment, Spec
from mulligan.core.verdict import Verdict


class _Event(Struct, frozen=True, tag=True, kw_only=True, omit_defaults=True):
    at: float = 0.0  # seconds since the epoch
    took: float = 0.0  # by a clock that cannot jump; the time budget is the sum of these
    receipts: tuple[Receipt, ...] = ()


class Started(_Event, frozen=True):
    id: str
    spec: Spec


class BaselineTaken(_Event, frozen=True):
    verdict: Verdict


class AgentFinished(_Event, frozen=True):
    report: AgentReport
    agent: str = ""  # who really ran, which may be a fallback
    signals: tuple[str, ...] = ()  # read from its steps and words: names from `diagnosis.EVIDENCE`
    notes: tuple[str, ...] = ()
    interventions: tuple[Intervention, ...] = ()


class Waited(_Event, frozen=True):
    pass


class Verified(_Event, frozen=True):
    verdict: Verdict
    cost: float | None = None  # of the reviewer


class RolledBack(_Event, frozen=True):
    snapshot: str  # of the tree afterwards
    paths: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Advice(Struct, frozen=True, kw_only=True, omit_defaults=True):
    agent: str  # empty for Mulligan's own
    trigger: str
    strategy: str
    cause: str = ""  # one of the five, where the adviser named one
    root_cause: str = ""
    grade: str = ""  # high, medium, low or failed
    cost: float | None = None
    attempt: int = 0


class Advised(_Event, frozen=True):
    advice: Advice
    notes: tuple[str, ...] = ()


class Amended(_Event, frozen=True):
    written: bool
    snapshot: str = ""  # of the tree afterwards
    detail: str = ""
    cost: float | None = None


class Missing(Struct, frozen=True, omit_defaults=True):
    """Work of the person's that is not in the tree."""

    what: str
    command: str = ""  # that brings it back, if one can
    is_certain: bool = True  # or else a check or the agent may have written it


class Told(_Event, frozen=True):
    notes: tuple[str, ...] = ()  # deliveries that failed
    missing: tuple[Missing, ...] | None = None  # None if the tree was not looked at
    branch: str = ""  # that the work was delivered as


class Obstructed(_Event, frozen=True):
    """The environment kept an effect from running."""

    reason: str


class Faulted(_Event, frozen=True):
    """A means of recovery failed; `receipts` says which."""


class Stopped(_Event, frozen=True):
    snapshot: str = ""
    reason: str = ""


class Decided(_Event, frozen=True):
    decision: Literal["approve", "reject"]
    tree: str = ""  # the digest of the change that is in the workspace now
    by: str = ""
    answered: float = 0.0  # when the person spoke, if that was earlier: a reply waits for `resume`


class Resumed(_Event, frozen=True):
    guidance: str = ""
    changed: bool = False  # the tree is not as the run left it
    pasted: AgentFinished | None = None
    senior: bool = False
    max_cost: float | None = None
    amendment: Amendment | None = None
    by: str = ""
    answered: float = 0.0  # when the person spoke, if that was earlier: a reply waits for `resume`


class Expired(_Event, frozen=True):
    pass


class Moved(_Event, frozen=True):
    """A person brought an attempt back or, with none, undid the run."""

    snapshot: str
    attempt: int | None = None


Event = (
    Started
    | BaselineTaken
    | AgentFinished
    | Waited
    | Verified
    | RolledBack
    | Advised
    | Amended
    | Told
    | Obstructed
    | Faulted
    | Stopped
    | Decided
    | Resumed
    | Expired
    | Moved
)
