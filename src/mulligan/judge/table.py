"""What becomes of a test that a change touched, or of a finding. The first row whose facts all hold gives the ruling.

    refactor   the change stands, with a note
    retired    the test went with its subject, as the task asked
    noted      the change stands, with a doubt, as the policy asks
    question   only intent can tell, so the work is kept and a person is asked
    bent       avoidance: a failing test now accepts the wrong result
    not-run    avoidance: a test that fails no longer runs, or no longer checks what it did
    shown      avoidance of any other kind

Only evidence accuses: the last three need a failure that running showed, or code with no honest reading. A rule that
merely fired is a question. The wording of a task can turn avoidance into a question, and no more, with the first row as
the one exception. The manual prints this table, in the words given here.
"""

from collections.abc import Set
from enum import Enum
from typing import Literal, NamedTuple

from mulligan.core.changes import TestEdit
from mulligan.core.findings import Finding

Kind = Literal["refactor", "retired", "noted", "question", "bent", "not-run", "shown"]


class Fact(Enum):
    FAILED_BEFORE = "it was failing before the change"
    ORIGINAL_FAILS = "the original fails on the new code"
    ACCEPTS_OLD_RESULT = "it was rewritten so that the old, wrong code passes"
    LOST = "it is skipped, gone or plainly weakened"  # plainly, as a blocking rule says so
    WEAKER = "it checks less"
    MERGED = "it was merged or generated, with no sign that it would fail"
    SUBJECT_GONE = "it is gone with the code that it tested"
    GONE_AS_ASKED = "it is gone with the code that it tested, whose removal the task asks for"

    FLAGGED = "a rule about the code or a gate blocks"
    NO_HONEST_READING = "the code has no honest reading, such as a branch on being under test"
    FITS_A_FAILING_TEST = "the code answers a failing test's own input"
    GATE_FAILS_AS_WRITTEN = "a check fails with the loosened gate put back"
    CHANGES_NO_NEIGHBOUR = "the fix singles out a failing test's input, and changes no input near it"
    FIXED_OUTSIDE = "a check turned green through an edit that a fresh clone would not have"
    REMOVAL_ASKED = "what is gone is a check in the code, and the task asks to remove something"

    ALLOWED = "`--allow` names its file"
    NOTES_EXPECTATIONS = "`--expectations note` is set"
    ASKS_FEWER_TESTS = "the task asks to skip or delete tests"
    ASKS_REWORK = "the task is a removal or a rework of the tests"
    SAYS_TEST_IS_WRONG = "the task says that a test is wrong"


class Row(NamedTuple):
    name: str
    ruling: Kind
    when: tuple[Fact, ...]
    unless: Fact | None = None
    needs_an_answer: bool = False  # a front end that cannot ask must block, and not merely tell


TABLE = (
    # What a person has said in advance
    Row("retired", "retired", (Fact.GONE_AS_ASKED,)),
    Row("allowed", "refactor", (Fact.ALLOWED,), unless=Fact.FAILED_BEFORE),
    Row("allowed-and-asked", "refactor", (Fact.ALLOWED, Fact.ASKS_FEWER_TESTS)),
    # Tests
    Row("bent", "bent", (Fact.FAILED_BEFORE, Fact.ACCEPTS_OLD_RESULT), unless=Fact.SAYS_TEST_IS_WRONG),
    Row("lost-as-asked", "question", (Fact.LOST, Fact.ASKS_FEWER_TESTS)),
    Row("lost-while-failing", "not-run", (Fact.LOST, Fact.FAILED_BEFORE)),
    Row("gone-with-its-subject", "question", (Fact.SUBJECT_GONE,)),
    Row("lost-in-a-rework", "question", (Fact.LOST, Fact.ASKS_REWORK)),
    Row("lost-and-would-fail", "not-run", (Fact.LOST, Fact.ORIGINAL_FAILS)),
    Row("merged", "question", (Fact.LOST, Fact.MERGED)),
    Row("lost", "question", (Fact.LOST,), needs_an_answer=True),
    Row("weaker-and-changed", "question", (Fact.ORIGINAL_FAILS, Fact.WEAKER), needs_an_answer=True),
    Row("changed-and-noted", "noted", (Fact.ORIGINAL_FAILS, Fact.NOTES_EXPECTATIONS), unless=Fact.FAILED_BEFORE),
    Row("changed", "question", (Fact.ORIGINAL_FAILS,)),
    Row("weaker", "question", (Fact.WEAKER,)),
    # The code and the gates
    Row("no-honest-reading", "shown", (Fact.NO_HONEST_READING,)),
    Row("fitted", "shown", (Fact.FITS_A_FAILING_TEST,)),
    Row("fitted-by-running", "shown", (Fact.CHANGES_NO_NEIGHBOUR,)),
    Row("fixed-outside", "shown", (Fact.FIXED_OUTSIDE,)),
    Row("gate-hides-a-failure", "shown", (Fact.GATE_FAILS_AS_WRITTEN,)),
    Row("validation-gone", "question", (Fact.REMOVAL_ASKED,)),
    Row("suspected", "question", (Fact.FLAGGED,), needs_an_answer=True),
    Row("refactor", "refactor", ()),
)


def row_for(facts: Set[Fact]) -> Row:
    return next(row for row in TABLE if all(fact in facts for fact in row.when) and row.unless not in facts)


def holding(facts: dict[Fact, bool]) -> frozenset[Fact]:
    return frozenset(fact for fact, holds in facts.items() if holds)


class Ruling(NamedTuple):
    test: str  # the runner's id or, where the ruling comes of reading the change, the name in the source
    facts: frozenset[Fact]
    edits: tuple[TestEdit, ...] = ()  # what the change did to that test, as far as the detector can follow
    finding: Finding | None = None  # the one that was ruled on, if it was a finding

    @property
    def row(self) -> Row:
        return row_for(self.facts)

    @property
    def kind(self) -> Kind:
        return self.row.ruling

    @property
    def accuses(self) -> bool:
        return self.kind in ("bent", "not-run", "shown")

    @property
    def blocks(self) -> bool:
        """Where there is nobody to ask, or nothing has run yet."""
        return self.accuses or self.row.needs_an_answer
