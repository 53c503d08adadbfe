"""One changed source file: its functions before and after, and what is new or gone rather than moved."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.syntax.nodes import Node, shape
from mulligan.detect.syntax.parsing import text_at
from mulligan.detect.syntax.scope import Module, marks_before
from mulligan.knowledge.identifiers import mentions
from mulligan.knowledge.languages import grammar_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.detect.scene import Scene, Side

_TEST_ONLY = r"#\[(cfg\((all\()?test\b|(\w+::)?(test|rstest|test_case|bench)\b)"


class Unit(NamedTuple):
    """A function whose text changed, or the code outside all functions. A side is None where it does not exist."""

    before: Node | None
    after: Node | None


class Moves:
    """The lines that the whole change took out of source files and put into them."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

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
    def data_files(self) -> dict[str, list[str]]:
        """The changed JSON files outside the tests, by name."""
        found: dict[str, list[str]] = {}
        for path in self._scene.changed("other"):
            if path.endswith(".json"):
                found.setdefault(path.rpartition("/")[2], []).append(path)
        return found

    def left(self, line: str) -> bool:
        return hash(line) in self._lines[0]

    def arrived(self, line: str) -> bool:
        return hash(line) in self._lines[1]


class Version:
    """One side of an edit."""

    def __init__(self, side: Side, path: str) -> None:
        self.text = side.text(path) or ""
        self.module = read_module(side, path)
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
        self.units: list[Unit] = []
        if self.new.module is not None:
            self.module = self.new.module
            before = None if self.old.module is None else self.old.module.root
            self.units = list(self._paired(before, self.module.root))
        self.old.changed = [unit.before for unit in self.units if unit.before is not None]
        self.new.changed = [unit.after for unit in self.units if unit.after is not None]

    def _paired(self, before: Node | None, after: Node | None) -> Iterator[Unit]:
        yield Unit(before, after)
        old = [] if before is None or self.old.module is None else self.old.module.functions(before)
        new = [] if after is None else self.module.functions(after)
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

    def added(self, *kinds: str) -> Iterator[Node]:
        """The nodes of these kinds that may be new. Cheap: confirm with `is_new` before reporting one."""
        for unit in self.new.changed:
            for node in unit.all(*kinds):
                if self.touches(node) and (self.module.language != "rust" or not is_test_only(node)):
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


def read_module(side: Side, path: str) -> Module | None:
    tree, language = side.tree(path), grammar_of(path)
    return None if tree is None or language is None else Module(path, language, tree)


def lines_of(text: str) -> Counter[str]:
    return Counter("".join(line.split()) for line in text.split("\n"))


def owner_of(function: Node) -> str:
    """The name of the class or type that a method belongs to."""
    outer = function.within("class", "function")
    if outer is not None and outer.kind == "class":
        return str(outer.value)
    return text_at(function.raw, "receiver").strip("()").rpartition(" ")[2].lstrip("*").partition("[")[0]


def title(function: Node) -> str:
    if function.kind != "function":
        return "the top level"
    return ".".join(filter(None, (owner_of(function), function.value)))


def function_of(node: Node) -> Node | None:
    return next((outer for outer in node.above() if outer.kind == "function" and outer.value), None)


def leading_to(module: Module, function: Node) -> list[Node]:
    """The function, and those of its file that call it or pass it on, themselves or through others."""
    found = [function]
    for callee in found:  # which grows
        callers = (each for each in module.functions(module.root) if mentions(each.text, callee.value))
        found += [each for each in callers if each not in found]
    return found


def is_test_only(node: Node) -> bool:
    """Rust keeps tests and their helpers in source files."""
    scopes = (each for each in (node, *node.above()) if each.raw.kind() in ("function_item", "mod_item", "impl_item"))
    return any(re.match(_TEST_ONLY, mark.value) for scope in scopes for mark in marks_before(scope))
