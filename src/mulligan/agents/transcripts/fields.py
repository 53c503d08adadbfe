"""Values out of records whose shape nobody promised."""

import json
from typing import Any

Record = dict[str, Any]


def table(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def integer(value: object) -> int | None:
    return value if type(value) is int else None


def text_of(content: object) -> str:
    """A message's words, whether it is a string or a list of parts, without its reasoning."""
    if isinstance(content, str):
        return content
    parts = content if isinstance(content, list) else [content]
    spoken = (part for part in parts if not is_reasoning(table(part)))
    texts = (part if isinstance(part, str) else string(table(part).get("text")) for part in spoken)
    return "\n".join(filter(None, texts))


def is_reasoning(part: Record) -> bool:
    return part.get("type") in ("thinking", "reasoning", "reasoning.text") or part.get("thought") is True


def reasoning_in(parts: object) -> str:
    """The words of those parts of a message that hold the model's reasoning."""
    texts = (text_of(part.get("thinking") or part.get("text")) for part in tables(parts) if is_reasoning(part))
    return "\n".join(filter(None, texts))


def embedded(value: object) -> Record:
    """An object, or one that was saved as a string of JSON."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    return table(value)


def moment(value: object) -> float | None:
    """Seconds since the epoch, from ISO 8601, seconds or milliseconds."""
    if isinstance(value, str):
        from datetime import datetime

        try:
            return datetime.fromisoformat(value).timestamp()
        except (ValueError, OverflowError, OSError):
            return None
    if isinstance(value, int | float) and 0 < value < 1e14:
        return value / 1000 if value > 1e11 else float(value)
    return None
