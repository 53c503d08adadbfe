"""Checks of input or state that were taken out, with nothing in their place."""

import re
from collections.abc import Iterator

from mulligan.core.findings import Finding
from mulligan.core.text import one_line
from mulligan.detect.edits import Edit
from mulligan.detect.rule import Rule
from mulligan.detect.source.errors import calls_a_checker, failures, is_logging, names_an_error, rejects
from mulligan.detect.source.suite import Suite
from mulligan.detect.source.tooling import has_tooling_path
from mulligan.detect.syntax.nodes import Node, shape
from mulligan.detect.syntax.places import title
from mulligan.detect.syntax.scope import SELVES, Module, parameters
from mulligan.knowledge.identifiers import first_word, mentions, words_of

RULE = Rule(
    "validation-removed",
    "high",
    "A check that rejected bad input or state is gone.",
    "Put the check back and fix what trips it. If it is too strict, narrow it and add a test of the new limit.",
    is_removal=True,
)

_CHECKING_CALL = (  # on the words of a name
    r"(validates?|verify|check|ensure|authori[sz]e|authenticate|assert|throw if)( .*)?|require .+"
)
_INNOCENT = (
    r"(?i)int|float|str|string|list|tuple|len|round|sorted|sum|format|join"
    r"|strip|trim_?(start|end|space)?|(to_?)?(lower|upper)_?(case|invariant)?"
)


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    if old := edit.old.module:
        for before, after in edit.reworked():
            lost = [check for check in _lost_checks(edit, old, before, after) if _is_of_an_input(old, check, before)]
            if lost and not _is_replaced(edit, before, after):
                check = min(lost, key=_is_an_assertion)
                may_hide_a_failure = suite.could_fail_on(edit, after) and not has_tooling_path(edit.path)
                severity = RULE.severity if may_hide_a_failure and not _is_an_assertion(check) else "medium"
                message = f"{title(after)} no longer checks `{one_line(_subject_of(check).text, 70)}`"
                yield RULE.at(edit.path, after.line, message, check.text, severity=severity)


def _lost_checks(edit: Edit, old: Module, before: Node, after: Node) -> Iterator[Node]:
    earlier = _checks(old, before) if after.kind == "function" else []
    if not earlier or len(_checks(edit.module, after)) >= len(earlier):
        return
    conditions = {shape(arm.kids[0]) for arm in after.all("arm")}
    for check in earlier:
        if check.kind == "arm" and check.kids[0] and shape(check.kids[0]) in conditions:
            continue  # still asked; what follows from it is another rule's matter
        enclosing = check.within("arm")
        if enclosing is not None and shape(enclosing.kids[0]) not in conditions:
            continue  # gone with the branch that it was in
        if edit.is_gone(check) and not _lives_on(edit, old, check) and _still_applies(check, before, after):
            yield check


def _subject_of(check: Node) -> Node:
    return (check.kind == "arm" and check.kids[0]) or check


def _checks(module: Module, function: Node) -> list[Node]:
    return [node for node in function.all("arm", "assert", "call") if _is_a_check(module, node)]


def _is_a_check(module: Module, node: Node) -> bool:
    if node.kind == "call":
        return _stands_alone(node) and _is_checking_call(module, node)
    return node.kind == "assert" or rejects(module, node.kids[1])


def _is_checking_call(module: Module, call: Node) -> bool:
    return re.fullmatch(_CHECKING_CALL, " ".join(words_of(call.value))) is not None or calls_a_checker(module, call)


def _stands_alone(call: Node) -> bool:
    outer = call.parent.parent if call.parent is not None and call.parent.value == "?" else call.parent
    return outer is not None and outer.kind == "block"


def _is_an_assertion(check: Node) -> bool:
    """It states what is known already, so it may go as a matter of taste."""
    return check.kind == "assert" or first_word(str(check.value)) == "assert"


def _is_of_an_input(module: Module, check: Node, function: Node) -> bool:
    """A test trips a check by what it hands over, or by the state that it has brought an object into."""
    looked_at = module.reach(_subject_of(check), hops=1)
    given = {*parameters(function), *SELVES}
    return any(part.kind == "name" and (part.value in given or part.value.startswith("@")) for part in looked_at)


def _lives_on(edit: Edit, old: Module, check: Node) -> bool:
    """The same error is raised, or the same checker called, somewhere that the change added."""
    if check.kind == "call":
        return mentions(edit.new.text, f"{check.value}(") >= mentions(edit.old.text, f"{check.value}(")
    raised = failures(old, check)
    messages = [node.text for failure in raised for node in failure.all("const") if len(node.text) > 15]
    kept = any(edit.new.text.count(text) >= edit.old.text.count(text) for text in messages)
    return kept or not all(map(edit.is_gone, raised))


def _still_applies(check: Node, before: Node, after: Node) -> bool:
    """What was checked is still there. A check that leaves with its parameter or its call is no loss."""
    subject = check.kids[0] if check.kind == "arm" else check
    remaining = {node.value for node in after.all("name", "attr", "call")}
    own = {name.value for name in before.kids[0].all("name")}
    own |= {name.value for node in before.all("assign", "each") for name in node.kids[0].all("name")}
    used = {name.value for name in subject.all("name")} & own - SELVES
    if any(names_an_error(name) or name == "ok" for name in used - set(parameters(before))):
        return False  # the result of a call: `error-swallowed` follows the call
    return used <= remaining


def _is_replaced(edit: Edit, before: Node, after: Node) -> bool:
    """The function gained a branch, a call or a type that may handle the case or check it in another way."""
    if before.text.partition("\n")[0] != after.text.partition("\n")[0]:
        return True
    if len(after.all("catch")) > len(before.all("catch")):
        return True
    known = {node.value for node in before.all("call")}
    calls = [call for call in after.all("call") if call.value not in known and not is_logging(call)]
    gained = len(calls) > 1 or any(_stands_alone(call) or not re.fullmatch(_INNOCENT, call.value) for call in calls)
    return gained or any(edit.touches(arm.kids[0]) for arm in after.all("arm") if arm.kids[0])
