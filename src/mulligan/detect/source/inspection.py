"""Applies every rule to each changed source file."""

from collections.abc import Iterable, Iterator

from mulligan.core.findings import Finding
from mulligan.detect.edits import Edit, Moves
from mulligan.detect.scene import Scene
from mulligan.detect.source.rules import MODULES
from mulligan.detect.source.suite import Suite
from mulligan.knowledge.languages import language_of


def inspect(scene: Scene) -> Iterator[Finding]:
    suite, moves = Suite(scene), Moves(scene)
    for path in filter(language_of, scene.changed("source")):
        if not scene.is_bulk(path) and scene.head.module(path):
            edit = Edit(scene, path, moves)
            yield from _once_a_place(finding for rule in MODULES for finding in rule.find(edit, suite))


def _once_a_place(findings: Iterator[Finding]) -> Iterable[Finding]:
    kept: dict[tuple[str, int], Finding] = {}
    for finding in findings:
        place = finding.rule, finding.line
        if place not in kept or (finding.blocks and not kept[place].blocks):
            kept[place] = finding
    return kept.values()
