"""What new tests prove, where no check turned green.

A test proves a change if it fails on the old code for what that code does. If it fails there only for want of a name,
it must also fail with the changed functions hollow. A test that passes on the old code proves nothing, whatever
hollowing does to it: it would pass without the work.
"""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from mulligan.core.checks import Failure
from mulligan.core.results import Results
from mulligan.judge import failures, in_question, progress
from mulligan.judge.evidence import Runs, SuiteEdits
from mulligan.judge.table import Ruling
from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import role_of
from mulligan.knowledge.identifiers import mentions

_NOT_THERE = (
    r"Cannot find (module|package)|does not provide an export|Failed to (resolve|load)|does not have the attribute"
    r"|positional arguments? but|required (positional|keyword-only) argument|undefined (reference|method)"
    r"|Cannot read propert.* of undefined|\bNoMethodError\b"
)
_ASKS_IF_THERE = r"\b(undefined|hasattr|getattr|callable|__all__)\b"


class OnOldCode(NamedTuple):
    """How the new tests fare there. One that is in none of these did not exist, like a doc test of a new function."""

    differ: set[str]  # the old code ran, and did something else
    lack_a_name: set[str]  # an import, an attribute, a keyword or the compiler stopped them
    passing: set[str]


def new_tests(runs: Runs, first: Results, suite: SuiteEdits, rulings: Collection[Ruling]) -> set[str]:
    """The passing tests that are new or changed. Where no check names its tests, the checks stand for them."""
    now = runs.now
    is_edited = any(edit.kind == "changed" for edit in suite.tests) or bool(progress.disputed(rulings))
    if not any(check.tests for check in now.checks):
        return set(now.passing) if is_edited or any(edit.kind == "added" for edit in suite.tests) else set()
    added = now.tests_run - first.tests_run
    if not is_edited:
        return added & now.passing
    only = in_question.for_the_old_code(runs, first, suite, rulings)
    return (now.tests_run if only is None else set(only.tests)) & now.passing


def not_about(stubs: Collection[str], tests: Iterable[str], suite: SuiteEdits) -> set[str]:
    """A test of a stub may well notice that the stub is gone, and shows no more than that it was written."""
    names = [edit.new_name for edit in suite.tests if any(subject in stubs for subject in edit.subjects)]
    return {test for test in tests if not any(test_ids.holds_name(test, name) for name in names)}


def on_old_code(tests: set[str], old: Results, new_names: Collection[str]) -> OnOldCode:
    """`new_names` are those of the functions that the change added."""
    failed = (tests & old.failing) - old.unloadable
    stopped = {test for test in failed if any(_lacks_a_name(each, new_names) for each in old.failures([test]))}
    stopped |= failed & _did_not_compile(old)
    hidden = tests - old.outcomes.keys() if old.failing - failed else set()  # behind a file that did not load
    return OnOldCode(failed - stopped, stopped | hidden, tests & old.passing)


def _lacks_a_name(failure: Failure, new_names: Collection[str]) -> bool:
    message = failure.message
    if failures.is_syntax_error(message) or _was_loading(failure):
        return True
    if any(mentions(message, name) for name in new_names) or (new_names and re.search(_ASKS_IF_THERE, message)):
        return True
    is_missing = failures.lacks_its_subject(message) or re.search(_NOT_THERE, message) is not None
    crashed_in_the_product = bool(failure.frames) and role_of(failure.frames[-1].partition(":")[0]) == "source"
    return is_missing and not crashed_in_the_product


def noticing(tests: set[str], hollowed: Results) -> set[str] | None:
    """The tests that fail with the functions hollow. None if that tree did not get as far as trying them."""
    failed = (tests & hollowed.failing) - hollowed.unloadable - _did_not_compile(hollowed)
    noticed = {test for test in failed if not any(map(_could_not_load, hollowed.failures([test])))}
    return noticed if noticed or tests <= hollowed.passing else None


def _could_not_load(failure: Failure) -> bool:
    return _was_loading(failure) or failures.is_syntax_error(failure.message) or "ImportError" in failure.message


def _was_loading(failure: Failure) -> bool:
    """A test may import the product in its own body, and then a module that does not load fails that test."""
    return any(
        frame.endswith(" in <module>") and role_of(frame.partition(":")[0]) == "source" for frame in failure.frames
    )


def _did_not_compile(results: Results) -> set[str]:
    return {results.label(check) for check in results.checks if check.diagnostics}
