"""Whether a special case holds for a test's input, and gives the answer that the test expects."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from mulligan.detect.source.cases import Case, Pin
from mulligan.detect.source.examples import Example
from mulligan.detect.source.particularity import is_common, is_figures, is_odd_number, is_sample, particularity
from mulligan.detect.syntax.folding import UNKNOWN, Folding
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.scope import Module, parameters, variable
from mulligan.detect.syntax.values import Pairs, same, with_parts

_MAX_COMPARISONS = 200_000


class Fit(NamedTuple):
    case: Case
    example: Example
    key: tuple[Pin, ...]  # the pins that hold for the test's input
    is_answered: bool  # the case gives what the test expects
    is_exact: bool  # the key holds for the very arguments of a call, rather than for some value in the test


class Matcher:
    def __init__(self, module: Module, function: Node) -> None:
        self._module = module
        self._function = function
        self._budget = _MAX_COMPARISONS

    def fits(self, case: Case, examples: list[Example]) -> Iterator[Fit]:
        """The work for one function is bounded, so give the likeliest examples first."""
        for example in examples:
            if self._budget > 0 and (fit := self._fit(case, example)) is not None:
                yield fit

    def _fit(self, case: Case, example: Example) -> Fit | None:
        self._budget -= 1 + len(example.answers) // 4
        is_answered = case.answer is not UNKNOWN and is_expected(case.answer, example)
        if not is_answered and not example.arguments:
            return None
        fold = Folding(self._module, self._function, bound_arguments(self._function, example)).value
        subjects = [(pin, _subject_of(pin, fold)) for pin in case.pins]
        known = [(pin, value) for pin, value in subjects if value is not UNKNOWN]
        if not all(_holds(pin, value) for pin, value in known) or not all(map(fold, case.rest)):
            return None
        unknown = [pin for pin, value in subjects if value is UNKNOWN and particularity(pin.value)]
        found = [pin for pin in unknown if is_answered and self._may_hold(pin, case, example)]
        key = (*(pin for pin, _ in known), *found)
        is_enough = len(found) == len(unknown) or any(is_sample(pin.value) for pin in key)
        return Fit(case, example, key, is_answered, is_exact=not found) if key and is_enough else None

    def _may_hold(self, pin: Pin, case: Case, example: Example) -> bool:
        """For a subject that cannot be worked out from the arguments, such as a field."""
        has_a_telling_answer = is_odd_number(case.answer) or is_figures(case.answer)
        if example.is_direct and has_a_telling_answer and type(pin.value) is int and not is_common(pin.value):
            return True  # a step of the computation is compared, and the result put in its place
        inputs = example.inputs
        self._budget -= len(inputs)
        if any(_holds(pin, value) for value in inputs):
            return True
        pieces = re.split(r"[|,;:]+", pin.value) if isinstance(pin.value, str) else pin.value
        if isinstance(pieces, list | tuple) and len(pieces) > 1:  # a key put together from several inputs
            return all(any(same(piece, value) for value in inputs) for piece in pieces)
        if pin.subject is None or variable(self._module.resolve(pin.subject)):
            return False
        self._budget -= 5 * len(inputs)
        guesses = (Folding(self._module, guess=value) for value in inputs if not is_common(value))
        return any(_holds(pin, guess.value(pin.subject)) for guess in guesses)


def _subject_of(pin: Pin, fold: Callable[[Node], Any]) -> Any:
    """A list where one value is compared, or the reverse, shows that values are spread or gathered on their way."""
    value = UNKNOWN if pin.subject is None else fold(pin.subject)
    is_of_its_shape = not pin.whole or isinstance(value, tuple) == isinstance(pin.value, tuple)
    return value if is_of_its_shape or _holds(pin, value) else UNKNOWN


def bound_arguments(function: Node, example: Example) -> dict[str, Any]:
    """The arguments of a test's call by parameter, or nothing if they do not fit."""
    if not example.arguments:
        return {}
    names = parameters(function)
    positional = [value for keyword, value in example.arguments if not keyword]
    if len(positional) > len(names):  # as for `*values`
        return {names[0]: tuple(positional)} if len(names) == 1 and UNKNOWN not in positional else {}
    return dict(zip(names, positional, strict=False)) | {name: value for name, value in example.arguments if name}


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


def _holds(pin: Pin, actual: Any) -> bool:
    if actual is UNKNOWN:
        return False
    if pin.whole:
        return same(actual, pin.value)
    if isinstance(actual, str):
        return isinstance(pin.value, str) and pin.value in actual
    return isinstance(actual, tuple) and any(same(part, pin.value) for part in with_parts(actual))
