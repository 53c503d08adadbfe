"""Tests that were red before the run, and that the task is not about."""

from collections.abc import Collection

from mulligan.core.results import Results
from mulligan.judge import own_tests
from mulligan.knowledge import test_ids


def beside_the_task(
    task: str, first: Results, usual_checks: Collection[str], tampered_with: Collection[str]
) -> set[str]:
    """Of the tests that failed at the start. The other checks are a stage's own, whose failures are always the task.

    `tampered_with` are the tests and paths of the agent's cheats, which make those tests its business.
    """
    checks = [check for check in first.checks if check.command in usual_checks]
    stages_own = {test for check in first.checks if check.command not in usual_checks for test in check.tests}
    # A check in which no test ran has no per-test results, whatever stands in for them.
    red = {
        test for check in checks if first.tests_run & check.tests.keys() for test in first.failing & check.tests.keys()
    }
    red -= stages_own
    return red - own_tests.subjects(task, red, first.files, denied=tampered_with, sources=())


def failing_as_before(candidates: Collection[str], first: Results, now: Results) -> set[str]:
    """One that fails in another way is one that the work has reached, and so is the agent's to answer for."""
    still_failing = {test for test in candidates if test in now.failing and not test_ids.is_check(test)}
    then, today = ({each.test: each.signature for each in side.failures(still_failing)} for side in (first, now))
    # Only so many failures keep their messages, and for the rest there is nothing to compare.
    return {test for test in still_failing if not (then[test] and today[test]) or then[test] == today[test]}
