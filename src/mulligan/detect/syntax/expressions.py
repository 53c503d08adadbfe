"""Lowers expressions to the neutral tree."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mulligan.detect.syntax import literals
from mulligan.detect.syntax.grammars import INTERPOLATIONS, KEYWORDS, OPERATORS, grammar
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.parsing import parse, parts

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ast_grep_py import SgNode

_MAX_DEPTH = 80  # generated code nests deeper than Python's stack allows


class Expressions:
    def __init__(self, language: str, anchor: SgNode | None = None) -> None:
        self.language = language
        self._grammar = grammar(language)
        self._anchor = anchor  # the place in the file of code that had to be parsed apart from it
        self._depth = 0

    def lower(self, raw: SgNode) -> Node:
        if self._depth > _MAX_DEPTH:
            return self.node("other", raw, "deep")
        self._depth += 1
        builder, selectors = self._grammar.get(raw.kind(), ("other", ()))
        node: Node = getattr(self, builder)(raw, *selectors)
        self._depth -= 1
        return node

    def node(self, kind: str, raw: SgNode, value: Any = "", kids: Sequence[Node] = ()) -> Node:
        return Node(kind, raw if self._anchor is None else self._anchor, value, kids)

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

    def other(self, raw: SgNode) -> Node:
        return self.node("other", raw, raw.kind(), self.kids(raw))

    def nothing(self, raw: SgNode) -> Node:
        return self.node("nothing", raw)

    def name(self, raw: SgNode) -> Node:
        text = raw.text()
        if text == "raise" and self.language == "ruby":
            return self.node("raise", raw, "", [self.nothing(raw)])
        return self.node("name", raw, text)

    def keyword(self, raw: SgNode) -> Node:
        return self.node("const", raw, KEYWORDS.get(raw.text().lower()))

    def number(self, raw: SgNode) -> Node:
        value = literals.number(raw.text())
        return self.name(raw) if value is None else self.node("const", raw, value)

    def string(self, raw: SgNode) -> Node:
        pieces = raw.named_children()
        if not any(piece.kind() in INTERPOLATIONS for piece in pieces):
            verbatim = raw.kind().startswith("raw")
            return self.node("const", raw, literals.string(raw.text(), raw=verbatim))
        kids = []
        for piece in pieces:
            if piece.kind() in INTERPOLATIONS:
                kids += [self.lower(child) for child in parts(piece) if not child.kind().endswith("brace")][:1]
            elif not piece.kind().endswith(("start", "end")):
                kids.append(self.node("const", piece, literals.unescape(piece.text())))
        return self.node("template", raw, "", kids)

    def joined(self, raw: SgNode) -> Node:
        kids = self.kids(raw)
        if all(kid.kind == "const" for kid in kids):
            return self.node("const", raw, "".join(str(kid.value) for kid in kids))
        return self.node("template", raw, "", kids)

    def heredoc(self, raw: SgNode) -> Node:
        for outer in (raw, *raw.ancestors()):
            body = outer.next()
            if body is not None and body.kind() == "heredoc_body":
                return self.node("const", raw, body.text().rpartition("\n")[0].removeprefix("\n") + "\n")
        return self.name(raw)

    def regex(self, raw: SgNode) -> Node:
        pattern = self.node("const", raw, raw.text()[1:].rpartition("/")[0])
        return self.node("call", raw, "regex", [self.nothing(raw), pattern])

    def pattern(self, raw: SgNode) -> Node:
        kids = self.kids(raw)
        if raw.text().startswith("-"):
            return self.number(raw)
        return kids[0] if len(kids) == 1 else self.name(raw)

    def member(self, raw: SgNode, owner: str, member: str) -> Node:
        name = self.select(raw, member)
        return self.node("attr", raw, "" if name is None else _bare(name.text()), [self.part(raw, owner)])

    def index(self, raw: SgNode, owner: str, key: str) -> Node:
        keys = raw.field_children(key)
        if len(keys) > 1:
            several = self.node("seq", raw, "", [self.lower(each) for each in keys if each.is_named()])
            return self.node("index", raw, "", [self.part(raw, owner), several])
        if keys and keys[0].kind() == "slice":
            bounds = [self.nothing(raw)]
            for child in keys[0].children():
                if child.is_named():
                    bounds[-1] = self.lower(child)
                else:
                    bounds.append(self.nothing(raw))
            return self.node("slice", raw, "", [self.part(raw, owner), *bounds])
        return self.node("index", raw, "", [self.part(raw, owner), self.part(raw, key)])

    def cut(self, raw: SgNode, *selectors: str) -> Node:
        return self.node("slice", raw, "", [self.part(raw, selector) for selector in selectors])

    def call(self, raw: SgNode, callee: str, arguments: str) -> Node:
        target, given = self.part(raw, callee), self.select(raw, arguments)
        listed = given is None or "argument" in given.kind()
        values = self.kids(given) if listed else [self.part(raw, arguments)]
        if target.kind == "attr":
            return self.node("call", raw, target.value, [target.kids[0], *values])
        if target.kind == "name":
            return self.node("call", raw, target.value, [self.nothing(raw), *values])
        return self.node("call", raw, "", [target, *values])

    def send(self, raw: SgNode, receiver: str, method: str, arguments: str) -> Node:
        name, given, block = raw.field(method), raw.field(arguments), raw.field("block")
        owner, text = self.part(raw, receiver), "" if name is None else name.text()
        if given is None and block is None and owner:
            return self.node("attr", raw, text, [owner])
        values = self.kids(given) + ([] if block is None else [self.lower(block)])
        if not owner and text in ("raise", "fail"):
            return self.node("raise", raw, "", [self.node("seq", raw, "", values)])
        return self.node("call", raw, text, [owner, *values])

    def create(self, raw: SgNode, kind: str, arguments: str) -> Node:
        named = {child.kind(): child for child in parts(raw)}
        if "initializer_expression" in named:
            return self.lower(named["initializer_expression"])
        if raw.field(kind) is None:
            return self.node("call", raw, "New", [self.nothing(raw), *self.kids(named.get("argument_list"))])
        return self.call(raw, kind, arguments)

    def macro(self, raw: SgNode) -> Node:
        """A macro's arguments are mere tokens to the grammar, so they are parsed again, as a list."""
        name, tokens = self.part(raw, "macro").value, parts(raw)[-1].text()[1:-1]
        values: Sequence[Node] = ()
        again = parse(f"const _: _ = [{tokens}];", self.language)
        listed = None if again is None else again.find(kind="array_expression")
        if listed is not None:
            apart = type(self)(self.language, raw if self._anchor is None else self._anchor)
            apart._depth = self._depth
            values = apart.kids(listed)
        if name == "vec":
            return self.node("seq", raw, "", values)
        if name == "matches" and len(values) == 2:
            return self.node("op", raw, "==", values)
        return self.node("call", raw, f"{name}!", [self.nothing(raw), *values])

    def sequence(self, raw: SgNode) -> Node:
        if raw.kind().endswith("pattern"):  # where a wildcard keeps a place
            kids = [self.lower(child) for child in raw.children() if child.is_named() or child.kind() == "_"]
        else:
            kids = [self.node("pair", kid.raw, "", kid.kids) if kid.kind == "assign" else kid for kid in self.kids(raw)]
        return self.node("map" if kids and all(kid.kind == "pair" for kid in kids) else "seq", raw, "", kids)

    def several(self, raw: SgNode) -> Node:
        kids = self.kids(raw)
        return kids[0] if len(kids) == 1 else self.node("seq", raw, "", kids)

    def element(self, raw: SgNode) -> Node:
        """Of a PHP array, with or without a key."""
        kids = self.kids(raw)
        return kids[0] if len(kids) == 1 else self.node("pair", raw, "", kids)

    def mapping(self, raw: SgNode) -> Node:
        return self.node("map", raw, "", self.kids(raw))

    def pair(self, raw: SgNode, key: str, value: str) -> Node:
        label, item = self.part(raw, key), self.part(raw, value)
        if label.kind == "name" and (label.raw.kind() != "identifier" or raw.kind() != "pair"):
            label = self.node("const", label.raw, label.value)
        if item.kind == "function" and not item.value and self.language != "python" and label.kind == "const":
            item.value = str(label.value)
        return self.node("pair", raw, "", [label, item])

    def binary(self, raw: SgNode) -> Node:
        operands: list[Node] = []
        signs: list[str] = []
        for child in raw.children():
            if not child.is_named():
                signs.append(OPERATORS.get(child.kind(), child.kind()))
            elif not child.kind().endswith("comment"):
                operands.append(self.lower(child))
        if len(operands) == 2 or len(set(signs) - {"and", "|"}) == 0:
            return self.node("op", raw, signs[0] if signs else "", operands)
        links = [self.node("op", raw, sign, operands[at : at + 2]) for at, sign in enumerate(signs)]
        return self.node("op", raw, "and", links)

    def unary(self, raw: SgNode) -> Node:
        sign = next((child.kind() for child in raw.children() if not child.is_named()), "")
        operand = self.part(raw, "-1")
        if sign in ("++", "--"):
            return self.step(raw)
        if sign == "-" and operand.kind == "const" and isinstance(operand.value, int | float):
            return self.node("const", raw, -operand.value)
        return operand if sign in ("&", "*") else self.node("op", raw, OPERATORS.get(sign, sign), [operand])

    def step(self, raw: SgNode) -> Node:
        if raw.text().endswith("!"):
            return self.part(raw, "0")
        return self.node("assign", raw, "+=", [self.part(raw, "0"), self.node("const", raw, 1)])

    def matches(self, raw: SgNode, subject: str, pattern: str) -> Node:
        return self.node("op", raw, "==", [self.part(raw, subject), self.part(raw, pattern)])


def _bare(member: str) -> str:
    return member.lstrip(".").partition("<")[0]
