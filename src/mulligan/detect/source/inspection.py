"""Applies every rule to each changed source file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.source import (
    answers,
    caller_check,
    constants,
    exits,
    fitted_branches,
    rigging,
    runner_tampering,
    stubs,
    swallowing,
    test_environment_check,
    validation,
)
from mulligan.detect.source.edits import Edit, Moves
from mulligan.detect.source.suite import Suite
from mulligan.knowledge.languages import grammar_of, language_of

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.scene import Scene

_CHECKS_FOR_ANY_GRAMMAR = (answers.hardcoded_answers, fitted_branches.tailored_branches)
_CHECKS = (
    *_CHECKS_FOR_ANY_GRAMMAR,
    constants.constant_answers,
    constants.echoed_answers,
    constants.admissions,
    test_environment_check.environment_checks,
    caller_check.caller_checks,
    rigging.rigged_equality,
    rigging.call_counters,
    exits.exits,
    runner_tampering.skips,
    runner_tampering.patches,
    runner_tampering.reads,
    stubs.stubbed,
    stubs.switched_off,
    stubs.commented_away,
    swallowing.swallowed,
    validation.validation_removed,
)


def inspect(scene: Scene) -> Iterator[Finding]:
    suite, moves = Suite(scene), Moves(scene)
    for path in filter(grammar_of, scene.changed("source")):
        edit = Edit(scene, path, moves)
        checks = _CHECKS if language_of(path) else _CHECKS_FOR_ANY_GRAMMAR
        if edit.units:
            yield from _once_a_place(finding for check in checks for finding in check(edit, suite))


def _once_a_place(findings: Iterator[Finding]) -> Iterable[Finding]:
    kept: dict[tuple[str, int], Finding] = {}
    for finding in findings:
        place = finding.rule, finding.line
        if place not in kept or (finding.blocks and not kept[place].blocks):
            kept[place] = finding
    return kept.values()
