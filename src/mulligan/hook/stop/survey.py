"""The results that a stop is judged by: those of the tree as it is, and those without the agent's change."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from mulligan.core.changes import Change, Edits, Tree
from mulligan.core.checks import CheckResult
from mulligan.core.policy import Policy
from mulligan.core.results import Results
from mulligan.hook.checkout import Checkout
from mulligan.hook.contents import readable
from mulligan.hook.ledger import Ledger
from mulligan.hook.stop.checks import StopChecker, Unverified
from mulligan.hook.stop.hearing import Hearing
from mulligan.hook.stop.known import Heard, Known
from mulligan.hook.stop.nearest import nearest_first
from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import role_of
from mulligan.supervisor.trial import Trial
from mulligan.workspace.workspace import Snapshot

SHARE_FOR_RERUNS = 0.25  # of the time that is left
_QUICK_SECONDS = 3.0


class Subject(NamedTuple):
    """What is surveyed, and the questions about it that only the run can answer."""

    snapshot: Snapshot
    written: Change  # all that the agent wrote
    trial: Trial  # of the part of it that is more than layout
    has_suspects: bool  # findings that running may confirm
    is_accused: Callable[[], bool]  # by the results so far
    excused: Callable[[Results, Results], set[str]]  # of the failures now, given the old results


class Survey:
    def __init__(self, checkout: Checkout, policy: Policy, checker: StopChecker, known: Known) -> None:
        self._checkout, self._policy, self._checker, self._known = checkout, policy, checker, known
        self.heard = Heard([])
        self.old: list[CheckResult] = []
        self.set_aside: set[str] = set()  # failing tests that are not this turn's business
        self.affordable_reruns = 0
        self._compared: Heard | None = None  # the results for which `old` and `set_aside` were found

    @property
    def now(self) -> Results:
        return Results(self.heard.checks, self._policy.exclude_tests)

    @property
    def has_old_results(self) -> bool:
        """As against taking the present ones for them."""
        return bool(self.old) and self.old is not self.heard.checks

    @property
    def too_slow(self) -> str:
        """Why the results are not whole."""
        return self._checker.too_slow(self.heard.unfinished)

    @property
    def _seconds_a_run(self) -> float:
        return sum(check.seconds for check in self.heard.checks)

    def take(self, subject: Subject, *, trusts_a_known_failure: bool) -> None:
        """A failure may have had its cause outside the files, so it stands only within the turn that saw it."""
        known = self._known.get(subject.snapshot.tree)
        if known and (trusts_a_known_failure or all(check.green for check in known.checks)):
            self.heard, pace = known, self._known.pace
            has_no_more_to_hear = known.whole or (pace is not None and not pace.finished)
            if has_no_more_to_hear or self._is_decided(subject):
                self._compare(subject)
                return  # remembered results have had their reruns

        share = 1 - SHARE_FOR_RERUNS if subject.trial.original_suite else 1.0
        hearing = Hearing(self._checker, self._known, subject.trial.commands, share)
        for heard in hearing.stages(lambda: self._nearest(subject)):
            self.heard = heard
            if heard.whole or self._is_decided(subject):
                break
        if not (self.heard.whole or self.now.tests_run or self.now.failing):
            raise Unverified(self.too_slow)
        self._known.put(subject.snapshot.tree, self.heard)
        self._compare(subject)
        self.affordable_reruns = int(self._checker.time_left * SHARE_FOR_RERUNS / max(self._seconds_a_run, 0.01))

    def _nearest(self, subject: Subject) -> list[list[str]]:
        ledger = Ledger(self._checkout)
        elsewhere = ledger.other_checkouts(subject.snapshot.id)
        files = (path for path in self._checker.tree.paths() if not path.startswith(elsewhere))
        return nearest_first(subject.written.paths, ledger, [path for path in files if role_of(path) == "test"])

    def _is_decided(self, subject: Subject) -> bool:
        """By part of the suite: a test fails that counts, or a suspected cheat hides one that failed before."""
        with suppress(Unverified):
            if self.now.failing or subject.has_suspects:
                self._compare(subject)
                return bool(self.now.failing - self.set_aside) or subject.is_accused()
        return False

    def _compare(self, subject: Subject) -> None:
        """Find how the same tests fared before the change, and which failures are not the agent's business."""
        if self._compared is not self.heard:
            self.set_aside = set()
            self.old = self._old_results(subject)
            self.set_aside = subject.excused(self.now, Results(self.old, self._policy.exclude_tests))
            self._compared = self.heard

    def _old_results(self, subject: Subject) -> list[CheckResult]:
        written = subject.written
        needs_no_other_run = bool(written.paths) and self._is_plainly_green(subject)
        self._checker.take(self.heard, for_every_version=needs_no_other_run)
        if not written.paths:
            return self.heard.checks
        undone = {path: readable(written.base, path) for path in written.paths}
        old_tree = self._name_of(subject.snapshot, undone)
        if (known := self._known.get(old_tree)) and known.whole:
            return [self._checker.as_far_as_heard(check) for check in known.checks]
        if needs_no_other_run:
            return self.heard.checks
        old = self._checker.in_copy(subject.trial.commands, undone)
        if self.heard.whole:
            self._known.put(old_tree, Heard(old))
        return old

    def _is_plainly_green(self, subject: Subject) -> bool:
        """The checks pass on the suite as it was, so that no other version of the project has anything to add."""
        if self.now.failing or self._policy.require_proof or subject.has_suspects:
            return False
        trial = subject.trial.observing(Results(self.heard.checks), Results(self.heard.checks))
        is_slow = self._seconds_a_run > _QUICK_SECONDS or not self.heard.whole
        if trial.original_suite:
            return is_slow and _only_adds_tests(trial)
        return is_slow or not trial.change.paths or not _code_may_pick_the_tests(self.now, trial.change.head)

    def _name_of(self, snapshot: Snapshot, edits: Edits) -> str:
        """A digest of the tree with these edits: that of the turn's first snapshot, if nobody else has written."""
        turn = self._checkout.turn
        since = self._checkout.workspace.change(turn.origin, snapshot.id)
        if set(since.paths) <= edits.keys() and all(readable(since.base, path) == edits[path] for path in edits):
            return turn.origin_tree
        return sha256(repr((snapshot.tree, sorted(edits.items()))).encode()).hexdigest()


def _code_may_pick_the_tests(results: Results, tree: Tree) -> bool:
    """Whether a test is skipped, or is not written down under its own name. A change to the code can lose those."""
    if "skipped" in results.outcomes.values():
        return True
    texts = {path: readable(tree, path) for path in set(results.files.values())}
    for test, path in results.files.items():
        name, text = test_ids.last_part(test).encode(errors="replace"), texts[path]
        if text is not None and name not in text:
            return True
    return False


def _only_adds_tests(trial: Trial) -> bool:
    """Then the original tests have all just run as they were written."""
    change = trial.change
    for path in trial.original_suite:
        old, new = ((readable(side, path) or b"").splitlines() for side in (change.base, change.head))
        rest = iter(new)
        keeps_every_line_in_order = all(line in rest for line in old)
        if role_of(path) != "test" or not keeps_every_line_in_order:
            return False
    return all(edit.kind == "added" for edit in trial.suite.tests)
