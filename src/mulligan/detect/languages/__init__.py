"""One module for each language and its test frameworks. The rules see only what `Language` offers."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from mulligan.knowledge.languages import language_of

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from ast_grep_py import SgNode

    from mulligan.detect.languages.claims import Claim
    from mulligan.detect.languages.lowering import Form
    from mulligan.detect.languages.outline import Outline, Row, Switch
    from mulligan.detect.syntax.terms import Term


class Language(Protocol):
    NAME: str

    @property
    def FORMS(self) -> Mapping[str, Form]:
        """How each kind of syntax node becomes a term."""

    def outline(self, root: SgNode, path: str) -> Outline:
        """The file's tests and what surrounds them. This runs on every edit, so it does not look inside a test."""

    def switches(self, term: Term) -> Sequence[Switch]:
        """How this decorator, attribute or call changes whether a test runs and counts."""

    def rows(self, mark: Term, parameters: Sequence[str], value_of: Callable[[str], Term]) -> list[Row] | None:
        """The cases that this decorator or attribute feeds to a test."""

    def claims(self, call: Term) -> Sequence[Claim]:
        """What this call asserts."""

    def mocked(self, call: Term) -> str:
        """The name, or the path of the module, that this call replaces with a double."""


def language_for(path: str) -> Language | None:
    name = language_of(path)
    if name is None:
        return None
    return cast(Language, import_module(f"{__name__}.{'typescript' if name == 'tsx' else name}"))
