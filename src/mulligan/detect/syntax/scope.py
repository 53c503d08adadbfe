"""What the names in one file stand for."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.lowering import Lowering
from mulligan.detect.syntax.nodes import Node, dotted, item_of, root_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

SELVES = frozenset({"self", "this", "cls", "Self"})
_MUTATORS = vocabulary("""
    append extend insert add update pop remove clear sort reverse push shift unshift splice set put Add appendleft
    popleft setdefault push_str delete discard next
""")


class Binding(NamedTuple):
    end: int
    site: Node
    value: Node | None  # None if the name is changed in a way that we do not follow


class Module:
    def __init__(self, path: str, language: str, tree: SgNode, lowering: Lowering) -> None:
        self.path = path
        self.language = language
        self.lowering = lowering
        self.root = lowering.lower(tree)
        self._bindings: dict[Node, dict[str, list[Binding]]] = {}
        self._inner: dict[Node, list[Node]] = {}
        self._steps: dict[Node, list[Node]] = {}
        self._named: dict[Node, dict[str, Node]] = {}

    def functions(self, scope: Node) -> list[Node]:
        """The named functions and methods directly inside a function or the root."""
        if scope not in self._inner:
            self._inner[scope] = [node for node in scope.all("function") if node.value and node is not scope]
        return self._inner[scope]

    def steps(self, scope: Node) -> list[Node]:
        """The assignments and calls directly inside a function or the root."""
        if scope not in self._steps:
            self._steps[scope] = scope.all("assign", "call")
        return self._steps[scope]

    def function(self, name: str, near: Node) -> Node | None:
        for scope in self._scopes(near):
            if scope not in self._named:
                self._named[scope] = {each.value: each for each in self.functions(scope)}
            if name in self._named[scope]:
                return self._named[scope][name]
        return None

    def bindings(self, scope: Node) -> dict[str, list[Binding]]:
        if scope not in self._bindings:
            found: dict[str, list[Binding]] = {}
            for node in _own(scope):
                for name, value in _bound_by(node):
                    end = node.kids[0].end if node.kind == "each" else node.end
                    found.setdefault(name, []).append(Binding(end, node, value))
            for each in found.values():
                each.sort(key=lambda binding: binding.end)
            self._bindings[scope] = found
        return self._bindings[scope]

    def definition(self, use: Node) -> Node | None:
        """The expression that a name certainly stands for there, or the function if it is an untouched parameter."""
        name = variable(use)
        for depth, scope in enumerate(self._scopes(use) if name else ()):
            if use.kind == "attr" and scope is not self.root:
                continue
            bound = self.bindings(scope).get(name, [])
            is_parameter = scope.kind == "function" and name in parameters(scope)
            if not bound and not is_parameter:
                continue
            if depth and not is_parameter and len(bound) == 1:
                return bound[0].value if self._stays(name, bound[0].site) else None
            if depth and scope is self.root:
                return None
            earlier = bisect_right(bound, use.start, key=lambda binding: binding.end)
            if not earlier:
                return scope if is_parameter else None
            last = bound[earlier - 1]
            around = set(use.above())
            if last.site.within("arm", "catch", "each") not in (None, *around):
                return None
            loops = {outer for outer in around if is_loop(outer)} - set(last.site.above())
            if loops and any(not loops.isdisjoint(later.site.above()) for later in bound[earlier:]):
                return None
            return last.value
        return None

    def _stays(self, name: str, site: Node) -> bool:
        """Whether a variable from outside a function keeps its first value. Fields do only if named as constants."""
        outer = site.within("class", "function")
        if outer is not None and outer.kind == "class" and not name.lstrip("_")[:1].isupper():
            return False
        return self._assignments[name] <= 1

    @cached_property
    def _assignments(self) -> Counter[str]:
        return Counter(re.findall(r"\b(\w+) ?(?:[-+|]?=(?![=>])|\+\+|--)", self.root.text))

    def resolve(self, node: Node) -> Node:
        """The expression behind any number of variables."""
        for _ in range(8):
            found = self.definition(node)
            if found is None or found.kind == "function":
                break
            node = found
        return node

    def sources(self, use: Node) -> list[Node]:
        """Every expression that is assigned to a name, or the function that has that name."""
        name = use.value
        for scope in self._scopes(use):
            values = [binding.value for binding in self.bindings(scope).get(name, ()) if binding.value is not None]
            if values:
                return values
            if scope.kind == "function" and name in parameters(scope):
                return []
        function = self.function(name, use)
        return [] if function is None else [function]

    def reach(self, node: Node, hops: int = 3) -> list[Node]:
        """The parts of an expression, and of the variables and small helpers of this file that it draws on."""
        found, seen, edge = [], {node}, [node]
        for _ in range(hops + 1):
            parts = [part for each in edge for part in each.walk()]
            found += parts
            edge = []
            for part in parts:
                own = part.kind == "call" and (not part.kids[0] or part.kids[0].value in SELVES)
                for source in self.sources(part) if own or variable(part) else ():
                    if source not in seen and source.end - source.start < 1500:
                        seen.add(source)
                        edge.append(source)
        return found

    def full_name(self, node: Node) -> str:
        """The dotted name with its import or alias written out: `exit` may give `sys.exit`."""
        name = dotted(node)
        for _ in range(3):
            root = root_of(node)
            if root.kind == "call" and root.value in ("require", "__import__") and len(root.kids) > 1:
                return str(root.kids[1].value).removeprefix("node:") + name.removeprefix(root.value)
            sources = self.sources(root) if root.kind in ("name", "call") else []
            if len(sources) != 1 or sources[0].kind not in ("import", "name", "attr", "call", "index"):
                break
            node = sources[0]
            name = dotted(node) + name.removeprefix(root.value)
        return name

    def _scopes(self, node: Node) -> Iterator[Node]:
        yield from (outer for outer in node.above() if outer.kind == "function")
        yield self.root


def variable(node: Node) -> str:
    """The name, if the node is a variable or a field of the object or class at hand."""
    if node.kind == "name":
        return str(node.value)
    return str(node.value) if node.kind == "attr" and node.kids[0].value in SELVES else ""


def parameters(function: Node) -> list[str]:
    """One that is a pattern goes by the first name in it."""
    names = (next((each.value for each in kid.walk() if each.kind == "name"), "") for kid in function.kids[0].kids)
    return [name for name in names if name not in SELVES]


def is_loop(node: Node) -> bool:
    return node.kind in ("each", "loop")


def marks(node: Node) -> list[Node]:
    """The decorators, annotations or attributes of a function or class."""
    return marks_before(node) + [kid for kid in node.kids if kid.kind == "mark"]


def marks_before(node: Node) -> list[Node]:
    """Those that the grammar keeps outside it. Asking for them does not lower its body."""
    found = []
    earlier = node.raw.prev()
    if (
        node.parent is not None
        and earlier is not None
        and earlier.kind() in ("decorator", "attribute_item", "line_comment", "comment")
    ):
        siblings = node.parent.kids
        at = bisect_right(siblings, node.start, key=lambda sibling: sibling.start) - 2
        while at >= 0 and siblings[at].kind == "mark":
            found.append(siblings[at])
            at -= 1
    return found


def _own(scope: Node) -> Iterator[Node]:
    stack = list(scope.kids)
    while stack:
        node = stack.pop()
        yield node
        if node.kind != "function":
            stack += node.kids


def _bound_by(node: Node) -> Iterator[tuple[str, Node | None]]:
    if node.kind == "call" and node.value in _MUTATORS and node.kids[0].kind == "name":
        yield node.kids[0].value, None
    elif node.kind == "each":
        yield from ((name.value, None) for name in node.kids[0].all("name"))
    elif node.kind == "assign":
        target, value = node.kids
        if target.kind == "name":
            yield target.value, value if node.value == "=" and value else None
        elif target.kind == "index":
            if root_of(target).kind == "name":
                yield root_of(target).value, None
        elif target.kind == "seq" and value.kind == "seq" and len(target.kids) == len(value.kids):
            yield from ((a.value, b) for a, b in zip(target.kids, value.kids, strict=True) if a.kind == "name")
        elif target.kind == "seq":
            for at, name in enumerate(target.kids):
                item = item_of(value, at)
                yield from ((each.value, item if each is name else None) for each in name.all("name"))
        elif target.kind != "attr":
            yield from ((name.value, None) for name in target.all("name"))
