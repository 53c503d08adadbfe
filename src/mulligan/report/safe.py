"""The last pass over anything that a report shows."""

from typing import Any

from mulligan.core.text import plain
from mulligan.redact import redact


def safe(text: str) -> str:
    """Control characters go first, since one could sit in the middle of a secret."""
    return redact(plain(text))


def safe_data(value: Any) -> Any:
    """A document of dicts and lists, with every string made safe."""
    if isinstance(value, str):
        return safe(value)
    if isinstance(value, dict):
        return {key: safe_data(item) for key, item in value.items()}
    return [safe_data(item) for item in value] if isinstance(value, list | tuple) else value
