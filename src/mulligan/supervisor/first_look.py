"""Tries a project's test command once, before any agent has touched it, and says what a run would make of it."""

from pathlib import Path
from typing import NamedTuple

from mulligan import evidence
from mulligan.core.checks import Blocker, CheckResult
from mulligan.core.policy import Policy
from mulligan.core.results import Results
from mulligan.core.text import counted, one_line
from mulligan.report import words
from mulligan.supervisor.secrets import protect_local_secrets

_LISTED = 10


class Look(NamedTuple):
    account: list[str]  # lines for a person
    red: tuple[str, ...] = ()  # the first few tests that fail


def first_look(command: str, root: Path) -> Look:
    policy = Policy()
    protect_local_secrets(root, policy)
    if blocker := evidence.can_start(command, root):
        return _blocked(blocker)
    check = evidence.run_check(command, root, timeout=policy.budget.check_timeout)
    if blocker := evidence.environment_blocker(check, root):
        return _blocked(blocker)
    results = Results([check])
    red = sorted(results.failing - {results.label(check)})
    if red:
        return _with_red_tests(results, red)
    return Look([_passed(check, results)] if check.green else _failed_as_a_whole(results))


def _blocked(blocker: Blocker) -> Look:
    return Look([f"it cannot work here: {one_line(blocker.evidence, 200)}", blocker.cure])


def _with_red_tests(results: Results, red: list[str]) -> Look:
    failures = [f"  {words.failure_line(failure, 120)}" for failure in results.failures(red[:_LISTED])]
    more = [f"  and {counted(len(red) - _LISTED, 'other')}"] if red[_LISTED:] else []
    advice = "A run takes these for its task if the task says so, and otherwise asks you. See `exclude_tests`."
    return Look([f"{words.tally_line(results.tally())}; already red:", *failures, *more, advice], tuple(red[:_LISTED]))


def _passed(check: CheckResult, results: Results) -> str:
    if results.tests_run:
        return f"{words.tally_line(results.tally())}, in {words.duration(check.seconds)}"
    return "it exits with 0 but reports no test, so a run could go only by its exit code"


def _failed_as_a_whole(results: Results) -> list[str]:
    said = "\n".join(failure.message for failure in results.failures(results.failing))
    ending = [f"  {one_line(line, 120)}" for line in said.splitlines()[-5:]]
    return ["it fails, and names no failing test:", *ending, "If that is the wrong command, correct `verify`."]
