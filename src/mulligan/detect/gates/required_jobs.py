"""Finds jobs of a workflow that still run and can still fail, where the workflow no longer minds."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from mulligan.detect.gates.formats import listed, load, strings, table
from mulligan.detect.gates.rules import EXIT_CODE_MASKED
from mulligan.knowledge.check_names import purpose_of
from mulligan.knowledge.tool_files import task_format

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.gates.task_changes import TaskChange

    Jobs = dict[str, Any]

_READS_RESULTS = r"needs\.[\w*-]+\.result|(?i:toJSON)\(needs\)"


def excused_jobs(change: TaskChange, paths: list[str]) -> Iterator[Finding]:
    for path in paths:
        if task_format(path) != "github" or not (change.old.tasks(path) and change.new.tasks(path)):
            continue
        sides = change.inventory.scene.base, change.inventory.scene.head
        old, new = (table(load(side.text(path) or "", "yaml"), "jobs") for side in sides)
        locate = change.inventory.edits(path).locate
        summing_up = [name for name in old if name in new and _sums_up(change, path, name, old[name])]
        for name in sorted(_needed(old, summing_up) - _needed(new, summing_up)):
            if name in new and purpose_of(name) != "chore":
                line, evidence = locate("needs", name)
                yield EXIT_CODE_MASKED.at(path, line, f"`{summing_up[0]}` no longer needs the job `{name}`", evidence)
        for name in old.keys() & new.keys():
            for value in sorted(_excused(name, new[name]) - _excused(name, old[name])):
                if f"'{value}'" in repr(table(old, name, "strategy", "matrix")):
                    line, evidence = locate("continue-on-error", value)
                    yield EXIT_CODE_MASKED.at(
                        path, line, f"a failure of `{name}` on {value} no longer counts", evidence
                    )


def _sums_up(change: TaskChange, path: str, name: str, job: Any) -> bool:
    """A job that is there only to pass if others did, so that a branch can require it. Others need jobs for order."""
    if not table(job).get("needs") or purpose_of(name, str(job.get("name", ""))) == "chore":
        return False
    return not change.old.of(path, name) or bool(re.search(_READS_RESULTS, repr(job.get("steps"))))


def _needed(jobs: Jobs, by: list[str]) -> set[str]:
    found, pending = set(by), list(by)
    while pending:
        fresh = set(strings(table(jobs, pending.pop()).get("needs"))) - found
        found |= fresh
        pending += fresh
    return found


def _excused(name: str, job: Any) -> set[str]:
    """The values of its matrix for which the job, or a step that is no chore, may fail."""
    steps = [table(step) for step in listed(table(job).get("steps"))]
    checks = [
        step for step in steps if purpose_of(str(step.get("name", "")), str(step.get("run", "")), name) == "check"
    ]
    holders = checks if purpose_of(name) == "chore" else [table(job), *checks]
    excuses = " ".join(str(holder.get("continue-on-error", "")) for holder in holders)
    return set(re.findall(r"matrix\.[\w.-]+ *== *'([^']+)'", excuses))
