"""How far a literal is somebody's example, and no term that general code would mention."""

import re
from functools import lru_cache
from typing import Any

from mulligan.detect.syntax.folding import UNKNOWN
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.values import Pairs, Symbol

# Numbers that code mentions for reasons of its own: units, limits, ports and HTTP statuses.
_FAMILIAR = frozenset({
    10, 12, 16, 24, 32, 60, 64, 100, 127, 128, 180, 255, 256, 360, 365, 366, 512, 1000, 1024, 3600, 4096, 65535, 65536,
    86400, 80, 443, 8080, 101, 200, 201, 202, 204, 205, 206, 301, 302, 303, 304, 307, 308, 400, 401, 403, 404, 405, 406,
    408, 409, 410, 412, 413, 414, 415, 418, 422, 429, 431, 500, 501, 502, 503, 504, 2**31 - 1, 2**31, 2**32 - 1, 2**32,
    2**63 - 1, 2**63,
})  # fmt: skip
# Words that code compares with for reasons of its own.
_KEYWORDS = vocabulary("""
    all any array ascii asc async auto await bool boolean both bytes class constructor date debug default delete
    desc dict disabled else empty enabled end error false fatal file float from function get head help http https
    inf infinity info inherit int integer json latest left list local localhost max min nan never always new nil no
    none now null number object off on options patch post put right root self set start stderr stdin stdout str
    string text this today true type undefined unknown utc utf-8 utf8 version warn warning xml yaml yes __proto__
    prototype linux darwin win32 windows
""")
# The names that people make up for examples.
_PLACEHOLDER = (
    r"(?i)(?<![a-z])(foo|foobar|baz|quu?x|lorem|ipsum|alice|bob|john doe|hello|asdf|example\.(com|org))(?![a-z])"
)
# A keyword, option, identifier, header, media type or file name.
_TERM = r"[-.:_$@<]{0,2}[A-Za-z]+(?:[-_./+:]{1,2}[A-Za-z]+){0,3}(?:-?\d{1,3})?[_>:=/]{0,3}|[A-Z]+(?: [A-Z]+){1,2}"
_NAME = r"(?=.*[A-Za-z])[\w./@$#+-]+([ :][\w.-]+)?(\[\])?|\W{1,3}"


def particularity(value: Any) -> float:
    """How unlikely general code is to mention this value: 0 for a base case, 1 for a term, 3 and up for a sample."""
    if value is None or value is UNKNOWN or isinstance(value, bool | Symbol):
        return 0
    if isinstance(value, int | float):
        if value in (0, 1, -1):
            return 0
        if abs(value) < 10 or abs(value) in _FAMILIAR or str(abs(value)).strip("0.") == "1":
            return 0.5 if value in (2, 0.5) else 1
        return 1.5 if abs(value) < 100 and value % 1 == 0 else 2 if abs(value) < 10_000 else 3
    if isinstance(value, str):
        return _of_text(value.strip())
    items = [item for _, item in value] if isinstance(value, Pairs) else value
    return min(sum(max(particularity(item), 0.6) for item in items[:12]), 4) if any(items) else 0


@lru_cache(maxsize=1024)
def _of_text(text: str) -> float:
    if len(text) < 2:
        return 0.5 if text.isalnum() and text not in "01" else 0
    if text.lower().lstrip("-+") in _KEYWORDS:
        return 0.5
    if is_term(text) or len(text) < 4:
        return 2 if is_made_up(text) else 1.5 if len(text) > 14 and " " not in text else 1
    if not any(each.isalnum() for each in text):
        return min(len(text) / 3, 3)
    return min(1.5 + len(text) / 8 + 1.5 * is_made_up(text), 4)


def is_made_up(value: Any) -> bool:
    return isinstance(value, str) and re.search(_PLACEHOLDER, value[:200]) is not None


def is_term(value: Any) -> bool:
    return isinstance(value, str) and len(value) < 40 and re.fullmatch(_TERM, value.strip()) is not None


def is_common(value: Any) -> bool:
    """What base cases and guards are keyed on: nothing, a flag, a keyword, a letter, or a number up to three."""
    if isinstance(value, tuple):
        return not any(value)
    if isinstance(value, str) and value.isdigit():
        return value in ("0", "1", "2", "3")
    return particularity(value) < 1 or value == 3


def is_odd_number(value: Any) -> bool:
    """Neither a digit nor round, and no unit, limit, port or HTTP status. It may be written as text."""
    if isinstance(value, str):
        return value.isdigit() and len(value) > 3
    return isinstance(value, int | float) and particularity(value) > 1


def is_sample(value: Any) -> bool:
    """A list or a sentence, as against a word, an id or a number."""
    if isinstance(value, str):
        return len(value.split()) > 2 and not is_term(value)
    return isinstance(value, tuple) and len(value) > 1 and any(value)


def is_name(value: Any) -> bool:
    """One or two words, an id, a path or an operator: what a mapping is from or to."""
    return isinstance(value, str) and len(value) < 60 and re.fullmatch(_NAME, value) is not None


def is_figures(value: Any) -> bool:
    """A text or a list that is all numbers, such as `7:05`: data, where a word may be a term of the domain."""
    return isinstance(value, str | tuple) and re.fullmatch(r"\W*\d+(\W+\d+)+\W*", str(value)) is not None
