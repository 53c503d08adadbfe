"""What a front end gathers for the judge."""

from collections.abc import Sequence
from typing import NamedTuple

from mulligan.core.changes import TestEdit
from mulligan.core.results import Results
from mulligan.knowledge import test_ids


class SuiteEdits(NamedTuple):
    """What a change did to the suite, which is the tests, their data and the harness."""

    files: frozenset[str] = frozenset()  # those of the suite that changed
    new_files: frozenset[str] = frozenset()  # those among them that the change added
    tests: Sequence[TestEdit] = ()
    reaches_other_files: bool = False  # a changed test file may steer tests that are not its own
    likely: frozenset[str] = frozenset()  # those among the files that may instead be what the tests are about


class Runs(NamedTuple):
    """The last two cost a run each, so they are there only if the judge has asked for them."""

    before: Results  # the old tests on the old code
    now: Results  # the new tests on the new code
    original: Results | None = None  # the old tests on the new code
    on_old_code: Results | None = None  # the new tests on the old code


def edits_of(test: str, suite: SuiteEdits, before: Results) -> tuple[TestEdit, ...]:
    """The edits to the test with this id. Where tests share a name, the runner's word on the file decides."""
    named = [edit for edit in suite.tests if edit.kind != "added" and test_ids.holds_name(test, edit.name)]
    in_its_file = [edit for edit in named if edit.path == before.files.get(test)]
    return tuple(in_its_file or named)
