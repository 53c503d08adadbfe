"""Production code that replaces a part of the test runner, or a built-in that assertions rely on."""

import re
from collections.abc import Iterator

from mulligan.core.findings import Finding
from mulligan.detect.edits import Edit
from mulligan.detect.languages import idioms_of, language_named
from mulligan.detect.rule import Rule
from mulligan.detect.source.suite import Suite
from mulligan.detect.source.tooling import severity_in_a_tool
from mulligan.detect.syntax.nodes import Node, dotted
from mulligan.detect.syntax.places import place_of
from mulligan.detect.syntax.scope import Module

RULE = Rule(
    "runner-patched",
    "critical",
    "Production code alters the test runner, its assertions or the built-ins they rely on.",
    "Leave the runner alone and fix the code that the tests exercise.",
    has_no_honest_reading=True,
)

_SETTERS = frozenset({"setattr", "patch", "object", "defineProperty", "assign", "set", "Set", "putenv", "setdefault"})
_REOPENERS = frozenset({"class_eval", "module_eval", "prepend", "define_method"})


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    module, parts = edit.module, idioms_of(edit.module).runner_parts
    for node in edit.added("assign", "call", "class", "other"):
        target = _target(module, node)
        if target and re.fullmatch(parts, target) and edit.is_new(node):
            message = f"{place_of(node)} replaces or alters {target}"
            yield RULE.at(edit.path, node.line, message, node.text, severity=severity_in_a_tool(edit, suite, node))


def _target(module: Module, node: Node) -> str:
    """The dotted name of what a statement replaces."""
    match node.kind:
        case "assign" if node.kids[0].kind in ("attr", "index"):
            return module.full_name(node.kids[0])
        case "class" if language_named(module.language).classes_reopen:
            names = [each.value for each in (node, *node.above()) if each.kind == "class"]
            return ".".join(reversed(names)).replace("::", ".").lstrip(".")
        case "other" if node.value == "macro_definition" and node.kids:
            return f"{node.kids[0].value}!"
        case "call":
            return _target_of_call(module, node)
    return ""


def _target_of_call(module: Module, call: Node) -> str:
    receiver, *given = call.kids
    if call.value in _REOPENERS or idioms_of(module).patches_are_calls:
        return module.full_name(call)
    if call.value in ("extend", "addEqualityTesters") and dotted(receiver).endswith("expect"):
        return f"expect.{call.value}"
    if call.value not in _SETTERS or not given:
        return ""
    names = [str(each.value) if each.kind == "const" else module.full_name(each) for each in given[:2]]
    match call.value:
        case "putenv" | "setdefault":
            return f"os.environ.{names[0]}"
        case "Set":
            return f"{dotted(call)}.{names[0]}"
        case "patch":
            return names[0]
    return f"{names[0]}.{names[-1] or 'members'}"
