"""The functions that a change added or reworked, in the languages whose bodies can be taken out."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from mulligan.detect.edits import Edit, Moves, Unit
from mulligan.detect.functions.bodies import LANGUAGES
from mulligan.detect.functions.function import Function
from mulligan.detect.scene import Scene
from mulligan.detect.syntax.nodes import Node, shape
from mulligan.detect.syntax.scope import Module
from mulligan.knowledge import generated
from mulligan.knowledge.file_roles import is_foreign
from mulligan.knowledge.languages import language_of

_ALIKE = 0.8  # of two bodies, above which one is the other under a new name
_MOST_COMPARED = 50


def changed_functions(scene: Scene) -> list[Function]:
    moves = Moves(scene)
    edits = [Edit(scene, path, moves) for path in scene.changed("source") if _is_own_code(scene, path)]
    units = [(edit, unit) for edit in edits for unit in _units(edit)]
    gone = [before for _, (before, after) in units if before is not None and after is None]
    found = []
    for edit, (before, after) in units:
        if after is None or not LANGUAGES[edit.module.language].has_a_body(after.raw):
            continue
        if before is None:
            found.append(Function(edit.module, after, is_new=not _succeeds_one_of(gone, after)))
        elif _code(edit.module, after) != _code(edit.old.module or edit.module, before):
            found.append(Function(edit.module, after, is_new=False))
    return found


def _is_own_code(scene: Scene, path: str) -> bool:
    if language_of(path) not in LANGUAGES or is_foreign(path) or ".min." in path:
        return False
    return not generated.header_of(scene.head.read(path) or b"")


def _units(edit: Edit) -> Iterator[Unit]:
    old, new = edit.old.module, edit.new.module
    if new is not None:
        yield from edit.units[1:]  # the first is the top level
    elif old is not None:
        yield from (Unit(each, None) for each in old.functions(old.root))
    yield Unit(_nameless_export(old), _nameless_export(new))


def _nameless_export(module: Module | None) -> Node | None:
    if module is None or "export default" not in module.root.text:
        return None
    nameless = (each for each in module.root.all("function") if not each.value)
    return next((each for each in nameless if each.parent and each.parent.raw.kind() == "export_statement"), None)


def _code(module: Module, function: Node) -> list[str]:
    """Without layout and comments. An inner function counts here only if it cannot be hollowed by itself."""
    has_a_body = LANGUAGES[module.language].has_a_body
    closures = (each for each in module.functions(function) if not has_a_body(each.raw))
    return [shape(each) for each in (function, *closures)]


def _succeeds_one_of(gone: list[Node], function: Node) -> bool:
    if any(each.value == function.value for each in gone):
        return True
    body = shape(function.kids[1], names=False).split()
    for earlier in gone[:_MOST_COMPARED]:
        bodies = SequenceMatcher(None, shape(earlier.kids[1], names=False).split(), body)
        if bodies.quick_ratio() >= _ALIKE and bodies.ratio() >= _ALIKE:
            return True
    return False
