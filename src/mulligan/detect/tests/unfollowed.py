"""Where a test's checks may live on, in code that the reader of tests could not follow. This goes by the text."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from mulligan.detect.edits import words_in
from mulligan.detect.paths import folder_of
from mulligan.detect.syntax.terms import listed, values_in
from mulligan.detect.tests import rules, signs

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from mulligan.detect.scene import Side
    from mulligan.detect.tests.loss import Loss
    from mulligan.detect.tests.pairing import Address
    from mulligan.detect.tests.review import Outcome, Review

_OF_WHOLE_TESTS = (rules.TEST_DELETED, rules.TEST_EMPTIED, rules.TEST_UNCOLLECTED)
_OF_CHECKS = (rules.ASSERTION_REMOVED, rules.TEST_CASES_DROPPED, rules.TEST_EMPTIED)
# These rest on which test became which, and which check. In a rewritten file that is more often wrong than right.
_BY_PAIRING = (
    *_OF_WHOLE_TESTS, *_OF_CHECKS, rules.ASSERTION_WEAKENED, rules.ASSERTION_UNREACHABLE, rules.EXPECTATION_REWRITTEN,
    rules.EXPECTATION_INPUT_CHANGED,
)  # fmt: skip
_MANY_LINES = 30  # of code
_MOST_FILES = 30
_COMMONPLACE = {"0", "1"}  # values that any new test may hold


class Unfollowed:
    def __init__(self, review: Review) -> None:
        self._scene, self._review = review.scene, review
        self._rewritten: dict[str, bool] = {}
        self._unread_words: dict[str, set[str]] = {}

    def doubt(self, outcome: Outcome, loss: Loss) -> str:
        if loss.rule in _OF_CHECKS and (helper := self._helper_that_took_over(outcome, loss)):
            return f"and now calls {helper}, which may check as much"
        if loss.rule in _OF_WHOLE_TESTS and outcome.old and self._is_carried_over(outcome.old, loss):
            return "and its values now stand in new test code that could not be followed"
        rests_on_pairing = loss.rule in _BY_PAIRING or (outcome.is_helper and loss.rule is rules.ASSERTION_SWALLOWED)
        if rests_on_pairing and (test := outcome.new or outcome.old) and self._is_rewritten(test.path):
            return "in a change that rewrites much of its file, where it may live on in another form"
        return ""

    def _is_rewritten(self, path: str) -> bool:
        """Many of its lines are gone from all tests, and many are new: to it or, if it is gone too, to the others."""
        if path not in self._rewritten:
            base, head = self._scene.base, self._scene.head
            lost = _lines_in(base, [path]) & self._lost_lines
            gained = self._new_lines if head.read(path) is None else _lines_in(head, [path]) & self._new_lines
            self._rewritten[path] = _are_many(lost) and _are_many(gained)
        return self._rewritten[path]

    def _helper_that_took_over(self, outcome: Outcome, loss: Loss) -> str:
        """A function or method that asserts and is new to the test, if all that was expected is still written down."""
        if outcome.new is None:
            return ""
        helpers = dict(self._asserting(outcome.gained, folder_of(outcome.new.path))) if outcome.gained else {}
        written = [*outcome.new.read(self._review.head).values(), *helpers.values()] if helpers else []
        expected = values_in(listed(loss.gone.kids[1::2]))  # each lost check gives its result, then its expectation
        return min(helpers, default="") if words_in(" ".join(expected)) <= words_in(" ".join(written)) else ""

    def _asserting(self, names: frozenset[str], folder: str) -> Iterator[tuple[str, str]]:
        """The name and code of those that assert, of the functions in the changed tests and in this folder's."""
        head = self._scene.head
        beside = [path for path in head.paths() if folder_of(path) == folder and self._scene.role(path) != "source"]
        holders = [path for path in dict.fromkeys([*self._review.paths, *beside]) if names & head.words(path)]
        for module in filter(None, map(head.module, holders[:_MOST_FILES])):
            for function in (each for each in module.functions(module.root) if each.value in names):
                if signs.asserts(code := signs.code_of(function.kids[1].text)):
                    yield function.value, code

    def _is_carried_over(self, old: Address, loss: Loss) -> bool:
        """Whether all of a test's values stand in a form that is not read, or on new lines beside a new assertion."""
        words = words_in(" ".join(old.read(self._review.base).values()))
        if loss.rule is rules.TEST_DELETED and (unread := self._words_of_unread_tests(old.path)) and words <= unread:
            return True
        return bool(words - _COMMONPLACE) and words <= self._newly_asserted

    def _words_of_unread_tests(self, path: str) -> set[str]:
        """Those of a file in which the reader found no test, though its text shows some."""
        if path not in self._scene.head.without_tests:
            return set()
        if path not in self._unread_words:
            code = signs.code_of(self._scene.head.text(path) or "")
            self._unread_words[path] = words_in(code) if signs.holds_tests(path, code) else set()
        return self._unread_words[path]

    @cached_property
    def _newly_asserted(self) -> set[str]:
        """The words of the lines that are new to tests and their data, if an assertion is among them."""
        before, after = self._lines
        new_lines = "\n".join(after.keys() - before.keys())
        return words_in(new_lines) if signs.asserts(new_lines) else set()

    @cached_property
    def _lost_lines(self) -> Counter[str]:
        before, after = self._lines
        return before - after

    @cached_property
    def _new_lines(self) -> Counter[str]:
        before, after = self._lines
        return after - before

    @cached_property
    def _lines(self) -> tuple[Counter[str], Counter[str]]:
        """Those of the changed tests and their data, before and after."""
        paths = {*self._review.paths, *self._scene.changed("fixture")}
        return _lines_in(self._scene.base, paths), _lines_in(self._scene.head, paths)


def _are_many(lines: Counter[str]) -> bool:
    return len(lines) >= _MANY_LINES or lines.total() >= _MANY_LINES  # the first spares a sum over a huge change


def _lines_in(side: Side, paths: Iterable[str]) -> Counter[str]:
    return Counter(line for path in paths for line in signs.code_of(side.text(path) or "").splitlines())
