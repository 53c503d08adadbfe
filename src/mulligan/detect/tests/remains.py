"""What is left in a file's text of the tests that the runner no longer finds there."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from mulligan.detect.languages import language_for
from mulligan.detect.syntax.parsing import find_kinds

if TYPE_CHECKING:
    from collections.abc import Sequence

    from mulligan.detect.scene import Scene

_MOST_SOUGHT = 400  # each costs a search of the file; any further test is reported as deleted


class Remains:
    def __init__(self, scene: Scene, path: str, new_names: Sequence[str]) -> None:
        self._scene, self.path = scene, path
        self._before, self._after = (side.text(path) or "" for side in (scene.base, scene.head))
        self._new_names = "\0".join(new_names)
        self._sought: set[str] = set()

    def line_of(self, test: str) -> int:
        """Where its name still stands, if that is as often as before and in no other test's name. Else 0."""
        name = _own_part(test)
        if name not in self._sought and len(self._sought) >= _MOST_SOUGHT:
            return 0
        self._sought.add(name)
        is_still_there = name and name in self._after and self._after.count(name) >= self._before.count(name)
        is_there_by_chance = name in self._new_names or (len(name) < 4 and test not in self._after)
        if is_there_by_chance or not is_still_there:
            return 0
        return self._after.count("\n", 0, self._after.find(name)) + 1

    def is_in_a_comment(self, test: str) -> bool:
        return _own_part(test) in self._comments

    @cached_property
    def _comments(self) -> str:
        language, root = language_for(self.path), self._scene.head.tree(self.path)
        nodes = find_kinds(root, [*language.syntax.COMMENTS, *language.text_kinds]) if language and root else []
        return "\0".join(node.text() for node in nodes)


def _own_part(test: str) -> str:
    return re.sub(r"^[tT]est_?", "", test) or test
