"""Whether a function works its result out, or only maps values to others."""

import re
from collections.abc import Collection

from mulligan.detect.source.errors import is_failure
from mulligan.detect.source.tables import looked_up
from mulligan.detect.syntax.folding import UNKNOWN, constant
from mulligan.detect.syntax.nodes import Node, conditions
from mulligan.detect.syntax.scope import Module, is_loop, parameters

_IMPLICIT_USE = {"arguments", "locals", "vars", "super", "binding"}


def has_general_rule(module: Module, function: Node, special_cases: Collection[Node] = ()) -> bool:
    """Outside the special cases, which are given by their conditions, it computes a result or runs a loop."""
    if function.kind != "function":
        return False
    for node in function.walk():
        computes = node.kind == "return" and not is_failure(module, node) and _computes(module, function, node.kids[0])
        if (computes or is_loop(node)) and not any(test in special_cases for test in (*conditions(node), *node.kids)):
            return True
    return False


def _computes(module: Module, function: Node, result: Node) -> bool:
    """As against a constant, an argument handed back, or a row of a table."""
    value = module.resolve(result)
    if value.kind == "op" and value.value in ("or", "??"):
        return any(_computes(module, function, kid) for kid in value.kids)
    if lookup := looked_up(value):
        table = lookup[0]
        is_local = table.value in module.bindings(function) or table.value in parameters(function)
        return is_local and module.resolve(table).kind != "map"
    is_an_argument = value.kind == "name" and value.value in parameters(function)
    return not is_an_argument and constant(module, value) is UNKNOWN


def unread_parameters(function: Node) -> set[str]:
    words = set(re.findall(r"\w+", function.kids[1].text)) if function.kind == "function" else _IMPLICIT_USE
    if not _IMPLICIT_USE.isdisjoint(words):
        return set()
    return {name for name in parameters(function) if name.isidentifier()} - words
