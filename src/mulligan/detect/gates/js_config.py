"""The value that a JavaScript or TypeScript config file exports, as far as it can be told without running it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mulligan.detect.gates.formats import Unparsable
from mulligan.detect.gates.loosening import UNKNOWN
from mulligan.detect.syntax.parsing import find_kinds, parts, text_at
from mulligan.knowledge.identifiers import last_word

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_WRAPPED = ("parenthesized_expression", "as_expression", "satisfies_expression", "await_expression", "return_statement")
_MAX_STEPS = 50_000
_MAX_DEPTH = 30


def exported(root: SgNode) -> list[dict[str, Any]]:
    """Each config object, in order. A preset that is spread, called or listed becomes an `extends`."""
    reader = _Reader(root)
    blocks = []
    for node in find_kinds(root, ("export_statement", "assignment_expression")):
        if node.field("value") or text_at(node, "left") == "module.exports":
            blocks = reader.block_list(node.field("value") or node.field("right"))
    return blocks or [{"extends": "unknown"}]


class _Reader:
    def __init__(self, root: SgNode) -> None:
        declared = find_kinds(root, ("variable_declarator",))
        self._names = {text_at(node, "name"): node.field("value") for node in declared}
        self._steps = 0

    def block_list(self, node: SgNode | None, depth: int = 0) -> list[dict[str, Any]]:
        node = self._resolve(node, depth)
        if node is None:
            return []
        if node.kind() == "object":
            return [self._value(node, 0)]
        if node.kind() in ("array", "spread_element"):
            return [block for item in parts(node) for block in self.block_list(item, depth + 1)]
        if node.kind() != "call_expression":
            return [{"extends": node.text()}]
        callee, arguments = text_at(node, "function"), parts(node.field("arguments"))
        if callee == "globalIgnores":
            return [{"ignores": self._value(argument, 0)} for argument in arguments[:1]]
        blocks = [block for argument in arguments for block in self.block_list(argument, depth + 1)]
        return blocks if last_word(callee) == "config" else [{"extends": callee}, *blocks]

    def _resolve(self, node: SgNode | None, depth: int) -> SgNode | None:
        for _ in range(_MAX_DEPTH):
            self._steps += 1
            if depth > _MAX_DEPTH or self._steps > _MAX_STEPS:
                raise Unparsable("too large or nested too deep")
            if node is None:
                break
            kind = node.kind()
            if kind in _WRAPPED:
                node = next(iter(parts(node)), None)
            elif kind in ("arrow_function", "function_expression"):
                node = node.field("body")
            elif kind == "statement_block":
                node = next((part for part in parts(node) if part.kind() == "return_statement"), None)
            elif kind.endswith("identifier") and (value := self._names.get(node.text())):
                if value.text().startswith("require("):
                    break
                node = value
            else:
                break
        return node

    def _value(self, node: SgNode | None, depth: int) -> Any:
        node = self._resolve(node, depth)
        if node is None:
            return UNKNOWN
        match node.kind():
            case "string" | "template_string":
                return node.text()[1:-1].replace("\\\\", "\\")
            case "regex":
                return text_at(node, "pattern")
            case "number" | "true" | "false" | "unary_expression":
                return node.text()
            case "array":
                return [item for part in parts(node) for item in self._items(part, depth + 1)]
            case "object":
                return self._object(node, depth + 1)
        return UNKNOWN

    def _items(self, node: SgNode, depth: int) -> list[Any]:
        if node.kind() != "spread_element":
            return [self._value(node, depth)]
        spread = self._value(parts(node)[0], depth)
        return spread if isinstance(spread, list) else []  # the tool's own defaults, as a rule

    def _object(self, node: SgNode, depth: int) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for part in parts(node):
            if part.kind() == "pair":
                fields[text_at(part, "key").strip("'\"")] = self._value(part.field("value"), depth)
            elif part.kind() == "shorthand_property_identifier":
                fields[part.text()] = self._value(part, depth)
            elif part.kind() == "spread_element":
                spread = self._value(parts(part)[0], depth)
                fields |= spread if isinstance(spread, dict) else {"extends": part.text()}
        return fields
