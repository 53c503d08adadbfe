"""Describes the values that a function takes and gives, and makes up inputs near them. It calls no project code."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import Enum
from itertools import islice
from typing import Any

_SCALARS = (type(None), bool, int, float, complex, str, bytes)
_MODULES_OF_PLAIN_VALUES = ("datetime", "decimal", "fractions", "pathlib", "pathlib._local", "uuid", "ipaddress")
_DEEPEST, _WIDEST, _LONGEST = 4, 30, 2000
_STEPS = 16  # to each side of a number
_STEPS_IN_A_NUMBER = 23  # a prime, so that the steps from a round number are not round


class Description:
    """Equal for equal values in any process. An object is told by its type and, `with_fields`, by those too."""

    def __init__(self, value: object, *, with_fields: bool) -> None:
        self._with_fields = with_fields
        self.is_plain = True  # it holds no object
        self.text = self._of(value, _DEEPEST)[:_LONGEST]

    def _of(self, value: Any, depth: int) -> str:
        kind = type(value)
        if kind in _SCALARS or kind.__module__ in _MODULES_OF_PLAIN_VALUES:
            return repr(value)[:_LONGEST]
        if issubclass(kind, Enum):
            return f"{kind.__name__}.{value._name_}"
        for scalar in (str, int, float):  # a class of its own can claim to equal anything
            if issubclass(kind, scalar):
                return scalar.__repr__(value)[:_LONGEST]
        if not depth:
            return "..."
        if issubclass(kind, dict):
            pairs = islice(dict.items(value), _WIDEST)
            return "{" + ", ".join(f"{self._of(k, depth - 1)}: {self._of(v, depth - 1)}" for k, v in pairs) + "}"
        if kind in (set, frozenset):
            return "{" + ", ".join(sorted(self._of(item, depth - 1) for item in islice(value, _WIDEST))) + "}"
        for sequence, brackets in ((list, "[{}]"), (tuple, "({})")):
            if issubclass(kind, sequence):
                items = islice(sequence.__iter__(value), _WIDEST)
                return brackets.format(", ".join(self._of(item, depth - 1) for item in items))
        self.is_plain = False
        fields = _fields(value) if self._with_fields else {}
        return f"{kind.__name__}({self._of(fields, depth - 1) if fields else '...'})"


def _fields(value: object) -> dict[str, Any]:
    try:
        fields = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return fields if type(fields) is dict and not callable(value) else {}


def inputs_in(value: Any, depth: int = _DEEPEST) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Each number, date and text inside the value, with the keys that lead to it."""
    if type(value) in (int, float, Decimal, datetime.date, str):
        yield (), value
    elif depth:
        for key, member in islice(_members(value), _WIDEST):
            yield from (((key, *keys), found) for keys, found in inputs_in(member, depth - 1))


def _members(value: Any) -> Iterator[tuple[Any, Any]]:
    if type(value) in (list, tuple):
        return enumerate(value)
    return iter((value if type(value) is dict else _fields(value)).items())


def with_input(value: Any, keys: Sequence[Any], new: object) -> Any:
    """It changes the value in place where it can, so give it a copy."""
    if not keys:
        return new
    key = keys[0]
    if type(value) is tuple:
        return (*value[:key], with_input(value[key], keys[1:], new), *value[key + 1 :])
    members = value if type(value) in (list, dict) else _fields(value)
    members[key] = with_input(members[key], keys[1:], new)
    return value


def beside(value: Any) -> list[Any]:
    """The two nearest below and the two nearest above, in order. A text has no such."""
    if isinstance(value, str):
        return []
    return [value + _unit(value) * times for times in (-2, -1, 1, 2)]


def around(value: Any, periods: Sequence[int]) -> list[Any]:
    """Further off. A rule that repeats shows again at a round distance, or at one of the `periods`."""
    if isinstance(value, str):
        return _misspelt(value)
    unit = _unit(value)
    size = 0 if isinstance(value, datetime.date) else int(abs(value / unit))
    step = max(size // _STEPS_IN_A_NUMBER, 1)
    repeats = {distance for distance in (7, 10, 100, 1000, *periods) if distance > step and distance != size}
    distances = {step * times for times in range(1, _STEPS + 1)} | repeats
    return [value + unit * distance * side for distance in sorted(distances) for side in (-1, 1)]


def _unit(value: Any) -> Any:
    if isinstance(value, datetime.date):
        return datetime.timedelta(days=1)
    return 1 if isinstance(value, int) else type(value)("0.01")


def _misspelt(text: str) -> list[str]:
    """With one character dropped or changed for its like, at places all along it, and each word by itself."""
    places = range(0, len(text), max(len(text) // _STEPS, 1))
    dropped = [text[:at] + text[at + 1 :] for at in places]
    changed = [text[:at] + _another(text[at]) + text[at + 1 :] for at in places]
    return [each for each in dict.fromkeys([*dropped, *changed, *text.split()[:4]]) if each != text]


def _another(character: str) -> str:
    for alphabet in ("0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"):
        if character in alphabet:
            return alphabet[alphabet.index(character) - 1]
    return character
