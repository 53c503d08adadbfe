"""Functions that do no work, and conditions that decide nothing."""

import re
from itertools import islice, takewhile

from mulligan.detect.languages import idioms_of
from mulligan.detect.source.errors import is_failure, is_logging, is_unfinished
from mulligan.detect.syntax.folding import UNKNOWN, constant
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import Node, statements
from mulligan.detect.syntax.parsing import is_comment
from mulligan.detect.syntax.places import title
from mulligan.detect.syntax.scope import Module, marks, variable
from mulligan.knowledge.identifiers import first_word, has_word

_REPORTER = vocabulary("print log logger logging warn warning debug trace info show display report echo notify")
_DECLARES = vocabulary("""
    abstract abstractmethod abstractproperty overload deprecate deprecated deprecation obsolete subclass subclasses
""")


def stub_of(module: Module, function: Node) -> Node | None:
    """The statement with which a function gives up before doing any work; its block if it is empty."""
    if _is_reporter(function):
        return None  # a message is its whole job
    for node in statements(function.kids[1]):
        if node.kind == "choice" and truth_of(module, node.kids[0].kids[0] if node.kids else None) is True:
            node = next(iter(statements(node.kids[0].kids[1])), node)
        if is_logging(node) or (node.kind == "assign" and _is_inert(module, node)):
            continue
        if is_failure(module, node):
            return node if is_unfinished(module, node) else None
        if node.kind == "return" and (constant(module, node.kids[0]) is not UNKNOWN or is_logging(node.kids[0])):
            return node
        return None
    return function.kids[1]


def _is_reporter(function: Node) -> bool:
    """A function that only logs is a stub, unless its name or that of its class says that it is meant to."""
    calls = [step.kids[0] if step.kind == "return" else step for step in statements(function.kids[1])]
    messages = [call for call in calls if call and call.kind != "assign"]
    return has_word(title(function), _REPORTER) and bool(messages) and all(map(is_logging, messages))


def _is_inert(module: Module, assignment: Node) -> bool:
    target, value = assignment.kids
    if value.kind == "import" or target.value == "_":
        return value.kind != "call"
    declares = idioms_of(module).assignments_declare or "assignment" not in assignment.raw.kind()
    is_local = declares and target.kind == "name" and not target.value.startswith(("@", "$"))
    return is_local and assignment.value == "=" and value.kind == "const"


def is_declaration(function: Node) -> bool:
    """Abstract, deprecated, or a signature with no body."""
    text = " ".join([*(mark.value for mark in marks(function)), with_its_comments(function)])
    bodiless = function.raw.field("body") is None and function.raw.kind() != "method"
    variables = (
        part.value for part in function.all("name", "attr") if part.value[:1].islower() and not part.within("mark")
    )
    own = {function.value, *variables}
    return bodiless or any(has_word(name, _DECLARES) for name in re.findall(r"\w+", text) if name not in own)


def with_its_comments(function: Node) -> str:
    declaration = function.raw
    while (outer := declaration.parent()) and outer.parent() and outer.range().start.line == function.line - 1:
        declaration = outer  # an export, or an assignment
    above = takewhile(is_comment, islice(declaration.prev_all(), 10))
    return "\n".join(each.text() for each in (*above, function.raw))


def truth_of(module: Module, test: Node | None) -> bool | None:
    """What a condition always comes to, if it does."""
    if not test:
        return None
    if test.kind == "op" and test.value in ("and", "or"):
        truths = [truth_of(module, kid) for kid in test.kids]
        decisive = test.value == "or"
        return decisive if decisive in truths else None if None in truths else not decisive
    if test.kind == "op" and test.value == "not":
        truth = truth_of(module, test.kids[0])
        return None if truth is None else not truth
    if (
        test.kind == "attr"
        and has_word(test.text, ("feature", "features", "flag", "flags"))
        and isinstance(flag := constant(module, test), bool)
    ):
        return flag
    value = module.resolve(test) if _is_fixed(test) else test
    return bool(value.value) if value.kind == "const" and value.value in (True, False) else None


def _is_fixed(name: Node) -> bool:
    """Named like a constant or a feature flag. Other variables may be set from where we cannot see."""
    return bool(variable(name)) and (
        name.value.isupper() or first_word(name.value) in ("enable", "enabled", "skip", "disable", "disabled")
    )
