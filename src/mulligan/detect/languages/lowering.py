"""From a grammar's nodes to terms. A language lists its forms, mostly built from the makers here."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from mulligan.detect.syntax.parsing import parts, text_at
from mulligan.detect.syntax.terms import NOTHING, Term, listed, number

if TYPE_CHECKING:
    from ast_grep_py import SgNode

Form = Callable[["Lower", "SgNode"], Term]

_MAX_DEPTH = 70  # deeper code is kept as text, so that no input overflows the stack
_SYNONYMS = {"===": "==", "!==": "!=", "is": "==", "is not": "!=", "&&": "and", "||": "or", "!": "not"}
_CONSTANTS = {"true": "true", "false": "false", "none": "null", "nil": "null", "null": "null", "undefined": "null"}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"', "`": "`", "\n": ""}


class Lower:
    def __init__(self, forms: Mapping[str, Form], first_line: int = 1) -> None:
        self.forms = forms
        self._first_line = first_line
        self.depth = 0

    def __call__(self, node: SgNode | None) -> Term:
        if node is None:
            return NOTHING
        if self.depth > _MAX_DEPTH:
            return self.make(node, "token", "".join(node.text().split()))
        self.depth += 1
        term = self.forms.get(node.kind(), _other)(self, node)
        self.depth -= 1
        return term

    def each(self, node: SgNode | None) -> list[Term]:
        return [term for term in map(self, parts(node)) if term is not NOTHING]

    def line(self, node: SgNode) -> int:
        return node.range().start.line + self._first_line

    def make(self, node: SgNode, kind: str, text: str = "", kids: Sequence[Term] = ()) -> Term:
        return Term(kind, text, kids, self.line(node))

    def call(self, node: SgNode, callee: Term | str, given: Sequence[Term]) -> Term:
        return self.make(node, "call", "", [Term("name", callee) if isinstance(callee, str) else callee, *given])

    def function(
        self, node: SgNode, name: str, parameters: Sequence[Term], body: Term, marks: Sequence[Term] = ()
    ) -> Term:
        if body.kind != "block":
            body = Term("block", "", [Term("exit", "return", [body], body.line)], body.line)
        return self.make(node, "func", name, [listed(parameters), body, listed(marks)])


def _other(lower: Lower, node: SgNode) -> Term:
    kind = node.kind()
    if kind.endswith("identifier") and node.is_leaf():
        return name(lower, node)
    if not node.named_children():
        return lower.make(node, "token", node.text())
    return lower.make(node, kind, "", lower.each(node))


def forms(table: Mapping[str, Form]) -> dict[str, Form]:
    """A table whose keys each name several kinds of node."""
    return {kind: form for kinds, form in table.items() for kind in kinds.split()}


def ignored(lower: Lower, node: SgNode) -> Term:
    return NOTHING


def name(lower: Lower, node: SgNode) -> Term:
    return lower.make(node, "name", node.text())


def constant(lower: Lower, node: SgNode) -> Term:
    return lower.make(node, "constant", _CONSTANTS.get(node.text().lower(), "null"))


def numeral(lower: Lower, node: SgNode) -> Term:
    text = node.text().replace("_", "").lower()
    based = text.startswith(("0x", "0b", "0o"))
    text = re.sub(r"([iu](\d+|size)|u?l|u|n)$" if based else r"([iuf](\d+|size)|u?l|[unfdm])$", "", text)
    try:
        return number(int(text, 0) if based else int(text) if text.isdigit() else float(text), lower.line(node))
    except ValueError:
        return lower.make(node, "number", text)


def string(lower: Lower, node: SgNode) -> Term:
    holes = [part for part in node.named_children() if part.kind() in ("interpolation", "template_substitution")]
    opening = re.match(r"""([\w@$]*)(#*)(\"{3}|'{3}|["'`/]|)""", text := node.text())
    assert opening
    prefix, hashes, quote = opening.groups()
    if quote:
        text = text[opening.end() : text.rfind(quote) if quote == "/" else len(text) - len(quote + hashes)]
    raw = "r" in prefix.lower() or "@" in prefix or node.kind().startswith("raw")
    pieces = []
    for hole in holes:
        before, _, text = text.partition(hole.text())
        pieces += [lower.make(node, "string", _content(before, raw)), *lower.each(hole)[:1]]
    last = lower.make(node, "string", _content(text, raw))
    return lower.make(node, "template", "", [*pieces, last]) if holes else last


def _content(text: str, raw: bool) -> str:
    if "\n" in text:  # a block of text moves with the indentation of the code around it
        text = re.sub(r"\n[ \t]+", "\n", text)
    if raw or "\\" not in text:
        return text
    return re.sub(r"(?s)\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", _unescaped, text)


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPES.get(escape[1], escape[0])


def operation(lower: Lower, node: SgNode) -> Term:
    operator = " ".join(child.text() for child in node.children() if not child.is_named())
    operands = lower.each(node)
    if operator == "-" and len(operands) == 1 and operands[0].kind == "number":
        return lower.make(node, "number", "-" + operands[0].text)
    return lower.make(node, "op", _SYNONYMS.get(operator, operator), operands)


def inner(lower: Lower, node: SgNode) -> Term:
    """Brackets and the like, which stand for what they hold."""
    kids = lower.each(node)
    return kids[0] if len(kids) == 1 else lower.make(node, "list", "", kids) if kids else NOTHING


def only(field: str) -> Form:
    return lambda lower, node: lower(node.field(field))


def first(lower: Lower, node: SgNode) -> Term:
    return lower(next(iter(parts(node)), None))


def last(lower: Lower, node: SgNode) -> Term:
    return lower(next(reversed(parts(node)), None))


def group(kind: str, text: str = "") -> Form:
    return lambda lower, node: lower.make(node, kind, text, lower.each(node))


def shape(kind: str, *fields: str, text: str = "") -> Form:
    """A term whose kids are these fields. An empty name leaves a gap."""
    return lambda lower, node: lower.make(node, kind, text, [lower(node.field(f) if f else None) for f in fields])


def member(owner: str, field: str) -> Form:
    return lambda lower, node: lower.make(node, "attr", text_at(node, field), [lower(node.field(owner))])


def pair(key: str, value: str) -> Form:
    return lambda lower, node: entry(lower(node.field(key)), lower(node.field(value)))


def entry(key: Term, value: Term) -> Term:
    """`a=1`, `{a: 1}` and `{"a": 1}` have the same key, and it is neither a value nor a variable."""
    label = Term("key", key.text, (), key.line) if key.kind in ("name", "string") else key
    return Term("pair", "", [label, value], key.line)


def call(callee: str, given: str = "arguments") -> Form:
    def form(lower: Lower, node: SgNode) -> Term:
        held = node.field(given)
        bracketed = held is None or held.kind() in ("arguments", "argument_list")
        return lower.call(node, lower(node.field(callee)), lower.each(held) if bracketed else [lower(held)])

    return form


def function(lower: Lower, node: SgNode) -> Term:
    held = node.field("parameters") or node.field("parameter")
    parameters = [lower(held)] if held and held.kind().endswith(("identifier", "parameter")) else lower.each(held)
    return lower.function(node, text_at(node, "name"), parameters, lower(node.field("body")))


def declaration(lower: Lower, node: SgNode) -> Term:
    """A class, or anything else with a name and members."""
    return lower.make(node, "class", text_at(node, "name") or text_at(node, "type"), lower.each(node))


def counting_loop(lower: Lower, node: SgNode) -> Term:
    """A `while`, or a `for` with a counter."""
    *head, body = lower.each(node) or [NOTHING]
    return lower.make(node, "loop", "", [NOTHING, head[0] if len(head) == 1 else Term("block", "", head), body])


def assignment(lower: Lower, node: SgNode) -> Term:
    operator = text_at(node, "operator")
    kind, text = ("assign", "") if operator in ("", "=") else ("update", operator)
    return lower.make(node, kind, text, [lower(node.field("left")), lower(node.field("right"))])


def step(lower: Lower, node: SgNode) -> Term:
    """`i++` and `i--`."""
    return lower.make(node, "update", "-=" if "--" in node.text() else "+=", [first(lower, node), number(1)])
