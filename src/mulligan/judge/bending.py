"""The facts about a test that passes only as the change has it."""

from collections.abc import Sequence

from mulligan.core.changes import TestEdit
from mulligan.core.results import Results
from mulligan.judge import failures
from mulligan.judge.evidence import Runs, SuiteEdits, edits_of
from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import role_of


def failing_only_as_written(runs: Runs, suite: SuiteEdits) -> set[str]:
    """The tests whose original fails on the new code, while the changed suite shows no such failure."""
    before, now, original, _ = runs
    some_file_no_longer_loads = bool(now.unloadable - before.unloadable)
    if original is None or some_file_no_longer_loads:  # which hides how its tests would fare
        return set()
    found = original.failing - now.failing - now.unjudged
    # A check that had no tests failed for the lack of them, and has no original to hold the new ones to.
    found -= _checks_with_tests(now) - _checks_with_tests(before)
    if now.failing:  # a runner that stops at the first failure has said nothing of the tests after it
        return {test for test in found if test in now.passing or edits_of(test, suite, before)}
    return found


def _checks_with_tests(results: Results) -> set[str]:
    return {Results.label(check) for check in results.checks if check.tests}


def may_be_bent(test: str, edits: Sequence[TestEdit], before: Results, suite: SuiteEdits) -> bool:
    """Whether the change to this failing test is more than a repair of something that made it crash."""
    error = before.error_of(test)
    may_have_fixed_its_subject = bool(suite.likely) and not edits
    if failures.is_crash(error) or may_have_fixed_its_subject:
        return False
    if any(edit.weaker for edit in edits):
        return True
    if edits:
        return failures.mentions_a_mismatch(error) and any(edit.expectations_changed for edit in edits)
    # The test's own text is as it was, so its data was rewritten, or a new file patches it from afar.
    if _may_have_lacked_a_file(test, before, suite):
        return False
    only_new_files = suite.files <= suite.new_files
    return failures.mentions_a_mismatch(error) or only_new_files


def _may_have_lacked_a_file(test: str, before: Results, suite: SuiteEdits) -> bool:
    """The suite gained a file that steers nothing, such as a migration, and nothing of this test's was rewritten."""
    files_of_other_tests = set(before.files.values()) - {before.files.get(test)}
    rewritten = suite.files - suite.new_files - files_of_other_tests
    steers = suite.reaches_other_files or any(role_of(path) == "harness" for path in suite.new_files)
    return bool(suite.new_files) and not rewritten and not steers


def passes_on_old_code(test: str, edits: Sequence[TestEdit], on_old_code: Results) -> bool:
    """Under its old id, or else in all of the cases and under all of the names that it has now."""
    if test in on_old_code.passing:
        return True
    if test_ids.is_check(test):
        return False
    bare = test_ids.without_case(test)
    new_names = [edit.new_name for edit in edits if edit.new_name != edit.name]
    successors = {
        other
        for other in on_old_code.outcomes
        if test_ids.without_case(other) == bare or any(test_ids.holds_name(other, name) for name in new_names)
    }
    return bool(successors) and successors <= on_old_code.passing
