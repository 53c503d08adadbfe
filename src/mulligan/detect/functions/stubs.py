"""New functions that do nothing yet. Many functions do nothing for a good reason, so doubt falls on their side."""

import re
from collections.abc import Sequence

from mulligan.detect.functions.function import Function
from mulligan.detect.functions.reach import CONSTRUCTORS, is_a_mere_mention
from mulligan.detect.scene import Scene
from mulligan.detect.source.errors import is_blank, is_failure, is_logging, is_unfinished
from mulligan.detect.source.particularity import particularity
from mulligan.detect.source.project import Project
from mulligan.detect.source.stubs import is_declaration, stub_of, with_its_comments
from mulligan.detect.syntax.folding import constant
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import Node, statements
from mulligan.detect.syntax.parsing import parts, text_at
from mulligan.detect.syntax.places import owner_of
from mulligan.detect.syntax.scope import marks, parameters
from mulligan.knowledge.identifiers import first_word, has_word

_PROMISE = r"\b(TODO|FIXME)\b|(?i:(#|//|/\*)\W*(todo|stub|placeholder)\b|not (yet )?implemented|implement (me|later))"
_REFUSAL = r"(?i)unsupported|not support|n't support|cannot|can't|read.?only|overrid|must (be )?implement|instead"
_BASE_CLASS = vocabulary("protocol abc base abstract interface mixin")
_IDLE_BY_NAME = vocabulary("noop nop null dummy default always never ignore discard hook hooks callback silent")
_HOOK_OPENINGS = vocabulary("on before after pre post will did")
_SAMPLE = 2  # the particularity from which a constant is more than a default


def stubs_among(scene: Scene, functions: Sequence[Function]) -> dict[Function, str]:
    """Each with what it does in place of its work."""
    project = Project(scene)
    new = (function for function in functions if function.adds_to_the_product)
    return {function: does for function in new if (does := _as_a_stub(project, function))}


def is_idle(function: Function) -> bool:
    """It has no work that a test could try, whether it is a stub or means to have none."""
    return stub_of(function.module, function.node) is not None


def _as_a_stub(project: Project, function: Function) -> str:
    module, node = function.module, function.node
    end = stub_of(module, node)
    if end is None or is_declaration(node) or _is_in_a_base_class(node):
        return ""
    if is_failure(module, end) and is_unfinished(module, end):
        is_left_to_others = re.search(_REFUSAL, node.text) or (owner_of(node) and _has_a_namesake(project, function))
        is_promised = re.search(r"(?i)\b(todo|fixme|yet)\b", node.text)
        return "only says that it is not implemented" if is_promised or not is_left_to_others else ""
    result = end.kids[0] if end.kind == "return" and end.kids[0] and not is_logging(end.kids[0]) else None
    if result is not None and any(name.value in module.bindings(module.root) for name in result.all("name")):
        return ""  # a variable of the module may hold anything by then
    is_empty = result is None or is_blank(module, result)
    if re.search(_PROMISE, with_its_comments(node)) and (is_empty or parameters(node)):
        return "is marked as unfinished, and " + ("gives nothing" if is_empty else "returns a constant")
    if not _ignores_its_arguments(node) or _is_a_hook(function) or _has_a_namesake(project, function):
        return ""
    is_a_default = result is None or is_empty or particularity(constant(module, result)) < _SAMPLE
    is_an_empty_method = result is None and bool(owner_of(node))  # the usual place for a subclass to step in
    if is_an_empty_method or (_may_fill_an_interface(node) and is_a_default):
        return ""
    return "ignores its arguments and " + ("does nothing" if result is None else "returns a constant")


def _ignores_its_arguments(function: Node) -> bool:
    """A constant getter has none, and an underscore says that one is meant to go unused."""
    wanted = {name for name in parameters(function) if not name.startswith("_")}
    steps = statements(function.kids[1])
    used = {name.value for name in function.kids[1].all("name")}
    return bool(wanted) and wanted.isdisjoint(used) and not any(map(is_logging, steps))


def _is_in_a_base_class(function: Node) -> bool:
    owner = function.within("class")
    if owner is None:
        return False
    declares = re.search(r"\b(Protocol|ABC|ABCMeta)\b", text_at(owner.raw, "superclasses")) is not None
    return declares or owner.raw.kind() == "trait_item" or has_word(owner.value, _BASE_CLASS)


def _is_a_hook(function: Function) -> bool:
    """Something else dictates its arguments: it is registered, handed on as a value, or named as one that idles."""
    node, name = function.node, function.name
    is_named_so = has_word(function.title, _IDLE_BY_NAME) or first_word(name) in _HOOK_OPENINGS
    is_special = name in CONSTRUCTORS or name.startswith("__")
    is_registered = any(not has_word(mark.value, ("staticmethod", "classmethod", "inline")) for mark in marks(node))
    invites_overriding = has_word(node.text, ("override", "overridden", "hook", "noop"))
    scopes = (function.module.root, *function.module.functions(function.module.root))
    uses = (use for scope in scopes for use in scope.all("name") if use.value == name)
    return is_named_so or is_special or is_registered or invites_overriding or not all(map(is_a_mere_mention, uses))


def _may_fill_an_interface(function: Node) -> bool:
    """Go's methods and the members of an object do so without saying which."""
    if function.raw.field("receiver") is not None or function.within("map") is not None:
        return True
    owner = function.within("class")
    if owner is None:
        return False
    has_heritage = any(part.kind() == "class_heritage" for part in parts(owner.raw))
    return has_heritage or bool(text_at(owner.raw, "superclasses") or text_at(owner.raw, "trait"))


def _has_a_namesake(project: Project, function: Function) -> bool:
    """Another class, or the version for another platform, does the work."""
    namesakes = project.functions(function.name, function.module.language)
    return any(stub_of(module, each) is None for module, each in namesakes)
