"""The terms that nodes stand for: the same tree without its places, so that equal code is equal."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from mulligan.detect.syntax.lowering import Lowering
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.terms import FALSE, NOTHING, NULL, TRUE, Term, entry, listed, number

_MAX_DEPTH = 70  # deeper code is kept as text, so that no input overflows the stack
_MAX_ARMS = 100  # of one `if`, each of which nests the next
_CONSTANTS = {None: NULL.text, True: TRUE.text, False: FALSE.text}
_JUMPS = {"break": "break", "next": "return"}  # any other goes on to the next round


class View:
    """A node of some kind goes to the method `_<kind>`. Without one, its term has its kind, value and kids."""

    def __init__(self, lowering: Lowering) -> None:
        self._lowering = lowering
        self._depth = 0
        self.too_deep: list[int] = []  # the lines of code that was kept as text

    def term(self, node: Node) -> Term:
        if self._depth > _MAX_DEPTH:
            return self._deep(node)
        self._depth += 1
        term = self._lowering.refine(node, getattr(self, "_" + node.kind, self._alike)(node))
        self._depth -= 1
        return Term("await", "", [term], node.line) if node.awaited else term

    def _terms(self, nodes: Iterable[Node]) -> list[Term]:
        return [term for term in map(self.term, nodes) if term is not NOTHING]

    def _like(self, node: Node, kind: str, text: str = "") -> Term:
        """A term that has a kid for each of the node's."""
        return Term(kind, text, list(map(self.term, node.kids)), node.line)

    def _alike(self, node: Node) -> Term:
        return self._like(node, node.kind, node.value)

    def _deep(self, node: Node) -> Term:
        self.too_deep.append(node.line)
        return Term("token", "".join(node.text.split()), (), node.line)

    def _nothing(self, node: Node) -> Term:
        return NOTHING

    def _const(self, node: Node) -> Term:
        value = node.value
        if value is None or isinstance(value, bool):
            return Term("constant", _CONSTANTS[value], (), node.line)
        if not isinstance(value, str):
            return number(value, node.line)
        moves_with_the_code = "\n" in value and ("\n" in node.text or node.form == "heredoc")
        return Term("string", re.sub(r"\n[ \t]+", "\n", value) if moves_with_the_code else value, (), node.line)

    def _index(self, node: Node) -> Term:
        return self._like(node, "op", "[]")

    def _slice(self, node: Node) -> Term:
        owner, *bounds = map(self.term, node.kids)
        return Term("op", "[]", [owner, Term("slice", "", bounds, node.line)], node.line)

    def _range(self, node: Node) -> Term:
        return self._like(node, "slice")

    def _call(self, node: Node) -> Term:
        receiver, given = self.term(node.kids[0]), self._terms(node.kids[1:])
        if node.form == "regex":
            return given[0]
        if not node.value:
            callee = receiver
        elif receiver is NOTHING:
            callee = Term("name", node.value, (), node.line)
        else:
            callee = Term("attr", node.value, [receiver], node.line)
        return Term("call", "", [callee, *given], node.line)

    def _op(self, node: Node) -> Term:
        operands = self._terms(node.kids)
        if node.form == "match":
            return Term("call", "", [Term("name", "matches!"), *operands], node.line)
        hands_on_an_error = node.value == "?" and len(operands) == 1
        return operands[0] if hands_on_an_error else Term("op", node.value, operands, node.line)

    def _seq(self, node: Node) -> Term:
        return Term("list", "", self._terms(node.kids), node.line)

    def _map(self, node: Node) -> Term:
        items = [entry(Term("name", t.text), t) if t.kind == "func" else t for t in self._terms(node.kids)]
        is_of_a_type = bool(node.value)
        if is_of_a_type:
            return Term("call", "", [Term("name", node.value), *items], node.line)
        return Term("map", "", items, node.line)

    def _pair(self, node: Node) -> Term:
        return entry(self.term(node.kids[0]), self.term(node.kids[1]))

    def _block(self, node: Node) -> Term:
        return Term("block", "", self._statements(node.kids), node.line)

    def _statements(self, nodes: Sequence[Node]) -> list[Term]:
        """Without docstrings, and without the braces around a mere run of statements."""
        terms = self._terms(node for node in nodes if not (node.kind == "const" and isinstance(node.value, str)))
        return [each for term in terms for each in (term.kids if term.kind == "block" else [term])]

    def _choice(self, node: Node) -> Term:
        term = self._switch(node) if node.value == "switch" else self._nested_arms(node)
        return _returned(term) if node.form == "returned" else term

    def _switch(self, node: Node) -> Term:
        arms = [(arm, self._terms(arm.kids[:1]) + self._statements(arm.kids[1].kids)) for arm in node.kids]
        return Term("switch", "", [Term("branch", "", kids, arm.line) for arm, kids in arms], node.line)

    def _nested_arms(self, node: Node) -> Term:
        is_value = node.value == "ternary"
        self.too_deep += [arm.line for arm in node.kids[_MAX_ARMS:][:1]]
        otherwise = NOTHING
        for arm in reversed(node.kids[:_MAX_ARMS]):
            test, block = arm.kids
            then = self.term(block.kids[0] if is_value and block.kids else block)
            kind = "choice" if is_value else "if"
            otherwise = Term(kind, "", [self.term(test), then, otherwise], arm.line) if test else then
        return otherwise

    def _assign(self, node: Node) -> Term:
        if node.kids[1].kind == "import":
            return NOTHING
        return self._like(node, "assign") if node.value == "=" else self._like(node, "update", node.value)

    def _return(self, node: Node) -> Term:
        if node.form == "implied":
            return self.term(node.kids[0])
        return Term("exit", "return", self._terms(node.kids), node.line)

    def _jump(self, node: Node) -> Term:
        return Term("exit", _JUMPS.get(node.value, "continue"), self._terms(node.kids), node.line)

    def _raise(self, node: Node) -> Term:
        error = node.kids[0]
        return Term("raise", "", self._terms(error.kids if error.kind == "seq" else [error]), node.line)

    def _assert(self, node: Node) -> Term:
        return Term("call", "", [Term("name", "assert"), *self._terms(node.kids)], node.line)

    def _each(self, node: Node) -> Term:
        if node.form == "clause":
            return Term("clause", "", self._terms(node.kids[:2]), node.line)
        return self._like(node, "loop")

    def _loop(self, node: Node) -> Term:
        return Term("loop", "", [NOTHING, *map(self.term, node.kids)], node.line)

    def _catch(self, node: Node) -> Term:
        variable, block = node.kids
        types = listed([Term("name", name, (), node.line) for name in node.value])
        return Term("catch", variable.value, [types, self.term(block)], node.line)

    def _function(self, node: Node) -> Term:
        parameters, code, *marks = node.kids
        if code.form == "expression":
            body = Term("block", "", [_returned(self.term(code.kids[0]))], code.line)
        elif code.form == "tail" and code.kids and _gives_a_value(code.kids[-1]):
            last = _returned(self.term(code.kids[-1]))
            body = Term("block", "", [*self._statements(code.kids[:-1]), last], code.line)
        else:
            body = self.term(code)
        name = "" if node.form == "lent" else node.value
        return Term("func", name, [listed(self._terms(parameters.kids)), body, listed(self._terms(marks))], node.line)

    def _class(self, node: Node) -> Term:
        return Term("class", node.value, self._terms(node.kids), node.line)

    def _mark(self, node: Node) -> Term:
        return self.term(node.kids[0])

    def _other(self, node: Node) -> Term:
        if node.value == "aside":
            return NOTHING
        if node.value == "block":
            return self._block(node)
        if node.value == "decorated":
            *marks, inner = self._terms(node.kids) or [NOTHING]
            return inner.having([*inner.kids[:2], listed(marks)] if inner.kind == "func" else [*inner.kids, *marks])
        return Term(node.value, "", self._terms(node.kids), node.line)


def _gives_a_value(last: Node) -> bool:
    is_ternary = last.kind == "choice" and last.value == "ternary" and last.form != "returned"
    return is_ternary or last.form == "implied" or (last.kind == "function" and not last.value)


def _returned(value: Term) -> Term:
    return Term("exit", "return", [value], value.line)
