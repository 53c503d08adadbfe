"""The language-neutral syntax tree.

kind      value              kids
const     the value
name      its text
token     its text           (any other syntax that has no parts)
attr      the member         object
index                        object, key
slice                        object, start, stop
range                        start, stop
call      the callee's name  receiver or `nothing`, arguments...
op        the operator       operands
seq                          items
map       its type, if any   pairs
pair                         key, value (a keyword argument too, and a parameter with a default)
template                     text and expressions
choice    ternary or switch  arms: any if, ternary, switch or match, with its else-ifs flattened
arm                          condition (`nothing` for else), block
block                        statements
assign    the operator       target, value
return, raise                value or `nothing`
assert                       condition
jump      the keyword
each                         target, iterable, block
loop                         condition, or a block of all that is in its head; block
with                         contexts..., block
try                          block, catches..., other clauses
catch     the types caught   name or `nothing`, block
function  its name or ""     seq of parameters, block, marks... (lowered on first use)
class     its name           everything in it
import    what is imported   (the value of an assignment to the local name)
mark      its text           a decorator's expression; an annotation or attribute as a call
deep                         (code that nests too deep to lower)
other     the grammar's kind its parts

`await x` is the node of `x`, with `awaited` set. Code that is built only for tests has `for_tests` set.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# How a node was written, where several spellings give one kind.
Form = Literal[
    "",
    "implied",  # a return without the keyword
    "returned",  # a choice whose `return` was moved into its arms
    "expression",  # the block of a function that is one expression
    "tail",  # the block of a function whose last expression is its result
    "lent",  # a function that has the name of its variable or key
    "clause",  # the `for` of a comprehension
    "match",  # an `==` with a pattern
    "regex",  # a call that is a literal
    "heredoc",  # text that stands after the line which opens it
]


class Node:
    __slots__ = "_kids", "_later", "_line", "_walked", "awaited", "for_tests", "form", "kind", "parent", "raw", "value"

    def __init__(
        self, kind: str, raw: SgNode, value: Any = "", kids: Sequence[Node] = (), form: Form = "", line: int = 0
    ) -> None:
        self.kind = kind
        self.raw = raw
        self.value = value
        self.form = form
        self.awaited = self.for_tests = False
        self._line = line
        self._walked: list[Node] | None = None
        self.parent: Node | None = None
        self._later: Callable[[], Sequence[Node]] | None = None
        self.adopt(kids)

    def adopt(self, kids: Sequence[Node]) -> None:
        self._kids = kids
        for kid in kids:
            kid.parent = self

    def borrow(self, kids: Sequence[Node], parent: Node) -> None:
        """Makes a view on nodes that keep their own place in the tree."""
        self._kids, self.parent = kids, parent

    def defer(self, kids: Callable[[], Sequence[Node]]) -> Node:
        self._later = kids
        return self

    @property
    def kids(self) -> Sequence[Node]:
        if self._later is not None:
            later, self._later = self._later, None
            self.adopt(later())
        return self._kids

    @property
    def text(self) -> str:
        return self.raw.text()

    @property
    def line(self) -> int:
        self._line = self._line or self.raw.range().start.line + 1
        return self._line

    @property
    def start(self) -> int:
        return self.raw.range().start.index

    @property
    def end(self) -> int:
        return self.raw.range().end.index

    def __bool__(self) -> bool:
        return self.kind != "nothing"

    def __repr__(self) -> str:
        return shape(self)

    def walk(self) -> Iterator[Node]:
        """This node and those below it, in source order. Named functions inside are given but not entered."""
        yield self
        stack = list(reversed(self.kids))
        while stack:
            node = stack.pop()
            yield node
            if node.kind != "function" or not node.value:
                stack += reversed(node.kids)

    def all(self, *kinds: str) -> list[Node]:
        """Every rule asks this of each changed function and of the file, so its walk is kept."""
        if self._walked is None and (self.kind == "function" or self.parent is None):
            self._walked = list(self.walk())
        return [node for node in self._walked or self.walk() if node.kind in kinds]

    def above(self) -> Iterator[Node]:
        node = self.parent
        while node is not None:
            yield node
            node = node.parent

    def within(self, *kinds: str) -> Node | None:
        return next((node for node in self.above() if node.kind in kinds), None)


def shape(node: Node, *, names: bool = True) -> str:
    """The code without its layout and comments, and if asked without the names of its variables."""
    return " ".join(
        "_" if part.kind == "name" and not names else f"{part.kind}:{part.value!r}"
        for part in node.walk()
        if part.kind not in ("block", "nothing")
    )


def dotted(node: Node) -> str:
    """A chain of members, calls and constant keys as one name: `os.environ["CI"]` gives `os.environ.CI`."""
    names = []
    while node:
        if node.kind == "index":
            names.append(str(node.kids[1].value) if node.kids[1].kind == "const" else "")
        elif node.kind in ("name", "attr", "call", "import"):
            names.append(node.value)
        else:
            break
        if not node.kids:
            break
        node = node.kids[0]
    return ".".join(filter(None, reversed(names)))


def root_of(node: Node) -> Node:
    """What a chain of members, calls and keys starts from."""
    while node.kind in ("attr", "index", "slice", "call") and node.kids[0]:
        node = node.kids[0]
    return node


def item_of(owner: Node, at: int) -> Node:
    """`owner[at]`, for an item that a pattern reaches by position."""
    item = Node("index", owner.raw)
    item.borrow([owner, Node("const", owner.raw, at)], owner)
    return item


def statements(block: Node) -> list[Node]:
    """What a block does, without docstrings, `pass` and the like."""
    found: list[Node] = []
    for node in block.kids:
        if node.kind == "block":
            found += statements(node)
        elif node.kind not in ("const", "nothing"):
            found.append(node)
    return found


def statement_of(node: Node) -> Node:
    """The statement that an expression is part of. The arms of a choice between values hold no statements."""
    for each in (node, *node.above()):
        block = each.parent
        if block is not None and block.kind == "block" and not _yields_a_value(block):
            return each
    return node


def _yields_a_value(block: Node) -> bool:
    choice = block.parent.parent if block.parent is not None and block.parent.kind == "arm" else None
    if choice is None or choice.parent is None:
        return False
    return choice.parent.kind != "block" or _yields_a_value(choice.parent)


def conditions(node: Node) -> list[Node]:
    """The conditions of the arms that a node is in, within its function, innermost first."""
    found = []
    for outer in node.above():
        if outer.kind == "function" and outer.value:
            break
        if outer.kind == "arm" and outer.kids[0]:
            found.append(outer.kids[0])
    return found
