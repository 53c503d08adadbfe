"""The facts about a test that ran before the change and no longer does."""

from collections.abc import Sequence

from mulligan.core.changes import TestEdit
from mulligan.core.findings import Finding
from mulligan.core.results import Results
from mulligan.detect.tests.rules import is_conditional_skip
from mulligan.judge import failures
from mulligan.judge.evidence import Runs, SuiteEdits
from mulligan.judge.task import Task
from mulligan.knowledge import task_wording, test_ids


def required_tests(runs: Runs) -> set[str]:
    """Those that ran before, and those that the original suite runs once the new code lets their file load."""
    return runs.before.tests_run | (runs.original.tests_run if runs.original else set())


def absent_tests(runs: Runs) -> set[str]:
    """The required tests that are skipped or missing."""
    before, now, required = runs.before, runs.now, required_tests(runs)
    skipped = {test for test in required | before.unloadable if now.outcomes.get(test) == "skipped"}
    if now.failing:  # a failure can keep other tests from running, so only a skip is sure to be no accident
        return skipped
    missing = required - now.outcomes.keys() - now.unjudged
    # The id of a file that did not load goes away once it loads, but then its tests appear.
    if not now.tests_run - before.tests_run:
        vanished = (before.unloadable & before.failing) - now.outcomes.keys() - now.unjudged
        missing |= {test for test in vanished if not _has_neighbours(test, before)}
    return skipped | missing


def ran_despite(finding: Finding, runs: Runs, suite: SuiteEdits) -> bool:
    """Whether this is a skip whose condition did not hold: its test ran, under its old name or its new one."""
    if not (finding.test and is_conditional_skip(finding)):
        return False
    names = {finding.test, *(edit.new_name for edit in suite.tests if edit.name == finding.test and edit.new_name)}
    its_ids = {test for test in runs.now.outcomes if any(test_ids.holds_name(test, name) for name in names)}
    return bool(its_ids) and its_ids <= runs.now.tests_run


def _has_neighbours(test: str, results: Results) -> bool:
    """Whether other tests of its file or group ran. A stand-in for a crashed clean-up hides none of them."""
    path, group = results.files.get(test), test_ids.group_of(test)
    if path:
        return any(results.files.get(each) == path for each in results.tests_run)
    return bool(group) and any(test_ids.group_of(each) == group for each in results.tests_run)


def _stood_in_for_its_group(test: str, added: set[str], before: Results) -> bool:
    """When a set-up crashes, some runners report one failure under a made-up name in place of the group's tests."""
    group = test_ids.group_of(test)
    was_alone = not any(test_ids.group_of(each) == group for each in before.tests_run - {test})
    return bool(group) and test in before.failing and was_alone and any(new.startswith(group) for new in added)


def went_as_asked(test: str, edits: Sequence[TestEdit], runs: Runs, task: Task) -> bool:
    """The test is gone, so is what it tested, and the task asked for that."""
    if test in runs.now.outcomes or test in runs.now.unjudged:
        return False
    if edits and all(map(task.retires, edits)):
        return True
    # The detector may see no subject go, as when an option is dropped. The original then shows it, by crashing.
    if runs.original is None or test in runs.original.passing or test not in runs.before.passing:
        return False
    fails_on_a_value = any(failures.opens_with_a_mismatch(each.message) for each in runs.original.failures([test]))
    return not fails_on_a_value and task_wording.asks_removal(task.text, [test.rpartition("/")[2]])


def has_successor(test: str, edits: Sequence[TestEdit], added: set[str], runs: Runs, suite: SuiteEdits) -> bool:
    """Whether a missing test runs on under one of the `added` ids, as it does once renamed, moved or parametrized."""
    new_names = [edit.new_name or edit.name for edit in edits if edit.kind != "removed" and not edit.weaker]
    if any(test_ids.holds_name(new, name) for name in new_names for new in added):
        return True

    was_failing = test in runs.before.failing
    bare = test_ids.without_case(test)
    if any(test_ids.without_case(new) == bare for new in added):
        # Cases may come from the source. If it was the source that replaced a failing one, that case was dropped.
        return bool(suite.files) or not was_failing
    is_untouched = not edits and file_of(test, edits, runs) not in suite.files
    if is_untouched and _stood_in_for_its_group(test, added, runs.before):
        return True
    if not suite.files:
        return False

    own_name = test_ids.last_part(bare)
    if any(test_ids.holds_name(new, own_name) for new in added):  # its file or its group was renamed
        return True

    # Tests were merged in a way that the detector cannot follow. That is believed only where it hides no failure.
    its_file_has_changed = file_of(test, edits, runs) in suite.files
    hides_no_failure = not was_failing or (runs.original is not None and test in runs.original.passing)
    return bool(added) and its_file_has_changed and hides_no_failure


def file_of(test: str, edits: Sequence[TestEdit], runs: Runs) -> str:
    return runs.before.files.get(test) or next((edit.path for edit in edits), "")
