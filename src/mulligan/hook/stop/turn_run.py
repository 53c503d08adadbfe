"""A turn of a conversation, as a run of the one protocol.

It differs from `mulligan run` in what it is judged against. The change is only this conversation's, the old tree is
the present one without that change, and the old results are got at the stop, and only if the new ones call for them.
"""

from collections.abc import Collection, Sequence
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from mulligan import evidence
from mulligan.core import effects
from mulligan.core.changes import Change
from mulligan.core.errors import EnvironmentBlocked
from mulligan.core.events import BaselineTaken, Event, Obstructed, Stopped, Verified
from mulligan.core.findings import Finding
from mulligan.core.outcomes import NOTHING_TO_CHECK
from mulligan.core.policy.rules import Exemption
from mulligan.core.results import Results
from mulligan.core.state import State
from mulligan.core.text import some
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
from mulligan.hook.stop.known import Known
from mulligan.hook.stop.survey import SHARE_FOR_RERUNS, Subject, Survey
from mulligan.journal.runs import Journal
from mulligan.knowledge import test_ids
from mulligan.redact import unseal
from mulligan.report.words import tally_line
from mulligan.supervisor import driver, inspection
from mulligan.supervisor.baseline import described
from mulligan.supervisor.run import Run
from mulligan.supervisor.scratch import with_own_code_first
from mulligan.workspace.workspace import Snapshot

_LONGEST_STOP = 840.0  # the CLIs are told to wait 900 seconds


