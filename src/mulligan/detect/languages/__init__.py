"""One module for each language and its test frameworks. The rules see only what its `LANGUAGE` offers."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from mulligan.knowledge.languages import language_of

if TYPE_CHECKING:
    from mulligan.detect.languages.language import Idioms, Language
    from mulligan.detect.syntax.scope import Module


@cache
def language_named(grammar: str) -> Language:
    module = import_module(f"{__name__}.{'typescript' if grammar == 'tsx' else grammar}")
    language: Language = module.LANGUAGE
    return language


def language_for(path: str) -> Language | None:
    grammar = language_of(path)
    return None if grammar is None else language_named(grammar)


def idioms_of(module: Module) -> Idioms:
    return language_named(module.language).idioms


def may_hold_inline_tests(path: str) -> bool:
    language = language_for(path)
    return language is not None and language.inline.test_part is not None


def inline_tests(path: str, text: str) -> str:
    """The part of a source file that is tests."""
    language = language_for(path)
    return language.inline.test_part(text) if language and language.inline.test_part else ""
