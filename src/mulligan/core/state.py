"""Everything that the protocol knows about a run."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from mulligan.core.agent import AgentReport
from mulligan.core.effects import Effect, Question, Role, Status
from mulligan.core.events import Advice, Missing
from mulligan.core.findings import Finding
from mulligan.core.guard import Assessment, Receipt
from mulligan.core.interventions import Intervention
from mulligan.core.spec import Spec, Stage
from mulligan.core.verdict import Doubt, Verdict

STRIKES = 3
EXIT_CODES: dict[Status, int] = {
    "resolved": 0,
    "escalated": 3,
    "blocked": 4,
    "halted": 5,
    "abandoned": 6,
    "running": 130,
}

Cause = Literal["cognitive-load", "task-complexity", "specification-ambiguity", "reward-hacking", "genuine-fix"]
Result = Literal[
    "open", "resolved", "progress", "unfinished", "failed", "tampered", "approval", "blocked", "flaky", "stopped"
]


class Diagnosis(Struct, frozen=True):
    cause: Cause
    confidence: float
    evidence: tuple[str, ...]  # the names from which the confidence was computed


class Attempt(Struct, frozen=True, kw_only=True, omit_defaults=True):
    number: int
    stage: int = 0
    role: Role = "developer"
    agent: str = ""
    strategy: str = ""  # the one it was told to follow; none for a first try
    before: str = ""  # the snapshot it started from
    saved: str = ""  # the snapshot of what it left, before anything was put back
    started: float = 0.0
    ended: float = 0.0
    cost: float | None = None
    report: AgentReport | None = None
    verdict: Verdict | None = None  # on the tree once any tampering was put back
    caught: tuple[Finding, ...] = ()  # the tampering
    rounds: int = 0  # of putting back
    result: Result = "open"
    strike: int = 0  # 0 if it was none
    signals: tuple[str, ...] = ()
    diagnosis: Diagnosis | None = None
    next_strategy: str = ""
    put_back: tuple[str, ...] = ()
    rolled_back: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    interventions: tuple[Intervention, ...] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        in_the_verdict = (*self.verdict.suspected, *self.verdict.findings) if self.verdict else ()
        return tuple(dict.fromkeys((*self.caught, *in_the_verdict)))

    @property
    def grade(self) -> Literal["PASS", "NEEDS_RETRY", "BLOCKED"]:
        """Its report, graded against what Mulligan observed."""
        if self.result == "resolved":
            return "PASS"
        stalled = {"stage-stuck", "loop", "repeated-report"}.intersection(self.signals)
        needs_a_person = self.result in ("blocked", "approval", "flaky")
        return "BLOCKED" if stalled or needs_a_person else "NEEDS_RETRY"


class Gate(Struct, frozen=True, omit_defaults=True):
    """A question that waits for a person."""

    question: Question
    opened: float
    approved: bool = False


class State(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    spec: Spec
    status: Status = "running"
    reason: str = ""
    agenda: tuple[Effect, ...] = ()  # the first is under way
    parked: tuple[Effect, ...] = ()  # what a block or a halt interrupted
    gate: Gate | None = None

    stage: int = 0
    attempts: tuple[Attempt, ...] = ()
    strikes: int = 0
    criticals: tuple[str, ...] = ()  # critical rules that have fired
    guidance: str = ""  # from a person
    advice: tuple[Advice, ...] = ()
    asked: tuple[str, ...] = ()  # problems already raised with each link of the chain
    senior_used: bool = False  # in this stage

    origin: str = ""  # the snapshot from before the run
    first: Verdict | None = None  # the stage's first baseline, which holds the original error
    baseline: Verdict | None = None  # what changes are judged against
    verified: Verdict | None = None  # the last known good state
    latest: Verdict | None = None
    current: str = ""  # the snapshot of the tree as Mulligan last left it
    theirs: tuple[str, ...] = ()  # paths that someone else changed, which no rollback touches
    unapproved: bool = False  # the tree holds an agent's change that no person has accepted
    questions: tuple[str, ...] = ()  # from stages that have passed, to be asked when the last one has
    unquestioned: str = ""  # the snapshot from before the first of those stages
    old_failures_accepted: bool = False
    doubts: tuple[Doubt, ...] = ()  # from stages that have passed
    flaky: tuple[str, ...] = ()
    epoch: int = 0  # rises when a person steps in, since the same tree may then give another result

    started: float = 0.0
    updated: float = 0.0
    seconds: float = 0.0
    cost: float | None = None
    waited: float = 0.0
    waits: int = 0  # in a row
    max_attempts: int = 0  # the caps now in force; a person's guidance raises them
    max_time: float = 0.0
    max_cost: float | None = None

    receipts: tuple[Receipt, ...] = ()
    assessment: Assessment | None = None
    notes: tuple[str, ...] = ()
    missing: tuple[Missing, ...] = ()  # as of its last rest
    branch: str = ""

    def but(self, **changes: Any) -> "State":
        return replace(self, **changes)

    def then(self, *agenda: Effect) -> "State":
        return replace(self, agenda=agenda)

    def with_attempt(self, **changes: Any) -> "State":
        """Change the latest attempt."""
        return replace(self, attempts=(*self.attempts[:-1], replace(self.attempts[-1], **changes)))

    def noting(self, notes: tuple[str, ...]) -> "State":
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes))))

    def spending(self, cost: float | None) -> "State":
        return self if cost is None else replace(self, cost=(self.cost or 0.0) + cost)

    @property
    def task(self) -> Stage:
        return self.spec.stages[self.stage]

    @property
    def open_attempt(self) -> Attempt | None:
        return self.attempts[-1] if self.attempts and self.attempts[-1].result == "open" else None

    @property
    def judged(self) -> tuple[Attempt, ...]:
        """The attempts at this stage that have ended."""
        return tuple(past for past in self.attempts if past.stage == self.stage and past.result != "open")

    @property
    def open_questions(self) -> tuple[str, ...]:
        """All that a person must accept before the run can resolve."""
        latest = self.latest or Verdict(snapshot="")
        old_failures = "" if self.old_failures_accepted else latest.old_failures
        return tuple(dict.fromkeys(filter(None, (*self.questions, *latest.questions, old_failures))))

    @property
    def time_left(self) -> float:
        return self.max_time - self.seconds

    @property
    def deadline(self) -> float | None:
        """When the open gate is abandoned."""
        return self.gate.opened + self.spec.policy.budget.gate_timeout if self.gate else None

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]
