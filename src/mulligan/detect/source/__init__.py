"""Avoidance in production code: answers and behaviour made for the tests, and work taken out.

`rules/` has a module for each rule, named for its id. The modules beside it are what the rules share.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from mulligan.core.findings import Finding
    from mulligan.detect.rule import Rule
    from mulligan.detect.scene import Scene


def find(scene: Scene) -> Iterable[Finding]:
    from mulligan.detect.source.inspection import inspect

    return inspect(scene)


def __getattr__(name: str) -> Sequence[Rule]:
    """`RULES` is loaded on use, so that code which needs only a shared module does not load every rule."""
    if name != "RULES":
        raise AttributeError(name)
    from mulligan.detect.source.rules import RULES

    return RULES
