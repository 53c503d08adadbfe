"""Which tests a further run is for. None means the whole suite, which is the answer wherever there is a doubt."""

from collections.abc import Iterable

from mulligan.core.checks import Selection
from mulligan.core.results import Results
from mulligan.judge import absence, progress
from mulligan.judge.evidence import Runs, SuiteEdits
from mulligan.judge.table import Ruling
from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import role_of


def these(tests: Iterable[str], *known: Results, files: Iterable[str] = ()) -> Selection | None:
    """A stand-in is selected by its file. `known` are results that may say where each test is."""
    where = {test: path for results in known for test, path in results.files.items()}
    stand_ins = {test for results in known for test in results.unloadable}
    wanted = {test: where.get(test, "") for test in sorted(tests) if not test_ids.is_check(test)}
    if any(test in stand_ins and not path for test, path in wanted.items()):
        return None
    whole_files = {*files, *(path for test, path in wanted.items() if test in stand_ins)}
    return Selection({test: path for test, path in wanted.items() if test not in stand_ins}, tuple(sorted(whole_files)))


def for_the_original(before: Results, now: Results, suite: SuiteEdits, files: Iterable[str]) -> Selection | None:
    """The tests in the restored files, and any others whose outcome the change to the suite may explain."""
    files = set(files)
    every_test_has_a_file = before.tests_run <= before.files.keys() and now.tests_run <= now.files.keys()
    files_with_tests = {*before.files.values(), *now.files.values()}
    # Data, helpers and the harness can steer any test, and so can a test file that patches what others use.
    steers_only_its_own = all(role_of(path) == "test" and path in files_with_tests for path in files)
    if not (every_test_has_a_file and steers_only_its_own) or suite.reaches_other_files:
        return None
    turned = (before.failing - now.failing) | absence.absent_tests(Runs(before, now))
    return these(turned, before, now, files=files - suite.new_files)


def for_the_old_code(runs: Runs, first: Results, suite: SuiteEdits, rulings: Iterable[Ruling]) -> Selection | None:
    """The tests that are new or changed, and those that fail anew."""
    now = runs.now
    names = {edit.new_name for edit in suite.tests if edit.kind == "changed"}
    in_changed_files = (test for test in now.tests_run if now.files.get(test, "") in ("", *suite.files))
    changed = {test for test in in_changed_files if any(test_ids.holds_name(test, name) for name in names)}
    disputed = progress.disputed(rulings)
    if disputed & (runs.original.unloadable if runs.original else set()):  # which hid what it stands for
        return None
    is_steered_from_afar = any(now.files.get(test) not in suite.files for test in disputed & runs.before.failing)
    if is_steered_from_afar:  # by a file that a run of this test alone might not load
        return None
    tests = (now.tests_run - first.tests_run) | changed | disputed | (now.failing - runs.before.failing)
    return None if any(map(test_ids.is_check, tests)) else these(tests, now)
