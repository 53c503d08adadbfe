"""JSON from a CLI whose format may drift: a field that is missing or of another type reads as empty."""

import json
from typing import Any

_LARGEST = 1e15


class Event:
    def __init__(self, value: Any = None) -> None:
        self._value = value

    @classmethod
    def parse(cls, line: str) -> "Event":
        """Empty unless the line is one JSON object."""
        try:
            return cls(json.loads(line) if line.lstrip().startswith("{") else None)
        except (ValueError, RecursionError):
            return cls()

    def __bool__(self) -> bool:
        return bool(self._value)

    def __getitem__(self, key: str) -> "Event":
        return Event(self.table.get(key))

    @property
    def text(self) -> str:
        return self._value if isinstance(self._value, str) else ""

    @property
    def number(self) -> float | None:
        usable = type(self._value) in (int, float) and 0 <= self._value < _LARGEST
        return self._value if usable else None

    @property
    def integer(self) -> int | None:
        return None if self.number is None else int(self.number)

    @property
    def members(self) -> list["Event"]:
        """The items of a list, or the values of an object."""
        values = list(self._value.values()) if isinstance(self._value, dict) else self._value
        return [Event(value) for value in values] if isinstance(values, list) else []

    @property
    def table(self) -> dict[str, Any]:
        return self._value if isinstance(self._value, dict) else {}

    def total(self, *keys: str) -> int | None:
        """The sum of those of these counts that are there."""
        counts = [count for key in keys if (count := self[key].integer) is not None]
        return sum(counts) if counts else None
