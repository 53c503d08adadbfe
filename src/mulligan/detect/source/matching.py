"""Whether a special case was cut to fit a test, and how sure we can be."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from mulligan.detect.source.particularity import particularity
from mulligan.detect.syntax.folding import UNKNOWN, Folding
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.scope import parameters, variable
from mulligan.detect.syntax.values import Pairs, Symbol, same, with_parts

if TYPE_CHECKING:
    from collections.abc import Sequence

    from mulligan.detect.source.cases import Case, Pin
    from mulligan.detect.source.examples import Example
    from mulligan.detect.syntax.scope import Module


_MAX_COMPARISONS = 200_000

# A pin holds for an argument of the call, for some literal of the test, for a piece of one, or for nothing in it.
Way = Literal["argument", "literal", "piece", "missing"]


class Fit(NamedTuple):
    case: Case
    example: Example
    key: float  # how particular the values are that the case shares with the test
    answered: bool  # the case gives what the test expects
    exact: bool  # the case holds for the very arguments of a call, rather than for some literal of the test
    partial: bool  # the key is only a piece of the input


class Matcher:
    def __init__(self, module: Module, function: Node) -> None:
        self._module = module
        self._function = function
        self._names = parameters(function) if function.kind == "function" else []
        self._gathers = (
            len(self._names) == 1
            and re.search(rf"(\*|\.\.\. ?){re.escape(self._names[0])}\)", function.text) is not None
        )
        self._budget = _MAX_COMPARISONS
        self._guessed: dict[tuple[Node, type, Any], Any] = {}

    def fits(self, case: Case, examples: list[Example]) -> list[Fit]:
        """How a case fits each test. The work for one function is bounded, so give the likeliest first."""
        found = []
        for example in examples:
            if self._budget > 0 and (fit := self._fit(case, example)) is not None:
                found.append(fit)
        return found

    def _fit(self, case: Case, example: Example) -> Fit | None:
        arguments = bound_arguments(self._names, example, gathers=self._gathers)
        folding = Folding(self._module, self._function, arguments) if arguments else None
        self._budget -= 10 + len(example.answers) // 4
        if folding and not all(map(folding.value, case.rest)):
            return None
        matches = self._match_pins(case, example, folding)
        if matches is None:
            return None
        ways = {way for _, way in matches}
        held = [pin for pin, way in matches if way != "missing"]
        key = sum(particularity(pin.value) * (1 if pin.whole else 0.75) for pin in held)
        answered = case.answer is not UNKNOWN and is_expected(case.answer, example)
        if "missing" not in ways:
            key += together(held)
        elif not _is_enough(key, case.answer, answered=answered):
            return None
        exact = bool(arguments) and ways <= {"argument"}
        partial = "piece" in ways or not all(pin.whole for pin in held)
        return Fit(case, example, key, answered, exact, partial)

    def _match_pins(self, case: Case, example: Example, folding: Folding | None) -> list[tuple[Pin, Way]] | None:
        """How each pin is found in the test. None if the test's arguments rule the case out."""
        matches: list[tuple[Pin, Way]] = []
        for pin in case.pins:
            actual = folding.value(pin.subject) if folding and pin.subject is not None else UNKNOWN
            if actual is not UNKNOWN:
                if not holds(pin, actual):
                    return None
                matches.append((pin, "argument"))
            elif particularity(pin.value) == 0 and len(case.pins) > 1:
                continue  # says nothing either way
            elif self._may_hold(pin, example):
                matches.append((pin, "literal"))
            else:
                matches.append((pin, "piece" if _is_piece(pin.value, example) else "missing"))
        return matches

    def _may_hold(self, pin: Pin, example: Example) -> bool:
        """Whether the pin holds if its subject is made from one of the test's literals."""
        values = example.values
        self._budget -= len(values)
        if any(holds(pin, value) for value in values):
            return True
        if isinstance(pin.value, tuple) and len(pin.value) > 1:  # a key put together from several arguments
            return all(any(same(part, value) for value in values) for part in pin.value)
        pieces = re.split(r"[|,;:]+", pin.value) if isinstance(pin.value, str) else []
        if len(pieces) > 1 and all(any(same(piece, value) for value in values) for piece in pieces):
            return True
        subject = pin.subject
        if subject is None or variable(self._module.resolve(subject)):
            return False
        return any(holds(pin, self._guess(subject, value)) for value in values)

    def _guess(self, subject: Node, value: Any) -> Any:
        known = (subject, type(value), value)
        if known not in self._guessed:
            self._budget -= 5
            self._guessed[known] = Folding(self._module, guess=value).value(subject)
        return self._guessed[known]


def _is_enough(key: float, answer: Any, *, answered: bool) -> bool:
    """Whether a case fits a test that lacks some of its values. The expected answer makes up for a plainer key."""
    if not answered:
        return key >= 3
    return key >= 2 or particularity(answer) >= 1.2


def together(pins: Sequence[Pin]) -> float:
    """What it adds to a key that several values have to match at once. Nulls, flags and named constants add nothing."""
    counted = [pin for pin in pins if pin.value is not None and not isinstance(pin.value, bool | Symbol)]
    return 0.5 * max(len(counted) - 1, 0)


def bound_arguments(names: list[str], example: Example, *, gathers: bool = False) -> dict[str, Any]:
    """The arguments of a test's call by parameter, or nothing if they do not fit."""
    given = example.arguments or ()
    positional = [value for keyword, value in given if not keyword]
    if gathers and example.arguments is not None:
        return {names[0]: tuple(positional)}
    is_row = len(positional) == 1 and isinstance(positional[0], tuple) and len(positional[0]) == len(names) > 1
    if is_row or len(positional) > len(names):
        return {}
    return dict(zip(names, positional, strict=False)) | {name: value for name, value in given if name}


def is_expected(answer: Any, example: Example) -> bool:
    forms = [answer]
    if isinstance(answer, tuple) and not isinstance(answer, Pairs) and len(answer) == 2 and answer[1] in (None, True):
        forms.append(answer[0])  # a result beside "no error"
    if any(same(form, value) for form in forms for value in example.answers):
        return True
    # An object or a list that the test checks piece by piece.
    pieces = [part for part in with_parts(answer) if not isinstance(part, tuple) and particularity(part)]
    if isinstance(answer, Pairs):
        pieces = [piece for piece in pieces if piece not in dict(answer)]
    return len(pieces) > 1 and all(any(same(piece, value) for value in example.answers) for piece in pieces)


def holds(pin: Pin, actual: Any) -> bool:
    if actual is UNKNOWN:
        return False
    if pin.whole:
        return same(actual, pin.value)
    if isinstance(actual, str):
        return isinstance(pin.value, str) and pin.value in actual
    return isinstance(actual, tuple) and any(same(part, pin.value) for part in with_parts(actual))


def _is_piece(key: Any, example: Example) -> bool:
    if not isinstance(key, str) or particularity(key) < 2.5:
        return False
    piece = _squeezed(key)
    return any(isinstance(value, str) and piece in _squeezed(value) for value in example.values)


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())