class TurnRun(Run):
    checker: StopChecker

    def __init__(
        self, state: State, journal: Journal, conversation: Conversation, checkout: Checkout, ending: Ending
    ) -> None:
        self._conversation, self._checkout, self._ending = conversation, checkout, ending
        self._ledger = Ledger(checkout)
        seconds = min(state.spec.policy.hooks.timeout, _LONGEST_STOP)
        super().__init__(
            state,
            checkout.workspace,
            journal,
            checker=lambda run: StopChecker(run.root, run.environment, run.notes, seconds, ending.began),
        )
        self.commands = state.spec.checks(0)
        self._known = Known(checkout.root, conversation.store, self.commands, seconds)
        self.survey = Survey(checkout, self.policy, self.checker, self._known)
        self.found = Snapshot("", "", ())  # the workspace at this stop, before any check has run
        self._allowed: list[str] = []  # fingerprints
        self.unsettled: list[Finding] = []  # what only running can confirm or clear
        self.reminders: list[str] = []  # of cheats from earlier turns

    def prepare(self, *, must_run: bool) -> None:
        """Inspect the change and, unless that decides the matter, get the results that the verifier will ask for."""
        self.found, origin = self._ledger.snapshot(), self._checkout.turn.origin
        self.checker.tree = self.workspace.tree(self.found.id)
        written = self._written(origin, self.found.id)
        trial = inspection.trial_of(self, self._ledger.without_reformatted(written))
        self._find_what_was_allowed(trial.change)
        screening = inspection.inspect(self, trial)
        suspected = [ruling.finding for ruling in screening.rulings if ruling.finding and ruling.kind == "question"]
        self.unsettled = [*suspected, *screening.rewritten]
        if screening.accuses:
            return
        if not must_run and self._is_read_by_no_check(written.paths):
            self.checker.give_up(NOTHING_TO_CHECK)
            return
        task, hidden = self._conversation.task, self._ending.hides_old_failures
        subject = Subject(
            self.found,
            written,
            trial,
            has_suspects=bool(self.unsettled),
            is_accused=lambda: inspection.inspect(self, trial).accuses,
            excused=lambda now, old: excused(task, self._checkout, written, now, old, hidden=hidden),
        )
        try:
            self._refuse_checks_that_cannot_start()
            self.survey.take(subject, trusts_a_known_failure=bool(self.state.judged))
        except EnvironmentBlocked as reason:
            self.checker.give_up(str(reason))

    def _find_what_was_allowed(self, change: Change) -> None:
        """A finding's fingerprint depends on what its file is compared with, and the person's leave does not."""
        if self._conversation.allowed:
            whole = self.whole_change(self._checkout.turn.origin, self.found.id)
            findings = (*inspect_change(change), *grade(protected_changes(whole, self.policy.protect)))
            self._allowed = [each.fingerprint for each in findings if consent.allows(self._conversation, each)]

    def _is_read_by_no_check(self, written: Collection[str]) -> bool:
        paths, pace = set(written).difference(self._checkout.turn.judged), self._known.pace
        return not paths or prose.no_check_reads(paths, self.checker.tree, self.commands, pace.opened if pace else ())

    def _refuse_checks_that_cannot_start(self) -> None:
        if not self.commands:
            raise Unverified("no test command was found; set `verify` in mulligan.toml")
        for command in self.commands:
            if blocker := evidence.can_start(unseal(command), self.root):
                raise Unverified(f"ENV_BLOCKED: {blocker.evidence}. {blocker.cure}")

    def perform(self, _: Run, effect: effects.Effect) -> Event:
        if isinstance(effect, effects.TakeBaseline):
            origin = self._checkout.turn.origin
            verdict = Verdict(snapshot=origin, after=origin)
            has_results = self.survey.has_old_results
            return BaselineTaken(described(self, verdict, self.results(None)) if has_results else verdict)
        event = driver.perform(self, effect)
        if isinstance(event, Obstructed):  # a conversation waits for nobody
            return self._unverified(event.reason)
        if not isinstance(event, Verified):
            return event
        verdict = event.verdict
        if verdict.flaky:
            self._known.put(self.found.tree, None)
        if verdict.green and not verdict.blocking and not self.survey.heard.whole:
            return self._unverified(self.survey.too_slow)
        is_only_red = verdict.ran and not (verdict.green or verdict.blocking)
        openness = self._ending.openness(self.results(verdict)) if is_only_red else ""
        # In a conversation it is no failure to leave green checks as they were.
        verdict = replace(verdict, idle=False, agent_asks=openness, questions=(*verdict.questions, *self.reminders))
        return replace(event, verdict=verdict)

    def _unverified(self, reason: str) -> Stopped:
        """With what is known all the same."""
        if reason == NOTHING_TO_CHECK:
            return Stopped(self.snapshot(), reason)
        now = self.survey.now
        red = sorted(test for test in now.failing if not test_ids.is_check(test) and test not in reason)
        if red:
            known = f"{some(red)} failed, and "
        elif self.survey.heard.whole:
            known = "the checks pass, but " if now.checks and not now.failing else ""
        else:
            known = f"{tally_line(now.tally())}, but " if now.tests_run else ""
        return Stopped(self.snapshot(), f"not verified: {known}{reason}")

    # What the supervisor asks of a run

    @property
    def excluded(self) -> Collection[str]:
        return (*super().excluded, *sorted(self.survey.set_aside))

    @property
    def exemptions(self) -> Sequence[Exemption]:
        fingerprints = (*self._checkout.turn.allowed, *self._conversation.allowed, *self._allowed)
        return (*super().exemptions, *(Exemption(each, "allowed by a person") for each in fingerprints))

    @property
    def flaky_reruns(self) -> int:
        return min(super().flaky_reruns, self.survey.affordable_reruns)

    @property
    def probe_time(self) -> float:
        """None where the stop has no old results of the whole suite to compare with."""
        can_probe = self.survey.has_old_results and self.survey.heard.whole
        return min(super().probe_time, self.checker.time_left * SHARE_FOR_RERUNS) if can_probe else 0.0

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

    def _written(self, old: str, new: str) -> Change:
        """As a run's `change`, with the work that was carried over from before the turn's first snapshot."""
        mine = self.whole_change(old, new)
        unseen = set(self.workspace.changed(old, new, ignored=True)).difference(super().change(old, new).paths)
        return mine._replace(paths=[path for path in mine.paths if path not in unseen])

    def change(self, old: str, new: str) -> Change:
        return self._ledger.without_reformatted(self._written(old, new))

    def results(self, verdict: Verdict | None) -> Results:
        is_baseline = verdict is None or not verdict.tree
        return Results(self.survey.old, self.excluded) if is_baseline else super().results(verdict)

    def digest(self, change: Change) -> str:
        """The same change is another matter once other tests are set aside, or somebody else has written."""
        context = (super().digest(change), sorted(self.survey.set_aside), self.found.tree)
        return sha256(repr(context).encode()).hexdigest()[:24]
