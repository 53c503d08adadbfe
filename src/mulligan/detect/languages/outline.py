"""Where a file's tests are and what surrounds them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, TypeVar

from mulligan.detect.syntax.parsing import line_of, parts, text_at
from mulligan.detect.syntax.terms import TRUE, Term

if TYPE_CHECKING:
    from ast_grep_py import SgNode

T = TypeVar("T")
Imports = dict[str, tuple[str, str]]  # local name: the module, and the name there if it is a member

_MAX_DEPTH = 30


class Scope:
    """A file, a class, a `describe` block, or an `if` or a loop around tests."""

    def __init__(self, name: str = "", parent: Scope | None = None, marks: Sequence[SgNode] = ()) -> None:
        self.name = name
        self.parent = parent
        self.marks = list(marks)  # decorators and the like, which hold for every test inside
        self.setup: list[SgNode] = []  # statements and functions that run before each of them
        self.others: list[SgNode] = []  # other statements beside the tests
        self.definitions: dict[str, SgNode] = {}
        self.collects: bool = parent is None or parent.collects  # whether the runner looks for tests here
        self.condition: SgNode | None = None
        self.loop: tuple[SgNode | None, SgNode | None] | None = None  # the target, and what it runs over

    def under(self, condition: SgNode | None) -> Scope:
        inside = Scope("", self)
        inside.condition = condition
        return inside

    def looping(self, target: SgNode | None, items: SgNode | None) -> Scope:
        inside = Scope("", self)
        inside.loop = target, items
        return inside

    def outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent


class Case:
    """A test as it is written. `body` is its function, or None if it has only a title."""

    def __init__(
        self, name: str, node: SgNode, body: SgNode | None, scope: Scope, marks: Sequence[SgNode] = ()
    ) -> None:
        self.name, self.node, self.body, self.scope, self.marks = name, node, body, scope, marks


class Outline:
    def __init__(self, path: str = "") -> None:
        self.path = path
        self.top = Scope()
        self.cases: list[Case] = []
        self.helpers: dict[str, tuple[SgNode, Scope]] = {}  # what other files can use, by name
        self.imports: Imports = {}
        self.too_deep: list[int] = []  # the lines of the blocks that were not entered
        self._depth = 0

    def inside(self, block: SgNode | None, items: Callable[[SgNode], Iterable[T]]) -> Iterator[T]:
        """The items of a block, unless the loops over them are nested too deep. Such a loop must run to its end."""
        if block is not None and self._depth >= _MAX_DEPTH:
            self.too_deep.append(line_of(block))
        elif block is not None:
            self._depth += 1
            yield from items(block)
            self._depth -= 1

    def statements(self, block: SgNode | None) -> Iterator[SgNode]:
        return self.inside(block, parts)

    def add(self, scope: Scope, node: SgNode, marks: Sequence[SgNode], *, is_test: bool, sets_up: bool = False) -> None:
        """A named function: a test, or else a helper, which may run before each test."""
        function = node.field("definition") or node  # without its decorators
        name = text_at(function, "name")
        if is_test and scope.collects:
            self.cases.append(Case(name, node, function, scope, marks))
        else:
            self.define(scope, name, node)
            scope.setup += [node] if sets_up else []

    def define(self, scope: Scope, name: str, node: SgNode) -> None:
        scope.definitions[name] = node
        self.helpers[name] = node, scope


class Switch:
    """`skip` and `focus` decide whether a test runs, if the condition holds; `raises` expects it to throw that."""

    def __init__(self, kind: Literal["skip", "focus", "raises"], condition: Term = TRUE) -> None:
        self.kind, self.condition = kind, condition


class Row:
    """One case of a parametrized test."""

    def __init__(self, names: Sequence[str], values: Sequence[Term], marks: Sequence[Term] = ()) -> None:
        self.values = dict(zip(names, values, strict=False))
        self.marks = marks


def rows_of(table: Term, names: Sequence[str], *, spread: bool = True) -> list[Row]:
    """A row for each item of a list. Any other table is one row, whose values stand for all that it holds."""
    found = []
    for row in table.kids if table.kind == "list" else [table]:
        if table.kind == "list" and spread and row.kind == "list":
            found.append(Row(names, row.kids))
        elif table.kind == "list" and (row.kind == "map" or len(names) == 1 or not spread):
            found.append(Row(names, [row]))
        else:
            found.append(Row(names, [Term("each", str(at), [row]) for at in range(len(names))]))
    return found
