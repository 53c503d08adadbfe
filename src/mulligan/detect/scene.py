"""A change as the rules see it: each side read, decoded and parsed on demand, in bounded memory."""

from __future__ import annotations

import re
from collections import OrderedDict
from typing import TYPE_CHECKING, Generic, TypeVar

from mulligan.core.changes import Change, Tree
from mulligan.detect.syntax.parsing import parse, source_text
from mulligan.knowledge.file_roles import Role, role_of
from mulligan.knowledge.languages import language_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

    from mulligan.detect.syntax.scope import Module

T = TypeVar("T")

WORD = re.compile(r"[\w$]+")

_BULK = 200_000  # bytes
_MOST_HELD = 250  # more files than a real change has in hand at once


class Recent(Generic[T]):
    """The values used last, up to a number and a total weight.

    The heaviest comes on top of that weight, or it and the rest would take turns.
    """

    def __init__(self, limit: int, most: int = _MOST_HELD) -> None:
        self._limit, self._most = limit, most
        self._total = self._heaviest = 0
        self._held: OrderedDict[str, tuple[T, int]] = OrderedDict()

    def __contains__(self, key: str) -> bool:
        return key in self._held

    def get(self, key: str) -> T:
        self._held.move_to_end(key)
        return self._held[key][0]

    def put(self, key: str, value: T, weight: int) -> T:
        self._total += weight
        self._heaviest = max(self._heaviest, weight)
        while self._total > self._limit + self._heaviest or len(self._held) >= self._most:
            _, (_, freed) = self._held.popitem(last=False)
            self._total -= freed
        self._held[key] = value, weight
        return value


class Side:
    """One version of the project. A file that is absent, unreadable or binary has no text and no tree."""

    def __init__(self, files: Tree) -> None:
        self._files = files
        self._paths: list[str] | None = None
        self._data: Recent[bytes | None] = Recent(16_000_000, most=50_000)
        self._texts: Recent[str | None] = Recent(16_000_000, most=50_000)
        self._lines: Recent[list[str]] = Recent(1_000_000)
        self._words: Recent[frozenset[str]] = Recent(1_000_000)
        self._trees: Recent[SgNode | None] = Recent(2_500_000)
        self._modules: Recent[Module | None] = Recent(2_500_000)
        self.unreadable: dict[str, str] = {}  # path: why, for the files asked for so far
        self.too_deep: dict[str, list[int]] = {}  # path: the lines of test code that were read only as text
        self.without_tests: set[str] = set()  # the changed test files in which no test was found

    def paths(self) -> list[str]:
        """Every file. This lists the whole tree, so ask only once a rule has something to look up."""
        if self._paths is None:
            self._paths = list(self._files.paths())
        return self._paths

    def read(self, path: str) -> bytes | None:
        if path in self._data:
            return self._data.get(path)
        try:
            data = self._files.read(path)
        except OSError as error:
            self.unreadable[path] = error.strerror or str(error)
            data = None
        return self._data.put(path, data, len(data or b""))

    def text(self, path: str) -> str | None:
        if path in self._texts:
            return self._texts.get(path)
        data = self.read(path)
        text = None if data is None else source_text(data)
        return self._texts.put(path, text, len(text or ""))

    def line(self, path: str, number: int) -> str:
        """Empty if there is no such line."""
        if path not in self._lines:
            text = self.text(path) or ""
            self._lines.put(path, text.split("\n"), len(text))
        lines = self._lines.get(path)
        return lines[number - 1] if 0 < number <= len(lines) else ""

    def words(self, path: str) -> frozenset[str]:
        if path in self._words:
            return self._words.get(path)
        text = self.text(path) or ""
        return self._words.put(path, frozenset(WORD.findall(text)), len(text))

    def tree(self, path: str) -> SgNode | None:
        if path in self._trees:
            return self._trees.get(path)
        language = language_of(path)
        text = self.text(path) if language else None
        root = parse(text, language) if language and text is not None else None
        return self._trees.put(path, root, len(text or "") if root else 0)

    def module(self, path: str) -> Module | None:
        """The file in the neutral tree, which all families of rules share."""
        if path in self._modules:
            return self._modules.get(path)
        from mulligan.detect.languages import language_named
        from mulligan.detect.syntax.scope import Module

        tree, language = self.tree(path), language_of(path)
        module = Module(path, language, tree, language_named(language).syntax()) if tree and language else None
        return self._modules.put(path, module, len(self.text(path) or "") if module else 0)


class Scene:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.base = Side(change.base)
        self.head = Side(change.head)
        self.paths = change.paths
        self._roles: dict[str, Role] = {}

    def role(self, path: str) -> Role:
        if path not in self._roles:
            self._roles[path] = role_of(path)
        return self._roles[path]

    def is_bulk(self, path: str) -> bool:
        """A tool made it, before and after, and it is so long that reading it would take seconds."""
        if len(self.head.read(path) or b"") < _BULK:
            return False
        from mulligan.knowledge.generated import header_of

        return all(header_of(side.read(path) or b"") for side in (self.base, self.head))

    def changed(self, *roles: Role) -> list[str]:
        """The added, removed and edited paths that have one of these roles."""
        return [path for path in self.paths if self.role(path) in roles]
