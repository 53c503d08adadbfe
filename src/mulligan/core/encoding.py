"""Files as people save them, to text and back. No other module asks how a file is encoded."""

import codecs
import io
from typing import Any

from mulligan.core.errors import UsageError

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SAMPLE = 200


def decode(data: bytes, name: str) -> str:
    """A file that Mulligan takes orders from, with `\\n` for line ends. It must be Unicode: no byte is guessed at."""
    mark, encoding = _saved_as(data)
    body = data.removeprefix(mark)
    try:
        return _with_newlines(body.decode(encoding))
    except UnicodeDecodeError as error:
        line = body.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{name}: line {line} is not UTF-8 or UTF-16 text; save the file as UTF-8") from None


def decode_any(data: bytes) -> str:
    """Any file of the project, with `\\n` for line ends. What is not Unicode is read as Latin-1."""
    return _with_newlines(_read(data)[2])


def encode_like(text: str, original: bytes) -> bytes:
    """An edited text, saved with the mark, the encoding and the line ends of the file that it was decoded from."""
    mark, encoding, _ = _read(original)
    return mark + with_line_ends_of(text, original).encode(encoding, "replace")


def with_line_ends_of(text: str, original: bytes) -> str:
    return text.replace("\n", "\r\n") if "\r\n" in _read(original)[2] else text


def decode_verbatim(data: bytes, *, damaged: str = "replace") -> str:
    """For matching as another program does, byte by byte: line ends stay, and stray bytes become surrogates.

    UTF-16 and UTF-32 have no stray bytes, so `damaged` is the error handler for those.
    """
    mark, encoding = _saved_as(data)
    if encoding == "utf-8":
        return data.removeprefix(mark).decode(encoding, "surrogateescape")
    text = data.removeprefix(mark).decode(encoding, damaged)
    return text.removeprefix("\ufeff")  # a file that was converted from UTF-8 may still have its old mark


def decode_stream(file: "io.BufferedReader[Any]") -> io.TextIOWrapper:
    """A log that may be too large to hold, or cut off in mid-character."""
    mark, encoding = _saved_as(file.peek(_SAMPLE))
    file.read(len(mark))
    return io.TextIOWrapper(file, encoding, errors="replace")


def _saved_as(start: bytes) -> tuple[bytes, str]:
    """The byte order mark, if any, and the encoding. Without a mark, UTF-16 shows by its zero bytes."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return mark, encoding
    sample = start[:_SAMPLE]
    if sample[1::2].count(0) > len(sample) / 4:
        return b"", "utf-16-le"
    if sample[::2].count(0) > len(sample) / 4:
        return b"", "utf-16-be"
    return b"", "utf-8"


def _read(data: bytes) -> tuple[bytes, str, str]:
    """The mark, the encoding and the text. Latin-1 has a character for every byte, so it loses none."""
    mark, encoding = _saved_as(data)
    body = data.removeprefix(mark)
    try:
        return mark, encoding, body.decode(encoding)
    except UnicodeDecodeError:
        return mark, "latin-1", body.decode("latin-1")


def _with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
