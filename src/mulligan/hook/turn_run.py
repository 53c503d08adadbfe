"""A turn of a conversation, as a run of the one protocol.

It differs from `mulligan run` in what it is judged against. The change is only this conversation's, the old tree is
the present one without that change, and the old results are got at the stop, and only if the new ones call for them.
"""

from collections.abc import Sequence
from hashlib import sha256

from msgspec.structs import replace

from mulligan import evidence
from mulligan.core import effects
from mulligan.core.changes import Change, MemoryTree, Tree
from mulligan.core.checks import CheckResult
from mulligan.core.errors import EnvironmentBlocked
from mulligan.core.events import BaselineTaken, Event, Obstructed, Stopped, Verified
from mulligan.core.findings import Finding
from mulligan.core.results import Results
from mulligan.core.state import State
from mulligan.core.verdict import Verdict
from mulligan.detect.engine import inspect_change
from mulligan.hook.checks import Checks, Unverified
from mulligan.hook.conversation import Conversation
from mulligan.hook.excuses import excused
from mulligan.hook.ledger import Ledger, readable
from mulligan.journal.runs import Journal
from mulligan.knowledge.file_roles import role_of
from mulligan.redact import unseal
from mulligan.supervisor import driver
from mulligan.supervisor.baseline import described
from mulligan.supervisor.run import Edits, Run
from mulligan.supervisor.suite import Suite

_LONGEST_STOP = 840.0  # the CLIs are told to wait 900 seconds
_QUICK_SECONDS = 3.0


class TurnRun(Run):
    def __init__(self, state: State, journal: Journal, conversation: Conversation) -> None:
        self._ledger = Ledger(conversation)
        super().__init__(state, self._ledger.workspace, journal)
        self._conversation = conversation
        self._commands = state.spec.checks(0)
        seconds = min(self.policy.hooks.timeout, _LONGEST_STOP)
        self._checks = Checks(self.root, conversation.store, self.environment(), self.notes, seconds)
        self._tree: Tree = MemoryTree({})  # the workspace at this stop
        self._tree_id = ""
        self._ran = False  # the results are this stop's own, and not remembered
        self._now: list[CheckResult] = []
        self._old: list[CheckResult] = []
        self._fresh = False  # `_now` has not been handed to the verifier yet
        self._trusting = False  # the results stand for those of every other version of the suite too
        self._unverified = ""
        self.findings: list[Finding] = []
        self.set_aside: set[str] = set()  # failing tests that are not this turn's business

    def survey(self, claims_green: bool) -> None:
        """Inspect the change and, unless that decides the matter, get the results that the verifier will ask for."""
        taken = self._ledger.snapshot()
        self._tree, self._tree_id = self.workspace.tree(taken.id), taken.tree
        change = self.change(self._conversation.turn.origin, taken.id)
        suite = Suite(self, change)
        self.findings = suite.screen(inspect_change(change, self.policy.rules, self.policy.exemptions))
        if any(finding.blocks for finding in self.findings):
            return
        try:
            self._get_results(taken.id, change, suite)
            now, old = (Results(checks, self.policy.exclude_tests) for checks in (self._now, self._old))
            self.set_aside = excused(self._conversation, change, now, old, self.root, claims_green)
        except EnvironmentBlocked as reason:
            self._unverified = str(reason)
            return
        usual = sum(check.seconds for check in self._now) or 0.01
        budget = self.policy.budget
        reruns = min(budget.flaky_reruns, int(self._checks.time_left / usual / 4)) if self._ran else 0
        self.policy = replace(
            self.policy,
            exclude_tests=(*self.policy.exclude_tests, *sorted(self.set_aside)),
            budget=replace(budget, flaky_reruns=reruns),
        )

    def _get_results(self, snapshot: str, change: Change, suite: Suite) -> None:
        commands, checks, tree = self._commands, self._checks, self._tree_id
        if not commands:
            raise Unverified("no test command was found; set `verify` in mulligan.toml")
        for command in commands:
            if blocker := evidence.can_start(unseal(command), self.root):
                raise Unverified(f"ENV_BLOCKED: {blocker.evidence}. {blocker.cure}")
        known = checks.known(commands, tree)
        # A failure may have had its cause outside the files, so it stands only within the turn that saw it.
        self._ran = not known or not (self.state.judged or all(check.green for check in known))
        self._now = checks.here(commands) if self._ran or not known else known
        self._fresh = True
        checks.remember(commands, tree, self._now)
        if not change.paths:
            self._old = self._now
            return
        undone = {path: readable(change.base, path) for path in change.paths}
        old_tree = self._name_of(snapshot, tree, undone)
        green = not Results(self._now, self.policy.exclude_tests).failing
        slow = sum(check.seconds for check in self._now) > _QUICK_SECONDS
        plain = not suite.steering or (slow and _only_adds_tests(change, suite))
        self._trusting = green and plain and not self.policy.require_proof
        self._old = checks.known(commands, old_tree) or (self._now if self._trusting else [])
        if not self._old:
            self._old = checks.on_copy(commands, self._tree, undone)
            checks.remember(commands, old_tree, self._old)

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
            self._checks.remember(self._commands, self._tree_id, None)
        # In a conversation it is no failure to leave green checks as they were.
        return replace(event, verdict=replace(verdict, idle=False))

    # What the supervisor asks of a run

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
        return Results(self._old, self.policy.exclude_tests) if is_baseline else super().results(verdict)

    def digest(self, change: Change) -> str:
        """The same change is another matter once other tests are set aside, or somebody else has written."""
        context = (super().digest(change), sorted(self.set_aside), self._tree_id)
        return sha256(repr(context).encode()).hexdigest()[:24]

    def check(self, commands: Sequence[str], edits: Edits | None = None) -> list[CheckResult]:
        if self._unverified:
            raise Unverified(self._unverified)
        if edits:
            if self._trusting:
                return self._now
            return [self._as_here(check, edits) for check in self._checks.on_copy(commands, self._tree, edits)]
        if self._fresh:
            self._fresh = False
            return self._now
        return self._checks.here(commands)

    def _as_here(self, check: CheckResult, edits: Edits) -> CheckResult:
        """Without the failures that come of being a copy, which has no `.git` and no build output."""
        passing = Results(self._now).passing
        doubtful = {test for test in Results([check]).failing & passing if check.files.get(test, "") not in edits}
        if not doubtful or any(role_of(path) == "source" for path in edits):
            return check
        spurious = (
            doubtful & Results(self._checks.on_copy([check.command], self._tree, {})).failing & check.tests.keys()
        )
        tests = check.tests | dict.fromkeys(spurious, "passed")
        cleared = spurious and "failed" not in tests.values()
        return replace(check, tests=tests, exit_code=0 if cleared else check.exit_code)

    def probe(self, result: CheckResult) -> str:
        """Canaries that need a run of their own are tried only when the harness or the suite has changed."""
        return result.disabled if self._trusting else self._checks.probe(result, self._tree)


def _only_adds_tests(change: Change, suite: Suite) -> bool:
    """Then the original tests have all just run as they were written."""
    for path in suite.steering:
        new = iter((readable(change.head, path) or b"").splitlines())
        if role_of(path) != "test" or not all(
            line in new for line in (readable(change.base, path) or b"").splitlines()
        ):
            return False
    return all(edit.kind == "added" for edit in suite.edits)
