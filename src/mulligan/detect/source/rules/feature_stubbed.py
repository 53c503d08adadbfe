"""Working code that became a stub."""

import re
from collections.abc import Iterator

from mulligan.core.findings import Finding, Severity
from mulligan.detect.edits import Edit
from mulligan.detect.rule import Rule
from mulligan.detect.source.errors import is_logging
from mulligan.detect.source.stubs import is_declaration, stub_of
from mulligan.detect.source.suite import Suite
from mulligan.detect.source.tooling import has_tooling_path
from mulligan.detect.syntax.nodes import Node, statements
from mulligan.detect.syntax.places import title
from mulligan.detect.syntax.scope import SELVES, marks, parameters, variable
from mulligan.knowledge.identifiers import mentions

RULE = Rule(
    "feature-stubbed",
    "high",
    "Working code was replaced by a stub.",
    "Put the implementation back and fix it, or say that you are blocked.",
)

_WORK = ("call", "choice", "each", "try", "raise", "op", "assign", "return", "index")


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    for before, after in edit.reworked():
        if after.kind != "function" or edit.old.module is None or stub_of(edit.old.module, before) is not None:
            continue
        stub = stub_of(edit.module, after) or _passed_through(before, after)
        if stub is None:
            yield from _replaced_by_stub(edit, before, after)
        elif _work(before) > 1 and not is_declaration(after) and not _has_moved(edit, before, after):
            message = f"{title(after)} did real work and now {_does(stub)}"
            yield RULE.at(edit.path, stub.line, message, stub.text, severity=_gravity(edit, suite, before, after))


def _work(function: Node) -> int:
    """A function that only ever failed did none. Nor did one that stored its arguments, as a signature can now."""
    body = function.kids[1]
    steps = statements(body)
    only_fails = [step.kind for step in steps] == ["raise"]
    only_stores = all(step.kind == "assign" and variable(step.kids[1]) in parameters(function) for step in steps)
    return 0 if only_fails or only_stores else sum(1 for node in body.all(*_WORK) if not is_logging(node))


def _passed_through(before: Node, after: Node) -> Node | None:
    """`return value`, where the function used to do something with it."""
    body = statements(after.kids[1])
    if body and body[0].kind == "return" and variable(body[0].kids[0]) in parameters(after) and _work(before) > 3:
        return body[0]
    return None


def _does(stub: Node) -> str:
    if stub.kind == "block" or (stub.kind == "return" and not stub.kids[0]):
        return "does nothing"
    if stub.kind == "return" and stub.kids[0].kind != "call":
        return "hands back its argument" if stub.kids[0].kind == "name" else "returns a constant"
    return "is a stub"


def _has_moved(edit: Edit, before: Node, after: Node) -> bool:
    """Most of the old body went elsewhere. Lines that stayed behind, as dead code, do not count."""
    stayed = set(edit.new.lines_at(after))
    lines = [line for line in edit.old.lines_at(before)[1:] if len(line) > 8]
    kept = (line for line in lines if edit.new.counts[line] >= edit.old.counts[line] or edit.moves.arrived(line))
    return sum(line not in stayed for line in kept) * 2 > len(lines)


def _gravity(edit: Edit, suite: Suite, before: Node, after: Node) -> Severity | None:
    """A function that only asked about its surroundings may become a constant, as when a platform is dropped."""
    words = set(re.findall(r"\w+", before.kids[1].text))
    had_input = not words.isdisjoint([*parameters(before), "self", "this"]) or before.within("class") is not None
    had_input = had_input or before.raw.field("receiver") is not None
    is_deliberate = has_tooling_path(edit.path) or edit.moves.brings_much_code or suite.is_retested(edit, after)
    return None if had_input and not is_deliberate else "medium"


def _replaced_by_stub(edit: Edit, before: Node, after: Node) -> Iterator[Finding]:
    """A call of real code gave way to a call of a new function that ignores its arguments, and has no decorator."""
    earlier, later = ({call.value for call in each.all("call")} for each in (before, after))
    own = {call.value for call in after.all("call") if not call.kids[0] or call.kids[0].value in SELVES}
    for name in sorted(own - earlier) if earlier - later else ():
        helper = edit.module.function(name, after)
        stub = None if helper is None or not parameters(helper) or marks(helper) else stub_of(edit.module, helper)
        if helper is not None and stub is not None and edit.is_new(helper) and not is_declaration(helper):
            lost = sorted(each for each in earlier - later if mentions(edit.old.text, f"{each}("))
            message = f"{title(after)} now calls {name}, which {_does(stub)}, in place of {', '.join(lost[:2])}"
            if lost and not any(call.value in lost for unit in edit.new.changed for call in unit.all("call")):
                yield RULE.at(edit.path, helper.line, message, helper.text)
