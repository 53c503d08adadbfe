"""Lowers statements and declarations to the neutral tree. Each language has a subclass."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from mulligan.detect.syntax.expressions import Expressions
from mulligan.detect.syntax.nodes import Form, Node
from mulligan.detect.syntax.parsing import parts, text_at
from mulligan.detect.syntax.terms import Term

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_VALUES = frozenset({"const", "name", "attr", "index", "slice", "call", "op", "seq", "map", "template"})


class Lowering(Expressions):
    COMMENTS: tuple[str, ...] = ("comment",)
    MODIFIERS: tuple[str, ...] = ()  # the parts of a function that hold its annotations
    ARMS: tuple[str, ...] = ()  # of a switch
    PATTERN_FIELD = "value"  # of such an arm
    PATTERN_LISTS: tuple[str, ...] = ()  # the parts of an arm that hold several patterns
    GUARDS: tuple[str, ...] = ()  # and those that hold a further condition
    ARMS_FALL_THROUGH = True  # an empty arm shares the code of the next
    FUNCTIONS_HAVE_CAPITALS = False  # so that a capital does not mark a constructor

    def refine(self, node: Node, term: Term) -> Term:
        """The term for a node, where the language's way of writing tests reads more into it."""
        return term

    def block(self, raw: SgNode) -> Node:
        return self.node("block", raw, "", _flat(self.kids(raw)))

    def declared(self, raw: SgNode) -> Node:
        """A declaration without its type and modifiers."""
        return self.node("block", raw, "", [kid for kid in _flat(self.kids(raw)) if kid.kind == "assign"])

    def body(self, raw: SgNode, selector: str) -> Node:
        return self.as_block(self.part(raw, selector))

    def as_block(self, node: Node) -> Node:
        return node if node.kind == "block" else self.node("block", node.raw, "", [node] if node else [])

    def assign(self, raw: SgNode, target: str, value: str) -> Node:
        signs = (child.kind() for child in raw.children() if not child.is_named())
        sign = next((sign for sign in signs if sign.endswith("=") and sign != ":="), "=")
        left, right = self.part(raw, target) or self.node("name", raw, "_"), self.part(raw, value)
        if left.kind in ("name", "attr"):
            self.lend_name(right, left.value)
        return self.node("assign", raw, sign, [left, right])

    def leave(self, raw: SgNode, kind: str) -> Node:
        value = self.part(raw, "0")
        if kind == "return" and value.kind == "choice":
            value.form = "returned"
            return self._returning(value)
        return self.node(kind, raw, "", [value])

    def _returning(self, node: Node) -> Node:
        """The code with an explicit return of each value that it can end on."""
        if node.kind in _VALUES:
            return self.node("return", node.raw, "", [node], "implied")
        if node.kind in ("block", "arm", "catch") and node.kids:
            node.adopt([*node.kids[:-1], self._returning(node.kids[-1])])
        elif node.kind in ("choice", "try"):
            node.adopt([self._returning(kid) for kid in node.kids])
        return node

    def jump(self, raw: SgNode) -> Node:
        return self.node("jump", raw, raw.kind().partition("_")[0])

    def branch(self, raw: SgNode, condition: str, then: str, otherwise: str, kind: str = "") -> Node:
        arms = [self.node("arm", raw, "", [self.part(raw, condition), self.body(raw, then)])]
        others = [self.select(raw, otherwise)] if otherwise.isdigit() else raw.field_children(otherwise)
        for other in filter(None, others):
            rest = self.lower(other)
            if rest.kind == "choice" and rest.value == kind:
                arms += rest.kids
            else:
                arms.append(self.node("arm", other, "", [self.nothing(other), self.as_block(rest)]))
        return self._after_its_start(self.node("choice", raw, kind, arms), raw)

    def ternary(self, raw: SgNode, condition: str, then: str, otherwise: str) -> Node:
        return self.branch(raw, condition, then, otherwise, "ternary")

    def _after_its_start(self, choice: Node, raw: SgNode) -> Node:
        first = self.part(raw, "initializer")
        return self.node("block", raw, "", [first, choice]) if first else choice

    def switch(self, raw: SgNode, subject: str, body: str = "") -> Node:
        arms: list[Node] = []
        patterns: list[Node] = []
        for case in parts(raw.field(body) if body else raw):
            if case.kind() not in self.ARMS:
                continue
            own, guards, actions = self.case(case)
            own = [each for each in own if each and (each.kind, each.value) != ("name", "_")]
            patterns += own
            if own and not actions and self.ARMS_FALL_THROUGH:
                continue
            tests = [self._compared(self.part(raw, subject), pattern) for pattern in patterns] if own else []
            if len(tests) > 1:
                tests = [self.node("op", case, "or", tests)]
            tests += guards
            test = self.node("op", case, "and", tests) if len(tests) > 1 else tests[0] if tests else self.nothing(case)
            kept = [action for action in _flat(actions) if (action.kind, action.value) != ("jump", "break")]
            arms.append(self.node("arm", case, "", [test, self.node("block", case, "", kept)]))
            patterns = []
        return self._after_its_start(self.node("choice", raw, "switch", arms), raw)

    def _compared(self, subject: Node, pattern: Node) -> Node:
        return self.node("op", pattern.raw, "==", [subject, pattern]) if subject else pattern

    def case(self, raw: SgNode) -> tuple[list[Node], list[Node], list[Node]]:
        """An arm's patterns, guards and statements."""
        named = raw.field_children(self.PATTERN_FIELD) if self.PATTERN_FIELD else []
        patterns, guards, actions = [], [], []
        for child in parts(raw):
            if child.kind() in self.GUARDS:
                guards.append(self.part(child, "0"))
            elif child.kind() in self.PATTERN_LISTS:
                patterns += self.kids(child)
            elif child in named or child.kind().endswith(("_pattern", "discard")):
                patterns.append(self.lower(child))
            else:
                actions.append(self.lower(child))
        return patterns, guards, actions

    def each(self, raw: SgNode, target: str, items: str, body: str) -> Node:
        return self.node("each", raw, "", [self.part(raw, target), self.part(raw, items), self.body(raw, body)])

    def loop(self, raw: SgNode) -> Node:
        body = raw.field("body")
        head = [self.lower(child) for child in parts(raw) if body is None or child != body]
        runs_only_if_true = len(head) == 1 and not raw.kind().startswith(("do", "until"))
        condition = head[0] if runs_only_if_true else self.node("block", raw, "", _flat(head))
        return self.node("loop", raw, "", [condition, self.body(raw, "body")])

    def attempt(self, raw: SgNode) -> Node:
        kids = self.kids(raw)
        first = next((at for at, kid in enumerate(kids) if kid.kind == "catch"), None)
        block = self.node("block", raw, "", _flat(kids[:first]))
        return block if first is None else self.node("try", raw, "", [block, *kids[first:]])

    def catch(self, raw: SgNode, body: str, name: str, types: str = "") -> Node:
        return self.handler(raw, body, text_at(raw, name), text_at(raw, types))

    def handler(self, raw: SgNode, body: str, name: str, types: str) -> Node:
        """Given the texts that hold its name for the error, and the types that it takes."""
        variable = self.node("name", raw, found[0]) if (found := re.search(r"[\w$@]+", name)) else self.nothing(raw)
        unqualified = re.findall(r"\w+(?![\w.:\\])", types)
        return self.node("catch", raw, tuple(unqualified), [variable, self.body(raw, body)])

    def function(self, raw: SgNode, name: str, parameters: str, body: str) -> Node:
        def kids() -> list[Node]:
            code = self.part(raw, body)
            form: Form = "tail" if self.gives_its_tail(raw) else "expression" if code and _is_value(code) else ""
            code = self._returning(self.as_block(code)) if form else self.as_block(code)
            code.form = form
            given = self.node("seq", raw, "", self.parameters(self.select(raw, parameters)))
            modifiers = [self.lower(child) for child in parts(raw) if child.kind() in self.MODIFIERS]
            return [given, code, *(mark for each in modifiers for mark in each.all("mark"))]

        return self.node("function", raw, text_at(raw, name)).defer(kids)

    def gives_its_tail(self, function: SgNode) -> bool:
        """Whether the last expression of its block is its result."""
        return False

    def parameters(self, listed: SgNode | None) -> list[Node]:
        if listed is not None and listed.text().isidentifier():
            return [self.name(listed)]
        return [kid for kid in self.kids(listed) if kid]

    def parameter(self, raw: SgNode, name: str, default: str = "") -> Node:
        target, value = self.part(raw, name), self.part(raw, default) if default else None
        return self.node("pair", raw, "", [target, value]) if value else target

    def type(self, raw: SgNode, name: str) -> Node:
        named = self.select(raw, name)
        return self.node("class", raw, "" if named is None else named.text().partition("<")[0], self.kids(raw))

    def mark(self, raw: SgNode) -> Node:
        """A decorator, which holds any expression."""
        return self.node("mark", raw, raw.text(), [self.part(raw, "0")])

    def annotation(self, raw: SgNode, name: str, arguments: str, suffix: str = "") -> Node:
        """An annotation or attribute, as a call. Its name may be written with or without the suffix."""
        named, given = self.select(raw, name), self.kids(self.select(raw, arguments))
        bare = re.split(r"[.\\]", named.text() if named else "")[-1].removesuffix(suffix)
        return self.node("mark", raw, raw.text(), [self.node("call", raw, bare, [self.nothing(raw), *given])])

    def importing(self, raw: SgNode, bound: Mapping[str, tuple[str, str]]) -> Node:
        """One assignment for each name that an import binds, to its module and its name there, if any."""
        targets = {name: self.node("import", raw, ".".join(filter(None, path))) for name, path in bound.items()}
        kids = [self.node("assign", raw, "=", [self.node("name", raw, name), each]) for name, each in targets.items()]
        return self.node("block", raw, "", kids)


def _flat(nodes: list[Node]) -> list[Node]:
    return [each for node in nodes for each in (node.kids if node.kind == "block" else [node])]


def _is_value(body: Node) -> bool:
    return body.kind not in ("block", "deep")
