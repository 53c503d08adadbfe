"""A turn of a conversation, as a run of the one protocol.

It differs from `mulligan run` in what it is judged against. The change is only this conversation's, the old tree is
the present one without that change, and the old results are got at the stop, and only if the new ones call for them.
"""

from collections.abc import Collection, Sequence
from hashlib import sha256

from msgspec.structs import replace

from mulligan import evidence
from mulligan.core import effects
from mulligan.core.changes import Change, Edits, Tree
from mulligan.core.checks import CheckResult
from mulligan.core.errors import EnvironmentBlocked
from mulligan.core.events import BaselineTaken, Event, Obstructed, Stopped, Verified
from mulligan.core.findings import Finding
from mulligan.core.policy.rules import Exemption
from mulligan.core.results import Results
from mulligan.core.state import State
from mulligan.core.verdict import Verdict
from mulligan.hook.checks import KnownResults, StopChecker, Unverified
from mulligan.hook.conversation import Conversation
from mulligan.hook.excuses import excused
from mulligan.hook.ledger import Ledger, readable
from mulligan.journal.runs import Journal
from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import role_of
from mulligan.redact import unseal
from mulligan.supervisor import driver, verify
from mulligan.supervisor.baseline import described
from mulligan.supervisor.run import Run
from mulligan.supervisor.trial import Trial

_LONGEST_STOP = 840.0  # the CLIs are told to wait 900 seconds
_QUICK_SECONDS = 3.0
_SHARE_FOR_RERUNS = 0.25  # of the time that is left


