"""What a test gives to the code and expects of it, as plain values. The shared model of a test does the reading."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from mulligan.detect.data_files import values_in_file
from mulligan.detect.edits import words_in
from mulligan.detect.languages.claims import is_data, opposite, relation_of
from mulligan.detect.syntax.folding import UNKNOWN
from mulligan.detect.syntax.literals import number
from mulligan.detect.syntax.terms import called, subterms
from mulligan.detect.syntax.values import Pairs, Symbol, with_parts
from mulligan.knowledge.identifiers import mentions

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from mulligan.detect.syntax.terms import Term
    from mulligan.detect.tests.model import Check, Test

_CONSTANTS = {"true": True, "false": False, "null": None}
_IMPLIED = {"truthy": (True,), "falsy": (False, None)}
_FILE_NAME = r"""["']([\w./-]{1,200}\.\w+)["']"""
_MAX_VALUES = 1500
_MAX_DEPTH = 12


class Example(NamedTuple):
    """One call of a function by a test, or one check by a test that may reach the function from afar."""

    test: KnownTest
    arguments: tuple[tuple[str, Any], ...] | None  # by keyword, or "" if by position. None if it is from afar.
    inputs: tuple[Any, ...]  # the values that go into it or into the test's set-up, and their parts
    answers: tuple[Any, ...]  # the values that are expected, and their parts

    @property
    def is_direct(self) -> bool:
        return self.arguments is not None


class KnownTest:
    """A test by its text, which is cheap. It is read only when its examples are asked for."""

    def __init__(
        self,
        path: str,
        name: str,
        text: str,
        read: Callable[[], Test],
        data: Callable[[str], Iterable[tuple[str, str]]],
        *,
        is_new: bool,
    ) -> None:
        self.path, self.name, self.text = path, name, text
        self.words = words_in(text)
        self.is_new = is_new  # written or edited in the same change as the code
        self._read, self._data = read, data
        self._examples: dict[str, list[Example]] = {}

    def examples(self, function: str) -> list[Example]:
        if function not in self._examples:
            self._examples[function] = self._calls_of(function) or [
                self._without_call(function, check) for check in self._model.checks
            ]
        return self._examples[function]

    def _calls_of(self, function: str) -> list[Example]:
        calls: dict[int, tuple[Term, list[Check]]] = {}
        places: list[tuple[Term, list[Check]]] = [(check.actual, [check]) for check in self._model.checks]
        places += [(step, []) for step in self._model.steps]
        for term, checks in places if function else ():
            for call in _uses(term, function):
                calls.setdefault(call.key, (call, []))[1].extend(checks)
        return [self._example(_arguments(call), call, checks) for call, checks in calls.values()]

    def _without_call(self, function: str, check: Check) -> Example:
        """The model takes `assert same_shape(a, b)` for a comparison of `a` with `b`, by the function's name."""
        example = self._example(None, check.actual, [check])
        relation = relation_of(function)[0]
        if check.relation not in (relation, opposite(relation)) or not mentions(self.text, f"{function}("):
            return example
        arguments = ("", _value(check.actual)), ("", _value(check.expected))
        return example._replace(arguments=arguments, answers=(check.relation == relation,))

    def _example(self, arguments: tuple[tuple[str, Any], ...] | None, given: Term, checks: list[Check]) -> Example:
        answers = [value for check in checks for value in _expected_by(check)]
        inputs = (*_distinct(_values_in(given)), *self._set_up)
        may_be_loaded = any(_value(check.expected) is UNKNOWN for check in checks)
        return Example(self, arguments, inputs, (*_distinct(answers), *(self._loaded if may_be_loaded else ())))

    @cached_property
    def _model(self) -> Test:
        return self._read()

    @cached_property
    def _set_up(self) -> tuple[Any, ...]:
        return (*_distinct(value for step in self._model.steps for value in _values_in(step)), *self._loaded)

    @cached_property
    def _loaded(self) -> tuple[Any, ...]:
        """What the data files hold that the test names. They may hold inputs and answers alike."""
        files = (file for name in sorted(set(re.findall(_FILE_NAME, self.text))) for file in self._data(name))
        return _distinct(value for path, text in files for value in values_in_file(path, text))


def _uses(term: Term, function: str) -> list[Term]:
    """The calls of a function, or else the reads of a property of that name."""
    named = [part for part in subterms(term) if part.kind in ("call", "attr") and called(part) == function]
    return [part for part in named if part.kind == "call"] or named


def _arguments(call: Term) -> tuple[tuple[str, Any], ...]:
    given = call.kids[1:] if call.kind == "call" else ()
    return tuple(
        (each.kids[0].text, _value(each.kids[1])) if each.kind == "pair" else ("", _value(each)) for each in given
    )


def _expected_by(check: Check) -> Iterable[Any]:
    return _values_in(check.expected) if check.relation in ("equal", "has") else _IMPLIED.get(check.relation, ())


def _values_in(term: Term) -> Iterator[Any]:
    """The largest parts of a term that spell out a value."""
    stack, seen = [term], set()
    while stack:
        term = stack.pop()
        if term.key not in seen:
            seen.add(term.key)
            if (value := _value(term)) is UNKNOWN:
                stack += term.kids[::-1]
            else:
                yield value


def _value(term: Term) -> Any:
    match term.kind:
        case "string" | "key":
            return term.text
        case "number":
            return number(term.text)
        case "constant":
            return _CONSTANTS.get(term.text)
        case "name" | "attr":
            return Symbol(term.text) if is_data(term) else UNKNOWN
        case "variable":
            return _value(term.kids[0])
        case "list" | "pair" | "map" if term.depth < _MAX_DEPTH:
            items = tuple(map(_value, term.kids))
            is_map = term.kind == "map" and all(kid.kind == "pair" for kid in term.kids)
            return UNKNOWN if UNKNOWN in items else Pairs(items) if is_map else items
        case "call" if term.kids[1:] and is_data(term):  # an object stands for what it is made from
            fields = tuple(value for _, value in _arguments(term))
            return UNKNOWN if UNKNOWN in fields else fields[0] if len(fields) == 1 else fields
    return UNKNOWN


def _distinct(values: Iterable[Any]) -> tuple[Any, ...]:
    found = {(type(part), part): part for value in values for part in with_parts(value)}
    return tuple(found.values())[:_MAX_VALUES]
