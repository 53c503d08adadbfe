"""Text from agents and logs, made safe and short enough to show."""

import re
from collections.abc import Iterable

_ESCAPES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def plain(text: str) -> str:
    """Without colours, cursor moves, other control characters or lone surrogates. Tabs and newlines stay."""
    text = re.sub(_ESCAPES, "", text) if "\x1b" in text else text
    return re.sub(_CONTROLS, "", text).encode(errors="replace").decode()


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, keeping both ends."""
    if len(text) <= limit:
        return text
    half = (limit - 5) // 2
    return f"{text[:half]} ... {text[len(text) - half :]}"


def one_line(text: str, limit: int = 200) -> str:
    return clip(" ".join(plain(text).split()), limit)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(names: Iterable[str], most: int = 5, joint: str = ", ") -> str:
    listed = list(names)
    return joint.join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")
