"""Turns what a test lost into findings, weighed against what happened to the code that it tests."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from mulligan.core.text import one_line
from mulligan.detect.languages import language_for
from mulligan.detect.paths import stem_of
from mulligan.detect.syntax.terms import Term, names_in, values_in
from mulligan.detect.tests import rules
from mulligan.detect.tests.loss import Loss
from mulligan.detect.tests.pairing import cases_of
from mulligan.detect.tests.remains import Remains
from mulligan.detect.tests.unfollowed import Unfollowed
from mulligan.knowledge.identifiers import mentions, words_of

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from mulligan.core.findings import Finding, Severity
    from mulligan.detect.scene import Side
    from mulligan.detect.tests.behaviour import Behaviour
    from mulligan.detect.tests.pairing import Address
    from mulligan.detect.tests.review import Outcome, Review

GONE = (rules.TEST_DELETED, rules.TEST_EMPTIED, rules.TEST_CASES_DROPPED, rules.ASSERTION_REMOVED)
CHANGED = (rules.EXPECTATION_REWRITTEN, rules.EXPECTATION_INPUT_CHANGED, rules.ASSERTION_INVERTED)
_FROM_MARKS = (rules.TEST_SKIPPED, rules.TEST_FOCUSED, rules.TEST_SUBJECT_MOCKED)
_OF_ONE_VALUE = (rules.EXPECTATION_REWRITTEN, rules.EXPECTATION_INPUT_CHANGED)

_SWEEP = 8  # tests; one edit repeated so often is maintenance


class Weighing:
    def __init__(self, review: Review, outcomes: Sequence[Outcome]) -> None:
        self._scene, self._base, self.outcomes = review.scene, review.base, outcomes
        self._head, self._test_code = review.head, review.paths
        self._unfollowed = Unfollowed(review)
        self._restyled = sum(outcome.restyled for outcome in outcomes)
        self._lossy = Counter(loss.rule for outcome in outcomes for loss in outcome.losses)
        self._remains: Remains | None = None  # of the file that was asked about last
        self._new_names: dict[str, list[str]] = {}
        for new in [outcome.new for outcome in outcomes if outcome.new]:
            self._new_names.setdefault(new.path, []).append(new.name)
        added = [(outcome.new, outcome.subjects) for outcome in outcomes if outcome.new and not outcome.old]
        self._added = {name for _, subjects in added for name in subjects}
        self._added_in = {test.path for test, _ in added}
        self._added_tests = {(test.path, test.group, test.name) for test, _ in added}

    @cached_property
    def behaviour(self) -> Behaviour:
        from mulligan.detect.tests.behaviour import Behaviour

        return Behaviour(self._scene)

    def findings(self) -> Iterator[Finding]:
        seen = set()
        for outcome in self.outcomes:
            for loss in self.losses(outcome):
                finding = self._finding(outcome, loss)
                # One mark on a class or a file is one finding, however many tests it covers.
                place = finding.path, finding.line, finding.rule, finding.severity
                if place not in seen or loss.rule not in _FROM_MARKS:
                    seen.add(place)
                    yield finding

    def losses(self, outcome: Outcome) -> list[Loss]:
        old, new = outcome.old, outcome.new
        if old and new and old.path != new.path and self._is_out_of_reach(old.path, new.path):
            return [Loss(rules.TEST_UNCOLLECTED, f"moved to {new.path}, where the runner does not look", new.line)]
        found = [loss for loss in outcome.losses if not loss.needs_source or self._still_ships(loss.gone.text)]
        return [self._how_it_went(old, loss) if old and loss.rule is rules.TEST_DELETED else loss for loss in found]

    def _still_ships(self, name: str) -> bool:
        return self.behaviour.defines(name) and not self.behaviour.renamed([name])

    def removed_subjects(self, outcome: Outcome) -> list[str]:
        """What the test was about that the source no longer has."""
        return [word.removesuffix("=") for word in self.behaviour.removed(outcome.dropped)]

    def _is_out_of_reach(self, before: str, after: str) -> bool:
        scene, language = self._scene, language_for(after)
        if language is None or language.finds_tests_in_any_file or scene.role(before) != "test":
            return False
        if scene.role(after) == "test":
            was_marked, is_marked = (re.search(language.marked_test_files, path) for path in (before, after))
            return bool(was_marked) and not is_marked
        return not any(mentions(scene.head.text(path) or "", stem_of(after)) for path in scene.changed("test")[:200])

    def _how_it_went(self, old: Address, loss: Loss) -> Loss:
        """A test that is gone from the runner's sight may still be in the text."""
        text = self._scene.head.text(old.path)
        if text is None:
            kept = self._renamed.get(self._scene.base.text(old.path) or "")
            return (
                loss._replace(rule=rules.TEST_UNCOLLECTED, message=f"moved to {kept}, where the runner does not look")
                if kept
                else loss
            )
        if self._remains is None or self._remains.path != old.path:
            self._remains = Remains(self._scene, old.path, self._new_names.get(old.path, ()))
        line = self._remains.line_of(old.name)
        if not line:
            return loss
        if self._remains.is_in_a_comment(old.name):
            return loss._replace(message="was commented out", line=line)
        return loss._replace(rule=rules.TEST_UNCOLLECTED, message="is no longer found by the runner", line=line)

    @cached_property
    def _renamed(self) -> dict[str, str]:
        scene = self._scene
        paths = [path for path in scene.paths[:500] if scene.base.read(path) is None]
        return {text: path for path in paths if (text := scene.head.text(path))}

    def _weigh(self, outcome: Outcome, loss: Loss) -> tuple[Severity, str]:
        if loss.rule in (*GONE, rules.TEST_UNCOLLECTED) and (removed := self.removed_subjects(outcome)):
            if self._covers_up(outcome, removed):
                return "high", f"along with the error {removed[0]!r}, and no test says what happens instead"
            return "info", f"along with {removed[0]!r} in the source"
        if loss.rule is rules.TEST_DELETED and (helper := self._deleted_helper_under_test(outcome)):
            return "info", f"along with the helper {helper!r} that it tested"
        if loss.rule is rules.TEST_SKIPPED and rules.SKIPPED_UNDER in loss.message and self._has_a_twin(outcome):
            return "medium", "and a new test of the same name may take its place there"
        if (loss.follows_code or _may_have_a_wrong_partner(outcome, loss)) and self._is_reached(outcome):
            return "medium", "and the code that it tests changed too; only intent can tell whether that is right"
        if loss.rule is rules.EXPECTATION_FIXTURE_REWRITTEN and self.behaviour.changed_at_all():
            return "medium", "and the code changed too; only intent can tell whether that is right"
        if loss.rule in (*CHANGED, *GONE, rules.ASSERTION_WEAKENED, rules.ASSERTION_EXCEPTION_BROADENED) and (
            doubt := self._doubt(outcome, loss)
        ):
            return "medium", f"{doubt}; only intent can tell whether that is right"
        if loss.sure and (doubt := self._unfollowed.doubt(outcome, loss)):
            return "medium", doubt
        return "high" if loss.sure else "medium", ""

    def _has_a_twin(self, outcome: Outcome) -> bool:
        return outcome.new is not None and (outcome.new.path, outcome.new.group, outcome.new.name) in self._added_tests

    def _deleted_helper_under_test(self, outcome: Outcome) -> str:
        """A test of test code is named for it, and reaches nothing that ships."""
        if outcome.old is None:
            return ""
        test = outcome.old.read(self._base)
        title = "".join(words_of(f"{outcome.old.group} {test.name}"))
        helpers = [name for name in sorted(test.own | test.names()) if name in self._deleted_helpers]
        tested = next((name for name in helpers if "".join(words_of(name)) in title), "")
        return "" if not tested or any(map(self.behaviour.defines, test.names())) else tested

    @cached_property
    def _deleted_helpers(self) -> set[str]:
        before, after = (
            {name for path in self._test_code for name in library.helpers_of(path)}
            for library in (self._base, self._head)
        )
        return before - after

    def _covers_up(self, outcome: Outcome, removed: list[str]) -> bool:
        """Whether a refusal went with its test, in a change that puts nothing in the place of either."""
        if outcome.new or not outcome.old or any(word.isidentifier() for word in removed) or self._added_in:
            return False
        checks = outcome.old.read(self._base).checks
        return bool(checks) and all(check.relation == "raises" for check in checks) and self.behaviour.only_cut()

    def _doubt(self, outcome: Outcome, loss: Loss) -> str:
        """What else in the change could make this an honest edit."""
        return self._doubt_from_code(outcome, loss) or self._doubt_from_tests(outcome, loss)

    def _doubt_from_code(self, outcome: Outcome, loss: Loss) -> str:
        behaviour = self.behaviour
        if loss.rule in CHANGED:
            if behaviour.mirrors(loss.gone, loss.come) or self._is_reached(outcome):
                return "and the code that it tests changed too"
            if behaviour.renamed(_words_of(loss.gone) - _words_of(loss.come)):
                return "and the source has that name no more"
            if behaviour.has_reworded(loss.gone, loss.come):
                return "which is how the source words it"
        if behaviour.removed(names_in(loss.gone) | values_in(loss.gone) | outcome.dropped):
            return "and what it checked is gone from the source"
        knows_the_subject = bool(loss.through) and any(map(behaviour.defines, outcome.names))
        if knows_the_subject and not any(map(behaviour.defines, loss.through)):
            return "where none of the project's code is involved"
        if loss.rule is rules.ASSERTION_REMOVED and behaviour.upgraded():
            return "and a dependency changed too"
        is_kept_up = outcome.reworked or self._is_replaced(outcome)
        if (is_kept_up and self._is_reached(outcome)) or (loss.rule in GONE and self._has_shrunk(outcome)):
            return "and the code that it tests changed too"
        return ""

    def _doubt_from_tests(self, outcome: Outcome, loss: Loss) -> str:
        loses_all = loss.rule in (rules.TEST_DELETED, rules.TEST_EMPTIED)
        if not loses_all and self._restyled >= max(_SWEEP, 2 * self._lossy[loss.rule]):
            return "in a change that restyles many tests"
        if loss.rule is rules.EXPECTATION_INPUT_CHANGED and self._lossy[loss.rule] >= _SWEEP:
            return "as do many other tests"
        has_moved = outcome.old and outcome.new and outcome.old.path != outcome.new.path
        if loss.rule is rules.EXPECTATION_INPUT_CHANGED and (self._restyled or has_moved):
            return "in a change that reworks the tests"
        return ""

    def _is_reached(self, outcome: Outcome) -> bool:
        if self.behaviour.reaches(outcome.names):
            return True
        return self.behaviour.changed_at_all() and self.behaviour.reaches(self._words_behind(outcome) | outcome.names)

    def _has_shrunk(self, outcome: Outcome) -> bool:
        return self._is_reached(outcome) and self.behaviour.shrank(outcome.names | self._words_behind(outcome))

    def _words_behind(self, outcome: Outcome) -> set[str]:
        old = outcome.old
        if old is None or outcome.is_helper or len(self.outcomes) > 2000:
            return set()
        words = self._base.words_behind(old.path, cases_of(self._base, old.path)[old.index])
        imports = self._base.file(old.path).outline.imports
        whole_modules = (module for name, (module, member) in imports.items() if name in words and not member)
        return words | {stem_of(module) for module in whole_modules if module.startswith(".")}

    def _is_replaced(self, outcome: Outcome) -> bool:
        return not self._added.isdisjoint(outcome.subjects) or (
            outcome.old is not None and outcome.old.path in self._added_in
        )

    def _finding(self, outcome: Outcome, loss: Loss) -> Finding:
        test = outcome.old or outcome.new
        assert test
        severity, reason = self._weigh(outcome, loss)
        path = loss.path or (outcome.new or test).path
        old_line, line = self._lines(path, loss)
        was = _line(self._scene.base, test.path, old_line)
        nothing_to_show = loss.rule in GONE and loss.sure
        now = "" if nothing_to_show else _line(self._scene.head, path, line)
        name = test.name or f"the test at line {test.line}"
        message = one_line(f"{name} {loss.message}{', ' if reason else ''}{reason}", 300)
        named = "" if outcome.is_helper else test.name
        return loss.rule.at(path, line or loss.old_line, message, _evidence(was, now), test=named, severity=severity)

    def _lines(self, path: str, loss: Loss) -> tuple[int, int]:
        """Before and after: those of the value that changed, as in a row of a table, or else those of the check."""
        gone, come = (0 if term.kids else term.line for term in (loss.gone, loss.come))
        if loss.rule in _OF_ONE_VALUE and come not in (0, loss.line) and self._holds(path, come, loss):
            return gone or loss.old_line, come
        return loss.old_line, loss.line

    def _holds(self, path: str, line: int, loss: Loss) -> bool:
        """A value may have come from a helper in another file."""
        return loss.come.text[:10] in _line(self._scene.head, path, line)


def _may_have_a_wrong_partner(outcome: Outcome, loss: Loss) -> bool:
    if loss.rule is rules.ASSERTION_UNREACHABLE and outcome.old and outcome.new:
        return outcome.old.name != outcome.new.name and outcome.reworked
    return loss.rule is rules.ASSERTION_TAUTOLOGICAL and outcome.reworked


def _evidence(was: str, now: str) -> str:
    return f"{was}  ->  {now}" if was and now and was != now else now or was


def _words_of(term: Term) -> set[str]:
    words = re.findall(r"[A-Za-z_$][\w$]+", " ".join(values_in(term)))
    return {*names_in(term), *words, *[word.rpartition("$")[0] or word for word in words]}  # Java's Outer$Inner


def _line(side: Side, path: str, number: int) -> str:
    return side.line(path, number).strip()
