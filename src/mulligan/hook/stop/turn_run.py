"""A turn of a conversation, as a run of the one protocol.

It differs from `mulligan run` in what it is judged against. The change is only this conversation's, the old tree is
the present one without that change, and the old results are got at the stop, and only if the new ones call for them.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from mulligan import evidence
from mulligan.core import effects
from mulligan.core.changes import Change, Edits, Tree
from mulligan.core.checks import CheckResult
from mulligan.core.errors import EnvironmentBlocked
from mulligan.core.events import BaselineTaken, Event, Obstructed, Stopped, Verified
from mulligan.core.findings import Finding
from mulligan.core.outcomes import NOTHING_TO_CHECK
from mulligan.core.policy.rules import Exemption
from mulligan.core.results import Results
from mulligan.core.state import State
from mulligan.core.verdict import Verdict
from mulligan.detect.engine import inspect_change
from mulligan.detect.grading import grade
from mulligan.detect.protected import protected_changes
from mulligan.hook import consent
from mulligan.hook.checkout import Checkout
from mulligan.hook.contents import readable
from mulligan.hook.conversation import Conversation
from mulligan.hook.ledger import Ledger
from mulligan.hook.stop import prose
from mulligan.hook.stop.checks import StopChecker, Unverified
from mulligan.hook.stop.ending import Ending
from mulligan.hook.stop.excuses import excused
from mulligan.hook.stop.hearing import Hearing
from mulligan.hook.stop.known import Heard, Known
from mulligan.hook.stop.nearest import nearest_first
from mulligan.journal.runs import Journal
from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import role_of
from mulligan.redact import unseal
from mulligan.report.words import some, tally_line
from mulligan.supervisor import driver, verify
from mulligan.supervisor.baseline import described
from mulligan.supervisor.run import Run
from mulligan.supervisor.scratch import with_own_code_first
from mulligan.supervisor.trial import Trial

_LONGEST_STOP = 840.0  # the CLIs are told to wait 900 seconds
_QUICK_SECONDS = 3.0
_SHARE_FOR_RERUNS = 0.25  # of the time that is left


class TurnRun(Run):
    checker: StopChecker

    def __init__(
        self, state: State, journal: Journal, conversation: Conversation, checkout: Checkout, ending: Ending
    ) -> None:
        self._conversation, self._checkout, self._ledger, self._ending = (
            conversation,
            checkout,
            Ledger(checkout),
            ending,
        )
        seconds = min(state.spec.policy.hooks.timeout, _LONGEST_STOP)
        super().__init__(
            state,
            checkout.workspace,
            journal,
            checker=lambda run: StopChecker(run.root, run.environment, run.notes, seconds, ending.began),
        )
        self.commands = state.spec.checks(0)
        self._known = Known(checkout.root, conversation.store, self.commands, seconds)
        self.surveyed = ""  # the snapshot of the workspace at this stop, before any check ran
        self._tree_id = ""  # the digest of its files alone
        self._now = Heard([])
        self._old: list[CheckResult] = []
        self._compared: Heard | None = None  # the results for which `_old` and `set_aside` were found
        self._affordable_reruns = 0
        self._allowed: list[str] = []  # fingerprints
        self.unsettled: list[Finding] = []  # what only running can confirm or clear
        self.set_aside: set[str] = set()  # failing tests that are not this turn's business
        self.reminders: list[str] = []  # of cheats from earlier turns

    @property
    def now(self) -> Results:
        return Results(self._now.checks, self.policy.exclude_tests)

    def survey(self, *, must_run: bool) -> None:
        """Inspect the change and, unless that decides the matter, get the results that the verifier will ask for."""
        taken = self._ledger.snapshot()
        self.checker.tree, self.surveyed, self._tree_id = self.workspace.tree(taken.id), taken.id, taken.tree
        trial = verify.trial_of(self, self.change(self._checkout.turn.origin, taken.id))
        self._find_what_was_allowed(trial.change, taken.id)
        screening = verify.inspect(self, trial)
        suspected = [ruling.finding for ruling in screening.rulings if ruling.finding and ruling.kind == "question"]
        self.unsettled = [*suspected, *screening.rewritten]
        if screening.accuses:
            return
        written = self._written(taken.id)
        if not must_run and self._is_read_by_no_check(written.paths):
            self.checker.give_up(NOTHING_TO_CHECK)
            return
        try:
            self._refuse_checks_that_cannot_start()
            self._get_results(taken.id, trial, written)
        except EnvironmentBlocked as reason:
            self.checker.give_up(str(reason))

    def _find_what_was_allowed(self, change: Change, snapshot: str) -> None:
        """A finding's fingerprint depends on what its file is compared with, and the person's leave does not."""
        if self._conversation.allowed:
            protected = protected_changes(self.whole_change(self._checkout.turn.origin, snapshot), self.policy.protect)
            findings = (*inspect_change(change), *grade(protected))
            self._allowed = [each.fingerprint for each in findings if consent.allows(self._conversation, each)]

    def _is_read_by_no_check(self, written: Collection[str]) -> bool:
        paths, pace = set(written).difference(self._checkout.turn.judged), self._known.pace
        return not paths or prose.no_check_reads(paths, self.checker.tree, self.commands, pace.opened if pace else ())

    @property
    def _seconds_a_run(self) -> float:
        return sum(check.seconds for check in self._now.checks)

    def _refuse_checks_that_cannot_start(self) -> None:
        if not self.commands:
            raise Unverified("no test command was found; set `verify` in mulligan.toml")
        for command in self.commands:
            if blocker := evidence.can_start(unseal(command), self.root):
                raise Unverified(f"ENV_BLOCKED: {blocker.evidence}. {blocker.cure}")

    def _get_results(self, snapshot: str, trial: Trial, written: Change) -> None:
        known = self._known.get(self._tree_id)
        # A failure may have had its cause outside the files, so it stands only within the turn that saw it.
        if known and (self.state.judged or all(check.green for check in known.checks)):
            self._now = known
            self._compare(snapshot, trial, written)
            if known.whole or self.now.failing - self.set_aside or not self.now.failing:
                return  # remembered results have had their reruns
        share = 1 - _SHARE_FOR_RERUNS if trial.original_suite else 1.0
        stages = Hearing(self.checker, self._known, self.commands, share).stages(
            lambda: self._nearest(snapshot, written)
        )
        for self._now in stages:
            if self._now.whole or self._is_decided(snapshot, trial, written):
                break
        self._known.put(self._tree_id, self._now)
        if not (self._now.whole or self.now.tests_run or self.now.failing):
            raise Unverified(self.checker.too_slow(self._slow_command))
        self._compare(snapshot, trial, written)
        self._affordable_reruns = int(self.checker.time_left * _SHARE_FOR_RERUNS / max(self._seconds_a_run, 0.01))

    @property
    def _slow_command(self) -> str:
        """A check that was cut short keeps no time of its own, or the longest."""
        return max(self._now.checks, key=lambda check: check.seconds).command

    def _nearest(self, snapshot: str, written: Change) -> list[list[str]]:
        elsewhere = self._ledger.other_checkouts(snapshot)
        tests = [p for p in self.checker.tree.paths() if role_of(p) == "test" and not p.startswith(elsewhere)]
        return nearest_first(written.paths, self._ledger, tests)

    def _is_decided(self, snapshot: str, trial: Trial, written: Change) -> bool:
        """By part of the suite: a test fails that counts, or a suspected cheat hides one that failed before."""
        with suppress(Unverified):
            if self.now.failing or self.unsettled:
                self._compare(snapshot, trial, written)
                return bool(self.now.failing - self.set_aside) or verify.inspect(self, trial).accuses
        return False

    def _compare(self, snapshot: str, trial: Trial, written: Change) -> None:
        """Find how the same tests fared before the change, and which failures are not the agent's business."""
        if self._compared is self._now:
            return
        self.set_aside = set()
        self._get_old_results(snapshot, trial, written)
        old, task, hidden = (
            Results(self._old, self.policy.exclude_tests),
            self._conversation.task,
            self._ending.hides_old_failures,
        )
        self.set_aside = excused(task, self._checkout, written, self.now, old, hidden=hidden)
        self._compared = self._now

    def _get_old_results(self, snapshot: str, trial: Trial, written: Change) -> None:
        now = Results(self._now.checks)
        needs_no_other_run = bool(written.paths) and self._is_plainly_green(trial.observing(now, now))
        self.checker.take(self._now, for_every_version=needs_no_other_run)
        if not written.paths:
            self._old = self._now.checks
            return
        undone = {path: readable(written.base, path) for path in written.paths}
        old_tree = self._name_of(snapshot, self._tree_id, undone)
        if (known := self._known.get(old_tree)) and known.whole:
            self._old = [self.checker.as_far_as_heard(check) for check in known.checks]
        elif needs_no_other_run:
            self._old = self._now.checks
        else:
            self._old = self.checker.in_copy(self.commands, undone)
            if self._now.whole:
                self._known.put(old_tree, Heard(self._old))

    def _is_plainly_green(self, trial: Trial) -> bool:
        """The checks pass on the suite as it was, so that no other version of the project has anything to add."""
        if self.now.failing or self.policy.require_proof or self.unsettled:
            return False
        is_slow = self._seconds_a_run > _QUICK_SECONDS or not self._now.whole
        if trial.original_suite:
            return is_slow and _only_adds_tests(trial)
        return is_slow or not trial.change.paths or not _code_may_pick_the_tests(self.now, trial.change.head)

    def _name_of(self, snapshot: str, tree: str, edits: Edits) -> str:
        """A digest of the tree with these edits: that of the turn's first snapshot, if nobody else has written."""
        turn = self._checkout.turn
        since = self.workspace.change(turn.origin, snapshot)
        if set(since.paths) <= edits.keys() and all(readable(since.base, path) == edits[path] for path in edits):
            return turn.origin_tree
        return sha256(repr((tree, sorted(edits.items()))).encode()).hexdigest()

    def perform(self, _: Run, effect: effects.Effect) -> Event:
        if isinstance(effect, effects.TakeBaseline):
            origin = self._checkout.turn.origin
            verdict = Verdict(snapshot=origin, after=origin)
            return BaselineTaken(described(self, verdict, self.results(None)) if self._has_old_results else verdict)
        event = driver.perform(self, effect)
        if isinstance(event, Obstructed):  # a conversation waits for nobody
            return self._unverified(event.reason)
        if not isinstance(event, Verified):
            return event
        verdict = event.verdict
        if verdict.flaky:
            self._known.put(self._tree_id, None)
        if verdict.green and not verdict.blocking and not self._now.whole:
            return self._unverified(self.checker.too_slow(self._slow_command))
        is_only_red = verdict.ran and not (verdict.green or verdict.blocking)
        openness = self._ending.openness(self.results(verdict)) if is_only_red else ""
        # In a conversation it is no failure to leave green checks as they were.
        verdict = replace(verdict, idle=False, agent_asks=openness, questions=(*verdict.questions, *self.reminders))
        return replace(event, verdict=verdict)

    def _unverified(self, reason: str) -> Stopped:
        """With what is known all the same."""
        if reason == NOTHING_TO_CHECK:
            return Stopped(self.snapshot(), reason)
        now = self.now
        red = sorted(test for test in now.failing if not test_ids.is_check(test) and test not in reason)
        if red:
            known = f"{some(red)} failed, and "
        elif self._now.whole:
            known = "the checks pass, but " if now.checks and not now.failing else ""
        else:
            known = f"{tally_line(now.tally())}, but " if now.tests_run else ""
        return Stopped(self.snapshot(), f"not verified: {known}{reason}")

    # What the supervisor asks of a run

    @property
    def excluded(self) -> Collection[str]:
        return (*super().excluded, *sorted(self.set_aside))

    @property
    def exemptions(self) -> Sequence[Exemption]:
        fingerprints = (*self._checkout.turn.allowed, *self._conversation.allowed, *self._allowed)
        return (*super().exemptions, *(Exemption(each, "allowed by a person") for each in fingerprints))

    @property
    def flaky_reruns(self) -> int:
        return min(super().flaky_reruns, self._affordable_reruns)

    @property
    def _has_old_results(self) -> bool:
        return bool(self._old) and self._old is not self._now.checks

    @property
    def probe_time(self) -> float:
        """None where the stop has no old results of the whole suite to compare with."""
        can_probe = self._has_old_results and self._now.whole
        return min(super().probe_time, self.checker.time_left * _SHARE_FOR_RERUNS) if can_probe else 0.0

    def environment(self) -> dict[str, str]:
        """An editable install would have a worktree's tests load the first checkout's code."""
        if not self._checkout.borrows_from:
            return super().environment()
        paths, first = list(self.checker.tree.paths()), Path(self._checkout.borrows_from)
        return with_own_code_first(super().environment(), paths, self._checkout.turn.owned, first, self.root)

    def snapshot(self) -> str:
        return self._ledger.snapshot().id

    def whole_change(self, old: str, new: str) -> Change:
        turn, whole = self._checkout.turn, super().whole_change(old, new)
        if old != turn.origin:
            return whole._replace(paths=[path for path in whole.paths if path in turn.owned])
        mine, written_by_checks = self._ledger.change(whole.head), set(self.artifacts)
        unsaved = {p for p in mine.paths if readable(whole.head, p) is None and (self.root / p).is_file()}
        return mine._replace(paths=[path for path in mine.paths if path not in written_by_checks | unsaved])

    def _written(self, new: str, old: str = "") -> Change:
        """As a run's `change`, with the work that was carried over from before the turn's first snapshot."""
        old = old or self._checkout.turn.origin
        mine = self.whole_change(old, new)
        unseen = set(self.workspace.changed(old, new, ignored=True)).difference(super().change(old, new).paths)
        return mine._replace(paths=[path for path in mine.paths if path not in unseen])

    def change(self, old: str, new: str) -> Change:
        return self._ledger.without_reformatted(self._written(new, old))

    def results(self, verdict: Verdict | None) -> Results:
        is_baseline = verdict is None or not verdict.tree
        return Results(self._old, self.excluded) if is_baseline else super().results(verdict)

    def digest(self, change: Change) -> str:
        """The same change is another matter once other tests are set aside, or somebody else has written."""
        context = (super().digest(change), sorted(self.set_aside), self._tree_id)
        return sha256(repr(context).encode()).hexdigest()[:24]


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
