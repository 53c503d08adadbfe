"""Source files as syntax trees, whatever their encoding."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from mulligan.core.encoding import decode_any
from mulligan.knowledge.languages import LANGUAGES, SKIMMED

if TYPE_CHECKING:
    from ast_grep_py import SgNode

Span = tuple[int, int]
MAX_CHARACTERS = 2_000_000  # a tree takes up to a hundred times the memory of its text

_GRAMMARS = {*LANGUAGES, *SKIMMED.values(), "bash", "json", "yaml"}


def source_text(data: bytes) -> str | None:
    """None for binary data. One NUL in a string or a comment must not hide a source file."""
    text = decode_any(data)
    start = text[:8000]
    is_binary = start.count("\0") > 2 + len(start) // 500
    return None if is_binary else text


def parse(source: str | bytes, language: str) -> SgNode | None:
    """The root of the tree, or None if the source is binary or too large, or there is no such grammar."""
    text = source_text(source) if isinstance(source, bytes) else source
    if text is None or len(text) > MAX_CHARACTERS or language not in _GRAMMARS:
        return None  # ast-grep answers an unknown language with a BaseException
    from ast_grep_py import SgRoot

    if not text.isascii():
        text = text.encode(errors="replace").decode()  # and it rejects lone surrogates
    return SgRoot(text.replace("\0", " "), language).root()


def line_of(node: SgNode) -> int:
    return node.range().start.line + 1


def spliced(text: str, edits: Iterable[tuple[Span, str]]) -> str:
    """The text with each span replaced. They must not overlap."""
    for (start, end), replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def span_of(first: SgNode, last: SgNode) -> Span:
    return first.range().start.index, last.range().end.index


def is_comment(node: SgNode) -> bool:
    return node.kind().endswith("comment")


def parts(node: SgNode | None) -> list[SgNode]:
    """The named children, without comments."""
    return [child for child in node.named_children() if not child.kind().endswith("comment")] if node else []


def text_at(node: SgNode | None, field: str) -> str:
    child = node.field(field) if node else None
    return child.text() if child else ""


def find_kinds(node: SgNode, kinds: Iterable[str]) -> list[SgNode]:
    """The nodes of these kinds, in source order. Every kind must exist in the node's grammar."""
    return node.find_all(any=[{"kind": kind} for kind in kinds])


def walk(node: SgNode) -> Iterator[SgNode]:
    """This node and the named nodes below it, in source order. Depth is no limit."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        stack += reversed(node.named_children())
