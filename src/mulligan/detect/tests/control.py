"""Branches, loops and handlers in a test: each either guards the checks inside it, or is a check itself."""

from __future__ import annotations

from mulligan.detect.languages.claims import Claim, holds
from mulligan.detect.syntax.amounts import one_of
from mulligan.detect.syntax.terms import NOTHING, Term, called, names_in, op, subterms
from mulligan.detect.tests.calls import WRAPPING, Calls
from mulligan.detect.tests.flow import THROWN
from mulligan.detect.tests.folding import is_constant, truth
from mulligan.detect.tests.model import Guard
from mulligan.detect.tests.values import Names
from mulligan.knowledge.identifiers import has_word

_JOINS = ("Wait", "<-", "select_statement", "receive_statement", "Eventually", "Lock")
_ASSERTION = ("assert", "assertion")


def _names_a_type(error: Term, words: tuple[str, ...]) -> bool:
    return any(name[:1].isupper() and has_word(name, words) for name in names_in(error))


def _keep_both_numbers(condition: Term, earlier: Names, names: Names) -> None:
    """A limit that a branch sets anew may have either value."""
    for name, value in earlier.items():
        if names[name].key != value.key:
            names[name] = one_of(condition, [names[name], value]) or names[name]


def _tries_again(body: Term, handler: Term) -> bool:
    """Whether a success leaves the loop around, or a failure starts over. All failures but the last are then lost."""
    leaves_on_success = any(last.kind == "exit" and not last.kids for last in body.kids[-1:])
    return leaves_on_success or any((part.kind, part.text) == ("exit", "continue") for part in subterms(handler))


class Walk(Calls):
    def on_branch(self, term: Term, names: Names) -> Term:
        start = len(self.guards)
        self.guarded(Guard("branch", term.line, term.kids[0]), Term("block", "", term.kids), names)
        self.lift(start, "loop")
        return NOTHING

    def on_go_statement(self, term: Term, names: Names) -> Term:
        joins = any(part.text in _JOINS or part.kind in _JOINS for part in subterms(self.body))
        self.guarded(None if joins else Guard("unawaited", self.site or term.line), term.kids[0], names)
        return NOTHING

    def on_if(self, term: Term, names: Names) -> Term:
        source, *branches = term.kids
        condition = self.note(self.evaluate(source, names), source)
        if condition is NOTHING:  # if assert.NoError(t, err) { ... }
            return self.perform(branches[0], names)
        known = truth(condition)
        for at, branch in enumerate(branches):
            if self._only_fails(branch):
                self.failures += 1
                self.record(holds(condition, at == 1), source)
                self.way_in = self.test.checks[-1] if at == 1 else self.way_in
                return self.perform(branches[1 - at], names)
        start, count = len(self.guards), len(self.test.checks)
        if known is not None and not is_constant(source):  # a row of a table, or an argument, decides
            value = self.perform(branches[0 if known else 1], names)
            for guard in self.guards[start:] if len(self.test.checks) > count else ():
                guard.kind = "branch" if guard.kind == "dead" else guard.kind  # it left after checks of its own
            return value
        counts, guards, values, earlier = [count], [], [], dict(names)
        for branch, held, taken in zip(branches, (condition, op("not", condition)), (True, False), strict=True):
            guards.append(Guard("conditional" if known is None else "dead", self.site or term.line, held))
            values.append(self.guarded(None if known is taken else guards[-1], branch, names))
            counts.append(len(self.test.checks))
            if known is None:
                _keep_both_numbers(condition, earlier, names)
                earlier = dict(names)
        checks_and_leaves = any(guard.kind == "branch" and guard.until for guard in self.guards[start:])
        if known is None and (counts[0] < counts[1] < counts[2] or checks_and_leaves):
            guards[0].kind = guards[1].kind = "branch"
        return one_of(condition, values) or NOTHING

    def _only_fails(self, branch: Term) -> bool:
        """Whether reaching this branch fails the test, as in `if got != want { t.Error() }`."""
        for statement in branch.kids if branch.kind == "block" else [branch]:
            statement = statement.kids[0] if statement.kind == "exit" and statement.kids else statement
            if statement.kind == "raise" and not self.callbacks and not _names_a_type(statement, ("skip", "skipped")):
                return not self.site or _names_a_type(statement, _ASSERTION)
            if statement.kind == "call" and any(c.relation == "fails" for c in self.language.claims(statement)):
                return True
            if statement.kind == "exit" or (statement.kind == "call" and self.language.switches(statement)):
                return False
        return False

    def on_loop(self, term: Term, names: Names) -> Term:
        target, source, body = term.kids
        over = self.evaluate(source, names)
        start = len(self.guards)
        for item, guard in self.rounds(over, term.line, plain=target is NOTHING):
            self.bind(target, item, names)
            self.guarded(guard, body, names)
            self.lift(start, "iteration")
        self.lift(start, "loop")
        return NOTHING

    def on_try(self, term: Term, names: Names) -> Term:
        checks, start, failures = self.test.checks, len(self.test.checks), self.failures
        action = self.perform(term.kids[0], names)
        if action.kind == "raise" and _names_a_type(action, _ASSERTION):
            action = next(iter(self.test.steps[-2:]), action)  # thrown because the step before it did not throw
        tried = checks[start:]
        handlers = [kid for kid in term.kids[1:] if kid.kind == "catch"]
        rest = [kid for kid in term.kids[1:] if kid.kind != "catch"]
        expects = (self.failures > failures and (not tried or tried[-1].relation == "fails")) or any(
            map(self._only_fails, rest)
        )
        expects = expects or (not tried and any(check.relation == "plan" for check in checks))
        if handlers and expects:
            checks[start:] = [check for check in tried if check.relation != "fails"]
            rest = [kid for kid in rest if not self._only_fails(kid)]
            self.record([Claim("raises", Term("func", "", [action]), self.evaluate(handlers[0].kids[0], names))], term)
        for handler in handlers:
            names[handler.text] = THROWN
            guard = None if expects else Guard("conditional", self.site or handler.line, THROWN)
            is_passed_on = self.rethrows(handler.kids[1], guard, names) and not _tries_again(term.kids[0], handler)
            if not is_passed_on and not expects:
                self.mark(tried, Guard("swallowed", self.site or handler.line))
        for block in rest:
            self.perform(block, names)
        return NOTHING

    def on_with(self, term: Term, names: Names) -> Term:
        *items, body = term.kids
        guard, waiting = None, []
        for item in items:
            target, source = item.kids if item.kind == "assign" else (NOTHING, item)
            value = self.evaluate(source, names)
            claims = [claim for claim in self.language.claims(value) if claim.relation == "raises"]
            if claims:
                waiting += claims
                guard = Guard("inverted", self.site or item.line) if not has_word(called(value), ("warns",)) else guard
            elif called(value) in WRAPPING:
                guard = Guard(WRAPPING[called(value)], self.site or item.line)
            else:
                self.test.steps.append(self.note(value, source))
            self.bind(target, THROWN if claims else value, names)
        action = self.guarded(guard, body, names)
        self.record(
            [Claim("raises", Term("func", "", [action]), claim.expected) for claim in waiting],
            items[0] if items else term,
        )
        return action
