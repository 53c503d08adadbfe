"""Lowers expressions to the neutral tree.

A language's `GRAMMAR` has rows of `kinds: builder selectors`. A builder is a method here, in `Lowering`, or in the
language's subclass of that. A selector is a field's name or the position of a named child, with `|` between
alternatives. Kinds that are not listed keep their parts and mean nothing more.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from mulligan.detect.syntax import literals
from mulligan.detect.syntax.nodes import Form, Node
from mulligan.detect.syntax.parsing import is_comment, line_of, parts

if TYPE_CHECKING:
    from ast_grep_py import SgNode

MAX_DEPTH = 80  # generated code nests deeper than Python's stack allows

# What most grammars call alike.
_COMMON = """
identifier this self super type_identifier property_identifier field_identifier: name
true false null nil none undefined null_literal boolean_literal: keyword
integer float number integer_literal float_literal: number
string string_literal raw_string_literal character_literal char_literal: string
parenthesized_expression expression_statement else_clause: inner -1
await_expression: awaited
empty_statement: nothing
block: block
program source_file class_body declaration_list finally_clause: other block
binary_expression: binary
unary_expression: unary
assignment_expression: assign left right
update_expression: step
return_statement: leave return
throw_statement throw_expression: leave raise
break_statement continue_statement: jump
if_statement: branch condition consequence alternative
ternary_expression: ternary condition consequence alternative
for_statement while_statement do_statement: loop
call_expression: call function arguments
pair: pair key value
try_statement: attempt
class_declaration: type name
"""
_OPERATORS = {"===": "==", "is": "==", "!==": "!=", "is not": "!=", "&&": "and", "||": "or", "??": "or", "!": "not"}


@cache
def _recipes(grammar: str) -> dict[str, tuple[str, list[str]]]:
    table = {}
    for row in filter(str.strip, f"{_COMMON}\n{grammar}".splitlines()):
        kinds, _, recipe = row.partition(": ")
        builder, *selectors = recipe.split()
        table.update(dict.fromkeys(kinds.split(), (builder, selectors)))
    return table


class Expressions:
    GRAMMAR = ""
    INTERPOLATIONS: tuple[str, ...] = ("interpolation",)  # the kinds of code inside a string

    def __init__(self, anchor: SgNode | None = None, first_line: int = 1) -> None:
        """Code that had to be parsed apart from its file has an anchor there, and begins on `first_line`."""
        self._recipes = _recipes(self.GRAMMAR)
        self.anchor, self.first_line = anchor, first_line
        self.depth = 0

    def lower(self, raw: SgNode) -> Node:
        if self.depth > MAX_DEPTH:
            return self.node("deep", raw)
        self.depth += 1
        builder, selectors = self._recipes.get(raw.kind(), ("other", ()))
        node: Node = getattr(self, builder)(raw, *selectors)
        self.depth -= 1
        return node

    def node(self, kind: str, raw: SgNode, value: Any = "", kids: Sequence[Node] = (), form: Form = "") -> Node:
        if self.anchor is None:
            return Node(kind, raw, value, kids, form)
        line = self.first_line if raw is self.anchor else self.first_line + line_of(raw) - 1
        return Node(kind, self.anchor, value, kids, form, line)

    def select(self, raw: SgNode, selector: str) -> SgNode | None:
        for choice in selector.split("|"):
            if choice[-1].isdigit():
                named, at = parts(raw), int(choice)
                found = named[at] if -len(named) <= at < len(named) else None
            else:
                found = raw.field(choice)
            if found is not None:
                return found
        return None

    def part(self, raw: SgNode, selector: str) -> Node:
        found = self.select(raw, selector)
        return self.nothing(raw) if found is None else self.lower(found)

    def kids(self, raw: SgNode | None) -> list[Node]:
        return [self.lower(child) for child in parts(raw)]

    inner = part

    def other(self, raw: SgNode, kind: str = "") -> Node:
        """A row may give a neutral `kind` to syntax that has no builder."""
        if kind or raw.named_children():
            return self.node("other", raw, kind or raw.kind(), self.kids(raw))
        return self.name(raw) if raw.kind().endswith("identifier") else self.node("token", raw, raw.text())

    def plain(self, raw: SgNode, kind: str, *selectors: str) -> Node:
        """A node of a neutral kind, whose kids are the selected parts or else all of them."""
        return self.node(kind, raw, "", [self.part(raw, each) for each in selectors] or self.kids(raw))

    def nothing(self, raw: SgNode) -> Node:
        return self.node("nothing", raw)

    def awaited(self, raw: SgNode) -> Node:
        value = self.part(raw, "0")
        value.awaited = True
        return value

    def name(self, raw: SgNode) -> Node:
        return self.node("name", raw, raw.text())

    def keyword(self, raw: SgNode) -> Node:
        return self.node("const", raw, literals.KEYWORDS.get(raw.text().lower()))

    def number(self, raw: SgNode) -> Node:
        value = literals.number(raw.text())
        return self.name(raw) if value is None else self.node("const", raw, value)

    def string(self, raw: SgNode) -> Node:
        """A template has text before, between and after its holes, even if that is empty."""
        text, is_verbatim = literals.unquoted(raw.text())
        read = str if is_verbatim or raw.kind().startswith("raw") else literals.unescape
        kids = []
        for hole in raw.named_children():
            if hole.kind() in self.INTERPOLATIONS:
                before, _, text = text.partition(hole.text())
                kids += [self.node("const", raw, read(before)), self.hole(hole)]
        last = self.node("const", raw, read(text))
        return self.node("template", raw, "", [*kids, last]) if kids else last

    def hole(self, raw: SgNode) -> Node:
        return self.part(raw, "0")

    def joined(self, raw: SgNode) -> Node:
        kids = self.kids(raw)
        if all(kid.kind == "const" for kid in kids):
            return self.node("const", raw, "".join(str(kid.value) for kid in kids))
        return self.node("template", raw, "", kids)

    def regex(self, raw: SgNode) -> Node:
        pattern = self.node("const", raw, raw.text()[1:].rpartition("/")[0])
        return self.node("call", raw, "regex", [self.nothing(raw), pattern], "regex")

    def member(self, raw: SgNode, owner: str, member: str) -> Node:
        name = self.select(raw, member)
        bare = "" if name is None else name.text().lstrip(".").partition("<")[0]
        return self.node("attr", raw, bare, [self.part(raw, owner)])

    def call(self, raw: SgNode, callee: str, arguments: str) -> Node:
        given = self.select(raw, arguments)
        is_a_list = given is None or "argument" in given.kind()
        values = self.kids(given) if is_a_list else [self.part(raw, arguments)]
        return self.calling(raw, self.part(raw, callee), values)

    def calling(self, raw: SgNode, callee: Node, values: Sequence[Node]) -> Node:
        if callee.kind == "attr":
            return self.node("call", raw, callee.value, [callee.kids[0], *values])
        if callee.kind == "name":
            return self.node("call", raw, callee.value, [self.nothing(raw), *values])
        return self.node("call", raw, "", [callee, *values])

    def send(self, raw: SgNode, receiver: str, method: str, arguments: str) -> Node:
        """A call whose grammar has no node for `receiver.method`."""
        name = raw.field(method)
        kids = [self.part(raw, receiver), *self.kids(raw.field(arguments))]
        return self.node("call", raw, "" if name is None else name.text(), kids)

    def sequence(self, raw: SgNode) -> Node:
        if raw.kind().endswith("pattern"):  # where a wildcard keeps a place
            items = [child for child in raw.children() if child.is_named() or child.kind() == "_"]
            kids = [self.lower(item) for item in items if not is_comment(item)]
        else:
            kids = [self.as_pair(kid) for kid in self.kids(raw)]
        return self.node("map" if kids and all(kid.kind == "pair" for kid in kids) else "seq", raw, "", kids)

    def as_pair(self, item: Node) -> Node:
        """`a = 1` among items or arguments gives a name to a value."""
        return self.entry(item.raw, *item.kids) if item.kind == "assign" else item

    def several(self, raw: SgNode, kind: str = "seq") -> Node:
        kids = self.kids(raw)
        return kids[0] if len(kids) == 1 else self.node(kind, raw, "", kids)

    def pair(self, raw: SgNode, key: str, value: str) -> Node:
        label, item = self.part(raw, key), self.part(raw, value)
        is_a_variable = raw.kind() == "pair" and label.raw.kind() == "identifier"
        return self.node("pair", raw, "", [label, item]) if is_a_variable else self.entry(raw, label, item)

    def entry(self, raw: SgNode, label: Node, item: Node) -> Node:
        """A pair whose key, if it is a name, stands for itself."""
        if label.kind == "name":
            label.kind = "const"
        if label.kind == "const":
            self.lend_name(item, str(label.value))
        return self.node("pair", raw, "", [label, item])

    def lend_name(self, value: Node, name: str) -> None:
        if value.kind == "function" and not value.value:
            value.value, value.form = name, "lent"

    def shorthand(self, raw: SgNode) -> Node:
        return self.entry(raw, self.name(raw), self.name(raw))

    def binary(self, raw: SgNode) -> Node:
        operands: list[Node] = []
        signs: list[str] = []
        for child in raw.children():
            if not child.is_named():
                signs.append(_OPERATORS.get(child.kind(), child.kind()))
            elif not child.kind().endswith(("comment", "continuation")):
                operands.append(self.lower(child))
        if len(operands) == 2 or len(set(signs) - {"and", "|"}) == 0:
            return self.node("op", raw, signs[0] if signs else "", operands)
        links = [self.node("op", raw, sign, operands[at : at + 2]) for at, sign in enumerate(signs)]
        return self.node("op", raw, "and", links)

    def unary(self, raw: SgNode) -> Node:
        sign = next((child.kind() for child in raw.children() if not child.is_named()), "")
        if sign in ("++", "--"):
            return self.step(raw)
        operand = self.part(raw, "-1")
        if sign == "-" and operand.kind == "const" and isinstance(operand.value, int | float):
            return self.node("const", raw, -operand.value)
        return operand if sign in ("&", "*") else self.node("op", raw, _OPERATORS.get(sign, sign), [operand])

    def negation(self, test: Node) -> Node:
        return self.node("op", test.raw, "not", [test])

    def step(self, raw: SgNode) -> Node:
        return self.node("assign", raw, "+=", [self.part(raw, "0"), self.node("const", raw, 1)])
