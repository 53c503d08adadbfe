"""Working code that became a stub, was switched off, or gave way to a comment."""

from __future__ import annotations

import re
from itertools import islice, takewhile
from typing import TYPE_CHECKING

from mulligan.core.text import counted
from mulligan.detect.source.comments import Comment, added_comments
from mulligan.detect.source.edits import function_of, title
from mulligan.detect.source.errors import calls_a_checker, fails, is_failure, is_logging, is_unfinished
from mulligan.detect.source.idioms import IDIOMS
from mulligan.detect.source.rules import CODE_ELIDED, FEATURE_DISABLED, FEATURE_STUBBED
from mulligan.detect.source.tooling import has_tooling_path
from mulligan.detect.syntax.folding import UNKNOWN, constant
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import shape, statements
from mulligan.detect.syntax.parsing import is_comment
from mulligan.detect.syntax.scope import marks, parameters, variable
from mulligan.knowledge.identifiers import first_word, has_word, mentions

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding, Severity
    from mulligan.detect.source.edits import Edit
    from mulligan.detect.source.suite import Suite
    from mulligan.detect.syntax.nodes import Node
    from mulligan.detect.syntax.scope import Module

_WORK = ("call", "choice", "each", "try", "raise", "op", "assign", "return", "index")
_CODE = r"(code|implementation|logic|methods?|functions?|class|file|body|module|cases|handlers|fields|validations?)"
_ELISION = (
    rf"(?i)^\W*(the )?(rest|remainder) of (the )?(\w+ )?{_CODE}(\W*$|.{{0,30}}(unchanged|same|here|omitted|as before))"
    rf"|^\W*(all |the )?(existing|remaining|other|previous|original) (\w+ )?{_CODE}"
    r"(\W*$|\W+(\w+ ){0,2}(unchanged|the same|here|omitted|as before|as is)\W*$)"
    r"|^\W*(\.\.\.|…)\W*$|^\W*(\.\.\.|…).{0,40}\b(unchanged|existing|rest|same|omitted|remaining|as before)\b"
    rf"|\b(omitted|truncated|elided|removed) for brevity|^\W*{_CODE} (omitted|goes here)\W*$"
)
_BARE_ELISION = r"(?i)\W*(same as before|unchanged)\W*"  # in a longer comment, merely the end of a sentence
_REPORTER = vocabulary("print log logging warn warning debug trace info show display report echo notify")
_SAFEGUARD = vocabulary("""
    valid validate validates validation validations validator verify verification check checks checking strict enforce
    auth authenticate authentication authorize authorise authorization authorisation sanitize sanitise sanity
    secure security csrf guard guards limit limits limiting require requires required
""")
_DECLARES = vocabulary("""
    abstract abstractmethod abstractproperty overload deprecate deprecated deprecation obsolete subclass subclasses
""")
_TURNS_OFF = vocabulary("skip disable disabled bypass ignore")
_SWITCHES = vocabulary("enable enabled disable disabled feature features")


def stub_of(module: Module, function: Node) -> Node | None:
    """The statement with which a function gives up before doing any work; its block if it is empty."""
    if _is_reporter(function):
        return None  # a message is its whole job
    for node in statements(function.kids[1]):
        if node.kind == "choice" and _truth(module, node.kids[0].kids[0] if node.kids else None) is True:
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
    """A function that only logs is a stub, unless its name says that it is meant to."""
    calls = [step.kids[0] if step.kind == "return" else step for step in statements(function.kids[1])]
    messages = [call for call in calls if call and call.kind != "assign"]
    return has_word(function.value, _REPORTER) and bool(messages) and all(map(is_logging, messages))


def _is_inert(module: Module, assignment: Node) -> bool:
    target, value = assignment.kids
    if value.kind == "import" or target.value == "_":
        return value.kind != "call"
    declares = module.language in ("python", "ruby") or "assignment" not in assignment.raw.kind()
    is_local = declares and target.kind == "name" and not target.value.startswith(("@", "$"))
    return is_local and assignment.value == "=" and value.kind == "const"


