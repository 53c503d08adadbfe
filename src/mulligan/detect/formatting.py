"""Tells a file that a formatter has laid out anew from one that says something else. In doubt, it does."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.languages import language_named
from mulligan.detect.syntax.parsing import is_comment, parse
from mulligan.knowledge.languages import language_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

    from mulligan.detect.languages.language import Language

# All that a formatter adds or takes away. The letters are the prefixes of the strings that it joins.
_LAYOUT = b" \t\r\n\"',;()\\bfru"


def is_reformatted(path: str, before: bytes | None, after: bytes | None) -> bool:
    """Whether the two have one syntax tree and the same comments."""
    grammar = language_of(path)
    if not (grammar and before and after) or before.translate(None, _LAYOUT) != after.translate(None, _LAYOUT):
        return False
    language = language_named(grammar)
    if language.means_the_same:
        return language.means_the_same(before, after)
    old, new = parse(before, grammar), parse(after, grammar)
    return old is not None and new is not None and _is_same_tree(old, new, language)


def _is_same_tree(old: SgNode, new: SgNode, language: Language) -> bool:
    """But for spacing, quotes, idle parentheses and closing punctuation."""
    pairs = [(old, new)]
    while pairs:
        old, new = map(_unwrapped, pairs.pop())
        if old.kind() != new.kind():
            return False
        if old.text() == new.text():
            continue
        if is_comment(old) or "string" in old.kind().split("_"):
            if _content(old, language) != _content(new, language):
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
    parts = [part for part in node.children() if part.kind() not in ("(", ")")]
    for last in (-2, -1):
        is_at_the_end = len(parts) >= -last and (last == -1 or parts[-1].kind() in ("]", "}"))
        if is_at_the_end and parts[last].kind() in (",", ";"):
            del parts[last]
    return parts


def _content(node: SgNode, language: Language) -> str:
    text = node.text()
    if is_comment(node):
        return "".join(text.split())
    return text[1:-1] if language.quotes_are_alike and node.kind() == "string" else text
