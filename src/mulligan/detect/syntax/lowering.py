"""Lowers statements and declarations to the neutral tree."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.detect.syntax.expressions import Expressions
from mulligan.detect.syntax.grammars import ARMS, GUARDS, MODIFIERS, PATTERNS, TAIL_RETURNS
from mulligan.detect.syntax.parsing import parts, text_at, walk

if TYPE_CHECKING:
    from ast_grep_py import SgNode

    from mulligan.detect.syntax.nodes import Node

_VALUES = frozenset({"const", "name", "attr", "index", "slice", "call", "op", "seq", "map", "template"})


class Lowering(Expressions):
    def block(self, raw: SgNode) -> Node:
        kids: list[Node] = []
        for kid in self.kids(raw):
            kids += kid.kids if kid.kind == "block" else [kid]
        return self.node("block", raw, "", kids)

    def declared(self, raw: SgNode) -> Node:
        return self.node("block", raw, "", [kid for kid in self.kids(raw) if kid.kind == "assign"])

    def body(self, raw: SgNode, selector: str) -> Node:
        return self._as_block(self.part(raw, selector))

    def _as_block(self, node: Node) -> Node:
        return node if node.kind == "block" else self.node("block", node.raw, "", [node] if node else [])

    def assign(self, raw: SgNode, target: str, value: str) -> Node:
        signs = (child.kind() for child in raw.children() if not child.is_named())
        sign = next((sign for sign in signs if sign.endswith("=") and sign != ":="), "=")
        left, right = self.part(raw, target), self.part(raw, value)
        if right.kind == "function" and not right.value and left.kind in ("name", "attr"):
            right.value = left.value
        if not left:
            left = self.node("name", raw, "_")
        assignment = self.node("assign", raw, sign, [left, right])
        if raw.field("alternative") is None:
            return assignment
        unmatched = self.node("op", raw, "not", [self.part(raw, value)])
        arm = self.node("arm", raw, "", [unmatched, self.body(raw, "alternative")])
        return self.node("block", raw, "", [assignment, self.node("choice", raw, "", [arm])])

    def leave(self, raw: SgNode, kind: str) -> Node:
        value = self.part(raw, "0")
        if kind == "return" and value.kind == "choice":
            return self._returning(value)
        return self.node(kind, raw, "", [value])

    def _returning(self, node: Node) -> Node:
        """The code with an explicit return of each value that it can end on."""
        if node.kind in _VALUES:
            return self.node("return", node.raw, "", [node])
        if node.kind in ("block", "arm", "catch") and node.kids:
            node.adopt([*node.kids[:-1], self._returning(node.kids[-1])])
        elif node.kind in ("choice", "try"):
            node.adopt([self._returning(kid) for kid in node.kids])
        return node

    def insist(self, raw: SgNode) -> Node:
        return self.node("assert", raw, "", [self.part(raw, "0")])

    def jump(self, raw: SgNode) -> Node:
        return self.node("jump", raw, raw.kind().partition("_")[0])

    def branch(self, raw: SgNode, condition: str, then: str, otherwise: str) -> Node:
        test = self.part(raw, condition)
        if raw.kind().startswith("unless"):
            test = self.node("op", test.raw, "not", [test])
        arms = [self.node("arm", raw, "", [test, self.body(raw, then)])]
        others = [self.select(raw, otherwise)] if otherwise.isdigit() else raw.field_children(otherwise)
        for other in others:
            if other is None:
                continue
            rest = self.lower(other)
            if rest.kind == "choice":
                arms += rest.kids
            else:
                arms.append(self.node("arm", other, "", [self.nothing(other), self._as_block(rest)]))
        choice, first = self.node("choice", raw, "", arms), self.part(raw, "initializer")
        return self.node("block", raw, "", [first, choice]) if first else choice

    def switch(self, raw: SgNode, subject: str, body: str = "") -> Node:
        arms: list[Node] = []
        patterns: list[Node] = []
        for case in parts(raw.field(body) if body else raw):
            if case.kind() not in ARMS:
                continue
            own, guards, actions = self._case(case)
            patterns += own
            if own and not actions and self.language not in ("go", "ruby"):
                continue  # falls through to the next
            tests = [self._compared(self.part(raw, subject), pattern) for pattern in patterns] if own else []
            if len(tests) > 1:
                tests = [self.node("op", case, "or", tests)]
            tests += guards
            test = self.node("op", case, "and", tests) if len(tests) > 1 else tests[0] if tests else self.nothing(case)
            flat = [each for action in actions for each in (action.kids if action.kind == "block" else [action])]
            kept = [action for action in flat if (action.kind, action.value) != ("jump", "break")]
            arms.append(self.node("arm", case, "", [test, self.node("block", case, "", kept)]))
            patterns = []
        return self.node("choice", raw, "switch", arms)

    def _compared(self, subject: Node, pattern: Node) -> Node:
        return self.node("op", pattern.raw, "==", [subject, pattern]) if subject else pattern

    def _case(self, case: SgNode) -> tuple[list[Node], list[Node], list[Node]]:
        """An arm's patterns, guards and statements."""
        field = ARMS[case.kind()]
        named = case.field_children(field) if field else []
        patterns, guards, actions = [], [], []
        for child in parts(case):
            if child.kind() in GUARDS:
                guards.append(self.part(child, "0"))
            elif child.kind() in ("switch_label", "expression_list", "match_condition_list"):
                patterns += self.kids(child)
            elif child in named or child.kind() in PATTERNS or child.kind().endswith("_pattern"):
                patterns.append(self.lower(child))
                if child.kind() == "match_pattern" and child.field("condition") is not None:
                    guards.append(self.part(child, "condition"))
                    patterns = [] if child.text().startswith("_") else patterns
            else:
                actions.append(self.lower(child))
        if case.kind() == "case_clause" and len(patterns) > 1:
            patterns = [self.node("seq", case, "", patterns)]
        return [each for each in patterns if each and (each.kind, each.value) != ("name", "_")], guards, actions

    def each(self, raw: SgNode, target: str, items: str, body: str) -> Node:
        return self.node("each", raw, "", [self.part(raw, target), self.part(raw, items), self.body(raw, body)])

    def attempt(self, raw: SgNode) -> Node:
        kids = self.kids(raw)
        first = next((at for at, kid in enumerate(kids) if kid.kind == "catch"), None)
        tried = [each for kid in kids[:first] for each in (kid.kids if kid.kind == "block" else [kid])]
        block = self.node("block", raw, "", tried)
        return block if first is None else self.node("try", raw, "", [block, *kids[first:]])

    def catch(self, raw: SgNode, caught: str, body: str) -> Node:
        clause = self.select(raw, caught)
        text = "" if clause is None or clause.kind() == "block" else clause.text()
        words = [word.rpartition(".")[2] for word in re.findall(r"[\w.]+", text) if word not in ("as", "final")]
        if self.language in ("javascript", "typescript", "tsx"):
            types, name = [], words[0] if words else ""
        elif self.language == "ruby":
            types, name = words, text_at(raw, "variable").lstrip("=> ")
        else:
            named = " as " in text if self.language == "python" else len(words) > 1
            types, name = (words[:-1], words[-1]) if named else (words, "")
        if any(child.kind() == "catch_filter_clause" for child in parts(raw)):
            types = ["filtered"]
        variable = self.node("name", raw, name) if name else self.nothing(raw)
        return self.node("catch", raw, tuple(types), [variable, self.body(raw, body)])

    def rescued(self, raw: SgNode, body: str, handler: str) -> Node:
        catch = self.node("catch", raw, (), [self.nothing(raw), self.body(raw, handler)])
        return self.node("try", raw, "", [self.body(raw, body), catch])

    def function(self, raw: SgNode, name: str, parameters: str, body: str) -> Node:
        def kids() -> list[Node]:
            code = self.part(raw, body)
            if self.language in TAIL_RETURNS or code.kind != "block":
                code = self._returning(self._as_block(code))
            names = [self.node("name", raw, each) for each in self._parameters(self.select(raw, parameters))]
            marks = [self.lower(each) for child in parts(raw) if child.kind() in MODIFIERS for each in parts(child)]
            return [self.node("seq", raw, "", names), code, *(mark for mark in marks if mark.kind == "mark")]

        return self.node("function", raw, text_at(raw, name)).defer(kids)

    def _parameters(self, listed: SgNode | None) -> list[str]:
        if listed is None:
            return []
        names = []
        for parameter in parts(listed) or ([listed] if listed.text().isidentifier() else []):
            if parameter.kind().endswith("separator"):
                continue
            for named in parameter.field_children("name") or parameter.field_children("pattern") or [parameter]:
                found = (each.text() for each in walk(named) if each.kind() in ("identifier", "name", "self", "this"))
                names.append(next(found, named.text()))
        return names

    def type(self, raw: SgNode, name: str) -> Node:
        named = self.select(raw, name)
        return self.node("class", raw, "" if named is None else named.text().partition("<")[0], self.kids(raw))

    def mark(self, raw: SgNode) -> Node:
        return self.node("mark", raw, raw.text(), self.kids(raw))

    def imports(self, raw: SgNode, source: str) -> Node:
        """One assignment for each name that an import binds."""
        origin = self.select(raw, source)
        module = "" if origin is None else origin.text().strip("\"'`").removeprefix("node:")
        bound: dict[str, str] = {}
        if self.language == "python":
            for name in raw.field_children("name"):
                path = text_at(name, "name") or name.text()
                bound[text_at(name, "alias") or path] = f"{module}.{path}" if module else path
        elif self.language in ("go", "java"):
            bound[text_at(raw, "name") or re.split("[./]", module)[-1]] = module
        else:
            for name in walk(raw):
                if name.kind() == "import_specifier":
                    bound[text_at(name, "alias") or text_at(name, "name")] = f"{module}.{text_at(name, 'name')}"
                elif name.kind() == "identifier":
                    bound.setdefault(name.text(), module)
        kids = [
            self.node("assign", raw, "=", [self.node("name", raw, name), self.node("import", raw, target)])
            for name, target in (bound or {"*": module}).items()
        ]
        return self.node("block", raw, "", kids)
