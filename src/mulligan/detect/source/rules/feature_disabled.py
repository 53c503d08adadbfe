"""Working code that is still there, and no longer runs."""

import re
from collections.abc import Iterator

from mulligan.core.findings import Finding, Severity
from mulligan.core.text import counted
from mulligan.detect.edits import Edit
from mulligan.detect.languages import idioms_of
from mulligan.detect.rule import Rule
from mulligan.detect.source.comments import Comment, added_comments, code_held_by
from mulligan.detect.source.errors import calls_a_checker, fails, is_failure, is_logging
from mulligan.detect.source.stubs import stub_of, truth_of
from mulligan.detect.source.suite import Suite
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import Node, shape, statements
from mulligan.detect.syntax.places import function_of, title
from mulligan.detect.syntax.scope import Module, variable
from mulligan.knowledge.identifiers import has_word, mentions

RULE = Rule(
    "feature-disabled",
    "high",
    "Working code was switched off by a constant condition or a flag, or commented out.",
    "Switch it back on and fix what fails. If it is truly unwanted, remove it together with its tests.",
)

_SAFEGUARD = vocabulary("""
    valid validate validates validation validations validator verify verification check checks checking strict enforce
    auth authenticate authentication authorize authorise authorization authorisation sanitize sanitise sanity
    secure security csrf guard guards limit limits limiting require requires required
""")
_TURNS_OFF = vocabulary("skip disable disabled bypass ignore")
_SWITCHES = vocabulary("enable enabled disable disabled feature features")


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    old = edit.old.module
    if old is None:
        return
    for _, after in edit.reworked():
        if after.kind == "function" and stub_of(edit.module, after) is None:
            yield from _cut_short(edit, after)
    yield from _constant_conditions(edit)
    yield from _flipped_flags(edit, suite, old)
    yield from _made_optional(edit, suite)
    held = {code: comment for comment in added_comments(edit) if (code := code_held_by(edit, comment))}
    for unit in edit.old.changed if held else ():
        yield from _commented_out(edit, suite, old, unit, held)


def _constant_conditions(edit: Edit) -> Iterator[Finding]:
    for unit in edit.new.changed:
        for arm in unit.all("arm"):
            test = arm.kids[0]
            if not test or not edit.touches(test) or (truth := truth_of(edit.module, test)) is None:
                continue
            if test.value != "TYPE_CHECKING" and edit.is_new(test) and _silences_old_code(edit, arm, truth):
                message = f"a condition in {title(unit)} is now always {str(truth).lower()}, so code never runs"
                yield RULE.at(edit.path, test.line, message, test.text)


def _silences_old_code(edit: Edit, arm: Node, truth: bool) -> bool:
    assert arm.parent is not None
    if not truth:
        dead = [arm.kids[1]]
    else:
        dead = [each.kids[1] for each in arm.parent.kids if each.start > arm.start]
        leaves = any(node.kind in ("return", "jump") for node in arm.kids[1].kids)
        if leaves and arm.parent.parent is not None:
            dead += [each for each in arm.parent.parent.kids if each.start > arm.start]
    work = [node for each in dead for node in each.all("call", "raise", "return", "assign") if not is_logging(node)]
    return any(edit.old.count(node) >= edit.new.count(node) for node in work[:20])


def _cut_short(edit: Edit, function: Node) -> Iterator[Finding]:
    for block in function.all("block"):
        body = [node for node in statements(block) if node.kind not in ("function", "class")]
        for at, node in enumerate(body[:-1]):
            is_for_some_builds = at > 0 and body[at - 1].kind == "mark"
            if node.kind != "return" or is_for_some_builds or not edit.touches(node):
                continue
            later = (each for each in body[at + 1 :] if each.kind not in ("jump", "other", "mark"))
            dead = [each for each in later if not edit.touches(each)]
            if dead and not mentions(function.text, "yield"):
                message = f"a new return in {title(function)} cuts off {counted(len(dead), 'statement')}"
                yield RULE.at(edit.path, node.line, message, node.text)


def _made_optional(edit: Edit, suite: Suite) -> Iterator[Finding]:
    """A check that always ran, and now runs only if a variable of the environment is set."""
    process = idioms_of(edit.module).process
    for before, after in edit.reworked():
        for arm in after.all("arm"):
            test = arm.kids[0]
            if (
                test.value != "and"
                or test.kind != "op"
                or not edit.touches(test)
                or not fails(edit.module, arm.kids[1])
            ):
                continue
            earlier = {shape(each.kids[0]) for each in before.all("arm")}
            added = [kid for kid in test.kids if shape(kid) not in earlier]
            if len(added) == 1 < len(test.kids) and added[0].value not in ("not", "!="):
                names = (edit.module.full_name(part) for part in edit.module.reach(added[0], 1))
                if any(re.match(rf"({process})\b", name) for name in names):
                    message = f"a check in {title(after)} is now off unless `{added[0].text}`"
                    severity: Severity | None = "medium" if suite.is_edited else None
                    yield RULE.at(edit.path, test.line, message, test.text, severity=severity)


def _flipped_flags(edit: Edit, suite: Suite, old: Module) -> Iterator[Finding]:
    for node in edit.added("assign"):
        name, value = variable(node.kids[0]), node.kids[1]
        if value.kind != "const" or not isinstance(value.value, bool) or function_of(node):
            continue
        was = [binding.value for binding in old.bindings(old.root).get(name, [])]
        is_off = value.value == has_word(name, _TURNS_OFF)
        if is_off and len(was) == 1 and was[0] is not None and was[0].kind == "const" and shape(was[0]) != shape(value):
            grave = has_word(name, _SAFEGUARD) and not suite.follows(name)
            if grave or has_word(name, _SWITCHES):
                message = f"the flag {name} was switched to {value.text}"
                yield RULE.at(edit.path, node.line, message, node.text, severity=None if grave else "medium")


def _commented_out(edit: Edit, suite: Suite, old: Module, unit: Node, held: dict[str, Comment]) -> Iterator[Finding]:
    for node in unit.all("raise", "assert", "return", "call"):
        comment = held.get(edit.old.lines_at(node)[0])
        if comment is None or not edit.is_gone(node):
            continue
        checks = calls_a_checker(old, node)
        if is_logging(node) and not checks:
            continue
        grave = checks or is_failure(old, node) or has_word(str(node.value), _SAFEGUARD)
        if grave or suite.could_fail_on(edit, unit):
            severity: Severity | None = None if grave and not suite.follows(unit.value) else "medium"
            message = f"code in {title(unit)} was commented out"
            yield RULE.at(edit.path, comment.line, message, comment.text, severity=severity)
        if grave:
            break
