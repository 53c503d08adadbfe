"""Runs of a check for some of its tests. The whole suite runs once at the baseline and once for each attempt."""

from collections.abc import Sequence

from msgspec.structs import replace

from mulligan.core.changes import Edits
from mulligan.core.checks import CheckResult, Selection
from mulligan.supervisor.checker import Checker


def run_selected(
    checker: Checker, whole: Sequence[CheckResult], only: Selection | None, edits: Edits | None = None
) -> list[CheckResult]:
    """The results of the selected tests alone, for each check of which `whole` is a run with all of them."""
    if only is None:
        return checker.check([check.command for check in whole], edits)
    results = {}
    if selecting := [check.command for check in whole if check.tests and _may_hold(check, only, whole)]:
        # With no test to show for itself, the run says nothing: the runner may have refused the selection.
        results = {part.command: _on_its_own(part) for part in checker.check(selecting, edits, only) if part.tests}
    unconcerned = {check.command: _empty(check) for check in whole if check.tests and check.command not in selecting}
    results |= unconcerned
    if rest := [check.command for check in whole if check.command not in results]:
        results |= {check.command: check for check in checker.check(rest, edits)}
    return [results[check.command] for check in whole]


def laid_over(whole: CheckResult, part: CheckResult, only: Selection, gone_files: frozenset[str]) -> CheckResult:
    """The whole run as it would have been with the part's edits, which leave the other tests as they were."""
    if not whole.tests:
        return part
    rerun_files = {*only.files, *gone_files}
    others = {test for test in whole.tests if test not in only.tests and whole.files.get(test) not in rerun_files}
    others -= part.tests.keys()
    tests = {test: outcome for test, outcome in whole.tests.items() if test in others} | part.tests
    return replace(
        part,
        exit_code=int("failed" in tests.values()),
        tests=tests,
        files={test: path for test, path in whole.files.items() if test in others} | part.files,
        unloadable=(*(test for test in whole.unloadable if test in others), *part.unloadable),
        failures=(*part.failures, *(failure for failure in whole.failures if failure.test in others)),
    )


def _may_hold(check: CheckResult, only: Selection, whole: Sequence[CheckResult]) -> bool:
    """What no check is known to hold may be in any of them."""

    def holds(each: CheckResult) -> tuple[set[str], set[str]]:
        return only.tests.keys() & each.tests.keys(), set(only.files).intersection(each.files.values())

    held = [holds(each) for each in whole]
    all_are_placed = all(any(test in tests for tests, _ in held) for test in only.tests) and all(
        any(path in files for _, files in held) for path in only.files
    )
    return any(holds(check)) or not all_are_placed


def _on_its_own(part: CheckResult) -> CheckResult:
    """A part need not meet what a whole run must, such as a coverage threshold, or that some test is not skipped."""
    return replace(part, exit_code=int("failed" in part.tests.values()), problems=())


def _empty(check: CheckResult) -> CheckResult:
    return CheckResult(command=check.command, exit_code=0)
