"""Text from files that people save, and text from agents and logs that must stay text."""

import codecs
import re

from mulligan.core.errors import UsageError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ESCAPES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def encoding_of(start: bytes) -> str:
    """The encoding of a text file that opens with these bytes."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    sample = start[:200]
    if sample[1::2].count(0) > len(sample) / 4:
        return "utf-16-le"
    if sample[::2].count(0) > len(sample) / 4:
        return "utf-16-be"
    return "utf-8-sig"


def decode(data: bytes, name: str) -> str:
    """A file that a person wrote, the same whatever its BOM, line ends or flavour of Unicode."""
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{name}: line {line} is not UTF-8 or UTF-16 text; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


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
