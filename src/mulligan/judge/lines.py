"""The lines that a change took out of a file and put into it, whatever their indentation and order."""

from collections import Counter

from mulligan.core.changes import Change, Tree
from mulligan.core.encoding import decode_any


def text_of(tree: Tree, path: str) -> str:
    try:
        return decode_any(tree.read(path) or b"")
    except OSError:
        return ""


def added(change: Change, path: str) -> dict[int, str]:
    """By their number in the new file."""
    return _only_in(text_of(change.head, path), text_of(change.base, path))


def removed(change: Change, path: str) -> dict[int, str]:
    """By their number in the old file."""
    return _only_in(text_of(change.base, path), text_of(change.head, path))


def _only_in(text: str, other: str) -> dict[int, str]:
    lines = [line.strip() for line in text.split("\n")]
    surplus = Counter(lines) - Counter(line.strip() for line in other.split("\n"))
    return {number: line for number, line in enumerate(lines, 1) if line and line in surplus}
