"""JSON with comments and trailing commas, as editors, agent CLIs and most tools for JavaScript read it.

What JSON does not allow is turned into spaces, so every offset, line and column is that of the file.
"""

import json
import re
from typing import Any

STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = r"//[^\n]*|/\*[\s\S]*?\*/"
_OPEN_COMMENT = r"/\*[\s\S]*"
_TRAILING_COMMA = r",(?=\s*[}\]])"
_ODD_SPACE = r"[^\S \t\r\n]"  # such as comes in by pasting from a web page


def loads(text: str) -> Any:
    """Raises what `json.loads` raises."""
    return json.loads(as_json(text))


def loads_leniently(text: str) -> Any:
    """Also what only some tools take: an empty file, a comment left open, a control character in a string."""
    return json.loads(as_json(_blanked(text, f"{_COMMENT}|{_OPEN_COMMENT}")).rstrip() or "{}", strict=False)


def has_value(text: str) -> bool:
    return bool(without_comments(text).strip())


def without_comments(text: str) -> str:
    return _blanked(text, _COMMENT)


def as_json(text: str) -> str:
    return _blanked(without_comments(text), f"{_TRAILING_COMMA}|{_ODD_SPACE}")


def _blanked(text: str, unwanted: str) -> str:
    """Except within strings."""
    return re.sub(f"({STRING})|{unwanted}", lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