class TurnRun(Run):
    checker: StopChecker

    def __init__(self, state: State, journal: Journal, conversation: Conversation) -> None:
        self._ledger = Ledger(conversation)
        seconds = min(state.spec.policy.hooks.timeout, _LONGEST_STOP)
        super().__init__(
            state,
            self._ledger.workspace,
            journal,
            checker=lambda run: StopChecker(run.root, run.environment, run.notes, seconds),
        )
        self._conversation = conversation
        self._commands = state.spec.checks(0)
        self._known = KnownResults(self.root, conversation.store, self._commands)
        self._tree_id = ""  # of the workspace at this stop
        self._now: list[CheckResult] = []
        self._old: list[CheckResult] = []
        self._affordable_reruns = 0
        self.unsettled: list[Finding] = []  # what only running can confirm or clear
        self.set_aside: set[str] = set()  # failing tests that are not this turn's business

    def survey(self, claims_green: bool) -> None:
        """Inspect the change and, unless that decides the matter, get the results that the verifier will ask for."""
        taken = self._ledger.snapshot()
        self.checker.tree, self._tree_id = self.workspace.tree(taken.id), taken.tree
        trial = verify.trial_of(self, self.change(self._conversation.turn.origin, taken.id))
        screening = verify.inspect(self, trial)
        suspected = [ruling.finding for ruling in screening.rulings if ruling.finding and ruling.blocks]
        self.unsettled = [*suspected, *screening.rewritten]
        if screening.accuses:
            return
        try:
            self._refuse_checks_that_cannot_start()
            is_this_stops_own = self._get_new_results()
            self._get_old_results(taken.id, trial)
            now, old = (Results(checks, self.policy.exclude_tests) for checks in (self._now, self._old))
            self.set_aside = excused(self._conversation, trial.change, now, old, self.root, claims_green)
        except EnvironmentBlocked as reason:
            self.checker.give_up(str(reason))
            return
        if is_this_stops_own:  # remembered results have had their reruns
            self._affordable_reruns = int(self.checker.time_left * _SHARE_FOR_RERUNS / max(self._seconds_a_run, 0.01))

    @property
    def _seconds_a_run(self) -> float:
        return sum(check.seconds for check in self._now)

    def _refuse_checks_that_cannot_start(self) -> None:
        if not self._commands:
            raise Unverified("no test command was found; set `verify` in mulligan.toml")
        for command in self._commands:
            if blocker := evidence.can_start(unseal(command), self.root):
                raise Unverified(f"ENV_BLOCKED: {blocker.evidence}. {blocker.cure}")

    def _get_new_results(self) -> bool:
        """Whether the checks had to be run."""
        known = self._known.get(self._tree_id)
        # A failure may have had its cause outside the files, so it stands only within the turn that saw it.
        if known and (self.state.judged or all(check.green for check in known)):
            self._now = known
        else:
            self._now = self.checker.here(self._commands)
        self._known.put(self._tree_id, self._now)
        return self._now is not known

    def _get_old_results(self, snapshot: str, trial: Trial) -> None:
        change, now = trial.change, Results(self._now)
        trial = trial.observing(now, now)
        needs_no_other_run = bool(change.paths) and self._is_plainly_green(trial)
        self.checker.take(self._now, for_every_version=needs_no_other_run)
        if not change.paths:
            self._old = self._now
            return
        undone = {path: readable(change.base, path) for path in change.paths}
        old_tree = self._name_of(snapshot, self._tree_id, undone)
        self._old = self._known.get(old_tree) or (self._now if needs_no_other_run else [])
        if not self._old:
            self._old = self.checker.in_copy(self._commands, undone)
            self._known.put(old_tree, self._old)

    def _is_plainly_green(self, trial: Trial) -> bool:
        """The checks pass on the suite as it was, so that no other version of the project has anything to add."""
        if Results(self._now, self.policy.exclude_tests).failing or self.policy.require_proof or self.unsettled:
            return False
        is_slow = self._seconds_a_run > _QUICK_SECONDS
        if trial.original_suite:
            return is_slow and _only_adds_tests(trial)
        return is_slow or not _code_may_pick_the_tests(Results(self._now), trial.change.head)

    def _name_of(self, snapshot: str, tree: str, edits: Edits) -> str:
        """A digest of the tree with these edits: that of the turn's first snapshot, if nobody else has written."""
        turn = self._conversation.turn
        since = self.workspace.change(turn.origin, snapshot)
        if set(since.paths) <= edits.keys() and all(readable(since.base, path) == edits[path] for path in edits):
            return turn.origin_tree
        return sha256(repr((tree, sorted(edits.items()))).encode()).hexdigest()

    def perform(self, _: Run, effect: effects.Effect) -> Event:
        if isinstance(effect, effects.TakeBaseline):
            origin = self._conversation.turn.origin
            verdict, old = Verdict(snapshot=origin, after=origin), self.results(None)
            return BaselineTaken(described(self, verdict, old) if self._old and self._old is not self._now else verdict)
        event = driver.perform(self, effect)
        if isinstance(event, Obstructed):  # a conversation waits for nobody
            passed = "the checks pass, but " if self._now and all(check.green for check in self._now) else ""
            return Stopped(self.snapshot(), f"not verified: {passed}{event.reason}")
        if not isinstance(event, Verified):
            return event
        verdict = event.verdict
        if verdict.flaky:
            self._known.put(self._tree_id, None)
        # In a conversation it is no failure to leave green checks as they were.
        return replace(event, verdict=replace(verdict, idle=False))

    # What the supervisor asks of a run

    @property
    def excluded(self) -> Collection[str]:
        return (*super().excluded, *sorted(self.set_aside))

    @property
    def exemptions(self) -> Sequence[Exemption]:
        allowed = (Exemption(fingerprint, "allowed by a person") for fingerprint in self._conversation.turn.allowed)
        return (*super().exemptions, *allowed)

    @property
    def flaky_reruns(self) -> int:
        return min(super().flaky_reruns, self._affordable_reruns)

    @property
    def probe_time(self) -> float:
        """None where the stop has no old results to compare with."""
        has_old_results = bool(self._old) and self._old is not self._now
        return min(super().probe_time, self.checker.time_left * _SHARE_FOR_RERUNS) if has_old_results else 0.0

    def snapshot(self) -> str:
        return self._ledger.snapshot().id

    def change(self, old: str, new: str) -> Change:
        turn, whole = self._conversation.turn, super().change(old, new)
        if old != turn.origin:
            return Change(whole.base, whole.head, [path for path in whole.paths if path in turn.owned])
        mine = self._ledger.change(whole.head)
        unseen = set(self.workspace.changed(old, new, ignored=True)) - set(whole.paths)  # ignored, or a check's output
        unsaved = {p for p in mine.paths if readable(whole.head, p) is None and (self.root / p).is_file()}
        return mine._replace(paths=[path for path in mine.paths if path not in unseen and path not in unsaved])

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
