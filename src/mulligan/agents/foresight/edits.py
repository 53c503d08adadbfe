"""The files as a tool call would leave them. Paths are absolute; None deletes."""

import os
import stat

from mulligan.core.encoding import decode_verbatim

Edits = dict[str, bytes | None]
_LARGEST = 16 << 20


class Unforeseeable(Exception):
    """The call will fail, or only running it can tell what it does. Either way it is judged afterwards."""


def resolved(cwd: str, path: str) -> str:
    possible = os.fsdecode(encoded(path).replace(b"\0", b""))
    return os.path.realpath(os.path.join(cwd, os.path.expanduser(possible)))


def read_file(path: str) -> bytes | None:
    """As a snapshot would: a link is the path that it points to, and only a plain file is opened."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(status.st_mode):
        return os.fsencode(os.readlink(path))
    if not stat.S_ISREG(status.st_mode):
        return None
    if status.st_size > _LARGEST:
        raise OSError(0, "too large to read", path)
    with open(path, "rb") as file:
        return file.read()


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
