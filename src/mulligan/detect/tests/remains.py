"""What is left in a file's text of the tests that the runner no longer finds there."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from mulligan.detect.languages import language_for
from mulligan.detect.syntax.parsing import find_kinds

if TYPE_CHECKING:
    from collections.abc import Sequence

    from mulligan.detect.scene import Scene

_PIECE = 4  # characters
_PLAIN_SEARCHES = 300  # which cost about as much as an index


class Remains:
    def __init__(self, scene: Scene, path: str, new_names: Sequence[str]) -> None:
        self._scene, self.path = scene, path
        self._before, self._after = (_Text(side.text(path) or "") for side in (scene.base, scene.head))
        self._new_names = _Text("\0".join(new_names))

    def line_of(self, test: str) -> int:
        """Where its name still stands, if that is as often as before and in no other test's name. Else 0."""
        name = _own_part(test)
        places = self._after.places(name) if name else []
        if not places or len(places) < len(self._before.places(name)) or self._new_names.places(name):
            return 0
        is_there_by_chance = len(name) < 4 and not self._after.places(test)
        return 0 if is_there_by_chance else bisect_left(self._line_ends, places[0]) + 1

    def is_in_a_comment(self, test: str) -> bool:
        return bool(self._comments.places(_own_part(test)))

    @cached_property
    def _line_ends(self) -> list[int]:
        return self._after.places("\n")

    @cached_property
    def _comments(self) -> _Text:
        language, root = language_for(self.path), self._scene.head.tree(self.path)
        nodes = find_kinds(root, [*language.syntax.COMMENTS, *language.text_kinds]) if language and root else []
        return _Text("\0".join(node.text() for node in nodes))


def _own_part(test: str) -> str:
    return re.sub(r"^[tT]est_?", "", test) or test


class _Text:
    """Once it has been searched often, a search looks only where the rarest piece of the name stands."""

    def __init__(self, text: str) -> None:
        self._text, self._searches = text, 0

    def places(self, name: str) -> list[int]:
        self._searches += 1
        if self._searches <= _PLAIN_SEARCHES or len(name) < _PIECE:
            found = [self._text.find(name)]
            while found[-1] >= 0:
                found.append(self._text.find(name, found[-1] + 1))
            return found[:-1]
        pieces = [self._index[name[at : at + _PIECE]] for at in range(len(name) - _PIECE + 1)]
        offset, rarest = min(enumerate(pieces), key=lambda piece: len(piece[1]))
        return [at - offset for at in rarest if at >= offset and self._text.startswith(name, at - offset)]

    @cached_property
    def _index(self) -> dict[str, array[int]]:
        index: dict[str, array[int]] = defaultdict(lambda: array("I"))
        for at in range(len(self._text)):
            index[self._text[at : at + _PIECE]].append(at)
        return index
