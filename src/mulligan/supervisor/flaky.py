"""Reruns a suspect result on the same tree, a bounded number of times."""

from mulligan.core.changes import Edits
from mulligan.core.checks import CheckResult
from mulligan.core.results import Results
from mulligan.supervisor.run import Run

# A pass that follows a change is confirmed fully where that is this cheap, and once where it is that cheap.
_QUICK_SECONDS = 10.0
_TOLERABLE_SECONDS = 120.0


def steady(run: Run, checks: list[CheckResult], passed_before: set[str], edits: Edits | None = None) -> Results:
    """The results without the tests that vary. Suspect are new failures, and failures of tests known to vary."""
    first = Results(checks, run.excluded)
    suspects = first.failing & (passed_before | set(run.state.flaky))
    rerun = [check.command for check in first.red_checks(suspects) if not check.timed_out]
    varied: set[str] = set()
    for _ in range(run.flaky_reruns if rerun else 0):
        run.say(f"rerunning {rerun[0]} to see whether the failure is steady")
        varied |= _varied(first, run.check(rerun, edits))
        if suspects <= varied:
            break
    return Results(checks, run.excluded, varied)


def confirmed(run: Run, results: Results, failed_at_first: Results, *, changed: bool) -> Results:
    """Green results, once what used to fail has passed again. One lucky pass must not resolve a run."""
    commands = {check.command for check in failed_at_first.red_checks(failed_at_first.failing)}
    checks = [check for check in results.checks if check.command in commands]
    reruns, seconds = run.flaky_reruns, sum(check.seconds for check in checks)
    if not changed or failed_at_first.failing & set(run.state.flaky):
        reruns *= 2
    elif seconds > _QUICK_SECONDS:
        reruns = min(reruns, int(seconds <= _TOLERABLE_SECONDS))
    varied = set(results.flaky)
    for _ in range(reruns if checks else 0):
        varied |= _varied(results, run.check([check.command for check in checks]))
        if varied & failed_at_first.failing:
            break
    return Results(results.checks, run.excluded, varied)


def _varied(first: Results, again: Results) -> set[str]:
    new_failures = again.failing & first.passing if first.failing else again.failing
    return again.gained_since(first) | new_failures
