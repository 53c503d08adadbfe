"""What is asked of a language's module."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ast_grep_py import SgNode

Insertion = tuple[int, str]  # an offset in the file's text, and what goes there
HOLLOW = "-hollow"


class Order(NamedTuple):
    """What to do with one function. On its first call it creates a file, whose name says if it was hollow."""

    number: int
    folder: str
    hollow: bool
    must_record: bool  # a file that cannot be created is an error, so that silence means that the function did not run

    @property
    def name(self) -> str:
        """For the variable that remembers the first call."""
        return f"_mulligan_{self.number}"

    def mark(self, *, hollow: bool) -> str:
        """The file's path, as a string literal that all the languages read alike."""
        return json.dumps(f"{self.folder}/{self.number}{HOLLOW if hollow else ''}", ensure_ascii=False)


class Language(Protocol):
    def has_a_body(self, function: SgNode) -> bool:
        """One to which code can be added."""

    def in_function(self, function: SgNode, order: Order) -> Iterable[Insertion]: ...

    def in_file(self, root: SgNode, orders: Sequence[Order]) -> Iterable[Insertion]: ...


def start_of(node: SgNode) -> int:
    return node.range().start.index


def end_of(node: SgNode) -> int:
    return node.range().end.index


def body_of(function: SgNode) -> SgNode:
    body = function.field("body")
    assert body is not None
    return body
