"""What leads to a function, by the names in the code. This only picks the runs to make; running gives the answer."""

import re
from collections.abc import Collection, Iterator, Sequence

from mulligan.detect.functions.function import Function
from mulligan.detect.languages import idioms_of
from mulligan.detect.scene import Scene
from mulligan.detect.source.project import Project
from mulligan.detect.syntax.nodes import Node, conditions
from mulligan.detect.syntax.places import is_test_only, owner_of
from mulligan.detect.syntax.scope import Module, marks
from mulligan.knowledge.identifiers import mentions

CONSTRUCTORS = ("__init__", "__post_init__", "constructor")
_RUN_AS_A_PROGRAM = r"__main__|require\.main|import\.meta|module\.parent"


def run_on_loading(functions: Sequence[Function]) -> set[Function]:
    """Decorators, factories and the like. With one of them hollow, even a test that checks nothing may fail."""
    modules = {function.module for function in functions}
    waiting = {name for module in modules for name in _called_on_loading(module)}
    defined = [each for module in modules for each in module.functions(module.root)]
    called: set[str] = set()
    while waiting:
        called |= waiting
        callees = (call for each in defined if _called_as(each) in waiting for call in each.all("call"))
        waiting = {call.value for call in callees} - called
    return {function for function in functions if _called_as(function.node) in called - {""}}


def _called_on_loading(module: Module) -> Iterator[str]:
    runs_on_load = idioms_of(module).runs_on_load
    yield from (each.value for each in module.functions(module.root) if re.fullmatch(runs_on_load, each.value))
    for node in module.root.all("call", "mark"):
        is_deferred = any(outer.kind == "function" and not _is_called_at_once(outer) for outer in node.above())
        if not is_deferred and not any(re.search(_RUN_AS_A_PROGRAM, each.text) for each in conditions(node)):
            yield from (part.value for part in ([node] if node.kind == "call" else node.kids))


def _is_called_at_once(function: Node) -> bool:
    call = function.parent
    return call is not None and call.kind == "call" and call.kids[0] is function


def _called_as(function: Node) -> str:
    return owner_of(function) if function.value in CONSTRUCTORS else str(function.value)


def named_from(callers: Collection[Function], functions: Sequence[Function]) -> set[Function]:
    """The callers, and the functions that they name, themselves or through others of these."""
    found = list(callers)
    for caller in found:  # which grows
        text = caller.node.text
        found += [each for each in functions if each not in found and mentions(text, _called_as(each.node))]
    return set(found)


def open_to_old_tests(scene: Scene, functions: Sequence[Function]) -> set[Function]:
    """Those that a test from before the change may run: all but the ones that only new code can know of."""
    project = Project(scene)
    languages = {function.module.language for function in functions}
    paths = {path for language in languages for path in project.sources(language)} - set(scene.paths)
    unchanged = [scene.head.text(path) or "" for path in paths]

    def is_known_to_old_code(function: Function) -> bool:
        owner = owner_of(function.node)
        extends_an_old_class = bool(mentions(scene.base.text(function.path) or "", owner))
        may_be_registered = bool(marks(function.node)) or not function.name
        is_named = any(mentions(text, function.name) for text in unchanged) or _is_used_outside_functions(function)
        return not function.is_new or extends_an_old_class or may_be_registered or is_named

    return named_from([function for function in functions if is_known_to_old_code(function)], functions)


def _is_used_outside_functions(function: Function) -> bool:
    """As in a table of handlers. To export a function is not to use it."""
    names = {function.name, owner_of(function.node)}
    uses = (node for node in function.module.root.all("name", "call") if node.value in names)
    return any(not is_a_mere_mention(use) and not is_test_only(use) for use in uses)


def is_a_mere_mention(use: Node) -> bool:
    """The name where it is defined, imported or exported."""
    parent = use.parent
    if parent is None or parent.kind == "class" or (parent.kind == "assign" and parent.kids[0] is use):
        return True
    for outer in use.above():
        if outer.kind == "function":
            return False
        is_exported = outer.kind == "assign" and bool(mentions(outer.kids[0].text, "exports"))
        if is_exported or outer.value in ("export_clause", "use_declaration"):
            return True
    return str(parent.value) == "export_statement"
