"""Gets the results of the tree at a stop, as quickly as a failure can be had.

A suite that is known to be quick is simply run. Of any other, the tests nearest the change run first and then all of
them, and each run ends soon after a test fails that was not expected to. The caller stops when it has heard enough.
"""

import time
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from mulligan.core.checks import CheckResult, Selection
from mulligan.core.results import Results
from mulligan.hook.stop.checks import StopChecker
from mulligan.hook.stop.known import Heard, Known, Pace

_QUICK_SECONDS = 10.0
_GRACE_SECONDS = 3.0  # after a failure; in that time a small suite ends by itself
_LEAST_SLICE = 5.0
_SLICE = 1 / 6  # of the stop's time, for a suite that is known not to finish in all of it


class _Patience:
    """Says when a run has gone on long enough past an unexpected failure."""

    def __init__(self, expected: set[str], at_least: float) -> None:
        self._expected, self._earliest = expected, time.monotonic() + at_least
        self._failed_at: float | None = None
        self.failed: set[str] = set()
        self.ran_out = False

    def __call__(self, ended: set[str], failed: set[str]) -> bool:
        self.failed, now = failed, time.monotonic()
        if self._failed_at is None and not failed <= self._expected:
            self._failed_at = now
        self.ran_out = self._failed_at is not None and now > max(self._failed_at + _GRACE_SECONDS, self._earliest)
        return self.ran_out


class Hearing:
    def __init__(self, checker: StopChecker, known: Known, commands: Sequence[str], share: float) -> None:
        """`share` is the part of the stop's time that it may take."""
        self._checker, self._known, self._pace = checker, known, known.pace
        self._deadline = time.monotonic() + checker.time_left * share
        self._heard = {command: CheckResult(command=command, exit_code=0) for command in commands}
        self._unfinished = list(commands)
        self._files: list[str] = []
        self._expected = set(self._pace.failing if self._pace else ())

    def stages(self, nearest: Callable[[], list[list[str]]]) -> Iterator[Heard]:
        pace = self._pace
        is_quick = pace is not None and pace.finished and pace.seconds <= _QUICK_SECONDS
        is_too_slow = pace is not None and not pace.finished
        groups = [] if is_quick else nearest()
        for files in groups[:1]:
            yield self._run(files)
        if is_too_slow:
            self._deadline = min(self._deadline, time.monotonic() + max(_LEAST_SLICE, self._checker.seconds * _SLICE))
        for files in groups[1:]:
            yield self._run(files)
        yield self._run(None, at_least=_QUICK_SECONDS if is_quick else 0.0)
        if self._unfinished and time.monotonic() < self._deadline:  # it was cut for a failure that does not count
            yield self._run(None, at_least=self._checker.seconds)
        if self._unfinished and not is_too_slow:
            has_finished_before = pace is not None  # so this time it may only hang
            self._known.keep_pace(None if has_finished_before else self._as_pace(finished=False))

    def _run(self, files: list[str] | None, at_least: float = 0.0) -> Heard:
        only, ran_them_all = None if files is None else Selection(files=tuple(files)), True
        for command in list(self._unfinished):
            if (seconds := self._deadline - time.monotonic()) <= 0:
                ran_them_all = False
                break
            patience = _Patience(self._expected, at_least)
            check = self._checker.listen(command, only, patience, seconds)
            self._expected |= patience.failed
            ran_them_all = ran_them_all and not (check.partial or check.problems)
            self._take(check)
            if patience.ran_out:
                break
        if not self._unfinished:
            self._known.keep_pace(self._as_pace(finished=True))
            return Heard(list(self._heard.values()))
        self._files += files if files and ran_them_all else []
        return Heard(list(self._heard.values()), self._unfinished[0], tuple(self._files))

    def _take(self, check: CheckResult) -> None:
        """Part of a suite need not meet what all of it must, such as a threshold for coverage."""
        earlier = self._heard[check.command]
        if not (check.partial or check.selected):
            self._heard[check.command] = check
            self._unfinished.remove(check.command)
            return
        if check.problems:
            return
        tests = earlier.tests | check.tests
        failures = {failure.test: failure for failure in (*earlier.failures, *check.failures)}
        failing = {test for test, outcome in tests.items() if outcome == "failed"}
        self._heard[check.command] = replace(
            check if "failed" in check.tests.values() or not failing else earlier,
            exit_code=int(bool(failing)),
            partial=False,
            tests=tests,
            files=earlier.files | check.files,
            unloadable=tuple(dict.fromkeys((*earlier.unloadable, *check.unloadable))),
            failures=tuple(failure for test, failure in failures.items() if test in failing),
            coverage=None,
        )

    def _as_pace(self, *, finished: bool) -> Pace:
        checks = list(self._heard.values())
        opened = sorted({path for check in checks for path in check.opened})
        seconds = sum(check.seconds for check in checks)
        return Pace(seconds, finished, sorted(Results(checks).failing)[:1000], opened, time.time())
