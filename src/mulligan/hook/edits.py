"""The files as a tool call would leave them. Paths are absolute; None deletes."""

import os

from mulligan.core.encoding import decode_verbatim
from mulligan.hook.contents import read_file

Edits = dict[str, bytes | None]


class Unforeseeable(Exception):
    """The call will fail, or only running it can tell what it does. Either way it is judged afterwards."""


def resolved(cwd: str, path: str) -> str:
    possible = os.fsdecode(encoded(path).replace(b"\0", b""))
    return os.path.realpath(os.path.join(cwd, os.path.expanduser(possible)))


def text_at(path: str, edits: Edits) -> str | None:
    """With `\\n` for line ends, which is how the CLIs match an edit to a file."""
    try:
        data = edits[path] if path in edits else read_file(path)
        return None if data is None else decode_verbatim(data, damaged="strict").replace("\r\n", "\n")
    except (OSError, UnicodeError):
        raise Unforeseeable from None


def encoded(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeError:
        return text.encode(errors="replace")
