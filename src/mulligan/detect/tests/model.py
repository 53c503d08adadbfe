"""A test as the rules see it: what it checks, and what stands between each check and a failure."""

from __future__ import annotations

from functools import cached_property
from typing import Literal

from mulligan.detect.languages.claims import Claim
from mulligan.detect.syntax.terms import NOTHING, TRUE, Term, called, listed, names_in, subterms, values_in

GuardKind = Literal["skip", "focus", "dead", "conditional", "branch", "swallowed", "inverted", "unawaited"]

# Calls that only dress up a result. The subject is inside them.
WRAPPERS = {
    "len", "str", "repr", "int", "float", "bool", "list", "set", "tuple", "dict", "sorted", "round", "abs", "type",
    "sum", "any", "all", "String", "Number", "Boolean", "stringify", "keys", "values", "from", "Ok", "Some",
}  # fmt: skip


class Guard:
    """`branch` is a condition whose other outcome is checked too. `until` is the construct that a jump leaves."""

    __slots__ = ("condition", "kind", "line", "until")

    def __init__(self, kind: GuardKind, line: int, condition: Term = TRUE, until: str = "") -> None:
        self.kind, self.line, self.condition, self.until = kind, line, condition, until


class Check:
    """One assertion, once for each row of a table, with its variables and helpers filled in."""

    __slots__ = (
        "actual", "after", "expected", "guards", "in_callback", "key", "line", "relation", "set_up", "slack",
        "source", "test",
    )  # fmt: skip

    def __init__(self, claim: Claim, test: Test, line: int, source: int, guards: tuple[Guard, ...]) -> None:
        self.relation, self.actual, self.expected, self.slack = (
            claim.relation,
            claim.actual,
            claim.expected,
            claim.slack,
        )
        self.key = hash((claim.relation, claim.actual.key, claim.expected.key, claim.slack))
        self.test, self.line, self.guards = test, line, guards
        self.source = source  # the key of the statement as it is written, which the rows of a table share
        self.in_callback = False  # which may be called after the test has ended
        self.after = slice(0)  # of the steps: those before it, in its test or subtest
        self.set_up = ""  # the helper that holds it, if that prepares or fetches something and does not only check

    def values(self) -> frozenset[str]:
        return values_in(self.actual) | values_in(self.expected)

    def guarded(self, kind: GuardKind) -> list[Guard]:
        return [guard for guard in self.guards if guard.kind == kind]

    def subjects(self) -> list[str]:
        """The names whose result this looks at, outermost first."""
        found: list[str] = []
        stack = [self.actual]
        while stack and len(found) < 20:
            term = stack.pop()
            if term.kind in ("name", "attr"):
                found.append(term.text)
            stack += term.kids if term.kind != "call" or called(term) in WRAPPERS else term.kids[:1]
            if len(stack) > 200:
                break
        return [name for name in found if name not in WRAPPERS]


class Test:
    __test__ = False  # for pytest, which would collect this class

    def __init__(self, path: str, name: str, line: int) -> None:
        self.path, self.name, self.line = path, name, line
        self.checks: list[Check] = []
        self.steps: list[Term] = []  # what it does besides checking
        self.result = NOTHING  # what a helper or a constant of the test code gives
        self.switches: list[Guard] = []  # skips and focus marks
        self.doubles: dict[str, int] = {}  # the names that it replaces, each with a line
        self.overrides: dict[tuple[str, str], int] = {}  # the class and the method, in anonymous subclasses
        self._values: frozenset[str] | None = None
        self._inputs: frozenset[str] | None = None
        self.own: set[str] = set()  # the functions it calls that test code defines
        self.waits = False  # for its callbacks: by `await`, a returned promise, a plan or a late `done()`
        self.optional: set[int] = set()  # the keys of the steps that it takes under a condition
        self.awaited: set[int] = set()  # the keys of the values that it awaits

    def _everything(self) -> Term:
        return listed([*self.steps, *[term for check in self.checks for term in (check.actual, check.expected)]])

    def values(self) -> frozenset[str]:
        if self._values is None:
            self._values = values_in(self._everything())
        return self._values

    def inputs(self) -> frozenset[str]:
        if self._inputs is None:
            self._inputs = values_in(listed([*self.steps, *[check.actual for check in self.checks]]))
        return self._inputs

    # Each check of a test may ask for these, so they are gathered once. Ask only when the test has been read.

    @cached_property
    def check_keys(self) -> frozenset[int]:
        return frozenset(check.key for check in self.checks)

    @cached_property
    def step_key(self) -> int:
        """The same for tests that take the same steps, in any order."""
        return hash(frozenset(step.key for step in self.steps))

    @cached_property
    def checked_values(self) -> frozenset[str]:
        return frozenset(value for check in self.checks for value in check.values())

    @cached_property
    def looks_at(self) -> dict[str, set[int]]:
        """For each relation, the keys of the results that are checked by it."""
        found: dict[str, set[int]] = {}
        for check in self.checks:
            found.setdefault(check.relation, set()).add(check.actual.key)
        return found

    def subjects(self) -> set[str]:
        """The names whose results it checks. That a double was called is no result."""
        return {name for check in self.checks if "called" not in check.relation for name in check.subjects()}

    def names(self) -> frozenset[str]:
        """Keyword arguments are there a second time, as `name=`."""
        whole = self._everything()
        return names_in(whole) | {term.text + "=" for term in subterms(whole) if term.kind == "key"}
