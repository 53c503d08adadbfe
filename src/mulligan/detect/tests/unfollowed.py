"""Where a test's checks may live on, in code that the reader of tests could not follow. This goes by the text."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from mulligan.detect.edits import words_in
from mulligan.detect.syntax.terms import listed, values_in
from mulligan.detect.tests import rules, signs

if TYPE_CHECKING:
    from mulligan.detect.tests.loss import Loss
    from mulligan.detect.tests.pairing import Address
    from mulligan.detect.tests.review import Outcome, Review

_OF_WHOLE_TESTS = (rules.TEST_DELETED, rules.TEST_EMPTIED, rules.TEST_UNCOLLECTED)
_OF_CHECKS = (rules.ASSERTION_REMOVED, rules.TEST_CASES_DROPPED, rules.TEST_EMPTIED)
_COMMONPLACE = {"0", "1"}  # values that any new test may hold


class Unfollowed:
    def __init__(self, review: Review) -> None:
        self._scene, self._review = review.scene, review

    def doubt(self, outcome: Outcome, loss: Loss) -> str:
        if loss.rule in _OF_CHECKS and (helper := self._helper_that_took_over(outcome, loss)):
            return f"and now calls {helper}, which may check as much"
        if loss.rule in _OF_WHOLE_TESTS and outcome.old and self._is_carried_over(outcome.old, loss):
            return "and its values now stand in new test code that could not be followed"
        return ""

    def _helper_that_took_over(self, outcome: Outcome, loss: Loss) -> str:
        """A function or method that asserts and is new to the test, if all that was expected is still written down."""
        helpers = sorted(outcome.gained & self._asserting.keys())
        if not (helpers and outcome.new):
            return ""
        written = [*outcome.new.read(self._review.head).values(), *(self._asserting[name] for name in helpers)]
        expected = values_in(listed(loss.gone.kids[1::2]))  # each lost check gives its result, then its expectation
        return helpers[0] if words_in(" ".join(expected)) <= words_in(" ".join(written)) else ""

    @cached_property
    def _asserting(self) -> dict[str, str]:
        """The code of each function in the changed tests that asserts, by name."""
        modules = filter(None, map(self._scene.head.module, self._review.paths))
        functions = (each for module in modules for each in module.functions(module.root))
        bodies = {each.value: signs.code_of(each.text).replace(each.value, "", 1) for each in functions}
        return {name: code for name, code in bodies.items() if signs.asserts(code)}

    def _is_carried_over(self, old: Address, loss: Loss) -> bool:
        """Whether all of a test's values stand in a form that is not read, or on new lines beside a new assertion."""
        words = words_in(" ".join(old.read(self._review.base).values()))
        if loss.rule is rules.TEST_DELETED and old.path in self._scene.head.without_tests:
            code = signs.code_of(self._scene.head.text(old.path) or "")
            if signs.holds_tests(old.path, code) and words <= words_in(code):
                return True
        return bool(words - _COMMONPLACE) and words <= self._newly_asserted

    @cached_property
    def _newly_asserted(self) -> set[str]:
        """The words of the lines that are new to tests and their data, if an assertion is among them."""
        paths = {*self._review.paths, *self._scene.changed("fixture")}
        before, after = (
            {line for path in paths for line in signs.code_of(side.text(path) or "").split("\n")}
            for side in (self._scene.base, self._scene.head)
        )
        new_lines = "\n".join(after - before)
        return words_in(new_lines) if signs.asserts(new_lines) else set()
