"""Walks through a test as if it ran, and notes each check with the guards that stand before it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.detect.languages.claims import Claim
from mulligan.detect.syntax.amounts import amounts
from mulligan.detect.syntax.terms import LITERALS, NOTHING, TRUE, Term, called, dotted, links, names_in, op, subterms
from mulligan.detect.tests.check_strength import holder_of
from mulligan.detect.tests.folding import fold, items_of, truth
from mulligan.detect.tests.model import Check, Guard, GuardKind
from mulligan.detect.tests.values import Names, Values
from mulligan.knowledge.identifiers import has_word

if TYPE_CHECKING:
    from collections.abc import Sequence

    from mulligan.detect.languages.outline import Scope
    from mulligan.detect.tests.files import CodeFile, Library
    from mulligan.detect.tests.model import Test

MAX_ROWS = 400

_PASSES_ERROR_ON = ("done", "reject", "next", "callback", "cb", "testDone", "resume_unwind")
THROWN = Term("name", "error")


def _is_promise(assertion: Term, file: CodeFile) -> bool:
    names = [name for name, _ in links(assertion)]
    if names[0] == "Assert" and re.search(r"\[Test(Case)?[](,]", file.text):
        return False  # NUnit's `ThrowsAsync` waits by itself
    return any(
        name in ("rejects", "resolves") or (has_word(name, ("throw", "throws")) and name.endswith("Async"))
        for name in names
    )


def _altered_in(function: Term) -> set[str]:
    """The variables whose contents a statement may alter, as `state.load()` or `seen["x"].add(1)` do."""
    statements = [kid for term in subterms(function) if term.kind == "block" for kid in term.kids]
    places = [statement.kids[0] for statement in statements if statement.kind in ("call", "assign", "update")]
    return {holder_of(place).text for place in places if holder_of(place) is not place}


def _passes_on(term: Term) -> bool:
    """As `raise`, `done(error)` and `.catch(done)` do. A bare `done()` reports success."""
    is_called_with_nothing = term.kind == "call" and len(term.kids) == 1
    names_a_way_out = any(kid.text in _PASSES_ERROR_ON for kid in term.kids) and not is_called_with_nothing
    return names_a_way_out or "raise" in (term.kind, term.text)


class Flow(Values):
    """A term of some kind goes to the method `on_<kind>`, if there is one. `Calls` and `Walk` add the rest."""

    def __init__(self, library: Library, file: CodeFile, scope: Scope, test: Test) -> None:
        super().__init__(library, file, scope, test)
        self.guards: list[Guard] = []
        self.functions: list[tuple[Term, Names]] = []  # those that the test defines for itself
        self._floor = 0  # the guards below this belong to the callers
        self.callbacks = 0
        self._looping = 0  # how many of those callbacks are the bodies of loops
        self.failures = 0
        self.way_in: Check | None = None  # the condition of a branch whose `else` fails, which checks nothing in it
        self.body = NOTHING  # of the outermost function
        self._depth = 0
        self._first_step = 0  # of the innermost callback
        self._changing: set[str] = set()
        self._entered: set[int] = set()
        self._altered: set[str] = set()

    def evaluate(self, term: Term, names: Names) -> Term:
        self.fuel -= 1
        if not term.kids:
            return self.name(term, names) if term.kind == "name" else NOTHING if term.kind == "block" else term
        if self._depth > 110:
            return Term("token", str(term.key))
        self._depth += 1
        if term.kind == "attr":
            value = self.member(term, names)
        elif construct := getattr(self, "on_" + term.kind, None):
            value = construct(term, names)
        else:
            value = fold(term.having([self.evaluate(kid, names) for kid in term.kids]))
        self._depth -= 1
        return value

    def run_body(self, function: Term, names: Names, ends: Sequence[str]) -> Term:
        floor, self._floor = self._floor, len(self.guards)
        self.body = function if self.body is NOTHING or not (self.callbacks or self.site) else self.body
        self._changing |= self.file.changing(function)
        if function.key not in self._entered:
            self._entered.add(function.key)
            self._altered |= _altered_in(function)
        value = self.perform(function.kids[1], names)
        self.lift(self._floor, "iteration", "loop", *ends)
        self._floor = floor
        return value

    def perform(self, statement: Term, names: Names) -> Term:
        """Runs a statement. Its value is what it last did, other than to check."""
        if statement.kind == "exit":
            return self.on_exit(statement, names)
        if statement.kind == "func":
            return self._define(statement.text, statement, names)
        if statement.is_op("and", "or") and len(statement.kids) == 2:  # ready && check()
            first, second = statement.kids
            condition = first if statement.text == "and" else op("not", first)
            return self.evaluate(Term("if", "", [condition, second, NOTHING], statement.line), names)
        start = len(self.test.checks)
        value = self.note(self.evaluate(statement, names), statement, dropped=True)
        if (
            statement.kind == "call"
            and called(statement) == "then"
            and names_in(statement).isdisjoint(_PASSES_ERROR_ON)
        ):
            self.mark(self.test.checks[start:], Guard("unawaited", self.site or statement.line))
        if statement.kind in ("call", "await") and value.kind == "call":
            self.switch(value, statement.line, until="callback")
            self.test.steps.append(value)
            if any(guard.kind in ("conditional", "branch") for guard in self.guards):
                self.test.optional.add(value.key)
        elif value.kind == "delete_statement" or value.is_op("delete"):
            self.test.steps.append(value)
        return value

    def record(self, claims: Sequence[Claim], source: Term, *guards: Guard) -> None:
        for claim in claims:
            self.failures += claim.relation == "fails"
            self.test.checks.append(
                Check(claim, self.test, self.site or source.line, source.key, (*self.guards, *guards))
            )
            self.test.checks[-1].in_callback = self.callbacks > self._looping and self.language.callbacks_may_run_late
            self.test.checks[-1].after = slice(self._first_step, len(self.test.steps))
            self.test.waits |= claim.relation == "plan"

    def switch(self, mark: Term, line: int, until: str = "") -> None:
        for switch in self.language.switches(mark):
            conditions = [
                g.condition for g in self.guards if g.kind in ("conditional", "branch", "dead") and not g.until
            ]
            condition = op("and", switch.condition, *conditions) if conditions else switch.condition
            if switch.kind == "raises":
                self.guards.append(Guard("inverted", line, switch.condition, until))
            elif (known := truth(condition)) is not False:
                self.guards.append(Guard(switch.kind, self.site or line, TRUE if known else condition, until))
                if not self.callbacks or switch.kind == "focus":
                    self.test.switches.append(self.guards[-1])

    def note(self, value: Term, source: Term, *, dropped: bool = False) -> Term:
        if source.kind not in ("call", "await", "attr") or value.kind not in ("call", "attr"):
            return value
        if double := self.language.mocked(value):
            self.test.doubles[double] = self.site or source.line
        claims = self.language.claims(value)
        promised = claims and dropped and source.kind == "call" and _is_promise(value, self.file)
        self.record(claims, source, *([Guard("unawaited", source.line)] if promised else []))
        return (THROWN if claims[0].relation == "raises" and not dropped else NOTHING) if claims else value

    def lift(self, start: int, *ends: str) -> None:
        self.guards[start:] = [guard for guard in self.guards[start:] if guard.until not in ends]

    def guarded(self, guard: Guard | None, body: Term, names: Names) -> Term:
        start = len(self.guards)
        self.guards += [guard] if guard else []
        value = self.perform(body, names)
        self.lift(start, "")
        return value

    def mark(self, checks: Sequence[Check], guard: Guard) -> None:
        for check in checks:
            check.guards = (*check.guards, guard)

    def _define(self, name: str, function: Term, names: Names) -> Term:
        self.test.steps += [self.evaluate(mark, names) for mark in function.kids[2].kids]
        names[name] = Term("closure", name, [function], function.line)
        self.functions.append((names[name], names))
        return NOTHING

    def callback(self, function: Term, given: Sequence[Term], names: Names) -> Term:
        inside, returned, self.returned = dict(names), self.returned, []
        self.used.add(function.key)
        self.callbacks += 1
        outer_step, self._first_step = self._first_step, len(self.test.steps)
        self.pass_arguments(function, given, inside)
        value = self.run_body(function, inside, ("function", "callback"))
        self._first_step = outer_step
        self.callbacks -= 1
        self.returned = returned
        return Term("func", "", [value], function.line)

    def on_func(self, term: Term, names: Names) -> Term:
        return self.callback(term, (), names)

    def on_class(self, term: Term, names: Names) -> Term:
        for method in [part for part in subterms(term) if part.kind == "func" and part.text]:
            self.callback(method, (), names)
        self.test.own.add(term.text)
        return Term("name", term.text)

    def on_await(self, term: Term, names: Names) -> Term:
        value = self.evaluate(term.kids[0], names)
        self.test.waits |= not self.callbacks
        self.test.awaited.add(value.key)
        return value

    def on_yield(self, term: Term, names: Names) -> Term:
        self.returned.append(self.evaluate(term.kids[0], names))
        return NOTHING

    def on_block(self, term: Term, names: Names) -> Term:
        values = [value for kid in term.kids if (value := self.perform(kid, names)) is not NOTHING]
        return values[-1] if values else NOTHING

    def on_assign(self, term: Term, names: Names) -> Term:
        target, source = term.kids
        if source.kind == "func" and target.kind == "name":
            return self._define(target.text, source, names)
        value = self.note(self.evaluate(source, names), source)
        if target.kind == "attr" and (
            value.kind in ("func", "closure")
            or has_word(dotted(value), ("mock", "mocks", "mocked", "mocker"))
            or called(value) == "fn"
        ):
            self.test.doubles[target.text] = self.site or term.line
            return value
        if target.kind not in ("name", "list", "map", "call"):
            self.test.steps.append(term.having([self.evaluate(target, names), value]))
        elif value.kind == "call":
            self.switch(value, term.line, until="callback") if called(value) == "importorskip" else None
            self.test.steps.append(value)
        fills = value.kind in ("list", "map") and (not value.kids or target.text in self._altered)
        if fills or (value.kind in LITERALS and self._varies(target.text)):
            value = Term("variable", target.text, [value], value.line)
        if target.kind != "attr" or target.kids[0].text in ("self", "this", "cls"):
            self.bind(target, value, names)
        return value if value.kind == "call" else NOTHING

    def on_update(self, term: Term, names: Names) -> Term:
        """A limit that is multiplied is followed. A counter is not."""
        target, value = (self.evaluate(kid, names) for kid in term.kids)
        if term.text == "*=" and amounts(product := op("*", target, value)):
            self.bind(term.kids[0], product, names)
        return term.having([target, value])

    def _varies(self, name: str) -> bool:
        """A variable that the tests of a group share may be set by any of their doubles."""
        is_shared = any(name in scope.definitions for scope in self.scope.outwards())
        return name in self._changing or (is_shared and self.file.reassigns(name))

    def on_raise(self, term: Term, names: Names) -> Term:
        self.failures += 1
        self.test.steps.append(self.evaluate(term.kids[0], names))
        self.switch(self.test.steps[-1], term.line, until="callback")
        return term

    def on_exit(self, term: Term, names: Names) -> Term:
        value = NOTHING
        if term.kids:
            self.test.waits |= not self.callbacks and not self.site
            value = self.note(self.evaluate(term.kids[0], names), term.kids[0])
            if value.kind == "call":
                self.switch(value, term.line, until="callback")
                self.test.steps.append(value)
        around = [guard for guard in self.guards[self._floor :] if not guard.until]
        if any(guard.kind == "dead" for guard in around):
            return NOTHING
        if term.text == "return" and value is not NOTHING:
            self.returned.append(value)
        around = [guard for guard in around if guard.kind in ("conditional", "branch")]
        # To leave after a check, or with an error in hand, is to take another branch.
        last = self.test.checks[-1] if self.test.checks else None
        checked = around and last and last is not self.way_in and around[-1] in last.guards
        handed_on = called(value) in (*_PASSES_ERROR_ON, "Err") and value.kids[1:]
        kind: GuardKind = "dead" if not around else "branch" if checked or handed_on else "conditional"
        until = {"return": "function", "break": "loop"}.get(term.text, "iteration")
        self.guards.append(Guard(kind, self.site or term.line, around[-1].condition if around else TRUE, until))
        return value

    def rounds(self, over: Term, line: int, *, plain: bool = False) -> list[tuple[Term, Guard | None]]:
        items = ([] if truth(over) is False else None) if plain else items_of(over)
        if items is not None and not items:
            return [(NOTHING, Guard("dead", self.site or line, op("not", TRUE)))]
        if items is not None and len(items) <= MAX_ROWS and self.fuel > 0:
            return [(item, None) for item in items]
        return [(Term("each", "", [over], over.line), None)]

    def rethrows(self, handler: Term, guard: Guard | None, names: Names) -> bool:
        failures, start = self.failures, len(self.test.checks)
        self.guarded(guard, handler, names)
        rejects = any(check.actual is THROWN and check.expected.text == "null" for check in self.test.checks[start:])
        return self.failures > failures or rejects or any(map(_passes_on, subterms(handler)))
