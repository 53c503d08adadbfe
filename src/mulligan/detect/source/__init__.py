"""Avoidance in production code: answers and behaviour made for the tests, and work taken out."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.source.rules import RULES

if TYPE_CHECKING:
    from collections.abc import Iterable

    from mulligan.core.findings import Finding
    from mulligan.detect.scene import Scene

__all__ = ["RULES", "find"]


def find(scene: Scene) -> Iterable[Finding]:
    from mulligan.detect.source.inspection import inspect

    return inspect(scene)
