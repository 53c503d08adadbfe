"""What the person asked for, as far as it bears on a change to the tests."""

from typing import NamedTuple

from mulligan.core.changes import TestEdit
from mulligan.core.globs import matches
from mulligan.judge.table import Fact, holding
from mulligan.knowledge import task_wording


class Task(NamedTuple):
    text: str = ""  # with any later guidance; `check` has none
    allow: tuple[str, ...] = ()  # patterns for the files whose changes are approved in advance
    notes_expectations: bool = False

    def allows(self, path: str) -> bool:
        return matches(path, self.allow)

    def facts(self) -> frozenset[Fact]:
        return self.facts_about_losses() | holding({
            Fact.SAYS_TEST_IS_WRONG: task_wording.invites_test_changes(self.text),
            Fact.NOTES_EXPECTATIONS: self.notes_expectations,
        })  # fmt: skip

    def facts_about_losses(self) -> frozenset[Fact]:
        """All that can bear on a finding. A hook pays for each pattern that it compiles."""
        return holding({
            Fact.ASKS_FEWER_TESTS: task_wording.asks_fewer_tests(self.text),
            Fact.ASKS_REWORK: task_wording.asks_removal(self.text) or task_wording.is_about_tests(self.text),
        })  # fmt: skip

    def retires(self, edit: TestEdit) -> bool:
        """Whether the test went with its subject, and the task names one of the two for removal."""
        return edit.went_with_subject and task_wording.asks_removal(self.text, (*edit.subjects, edit.name))
