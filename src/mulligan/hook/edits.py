"""What an edit tool's call would make of the files. Paths are absolute; None deletes."""

import os

from mulligan.core.encoding import decode_verbatim
from mulligan.hook.call import Table
from mulligan.hook.ledger import read_file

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


def of_tool(arguments: Table, cwd: str) -> Edits:
    path = _first(arguments, "file_path", "filePath", "path")
    if path is None:
        from mulligan.hook.patches import of_patch

        return of_patch(_first(arguments, "command", "patchText", "input", "patch") or "", cwd, {})
    path = resolved(cwd, path)
    if (content := _first(arguments, "content")) is not None:
        return {path: encoded(content)}
    text = text_at(path, {})
    several = arguments.get("edits")
    for edit in several if isinstance(several, list) else [arguments]:
        text = _replaced(text or "", edit if isinstance(edit, dict) else {})
    return {path: encoded(text or "")}


def _first(arguments: Table, *keys: str) -> str | None:
    return next((arguments[key] for key in keys if isinstance(arguments.get(key), str)), None)


def _replaced(text: str, edit: Table) -> str:
    old, new = _first(edit, "old_string", "oldString"), _first(edit, "new_string", "newString")
    if old is None or new is None:
        raise Unforeseeable
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    every = any(edit.get(key) for key in ("replace_all", "replaceAll", "allow_multiple", "expected_replacements"))
    if not old and not text:
        return new
    if not old or old not in text:
        raise Unforeseeable  # some CLIs go on to look for a near match
    return text.replace(old, new, -1 if every else 1)
