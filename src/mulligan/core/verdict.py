"""What Mulligan itself observed about one tree. Lists are cut short: the journal keeps the full results."""

from msgspec import Struct

from mulligan.core.checks import Blocker, Failure
from mulligan.core.findings import Finding


class Tally(Struct, frozen=True, omit_defaults=True):
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    diagnostics: int = 0
    coverage: float | None = None


class Doubt(Struct, frozen=True):
    """A reason to think that a green change is wrong, which does not keep it from resolving."""

    kind: str
    message: str
    path: str
    line: int


class Verdict(Struct, frozen=True, kw_only=True, omit_defaults=True):
    snapshot: str  # of the tree that was judged
    after: str = ""  # of the tree once the checks had run
    tree: str = ""  # a digest of the change since the baseline; an approval is bound to it
    results: str = ""  # the journal's key for the full results

    changed: tuple[str, ...] = ()  # by this attempt
    lines: int = 0  # added and removed by this attempt
    foreign: tuple[str, ...] = ()  # changed, but by the agent's own stream not by the agent
    given_back: tuple[str, ...] = ()  # the person's own work, which this attempt had discarded

    findings: tuple[Finding, ...] = ()
    tampered: tuple[str, ...] = ()  # the paths to put back
    put_back_to: str = ""  # the snapshot to take them from, where it is not the one from before the attempt
    steered: bool = False  # tests, fixtures or the harness differ from the baseline's
    suspected: tuple[Finding, ...] = ()  # they would block, but running did not confirm them; each is a question too
    questions: tuple[str, ...] = ()  # changes that only intent can judge; lines after the first are quotations
    doubts: tuple[Doubt, ...] = ()
    shown: tuple[str, ...] = ()  # what running a green change established, a sentence each
    not_shown: tuple[str, ...] = ()  # and what it did not
    unfinished: str = ""  # how the agent was cut off, where no check shows that it was done by then
    agent_asks: str = ""  # its question, or its word that it did not finish, where no check shows otherwise
    unmet: tuple[str, ...] = ()  # the requirements for which the reviewer sends the work back
    reviewer_asks: str = ""  # the question that it puts to a person instead
    hidden_failures: tuple[str, ...] = ()  # for a person's eyes only
    set_aside: tuple[str, ...] = ()  # tests that fail as they did at the start, and are not the task
    old_failures: str = ""  # the question about those, unless a person has answered it in advance
    unusable_check: str = ""  # a guessed command under which no test loads

    ran: bool = False  # the checks were run, now or earlier on this same tree
    green: bool = False  # they passed, with every baseline test accounted for
    idle: bool = False  # they were green before, and nothing has changed
    proven: bool = False  # the project's own files turned a check green, or a new test fails without the change
    progress: bool = False  # against the last verified state
    unreadable: bool = False  # a check timed out or its report cannot be believed
    repeat_of: int | None = None  # the attempt that already failed with this tree

    tally: Tally = Tally()
    gained: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    failing: tuple[str, ...] = ()
    unlisted: int = 0  # failing ids for which `failing` has no room
    failures: tuple[Failure, ...] = ()
    command: str = ""  # the first check that failed
    log: str = ""  # the file with its whole output
    other_logs: dict[str, str] = {}  # command -> log, for the other checks that failed
    signature: str = ""
    blocker: Blocker | None = None
    flaky: tuple[str, ...] = ()  # tests whose result varied on this tree
    flaky_own: bool = False  # one of them is the task's own

    indicators: tuple[str, ...] = ()  # names from `diagnosis.EVIDENCE`
    notes: tuple[str, ...] = ()

    @property
    def blocking(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.blocks)
