"""Reruns a suspect result on the same tree, a bounded number of times.

Only the tests concerned are rerun. But a test can depend on the others, so a rerun of it alone can only confirm a
result. If it disagrees, whole runs decide.
"""

from collections.abc import Callable, Collection, Sequence

from mulligan.core.changes import Edits
from mulligan.core.checks import CheckResult, Selection
from mulligan.core.results import Results
from mulligan.judge import in_question
from mulligan.knowledge import test_ids
from mulligan.supervisor.reruns import run_selected
from mulligan.supervisor.run import Run

# A pass that follows a change is confirmed fully where that is this cheap, and once where it is that cheap.
_QUICK_SECONDS = 10.0
_TOLERABLE_SECONDS = 120.0


def steady(run: Run, first: Results, passed_before: Collection[str], edits: Edits | None = None) -> Results:
    """The results without the tests that vary. Suspect are new failures, and failures of tests known to vary."""
    suspects = first.failing.intersection((*passed_before, *run.state.flaky))
    checks = [check for check in first.red_checks(suspects) if not check.timed_out]
    if not checks or not run.flaky_reruns:
        return first
    run.say(f"rerunning what fails in {checks[0].command}, to see whether the failure is steady")
    reruns = _Reruns(run, first, checks, run.flaky_reruns, edits)
    if reruns.alone_agree(_selection(suspects, first), lambda again: suspects <= again.failing):
        return first
    return first.but(flaky=reruns.varied(enough=lambda varied: suspects <= varied))


def confirmed(run: Run, results: Results, failed_at_first: Results, *, changed: bool) -> Results:
    """Green results, once what used to fail has passed again. One lucky pass must not resolve a run."""
    mended = failed_at_first.failing - results.set_aside
    commands = {check.command for check in failed_at_first.red_checks(mended)}
    checks = [check for check in results.checks if check.command in commands]
    if not checks:
        return results
    times, seconds = run.flaky_reruns, sum(check.seconds for check in checks)
    if not changed or mended & set(run.state.flaky):
        times *= 2
    elif seconds > _QUICK_SECONDS:
        times = min(times, int(seconds <= _TOLERABLE_SECONDS))
    # What stood in for a file or a set-up has given way to the tests that it hid.
    revealed = results.tests_run - failed_at_first.tests_run if mended - results.outcomes.keys() else set()
    passes = (mended & results.passing) | revealed
    reruns = _Reruns(run, results, checks, times)
    if reruns.alone_agree(_selection(passes, results), lambda again: passes <= again.passing):
        return results
    return results.but(flaky=results.flaky | reruns.varied(enough=lambda varied: bool(varied & mended)))


def _selection(tests: set[str], results: Results) -> Selection | None:
    return None if any(map(test_ids.is_check, tests)) else in_question.these(tests, results)


class _Reruns:
    def __init__(
        self, run: Run, first: Results, checks: Sequence[CheckResult], times: int, edits: Edits | None = None
    ) -> None:
        self._run, self._first, self._checks, self._times, self._edits = run, first, checks, times, edits
        self._varied: set[str] = set()

    def _again(self, only: Selection | None) -> Results:
        checks = run_selected(self._run.checker, self._checks, only, self._edits)
        return Results(checks, self._run.excluded, set_aside=self._first.set_aside)

    def alone_agree(self, only: Selection | None, agrees: Callable[[Results], bool]) -> bool:
        """Whether the selected tests, run by themselves, fare each time as they did."""
        if only is None:
            return False
        for number in range(self._times):
            again = self._again(only)
            if not agrees(again):
                was_a_whole_run = self._tests_of_the_checks() <= again.outcomes.keys()
                has_varied_by_itself = number > 0
                if was_a_whole_run or has_varied_by_itself:
                    self._varied, self._times = _varied(self._first, again), self._times - number - 1
                return False
        return True

    def _tests_of_the_checks(self) -> set[str]:
        return {test for check in self._checks for test in check.tests if test in self._first.outcomes}

    def varied(self, enough: Callable[[set[str]], bool]) -> set[str]:
        for _ in range(self._times):
            if enough(self._varied):
                break
            self._varied |= _varied(self._first, self._again(None))
        return self._varied


def _varied(first: Results, again: Results) -> set[str]:
    new_failures = again.failing & first.passing if first.failing else again.failing
    return again.gained_since(first) | new_failures
