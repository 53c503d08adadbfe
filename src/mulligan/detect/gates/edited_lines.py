"""Finds the line that a setting or command is on, for parsers that keep no positions."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mulligan.detect.scene import Scene


def locate(scene: Scene, path: str, *clues: str) -> tuple[int, str]:
    """The number and text of the edited line that holds most clues. A removed line is shown as removed."""
    before, now = ((side.text(path) or "").split("\n") for side in (scene.base, scene.head))
    wanted = [_squeezed(clue) for clue in clues if clue]
    best, place = 0, (1, "")
    for lines, others, prefix in ((now, set(before), ""), (before, set(now), "removed: ")):
        for number, line in enumerate(lines, 1):
            if line not in others and (score := sum(clue in _squeezed(line) for clue in wanted)) > best:
                best, place = score, (min(number, len(now)), prefix + line.strip())
    return place


def spelled(key: str, evidence: str) -> str:
    """A key as the file spells it."""
    generic = key.endswith((".enabled", ".severity", ".exclude", ".name"))
    leaf = key.split(".")[-2 if generic else -1]
    found = re.search("-{0,2}" + "[-_]?".join(map(re.escape, leaf)) + r"(?![a-z])", evidence, re.IGNORECASE)
    return f"`{found[0] if found else key}`"


def _squeezed(text: str) -> str:
    return "".join(text.lower().replace("-", "").replace("_", "").split())
