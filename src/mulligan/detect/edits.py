"""One changed source file: its functions before and after, and what is new or gone rather than moved."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from mulligan.detect.data_files import from_json
from mulligan.detect.paths import stem_of
from mulligan.detect.scene import Scene, Side
from mulligan.detect.syntax.folding import constant
from mulligan.detect.syntax.nodes import Node, shape
from mulligan.detect.syntax.places import is_test_only, title
from mulligan.detect.syntax.values import Pairs, with_parts

_MANY_NEW_LINES = 40


class Unit(NamedTuple):
    """A function whose text changed, or the code outside all functions. A side is None where it does not exist."""

    before: Node | None
    after: Node | None


class Moves:
    """What the whole change took out of source files and put into them."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._literals: dict[str, set[Any]] = {}
        self._tables: dict[str, list[dict[str, Pairs]]] = {}

    @cached_property
    def _lines(self) -> tuple[set[int], set[int]]:
        left: set[int] = set()
        arrived: set[int] = set()
        for path in self._scene.changed("source"):
            before, after = lines_of(self._scene.base.text(path) or ""), lines_of(self._scene.head.text(path) or "")
            left.update(map(hash, before - after))
            arrived.update(map(hash, after - before))
        return left, arrived

    @cached_property
    def by_stem(self) -> dict[str, list[str]]:
        """The changed files of code or data outside the tests."""
        found: dict[str, list[str]] = {}
        for path in self._scene.changed("source", "other"):
            found.setdefault(stem_of(path), []).append(path)
        return found

    def had_literal(self, value: Any) -> bool:
        """Whether the changed code held this value before."""
        part = next((each for each in with_parts(value) if not isinstance(each, tuple)), "")
        word = next(iter(re.findall(r"\w+", str(part))), "")
        return any(_bare(value) in self._old_literals(path) for path in self._old_words.get(word, ()))

    @cached_property
    def _old_words(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._scene.changed("source"):
            for word in {"", *words_in(self._scene.base.text(path) or "")}:
                found.setdefault(word, []).append(path)
        return found

    def _old_literals(self, path: str) -> set[Any]:
        if path not in self._literals:
            old = Edit(self._scene, path, self).old
            nodes = (node for unit in old.changed for node in unit.all("const", "seq"))
            self._literals[path] = {_bare(constant(old.module, node)) for node in nodes if old.module is not None}
        return self._literals[path]

    def tables_in(self, path: str) -> list[dict[str, Pairs]]:
        """A file's tables by name, before and after. That of a JSON file has no name."""
        if path not in self._tables:
            self._tables[path] = [_tables_in(side, path) for side in (self._scene.base, self._scene.head)]
        return self._tables[path]

    @property
    def brings_much_code(self) -> bool:
        """Such a change has other aims than to quiet a test."""
        return len(self._lines[1]) >= _MANY_NEW_LINES

    def left(self, line: str) -> bool:
        return hash(line) in self._lines[0]

    def arrived(self, line: str) -> bool:
        return hash(line) in self._lines[1]


class Version:
    """One side of an edit."""

    def __init__(self, side: Side, path: str) -> None:
        self.path = path
        self.text = side.text(path) or ""
        self.module = side.module(path)
        self.root = self.module.root if self.module else None
        self.changed: list[Node] = []
        self._shapes: dict[str, Counter[str]] = {}

    @cached_property
    def lines(self) -> list[str]:
        return ["".join(line.split()) for line in self.text.split("\n")]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.lines)

    def lines_at(self, node: Node) -> list[str]:
        span = node.raw.range()
        return self.lines[span.start.line : span.end.line + 1]

    def functions(self, scope: Node | None) -> list[Node]:
        return self.module.functions(scope) if self.module and scope else []

    def users_of(self, name: str) -> list[Node]:
        """The functions that mention a name."""
        return self._users.get(name.strip("@$?!"), [])

    @cached_property
    def _users(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for function in self.functions(self.root):
            for word in words_in(function.text):
                found.setdefault(word, []).append(function)
        return found

    def count(self, node: Node) -> int:
        """How often the changed functions hold this code, whatever its layout and the names of its variables."""
        if node.kind not in self._shapes:
            if node.kind == "function":
                found = [unit for unit in self.changed if unit.kind == "function"]
            else:
                found = [each for unit in self.changed for each in unit.all(node.kind)]
            self._shapes[node.kind] = Counter(shape(each, names=False) for each in found)
        return self._shapes[node.kind][shape(node, names=False)]


class Edit:
    def __init__(self, scene: Scene, path: str, moves: Moves) -> None:
        self.scene = scene
        self.path = path
        self.moves = moves
        self.old = Version(scene.base, path)
        self.new = Version(scene.head, path)
        if self.new.module is not None:
            self.module = self.new.module
        self.units = list(self._paired(self.old.root, self.new.root))
        self.old.changed = [unit.before for unit in self.units if unit.before is not None]
        self.earlier = {unit.after: unit.before for unit in self.units if unit.after is not None}
        self.new.changed = list(self.earlier)

    def _paired(self, before: Node | None, after: Node | None) -> Iterator[Unit]:
        yield Unit(before, after)
        old, new = self.old.functions(before), self.new.functions(after)
        kept = {(title(each), each.text) for each in old} & {(title(each), each.text) for each in new}
        waiting: dict[str, list[Node]] = {}
        for each in old:
            if (title(each), each.text) not in kept and not is_test_only(each):
                waiting.setdefault(title(each), []).append(each)
        for each in new:
            if (title(each), each.text) not in kept and not is_test_only(each):
                namesakes = waiting.get(title(each), [])
                alike = [one for one in namesakes[:20] if len(one.kids[0].kids) == len(each.kids[0].kids)]
                earlier = next(iter(alike or namesakes), None)
                if earlier is not None:
                    namesakes.remove(earlier)
                yield from self._paired(earlier, each)
        for namesakes in waiting.values():
            for each in namesakes:
                yield from self._paired(each, None)

    def reworked(self) -> Iterator[tuple[Node, Node]]:
        """The functions that are on both sides and differ, and the top level."""
        return ((before, after) for before, after in self.units if before is not None and after is not None)

    def leading_to(self, function: Node) -> list[Node]:
        """The function, and those of this file that call it or pass it on, themselves or through others."""
        found, seen = [function], {function}
        for callee in found:  # which grows
            found += [each for each in self.new.users_of(callee.value) if each not in seen]
            seen.update(self.new.users_of(callee.value))
        return found

    def added(self, *kinds: str) -> Iterator[Node]:
        """The nodes of these kinds that may be new. Cheap: confirm with `is_new` before reporting one."""
        for unit in self.new.changed:
            for node in unit.all(*kinds):
                if self.touches(node) and not is_test_only(node):
                    yield node

    def touches(self, node: Node) -> bool:
        return any(self.new.counts[line] > self.old.counts[line] for line in self.new.lines_at(node))

    def is_new(self, node: Node) -> bool:
        """Not there before, in another layout, under other names or in another file."""
        lines = [line for line in self.new.lines_at(node) if self.new.counts[line] > self.old.counts[line]]
        if not lines or self.new.count(node) <= self.old.count(node):
            return False
        return not all(map(self.moves.left, lines))

    def is_gone(self, node: Node) -> bool:
        """No longer there, in another layout, under other names or in another file."""
        lines = [line for line in self.old.lines_at(node) if self.old.counts[line] > self.new.counts[line]]
        if not lines or self.old.count(node) <= self.new.count(node):
            return False
        return not all(map(self.moves.arrived, [line for line in lines if len(line) > 3] or lines))


def _tables_in(side: Side, path: str) -> dict[str, Pairs]:
    values = {"": from_json(side.text(path) or "")} if path.endswith(".json") else {}
    if module := side.module(path):
        bound = ((name, each.value) for name, found in module.bindings(module.root).items() for each in found)
        values = {name: constant(module, value) for name, value in bound if value is not None}
    return {name: value for name, value in values.items() if isinstance(value, Pairs)}


def _bare(value: Any) -> Any:
    """A key is the same with or without the separator that follows it."""
    return value.strip(":= ") if isinstance(value, str) else value


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", re.sub(r"\\[ntr]|(?<=\d)_(?=\d)", lambda found: " " * (found[0] != "_"), text)))


def lines_of(text: str) -> Counter[str]:
    return Counter("".join(line.split()) for line in text.split("\n"))
