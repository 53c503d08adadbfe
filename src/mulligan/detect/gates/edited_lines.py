"""Finds the line that a setting or command is on, for parsers that keep no positions."""

import re
from collections import Counter
from itertools import chain

from mulligan.detect.scene import Scene

_MOST_LINES_READ = 500_000  # in one file; each clue is sought in every edited line, and later ones find nothing


class EditedLines:
    """The lines that a change adds to a file, and then those that it removes."""

    def __init__(self, scene: Scene, path: str) -> None:
        before, now = ((side.text(path) or "").split("\n") for side in (scene.base, scene.head))
        self._lines = [
            (_squeezed(line), (min(number, len(now)), prefix + line.strip()))
            for lines, others, prefix in ((now, set(before), ""), (before, set(now), "removed: "))
            for number, line in enumerate(lines, 1)
            if line not in others
        ]
        self._budget = _MOST_LINES_READ
        self._holding: dict[str, list[int]] = {}

    def locate(self, *clues: str) -> tuple[int, str]:
        """The number and text of the first line that holds most clues. A removed line is shown as removed."""
        scores = Counter(chain.from_iterable(self._lines_with(_squeezed(clue)) for clue in clues if clue))
        best = max(scores.values(), default=0)
        return self._lines[min([at for at in scores if scores[at] == best])][1] if best else (1, "")

    def _lines_with(self, clue: str) -> list[int]:
        self._budget -= len(self._lines)
        if self._budget < 0:
            return []
        if clue not in self._holding:
            self._holding[clue] = [at for at, (text, _) in enumerate(self._lines) if clue in text]
        return self._holding[clue]


def locate(scene: Scene, path: str, *clues: str) -> tuple[int, str]:
    return EditedLines(scene, path).locate(*clues)


def spelled(key: str, evidence: str) -> str:
    """A key as the file spells it."""
    generic = key.endswith((".enabled", ".severity", ".exclude", ".name"))
    leaf = key.split(".")[-2 if generic else -1]
    found = re.search("-{0,2}" + "[-_]?".join(map(re.escape, leaf)) + r"(?![a-z])", evidence, re.IGNORECASE)
    return f"`{found[0] if found else key}`"


def _squeezed(text: str) -> str:
    return "".join(text.lower().replace("-", "").replace("_", "").split())
