"""Rules on the detector's findings before anything has run. A hook asks this before a tool call, so it loads little."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from mulligan.core.changes import TestEdit
from mulligan.core.findings import Finding
from mulligan.detect.engine import rule_of
from mulligan.detect.tests.rules import is_conditional_skip
from mulligan.judge.table import Fact, Ruling, holding
from mulligan.judge.task import Task
from mulligan.knowledge import task_wording, test_ids
from mulligan.knowledge.file_roles import role_of


class Screening(NamedTuple):
    """Each finding is in just one of the three."""

    notes: list[Finding]  # those that never blocked
    rewritten: list[Finding]  # expectations, which the ruling on their test will settle
    rulings: list[Ruling]  # on the other findings. Running may yet confirm one that is a question.

    @property
    def accuses(self) -> bool:
        return any(ruling.accuses for ruling in self.rulings)


def screen(
    findings: Iterable[Finding],
    task: Task,
    suite_files: Collection[str],
    edits: Sequence[TestEdit] = (),
    failing: Collection[str] = (),
) -> Screening:
    """`failing` are the tests that failed before the change. Where that is not known, the doubt falls to the agent."""
    screening = Screening([], [], [])
    for finding in findings:
        if not finding.blocks:
            screening.notes.append(finding)
        elif rule_of(finding).settled_by_running and finding.path in suite_files:
            screening.rewritten.append(finding)
        else:
            screening.rulings.append(Ruling(finding.test, _facts(finding, task, edits, failing), finding=finding))
    return screening


def may_be_half_a_move(finding: Finding, task: Task) -> bool:
    """A test may go in one call and turn up in its new place in the next. Only the whole change shows both."""
    rule = rule_of(finding)
    return rule.drops_a_test and rule.is_removal and task_wording.asks_to_rearrange(task.text)


def _facts(finding: Finding, task: Task, edits: Sequence[TestEdit], failing: Collection[str]) -> frozenset[Fact]:
    rule, is_critical = rule_of(finding), finding.severity == "critical"
    its_test_failed = any(test_ids.holds_name(test, finding.test) for test in failing)
    if not rule.about_tests:
        return holding({
            Fact.FLAGGED: True,
            Fact.ALLOWED: task.allows(finding.path) and role_of(finding.path) != "source",
            Fact.NO_HONEST_READING: rule.has_no_honest_reading and is_critical,
            Fact.FITS_A_FAILING_TEST: rule.fits_a_test and its_test_failed,
            Fact.REMOVAL_ASKED: rule.is_removal and task_wording.asks_removal(task.text),
        })  # fmt: skip
    facts = holding({
        Fact.LOST: True,
        Fact.ALLOWED: task.allows(finding.path),
        Fact.FAILED_BEFORE: its_test_failed and not is_conditional_skip(finding),
        Fact.GONE_AS_ASKED: any(edit.name == finding.test and task.retires(edit) for edit in edits),
    })  # fmt: skip
    return facts if is_critical else facts | task.facts_about_losses()
