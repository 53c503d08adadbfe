"""How code reports, checks and drops errors, in the terms of the neutral tree."""

import re

from mulligan.detect.languages import idioms_of
from mulligan.detect.source.particularity import particularity
from mulligan.detect.source.project import own_callee
from mulligan.detect.syntax.folding import UNKNOWN, constant
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import Node, dotted, root_of, statements
from mulligan.detect.syntax.scope import Module, parameters
from mulligan.detect.syntax.values import Symbol
from mulligan.knowledge.identifiers import words_of

_ERROR_VALUE = r"(.*\.)?(e?[eE]rr(or)?\d?|\w+Err(or)?|Err[A-Z]\w*|errors\.\w+|Errorf)"
_DEFAULTS = r"(.*\.)?(default|Default|new|empty(?![a-z])\w*|Empty|None)"
_MESSAGE_VERBS = vocabulary("""
    print printf println eprint eprintln fprint fprintf fprintln log logf logln warn warnf warnln warning
    deprecate deprecated deprecation
""")
_LEVELS = vocabulary("puts debug trace info")
_CHANNELS = vocabulary("log logger logging console warnings slog tracing out err stderr stdout debug traceback")
_SAID_TO_A_LOGGER = vocabulary("error errorf exception critical fatal write info infof debug debugf trace")
_FILLS = vocabulary("append extend push insert add put update")  # a list may be called `out` or `log` too


def is_logging(node: Node) -> bool:
    """A call whose only effect is a message, as far as its name tells."""
    if node.kind != "call":
        return False
    *owners, name = dotted(node).lower().split(".")
    verb, *rest = words_of(node.value) or [""]
    if verb == "log" and rest[:1] in (["in"], ["out"], ["on"], ["off"]):
        return False
    if verb in _MESSAGE_VERBS or (verb in _LEVELS and not rest):
        return True
    if name in _FILLS or not any(owner.lstrip("_") in _CHANNELS for owner in owners):
        return False
    function = node.within("function")
    is_given = function is not None and root_of(node).value in parameters(function)
    return not is_given or verb in _SAID_TO_A_LOGGER  # a parameter called `log` or `err` may be anything


def is_failure(module: Module, node: Node) -> bool:
    """A statement that reports an error to the caller."""
    if node.kind == "raise":
        return "StopIteration" not in node.text
    value = node.kids[0] if node.kind == "return" else node
    if value.kind == "call" and re.fullmatch(idioms_of(module).failures, dotted(value)):
        return True
    if idioms_of(module).returns_errors_last and node.kind == "return":
        last = value.kids[-1] if value.kind == "seq" and value.kids else value
        return re.fullmatch(_ERROR_VALUE, dotted(last)) is not None or re.match(r"&?\w*Error\{", last.text) is not None
    # A callback that is given an error.
    return value.kind == "call" and len(value.kids) > 1 and _is_new_error(value.kids[1]) and not is_logging(value)


def _is_new_error(node: Node) -> bool:
    return node.kind == "call" and node.value.endswith("Error") and node.raw.kind() == "new_expression"


def names_an_error(text: str) -> bool:
    """`err`, `readErr`, or Go's `werr`."""
    return any(re.fullmatch(r"[a-z]?err(or)?s?", word) for word in words_of(text))


def failures(module: Module, node: Node) -> list[Node]:
    found = [each for each in node.all("raise", "return", "call") if is_failure(module, each)]
    return [each for each in found if each.parent not in found]


def fails(module: Module, block: Node) -> bool:
    return any(is_failure(module, node) for node in statements(block))


def is_unfinished(module: Module, node: Node) -> bool:
    """The error of a stub."""
    return re.search(idioms_of(module).unfinished, node.text) is not None


def rejects(module: Module, block: Node) -> bool:
    """The block fails on purpose, not for want of code."""
    return fails(module, block) and not is_unfinished(module, block)


def calls_a_checker(module: Module, call: Node) -> bool:
    """The call goes to a function of this file that does nothing but reject what is wrong."""
    function = own_callee(module, call)
    if function is None or not any(rejects(module, arm.kids[1]) for arm in function.all("arm")):
        return False
    steps = [step for block in function.all("block") for step in statements(block)]
    return all(is_failure(module, step) or _only_looks(step) for step in steps)


def _only_looks(step: Node) -> bool:
    if step.kind == "assign":
        return step.kids[0].kind == "name" and not step.kids[0].value.startswith(("@", "$"))
    return step.kind in ("choice", "each", "jump", "assert") or (step.kind == "return" and not step.kids[0])


def is_blank(module: Module, node: Node) -> bool:
    """Null, empty, zero, a boolean or a type's default."""
    if node.kind == "seq":
        return all(kid.kind == "name" or is_blank(module, kid) for kid in node.kids) and _ends_blank(module, node)
    value = constant(module, node)
    if value is UNKNOWN or isinstance(value, Symbol):
        wrapped = node.kind == "call" and node.value in ("Ok", "Some") and len(node.kids) == 2
        return is_blank(module, node.kids[1]) if wrapped else re.fullmatch(_DEFAULTS, dotted(node)) is not None
    return particularity(value) == 0 or value != value


def _ends_blank(module: Module, several: Node) -> bool:
    return not several.kids or is_blank(module, several.kids[-1])


def shrugs(module: Module, block: Node) -> bool:
    """A handler that at most logs, and goes on or gives a blank."""
    for node in statements(block):
        value = node.kids[-1] if node.kind in ("return", "assign") else node
        if (
            not (node.kind == "jump" and node.value != "retry")
            and not is_logging(value)
            and not is_blank(module, value)
        ):
            return False
    return True
