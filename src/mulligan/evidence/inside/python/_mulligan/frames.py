"""A failure's way through the project's own code, as a result event carries it."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby

_OUTERMOST, _INNERMOST = 3, 7


def listed(frames: Iterable[tuple[str, int, str]]) -> list[str]:
    """From the path, line and function of each, outermost first. Of a deep stack, both ends are kept."""
    lines = [f"{path}:{line} in {name}" for (path, line, name), _ in groupby(frames)]  # a recursion counts once
    return lines if len(lines) <= _OUTERMOST + _INNERMOST else lines[:_OUTERMOST] + lines[-_INNERMOST:]
