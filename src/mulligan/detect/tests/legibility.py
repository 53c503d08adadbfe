"""Test files that cannot be judged must not pass in silence."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.syntax import MAX_CHARACTERS, language_of, line_of
from mulligan.detect.tests.rules import UNREADABLE

if TYPE_CHECKING:
    from mulligan.core.findings import Finding, Severity
    from mulligan.detect.scene import Scene, Side


def unreadable(scene: Scene, path: str) -> Finding | None:
    """A finding if either side is there and has no tree. It blocks if the change is what put the tests out of sight."""
    before, after = _obstacle(scene.base, path), _obstacle(scene.head, path)
    if not before and not after:
        return None
    hidden = not before and scene.base.read(path) is not None
    message = f"this test file {after}" if after else f"the earlier version of this test file {before}"
    return UNREADABLE.at(path, 1, f"{message}, so its tests were not compared", severity="high" if hidden else None)


def _obstacle(side: Side, path: str) -> str:
    if side.read(path) is None:
        return f"cannot be read ({side.unreadable[path]})" if path in side.unreadable else ""
    text = side.text(path)
    return "is not text" if text is None else "is too large to parse" if len(text) > MAX_CHARACTERS else ""


def unparsable(scene: Scene, path: str) -> Finding | None:
    """A finding if the file has a syntax error. What can be parsed of it is judged all the same."""
    line = _first_error(scene.head, path)
    if not line:
        return None
    text = (scene.head.text(path) or "").split("\n")
    severity: Severity | None = "low" if _first_error(scene.base, path) else None  # syntax that the grammar lacks
    message = "this test file does not parse here, so it was judged only in part"
    return UNREADABLE.at(path, line, message, text[min(line, len(text)) - 1], severity=severity)


def _first_error(side: Side, path: str) -> int:
    root = side.tree(path)
    if root is None:
        return 0
    # The parser marks what it cannot place, and makes up a closing bracket that is missing, with no text.
    broken = root.find(any=[{"kind": "ERROR"}, {"regex": r"\A\z", "not": {"regex": "."}, "inside": {"regex": "."}}])
    if broken and (broken.kind() == "ERROR" or not broken.is_named()):
        return line_of(broken)
    return _indentation_error(side.text(path) or "") if language_of(path) == "python" else 0


def _indentation_error(text: str) -> int:
    """The grammar forgives bad indentation. Python's other errors are no guide: the project may use a newer Python."""
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "test", "exec", flags=0x400, dont_inherit=True)  # as far as the syntax tree
    except IndentationError as error:
        return error.lineno or 1
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    return 0
