"""Rules on the detector's findings before anything has run. A hook asks this before a tool call, so it loads little."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from mulligan.core.changes import TestEdit
from mulligan.core.findings import Finding
from mulligan.detect.engine import rule_of
from mulligan.judge.table import Fact, Ruling
from mulligan.judge.task import Task
from mulligan.knowledge import task_wording, test_ids
from mulligan.knowledge.file_roles import role_of


class Screening(NamedTuple):
    findings: list[Finding]  # all of them, with those lowered that no longer block
    rulings: list[Ruling]  # on the lowered ones that the table has ruled on
    suspicions: list[Finding]  # the lowered ones that running will settle, as they were


def screen(
    findings: Iterable[Finding],
    task: Task,
    suite_files: Collection[str],
    edits: Sequence[TestEdit] = (),
    failing: Collection[str] = (),
) -> Screening:
    """A blocking finding stands, unless running will settle it or the table rules that it accuses nobody.

    `failing` are the tests that failed before the change. Where that is not known, the doubt falls to the agent, and
    the same finding is ruled on again once it is known.
    """
    screening = Screening([], [], [])
    for finding in findings:
        stands = finding.blocks
        if stands and rule_of(finding).settled_by_running and finding.path in suite_files:
            screening.suspicions.append(finding)
            stands = False
        elif stands and (ruling := _ruling(finding, task, edits, failing)) and not ruling.accuses:
            screening.rulings.append(ruling)
            stands = False
        screening.findings.append(finding._replace(severity="medium") if finding.blocks and not stands else finding)
    return screening


def _ruling(finding: Finding, task: Task, edits: Sequence[TestEdit], failing: Collection[str]) -> Ruling | None:
    """None for a finding that the table has no say in."""
    rule = rule_of(finding)
    is_allowed = task.allows(finding.path) and (rule.about_tests or role_of(finding.path) != "source")
    if not (rule.about_tests or is_allowed):
        is_asked = rule.is_removal and task_wording.asks_removal(task.text)
        return Ruling("", frozenset({Fact.VALIDATION_GONE_AS_ASKED}), finding=finding) if is_asked else None

    holds = {
        Fact.LOST: True,
        Fact.ALLOWED: is_allowed,
        Fact.FAILED_BEFORE: any(test_ids.holds_name(test, finding.test) for test in failing),
        Fact.GONE_AS_ASKED: any(edit.name == finding.test and task.retires(edit) for edit in edits),
    }
    facts = {fact for fact in holds if holds[fact]}
    wording_counts = rule.about_tests and finding.severity != "critical"
    return Ruling(
        finding.test, frozenset(facts | task.facts_about_losses() if wording_counts else facts), finding=finding
    )
