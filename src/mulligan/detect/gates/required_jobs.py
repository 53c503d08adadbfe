"""Finds jobs of a workflow whose commands are as they were, where it no longer minds or runs a part of them."""

import re
from collections.abc import Iterator
from typing import Any

from mulligan.core.findings import Finding
from mulligan.detect.gates.formats import listed, load, strings, table
from mulligan.detect.gates.rules import CHECK_DISABLED, EXIT_CODE_MASKED
from mulligan.detect.gates.task_changes import TaskChange
from mulligan.knowledge.check_names import purpose_of
from mulligan.knowledge.paths import name_of
from mulligan.knowledge.tool_files import task_format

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
            matrix, new_matrix = (table(jobs, name, "strategy", "matrix") for jobs in (old, new))
            for value in sorted(_excused(name, new[name]) - _excused(name, old[name])):
                if f"'{value}'" in repr(matrix):
                    line, evidence = locate("continue-on-error", value)
                    message = f"a failure of `{name}` on {value} no longer counts"
                    yield EXIT_CODE_MASKED.at(path, line, message, evidence)
            if (lost := _lost_values(matrix, new_matrix)) and purpose_of(name, name_of(path)) != "chore":
                line, evidence = locate(*lost)
                message = f"`{name}` no longer runs on {', '.join(lost)}"
                yield CHECK_DISABLED.at(path, line, message, evidence, severity="medium")


def _lost_values(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """Of a matrix. To drop the oldest version of something, or to move on to a newer one, is routine."""
    now = _axes(new)
    shortened = [(values, now[axis]) for axis, values in _axes(old).items() if 0 < len(now.get(axis, ())) < len(values)]
    return sorted(value for values, kept in shortened for value in values - kept if not _is_outdated(value, kept))


def _axes(matrix: dict[str, Any]) -> dict[str, set[str]]:
    axes: dict[str, set[str]] = {}
    excluded = listed(matrix.get("exclude"))
    for entry in (matrix, *map(table, listed(matrix.get("include")))):
        for axis, values in entry.items():
            taken = {value.lower() for value in strings(values) if {axis: value} not in excluded}
            axes.setdefault(axis, set()).update(taken - {"true", "false"})  # a switch is no place to run
    return axes


def _is_outdated(value: str, kept: set[str]) -> bool:
    """Whether the same thing is kept in a later version. `latest`, or an expression, may stand for any."""
    name = re.split(r"[\d-]", value)[0]
    versions = [_version(other) for other in kept if other.startswith((name, "${{"))]
    return any(not version or version >= _version(value) for version in versions)


def _version(value: str) -> list[float]:
    return [float(number) for number in re.findall(r"\d+", value)]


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
