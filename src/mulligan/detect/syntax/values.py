"""Literal values, the same in every language: scalars, and tuples for all that holds others."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any


class Symbol(str):
    """A member of an enumeration, or a constant defined elsewhere."""

    __slots__ = ()


class Pairs(tuple[tuple[Any, Any], ...]):
    """A map or an object, as its pairs."""

    __slots__ = ()


def with_parts(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, tuple):
        for item in (item for _, item in value) if isinstance(value, Pairs) else value:
            yield from with_parts(item)
        if isinstance(value, Pairs):
            yield from (key for key, _ in value)


def same(one: Any, other: Any) -> bool:
    """Equal, also where one side was turned into text, or the two were written in different forms."""
    if type(one) is type(other) and type(one) in (int, float):
        return bool(one == other)
    if isinstance(one, tuple) and isinstance(other, tuple):
        if len(one) != len(other):
            return False
        if isinstance(one, Pairs) != isinstance(other, Pairs):
            return one == other or _fields(one) == _fields(other)
        if isinstance(one, Pairs):
            one, other = sorted(one, key=repr), sorted(other, key=repr)
        return all(map(same, one, other))
    if isinstance(one, str) and isinstance(other, str):
        return one == other or (12 < len(one) < 2 * len(other) < 4 * len(one) and one.split() == other.split())
    if isinstance(one, str) or isinstance(other, str):
        text, value = (one, other) if isinstance(one, str) else (other, one)
        if len(text) > (2000 if isinstance(value, tuple) else 30):
            return False
        if isinstance(value, tuple) and value and all(isinstance(item, int) for item in value):
            return re.findall(r"-?\w+", text) == [str(item) for item in value] or value == tuple(map(ord, text))
        return bool(_tokens(text)) and _tokens(text) == _tokens(repr(value))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def _fields(value: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(item for _, item in value) if isinstance(value, Pairs) else value


@lru_cache(maxsize=4096)
def _tokens(text: str) -> list[str]:
    return re.findall(r"-?\w+", re.sub(r"(?<=\d)\.0+\b", "", text[:2000].lower()))
