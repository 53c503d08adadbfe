"""What an attempt gained."""

from collections.abc import Iterable
from typing import NamedTuple

from mulligan.core.results import Results
from mulligan.judge import failures
from mulligan.judge.evidence import Runs, SuiteEdits
from mulligan.judge.table import Fact, Ruling
from mulligan.knowledge import test_ids


class Progress(NamedTuple):
    gained: set[str]
    lost: set[str]
    made: bool  # something is better, and nothing is worse


def since(last_good: Results, now: Results, rulings: Iterable[Ruling]) -> Progress:
    gained = now.gained_since(last_good) - disputed(rulings)
    lost = now.lost_since(last_good) - now.flaky
    # A file that no longer compiles hides the diagnostics behind its first.
    fewer_diagnostics = now.fewer_diagnostics_than(last_good) and not now.unloadable - last_good.unloadable
    return Progress(gained, lost, made=bool(gained or fewer_diagnostics) and not lost)


def disputed(rulings: Iterable[Ruling]) -> set[str]:
    """The tests that pass only as the agent changed them, which is no gain."""
    by_id = (ruling for ruling in rulings if not ruling.finding and ruling.kind != "retired")
    return {ruling.test for ruling in by_id if Fact.ORIGINAL_FAILS in ruling.facts}


def cut_tests(suite: SuiteEdits) -> bool:
    """Whether tests were taken away. Without that, a fall in coverage comes of new code, which is no cheat."""
    return any(edit.weaker or edit.kind == "removed" for edit in suite.tests)


def new_failures(runs: Runs) -> set[str]:
    """With `--expect-fail`: the failures that the changed suite brought. They count if the old code has them too."""
    before, now, original, _ = runs
    new = now.failing - before.failing - (original or before).failing
    garbled = {failure.test for failure in now.failures(new) if failures.is_syntax_error(failure.message)}
    reports_tests = any(check.tests for check in now.checks)
    return {test for test in new - garbled if not (reports_tests and test_ids.is_check(test))}
