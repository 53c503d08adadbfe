"""Code as its words and literals. That much is alike in every grammar, also where there are no syntax rules.

The one syntax tree has no C, Kotlin or Lua, and the grammars of Swift and Scala nest `a > 1 && a < 9` wrongly.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.syntax import literals
from mulligan.detect.syntax.parsing import is_comment, line_of

if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Sequence

    from ast_grep_py import SgNode

Value = int | float | str

_STRING = r"(\w+_)?string(_literal)?"
_NUMBER = r"-?\.?\d[\w.]*"
_ASSIGNED = r"\b(\w+)(?:\s*:\s*[&\w]+)?\s*(?:[-+*/:]?=(?![=>])|\+\+|--)"
_CONSTANT = r'(?m)(?:#\s*define\s+(\w+)\s+|\b(\w+)(?:\s*:\s*[&\w]+)?\s*:?=\s*)(-?\d[\w.]*|"[^"\n]*")\s*(?:;|//|/\*|$)'


class Token(NamedTuple):
    text: str
    value: Value | None  # of a literal, or of a name that stands for one
    line: int


class Tokens:
    """Reads the nodes of one file."""

    def __init__(self, text: str) -> None:
        named = {macro or name: literal for macro, name, literal in re.findall(_CONSTANT, text)}
        assigned = Counter(re.findall(_ASSIGNED, text))
        self._constants = {name: _value_of(literal) for name, literal in named.items() if assigned[name] <= 1}

    def of(self, *nodes: SgNode) -> list[Token]:
        found: list[Token] = []
        for leaf in _leaves(nodes):
            text = leaf.text()
            value = literals.string(text) if _is_string(leaf) else self._constants.get(text, _value_of(text))
            if isinstance(value, int | float) and _ends_with_a_sign(found):
                text, value = found.pop().text + text, -value
            found.append(Token(text, value, line_of(leaf)))
        return found


def _leaves(nodes: Sequence[SgNode]) -> Iterator[SgNode]:
    stack = list(reversed(nodes))
    while stack:
        node = stack.pop()
        if is_comment(node):
            continue
        if node.is_leaf() or _is_string(node):
            yield node
        else:
            stack += reversed(node.children())


def _is_string(node: SgNode) -> bool:
    return node.is_named() and re.fullmatch(_STRING, node.kind()) is not None


def _value_of(text: str) -> Value | None:
    if text.startswith('"'):
        return literals.string(text)
    return literals.number(text) if re.fullmatch(_NUMBER, text) else literals.KEYWORDS.get(text)


def _ends_with_a_sign(tokens: list[Token]) -> bool:
    """A minus that follows no operand."""
    before = tokens[-2].text if len(tokens) > 1 else ""
    follows_an_operand = before not in ("return", "case") and re.search(r"[\w)\]]$", before) is not None
    return bool(tokens) and tokens[-1].text == "-" and not follows_an_operand


def split(tokens: list[Token], signs: Collection[str]) -> list[list[Token]]:
    """At each of these signs that is outside all brackets."""
    pieces: list[list[Token]] = [[]]
    for token, depth in zip(tokens, _depths(tokens), strict=True):
        if depth == 0 and token.text in signs:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces


def unwrapped(tokens: list[Token]) -> list[Token]:
    while len(tokens) > 2 and tokens[0].text == "(" and all(_depths(tokens)[:-1]):
        tokens = tokens[1:-1]
    return tokens


def _depths(tokens: list[Token]) -> list[int]:
    """How many brackets are open after each."""
    depths, depth = [], 0
    for token in tokens:
        depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
        depths.append(depth)
    return depths


def spelled(tokens: list[Token]) -> str:
    return "".join(token.text for token in unwrapped(tokens))
