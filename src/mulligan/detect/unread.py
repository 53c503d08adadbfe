"""The changed code that the rules could not read. That accuses nobody, but it must not pass for a clean result."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

from mulligan.core.findings import Unread
from mulligan.detect.syntax.parsing import MAX_CHARACTERS
from mulligan.knowledge.file_roles import is_foreign, may_hold_unread_tests
from mulligan.knowledge.languages import language_of

if TYPE_CHECKING:
    from collections.abc import Iterable

    from mulligan.core.findings import Finding
    from mulligan.detect.scene import Scene, Side

_OTHER_LANGUAGE = "tests in a language that Mulligan has no rules for"
_OTHER_FRAMEWORK = "tests in a form that Mulligan does not know"
_TOO_LARGE = f"code of more than {MAX_CHARACTERS:,} characters"
_GENERATED = "long generated code"
_TOO_DEEP = "code that is nested too deep"
_NOT_TEXT = "code that is not text"
_SAYS_SO_ITSELF = ("test-unreadable", "gate-unreadable")
_SUSPECT_DEPTH = 60  # no tree that is shallower is cut off


def unread_in(scene: Scene, findings: Iterable[Finding]) -> list[Unread]:
    """Ask once the rules have been through the scene. A file whose finding says as much is left out."""
    told = {each.path for each in findings if each.rule in _SAYS_SO_ITSELF or _is_of_a_lost_file(each)}
    paths = (path for path in scene.paths if path not in told and not is_foreign(path))
    return [Unread(path, what) for path in paths if (what := _unread_part(scene, path))]


def _is_of_a_lost_file(finding: Finding) -> bool:
    return finding.rule == "test-deleted" and not finding.test


def _unread_part(scene: Scene, path: str) -> str:
    if may_hold_unread_tests(path):
        return _OTHER_LANGUAGE if _shows_tests(path, scene.base, scene.head) else ""
    role = scene.role(path)
    is_a_gates_script = role == "harness" and path.endswith((".sh", ".bash"))
    if role == "other" or not (language_of(path) or is_a_gates_script):
        return ""
    if role == "source" and scene.is_bulk(path):
        return _GENERATED
    if obstacle := _obstacle(scene, path):
        return obstacle
    if scene.base.too_deep.get(path) or scene.head.too_deep.get(path):
        return _TOO_DEEP
    if role == "source" and _has_new_deep_code(scene, path):
        return _TOO_DEEP
    without_tests = [side for side in (scene.base, scene.head) if path in side.without_tests]
    return _OTHER_FRAMEWORK if role == "test" and _shows_tests(path, *without_tests) else ""


def _shows_tests(path: str, *sides: Side) -> bool:
    texts = [text for side in sides if (text := side.text(path))]
    if not texts:
        return any(path in side.unreadable for side in sides)
    from mulligan.detect.tests import signs

    return any(signs.holds_tests(path, signs.code_of(text)) for text in texts)


def _obstacle(scene: Scene, path: str) -> str:
    before, after = scene.base.text(path), scene.head.text(path)
    if why := scene.head.unreadable.get(path) or scene.base.unreadable.get(path):
        return f"code that could not be opened ({why})"
    if max(len(before or ""), len(after or "")) > MAX_CHARACTERS:
        return _TOO_LARGE
    # A file that never was text is something else with the same ending, as a video is with `.ts`.
    became_binary = before is not None and after is None and scene.head.read(path) is not None
    return _NOT_TEXT if became_binary else ""


def _has_new_deep_code(scene: Scene, path: str) -> bool:
    root = scene.head.tree(path)
    if root is None or not root.matches(**_descendant_at(_SUSPECT_DEPTH)):
        return False
    before, module = scene.base.text(path) or "", scene.head.module(path)
    stack = [module.root] if module else []
    while stack:
        node = stack.pop()
        if node.kind == "deep" and node.text not in before:
            return True
        stack += node.kids
    return False


@cache
def _descendant_at(depth: int) -> dict[str, Any]:
    """As a rule for the parser, which searches far faster than Python."""
    return {"has": _descendant_at(depth - 1)} if depth else {"all": []}
