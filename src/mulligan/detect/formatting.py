"""Tells a file that a formatter has laid out anew from one that says something else. In doubt, it does."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.detect.syntax import is_comment, parse
from mulligan.knowledge.languages import grammar_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_LAYOUT = b" \t\r\n\"',;()\\"
_PLAIN_STRING = r"""(?s)(\w*)("{3}|'{3}|"|')(.*)\2"""
_QUOTES_ARE_ALIKE = ("python", "javascript", "typescript", "tsx")


def is_reformatted(path: str, before: bytes | None, after: bytes | None) -> bool:
    """Whether the two have one syntax tree, but for spacing, quotes, idle parentheses and closing punctuation."""
    grammar = grammar_of(path)
    if not (grammar and before and after) or before.translate(None, _LAYOUT) != after.translate(None, _LAYOUT):
        return False
    old, new = parse(before, grammar), parse(after, grammar)
    if old is None or new is None:
        return False
    pairs = [(old, new)]
    while pairs:
        old, new = map(_unwrapped, pairs.pop())
        if old.kind() != new.kind():
            return False
        if old.text() == new.text():
            continue
        if is_comment(old) or "string" in old.kind().split("_")[:2]:
            if _content(old, grammar) != _content(new, grammar):
                return False
            continue
        old_parts, new_parts = _parts(old), _parts(new)
        if len(old_parts) != len(new_parts) or old.is_leaf():
            return False
        pairs += zip(old_parts, new_parts, strict=True)
    return True


def _unwrapped(node: SgNode) -> SgNode:
    while node.kind() in ("parenthesized_expression", "formal_parameters") and len(node.named_children()) == 1:
        node = node.named_children()[0]
    return node


def _parts(node: SgNode) -> list[SgNode]:
    """The kind of the node already says what its parentheses mean."""
    parts = [part for part in node.children() if part.kind() not in ("(", ")", "line_continuation")]
    for last in (-2, -1):
        is_at_the_end = len(parts) >= -last and (last == -1 or parts[-1].kind() in ("]", "}"))
        if is_at_the_end and parts[last].kind() in (",", ";"):
            del parts[last]
    return parts


def _content(node: SgNode, grammar: str) -> object:
    text = node.text()
    if is_comment(node):
        return "".join(text.split())
    if grammar not in _QUOTES_ARE_ALIKE:
        return text
    strings = node.named_children() if node.kind() == "concatenated_string" else [node]
    found = (re.fullmatch(_PLAIN_STRING, string.text()) for string in strings)
    return [(each[1], each[3]) if each else text for each in found]