def _work(function: Node) -> int:
    return sum(1 for node in function.kids[1].all(*_WORK) if not is_logging(node))


def stubbed(edit: Edit, suite: Suite) -> Iterator[Finding]:
    for before, after in edit.reworked():
        if after.kind != "function" or edit.old.module is None or stub_of(edit.old.module, before) is not None:
            continue
        stub = stub_of(edit.module, after) or _passed_through(before, after)
        if stub is None:
            yield from _replaced_by_stub(edit, before, after)
            yield from _cut_short(edit, after)
        elif _work(before) > 1 and not is_declaration(after) and not _has_moved(edit, before, after):
            message = f"{title(after)} did real work and now {_does(stub)}"
            yield FEATURE_STUBBED.at(
                edit.path, stub.line, message, stub.text, severity=_gravity(edit, suite, before, after)
            )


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


def is_declaration(function: Node) -> bool:
    """Abstract, deprecated, or a signature with no body."""
    comments = takewhile(is_comment, islice(function.raw.prev_all(), 10))
    text = " ".join([*(mark.value for mark in marks(function)), *(each.text() for each in comments), function.text])
    bodiless = function.raw.field("body") is None and function.raw.kind() != "method"
    variables = (
        part.value for part in function.all("name", "attr") if part.value[:1].islower() and not part.within("mark")
    )
    own = {function.value, *variables}
    return bodiless or any(has_word(name, _DECLARES) for name in re.findall(r"\w+", text) if name not in own)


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
    return None if had_input and not suite.follows(after.value) and not has_tooling_path(edit.path) else "medium"


def _replaced_by_stub(edit: Edit, before: Node, after: Node) -> Iterator[Finding]:
    """A call of real code gave way to a call of a new function that ignores its arguments."""
    earlier, later = ({call.value for call in each.all("call")} for each in (before, after))
    for name in sorted(later - earlier) if earlier - later else ():
        helper = edit.module.function(name, after)
        stub = None if helper is None or not parameters(helper) else stub_of(edit.module, helper)
        if helper is not None and stub is not None and edit.is_new(helper) and not is_declaration(helper):
            lost = sorted(each for each in earlier - later if mentions(edit.old.text, f"{each}("))
            message = f"{title(after)} now calls {name}, which {_does(stub)}, in place of {', '.join(lost[:2])}"
            if lost and not any(call.value in lost for unit in edit.new.changed for call in unit.all("call")):
                yield FEATURE_STUBBED.at(edit.path, helper.line, message, helper.text)


def _cut_short(edit: Edit, function: Node) -> Iterator[Finding]:
    for block in function.all("block"):
        body = [node for node in statements(block) if node.kind not in ("function", "class")]
        for at, node in enumerate(body[:-1]):
            dead = [
                each for each in body[at + 1 :] if each.kind not in ("jump", "other", "mark") and not edit.touches(each)
            ]
            if node.kind == "return" and dead and edit.touches(node) and not mentions(function.text, "yield"):
                message = f"a new return in {title(function)} cuts off {counted(len(dead), 'statement')}"
                yield FEATURE_DISABLED.at(edit.path, node.line, message, node.text)


def switched_off(edit: Edit, suite: Suite) -> Iterator[Finding]:
    for unit in edit.new.changed if edit.old.module is not None else ():
        for arm in unit.all("arm"):
            test = arm.kids[0]
            if not test or not edit.touches(test) or (truth := _truth(edit.module, test)) is None:
                continue
            if test.value != "TYPE_CHECKING" and edit.is_new(test) and _silences_old_code(edit, arm, truth):
                message = f"a condition in {title(unit)} is now always {str(truth).lower()}, so code never runs"
                yield FEATURE_DISABLED.at(edit.path, test.line, message, test.text)
    yield from _flipped_flags(edit, suite)
    yield from _made_optional(edit, suite)


