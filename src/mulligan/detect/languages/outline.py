"""Where a file's tests are and what surrounds them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal

from mulligan.detect.syntax.terms import TRUE, Term

if TYPE_CHECKING:
    from ast_grep_py import SgNode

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
        self.condition: SgNode | None = None
        self.loop: tuple[SgNode | None, SgNode | None] | None = None  # the target, and what it runs over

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
    def __init__(self) -> None:
        self.top = Scope()
        self.cases: list[Case] = []
        self.helpers: dict[str, tuple[SgNode, Scope]] = {}  # what other files can use, by name
        self.imports: dict[str, tuple[str, str]] = {}  # local name: the module, and the name there if it is a member
        self.too_deep: list[int] = []  # the lines of the blocks that were not entered

    def enters(self, block: SgNode | None, depth: int) -> bool:
        if block is not None and depth >= _MAX_DEPTH:
            self.too_deep.append(block.range().start.line + 1)
        return depth < _MAX_DEPTH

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
