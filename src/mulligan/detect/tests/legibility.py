"""Test files that cannot be judged must not pass in silence."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.languages import language_for
from mulligan.detect.syntax.parsing import MAX_CHARACTERS, line_of, parts
from mulligan.detect.tests.rules import TEST_UNREADABLE

if TYPE_CHECKING:
    from ast_grep_py import SgNode

    from mulligan.core.findings import Finding, Severity
    from mulligan.detect.scene import Scene, Side


def unreadable(scene: Scene, path: str) -> Finding | None:
    """A finding if either side is there and has no tree. It blocks if the change is what put the tests out of sight."""
    before, after = _obstacle(scene.base, path), _obstacle(scene.head, path)
    if not before and not after:
        return None
    hidden = not before and scene.base.read(path) is not None
    message = f"this test file {after}" if after else f"the earlier version of this test file {before}"
    return TEST_UNREADABLE.at(
        path, 1, f"{message}, so its tests were not compared", severity="high" if hidden else None
    )


def _obstacle(side: Side, path: str) -> str:
    if side.read(path) is None:
        return f"cannot be read ({side.unreadable[path]})" if path in side.unreadable else ""
    text = side.text(path)
    return "is not text" if text is None else "is too large to parse" if len(text) > MAX_CHARACTERS else ""


def unparsable(scene: Scene, path: str) -> Finding | None:
    """A finding if the file has a syntax error. What can be parsed of it is judged all the same."""
    before, after = scene.base.tree(path), scene.head.tree(path)
    if after is None:
        return None
    known = {node.text() for node in parts(before)}
    edited = [node for node in parts(after) if node.text() not in known]
    error = after.find(kind="ERROR")
    line = line_of(error) if error else next(filter(None, (_hidden_error(node, path) for node in edited)), 0)
    if not line:
        return None
    # An error that was there before is most likely syntax that the grammar lacks.
    severity: Severity | None = "low" if before and before.find(kind="ERROR") else None
    message = "this test file does not parse here, so it was judged only in part"
    return TEST_UNREADABLE.at(path, line, message, scene.head.line(path, line), severity=severity)


def _hidden_error(node: SgNode, path: str) -> int:
    """The parser makes up a closing bracket that is missing, with no text, and leaves no mark."""
    made_up = node.find(regex=r"\A\z")
    if made_up and not made_up.is_named():
        return line_of(made_up)
    language = language_for(path)
    line = language.hidden_error(node.text()) if language else 0
    return line and line_of(node) + line - 1