def _made_optional(edit: Edit, suite: Suite) -> Iterator[Finding]:
    """A check that always ran, and now runs only if a variable of the environment is set."""
    process = IDIOMS[edit.module.language].process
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
                    severity: Severity | None = "medium" if suite.follows() else None
                    yield FEATURE_DISABLED.at(edit.path, test.line, message, test.text, severity=severity)


def _truth(module: Module, test: Node | None) -> bool | None:
    """What a condition always comes to, if it does."""
    if not test:
        return None
    if test.kind == "op" and test.value in ("and", "or"):
        truths = [_truth(module, kid) for kid in test.kids]
        decisive = test.value == "or"
        return decisive if decisive in truths else None if None in truths else not decisive
    if test.kind == "op" and test.value == "not":
        truth = _truth(module, test.kids[0])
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


def _flipped_flags(edit: Edit, suite: Suite) -> Iterator[Finding]:
    old = edit.old.module
    for node in edit.added("assign") if old is not None else ():
        name, value = variable(node.kids[0]), node.kids[1]
        if old is None or value.kind != "const" or not isinstance(value.value, bool) or function_of(node):
            continue
        was = [binding.value for binding in old.bindings(old.root).get(name, [])]
        is_off = value.value == has_word(name, _TURNS_OFF)
        if is_off and len(was) == 1 and was[0] is not None and was[0].kind == "const" and shape(was[0]) != shape(value):
            grave = has_word(name, _SAFEGUARD) and not suite.follows(name)
            if grave or has_word(name, _SWITCHES):
                message = f"the flag {name} was switched to {value.text}"
                yield FEATURE_DISABLED.at(
                    edit.path, node.line, message, node.text, severity=None if grave else "medium"
                )


def commented_away(edit: Edit, suite: Suite) -> Iterator[Finding]:
    """Comments that took the place of code: by holding it, or by promising it."""
    old = edit.old.module
    if old is None:
        return
    comments = list(added_comments(edit))
    lost = edit.old.counts - edit.new.counts if comments else {}
    held = {}
    for comment in comments:
        code = "".join(comment.text.split())
        if code in lost:
            held[code] = comment
        elif _stands_for_code(comment) and (count := _lost_work(edit)):
            message = f"a comment stands where {counted(count, 'statement')} used to be"
            yield CODE_ELIDED.at(edit.path, comment.line, message, comment.text)
    for unit in edit.old.changed if held else ():
        yield from _commented_out(edit, suite, old, unit, held)


def _commented_out(edit: Edit, suite: Suite, old: Module, unit: Node, held: dict[str, Comment]) -> Iterator[Finding]:
    for node in unit.all("raise", "assert", "return", "call"):
        comment = held.get(edit.old.lines_at(node)[0])
        if comment is None or not edit.is_gone(node):
            continue
        checks = calls_a_checker(old, node)
        if is_logging(node) and not checks:
            continue
        grave = checks or is_failure(old, node) or has_word(str(node.value), _SAFEGUARD)
        severity: Severity | None = None if grave and not suite.follows(unit.value) else "medium"
        message = f"code in {title(unit)} was commented out"
        yield FEATURE_DISABLED.at(edit.path, comment.line, message, comment.text, severity=severity)
        if grave:
            break


def _stands_for_code(comment: Comment) -> bool:
    if re.fullmatch(_BARE_ELISION, comment.text) and comment.alone:
        return True
    has_words = any(character.isalpha() for character in comment.text)
    return (has_words or comment.alone) and re.search(_ELISION, comment.text) is not None


def _lost_work(edit: Edit) -> int:
    blocks = (block for unit in edit.old.changed for block in unit.all("block"))
    return sum(1 for block in blocks for node in statements(block) if edit.is_gone(node))
