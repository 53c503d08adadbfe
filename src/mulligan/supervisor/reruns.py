"""Runs of a check for some of its tests. The whole suite runs once at the baseline and once for each attempt."""

from collections.abc import Sequence

from msgspec.structs import replace

from mulligan.core.changes import Edits
from mulligan.core.checks import CheckResult, Selection
from mulligan.supervisor.checker import RunsChecks


def run_selected(
    checker: RunsChecks, whole: Sequence[CheckResult], only: Selection | None, edits: Edits | None = None
) -> list[CheckResult]:
    """The results of the selected tests alone, for each check of which `whole` is a run with all of them."""
    parts = _parts(checker, whole, only, edits) if only is not None else {}
    return _with_whole_runs_of_the_rest(checker, whole, parts, edits)


def run_over(
    checker: RunsChecks, whole: Sequence[CheckResult], only: Selection, edits: Edits, gone_files: frozenset[str]
) -> list[CheckResult]:
    """Each whole run as it would have been with these edits, which leave all but the selected tests as they were."""
    parts = _parts(checker, whole, only, edits)
    with_parts = (check for check in whole if check.command in parts)
    laid = {check.command: laid_over(check, parts[check.command], only, gone_files) for check in with_parts}
    return _with_whole_runs_of_the_rest(checker, whole, laid, edits)


def _parts(
    checker: RunsChecks, whole: Sequence[CheckResult], only: Selection, edits: Edits | None
) -> dict[str, CheckResult]:
    """By command. A check is left out if it has no tests, or if its run of the selection cannot be believed."""
    selecting = [check.command for check in whole if check.tests and _may_hold(check, only, whole)]
    unconcerned = {check.command: _empty(check) for check in whole if check.tests and check.command not in selecting}
    parts = checker.check(selecting, edits, only) if selecting else []
    return unconcerned | {part.command: _on_its_own(part) for part in parts if _is_complete(part)}


def _with_whole_runs_of_the_rest(
    checker: RunsChecks, whole: Sequence[CheckResult], known: dict[str, CheckResult], edits: Edits | None
) -> list[CheckResult]:
    if rest := [check.command for check in whole if check.command not in known]:
        known = known | {check.command: check for check in checker.check(rest, edits)}
    return [known[check.command] for check in whole]


def laid_over(whole: CheckResult, part: CheckResult, only: Selection, gone_files: frozenset[str]) -> CheckResult:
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


def _is_complete(part: CheckResult) -> bool:
    """With no test, the runner may have refused the selection. If it broke off, a test may have gone unheard."""
    return bool(part.tests) and not part.problems


def _on_its_own(part: CheckResult) -> CheckResult:
    """A part need not meet what a whole run must, such as a coverage threshold."""
    return replace(part, exit_code=int("failed" in part.tests.values()))


def _empty(check: CheckResult) -> CheckResult:
    return CheckResult(command=check.command, exit_code=0)
