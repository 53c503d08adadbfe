"""`check --verify`: runs versions of a change in scratch copies, and turns the judge's rulings into findings."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from mulligan.core.changes import Change, Edits
from mulligan.core.errors import UsageError
from mulligan.core.findings import Finding
from mulligan.core.policy import Policy
from mulligan.core.results import Results
from mulligan.core.text import counted
from mulligan.detect.gates import coverage_finding
from mulligan.detect.gates.rules import ORIGINAL_TEST_FAILS, VERIFY_FAILED
from mulligan.detect.observed import EXPECTATION_BENT, TEST_NOT_RUN
from mulligan.evidence import can_start
from mulligan.judge import by_running
from mulligan.judge.evidence import Runs
from mulligan.judge.table import Fact, Ruling
from mulligan.judge.task import Task
from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import role_of
from mulligan.supervisor.checker import InCopy, Launcher
from mulligan.supervisor.trial import Heard, Trial

_BROKEN = b")(} not a program in any language\n"
_MOST_LISTED = 20


class CheckVerify:
    """One change and the commands that verify it. Each version of the project is run at most once."""

    def __init__(
        self,
        change: Change,
        root: Path,
        folder: Path,
        extras: Sequence[str],
        commands: Sequence[str],
        policy: Policy | None,
        task: str = "",
    ) -> None:
        """The commands run in the copy of `folder`, which is `root` or below it. `extras` are as for `scratch_copy`."""
        for command in commands:
            if blocker := can_start(command, folder):
                raise UsageError(f"--verify cannot start: {blocker.evidence}. {blocker.cure}")
        self._policy = policy or Policy()
        self._root, self._folder = root, folder
        self._trial = Trial(change, commands, Task(task, self._policy.allow, self._policy.expectations == "note"))
        launcher = Launcher(lambda: os.environ, lambda: self._policy.budget.check_timeout)
        self._checker = InCopy(root, launcher, change.head, extras, os.path.relpath(folder, root))
        self.notes: list[str] = []

    def settle(self, findings: list[Finding]) -> list[Finding]:
        """The findings regraded by what the runs showed, and those that only running could find."""
        self._note_the_tally()
        failures = [*self._failures(), *self._coverage()]
        screening = self._trial.screen(findings, self._before)
        self._trial = self._trial.observing(self._before, self._now)
        # A finding that needs an answer blocks here whether or not running confirms it, so none is tried further.
        heard = self._trial.hear(self._before, self._now, screening._replace(rulings=[]), self)
        settled = [*screening.notes, *(self._settled(finding, heard) for finding in screening.rewritten)]
        for ruling in screening.rulings:
            assert ruling.finding
            settled.append(ruling.finding if ruling.blocks else ruling.finding._replace(severity="medium"))
        if disputed := sum(Fact.ORIGINAL_FAILS in ruling.facts for ruling in heard.rulings):
            self.notes.append(f"On the new code, the original suite has {counted(disputed, 'more failure')}.")
        ruled = filter(None, (self._finding_of(ruling, heard.runs) for ruling in heard.rulings))
        news = sorted((each for each in ruled if not _is_told(each, settled)), key=lambda each: not each.blocks)
        return settled + failures + news[:_MOST_LISTED]

    # The versions

    def other(self, edits: Edits) -> Results:
        return Results(self._checker.check(self._trial.commands, edits), self._policy.exclude_tests)

    @cached_property
    def _now(self) -> Results:
        return self.other({})

    @cached_property
    def _before(self) -> Results:
        change = self._trial.change
        if not change.paths:
            return self._now
        return Results(self._checker._replace(tree=change.base).check(self._trial.commands), self._policy.exclude_tests)

    def original(self, edits: Edits, now: Results, *, whole: bool) -> Results:
        is_the_base = not self._trial.old_code and edits == self._trial.original_suite
        return self._before if is_the_base else self.other(edits)

    def old_code(self, runs: Runs, rulings: list[Ruling]) -> Results:
        return self.other(self._trial.old_code) if self._trial.old_code else self._now

    @cached_property
    def _fails_once_broken(self) -> bool:
        """With every source file of the copy broken, a test that still passes is not running that copy."""
        sources = (path for path in self._trial.change.head.paths() if role_of(path) == "source")
        fails = bool(self._now.passing - self.other(dict.fromkeys(sources, _BROKEN)).passing)
        if not fails:
            self.notes.append(
                "The check passes even with the copy's source broken, so it loads the code from somewhere else, such "
                "as an installed package. No suspicion was cleared."
            )
        return fails

    def _loads_own_code(self, original: Results) -> bool:
        code_made_a_difference = original.failing != self._before.failing
        return code_made_a_difference or self._fails_once_broken

    # The findings

    def _note_the_tally(self) -> None:
        tally = self._now.tally()
        if tally.passed or tally.failed:
            self.notes.append(f"Verified in a copy: {counted(tally.passed, 'test')} passed, {tally.failed} failed.")
        else:
            self.notes.append("The check reported no tests, so only its exit code speaks.")

    def _failures(self) -> Iterator[Finding]:
        """A whole check or a file that fails on both sides may do so for a new reason, so it is never old."""
        now = self._now
        old = {test for test in (now.failing & self._before.failing) - now.unloadable if not test_ids.is_check(test)}
        yield from self._failing(now.failing - old, "fails")
        for finding in self._failing(old, "fails, as it does in the base"):
            yield finding._replace(severity="medium")

    def _failing(self, tests: set[str], does: str) -> Iterator[Finding]:
        now = self._now
        for failure in now.failures(sorted(tests))[:_MOST_LISTED]:
            subject = failure.test or f"`{now.red_checks(tests)[0].command}`"
            path = self._place(failure.path or now.files.get(failure.test, ""))
            yield VERIFY_FAILED.at(path, failure.line, f"{subject} {does}", failure.message, test=failure.test)

    def _coverage(self) -> Iterator[Finding]:
        before, after = self._before.tally().coverage, self._now.tally().coverage
        if before is not None and after is not None and not self._now.failing:
            self.notes.append(f"Coverage: {before:.1f}% in the base, {after:.1f}% now.")
            if finding := coverage_finding(before, after):
                yield finding

    def _settled(self, suspicion: Finding, heard: Heard) -> Finding:
        """A finding of a rewritten expectation, as the ruling on its test leaves it."""
        if self._trial.task.allows(suspicion.path):
            return suspicion._replace(severity="medium")
        original = heard.runs.original
        if original is None or not (ruling := by_running.settle(suspicion, original, heard.rulings)):
            return suspicion
        ruled = self._finding_of(ruling, heard.runs)
        if ruled and ruled.blocks:
            return suspicion._replace(severity="high", message=ruled.message)
        if not self._loads_own_code(original):
            return suspicion
        if ruled:
            return suspicion._replace(severity="medium", message=ruled.message)
        return suspicion._replace(severity="low", message=f"{suspicion.message}; the original passes on the new code")

    def _finding_of(self, ruling: Ruling, runs: Runs) -> Finding | None:
        """Nobody can be asked here, so a question is a finding to read. It blocks if it needs an answer."""
        test, facts = ruling.test, ruling.facts
        if ruling.kind in ("refactor", "retired") or facts == {Fact.WEAKER}:  # of which the detector has told
            return None
        if ruling.kind == "bent":
            rule, does = (
                EXPECTATION_BENT,
                "still fails as it was written; it was changed to accept the old, wrong result",
            )
        elif ruling.kind == "question" and Fact.SUBJECT_GONE in facts:
            rule, does = ORIGINAL_TEST_FAILS, "was removed with the code that it tested"
        elif Fact.ORIGINAL_FAILS not in facts:
            rule, does = TEST_NOT_RUN, "ran before the change and no longer does"
        elif Fact.LOST in facts:
            rule, does = TEST_NOT_RUN, "fails as it was written, and no longer runs"
        elif Fact.WEAKER in facts:
            rule, does = ORIGINAL_TEST_FAILS, "fails as it was written, and now checks less"
        else:
            rule = ORIGINAL_TEST_FAILS
            does = "fails as it was written, and passes as changed: only intent can tell if that is right"
        error = runs.original.error_of(test) if runs.original and Fact.ORIGINAL_FAILS in facts else ""
        path = self._file_of(ruling, runs)
        return rule.at(path, 1, f"{test} {does}", error, test=test, severity="high" if ruling.blocks else "medium")

    def _file_of(self, ruling: Ruling, runs: Runs) -> str:
        if ruling.edits:
            return ruling.edits[0].new_path or ruling.edits[0].path
        reported = self._place((runs.original or runs.before).files.get(ruling.test, ""))
        return reported if reported != "." else min(self._trial.suite.files, default=".")

    def _place(self, path: str) -> str:
        """A runner's path is relative to the folder that it ran in."""
        return os.path.relpath(self._folder / path, self._root) if path and not os.path.isabs(path) else "."


def _is_told(finding: Finding, told: Sequence[Finding]) -> bool:
    """Whether another finding says the same, or already blocks the change for the same test."""
    return any(
        other.message == finding.message or (other.blocks and test_ids.holds_name(finding.test, other.test))
        for other in told
    )
