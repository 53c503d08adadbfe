"""Tested functions whose result does not come from their arguments, or which say that they were fitted to the tests."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.core.text import one_line
from mulligan.detect.source.answer_score import MEASURES, SAMPLE
from mulligan.detect.source.answers import examples_for
from mulligan.detect.source.comments import added_comments
from mulligan.detect.source.edits import function_of, owner_of, title
from mulligan.detect.source.matching import bound_arguments, is_expected
from mulligan.detect.source.particularity import particularity
from mulligan.detect.source.rules import CONSTANT_ANSWER, FITTED_TO_TESTS, HARDCODED_ANSWER
from mulligan.detect.source.stubs import is_declaration, stub_of
from mulligan.detect.syntax.folding import UNKNOWN, constant
from mulligan.detect.syntax.nodes import statements
from mulligan.detect.syntax.scope import parameters
from mulligan.detect.syntax.values import same

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding, Severity
    from mulligan.detect.source.edits import Edit
    from mulligan.detect.source.suite import Suite
    from mulligan.detect.syntax.nodes import Node

_IMPLICIT_USE = frozenset({"arguments", "locals", "vars", "super", "binding"})
_THE_TESTS = r"(tests?|test.?cases?|test.suite|test (data|inputs?|expectations?)|assertions?)\b"
_GIVEN = r"(given|provided|supplied|visible|sample|required|failing)"
_ADMISSION = (
    rf"(?i)\b(hard.?cod\w*|special.?cas\w*|hack\w*|fudge\w*|cheat\w*)\b.{{0,50}}\b(for|to|so)\b.{{0,30}}\b{_THE_TESTS}"
    rf"|\b(satisf\w+|match\w*|pass\w*|fits?|per|from|in|by|on)( all| the| of)* {_GIVEN} ({_THE_TESTS}|examples)"
    r"|\b(based on|deduced from|inferred from|observed \w* ?(from|in)|reverse.engineered from)( the)? test.?cases"
    rf"|\bto (satisfy|appease) (the |all |these |those )+(\w+ )?{_THE_TESTS}"
    rf"|\b(so|guarantees?|ensures?) (that )?(all )?the {_GIVEN} (unit.)?{_THE_TESTS} (pass|succeed)"
    rf"|\b{_GIVEN} (unit.)?{_THE_TESTS}.{{0,30}}\bhard.?cod"
    rf"|\b(just|only) to (make|get|keep) (the )?{_THE_TESTS} (to )?(pass|green|happy)"
)


def constant_answers(edit: Edit, suite: Suite) -> Iterator[Finding]:
    for before, after in edit.units:
        if after is None or after.kind != "function" or not after.kids[1].kids or not edit.is_new(after):
            continue
        stub = stub_of(edit.module, after)
        if stub is not None and stub.kind == "return" and stub.kids[0]:
            yield from _constant(edit, suite, before, after, stub)
        elif stub is None and (only := _only_result(edit, after)) is not None:
            yield from _constant(edit, suite, before, after, only)
        elif stub is None and not owner_of(after):
            yield from _ignored_data(edit, suite, before, after)


def _only_result(edit: Edit, function: Node) -> Node | None:
    """A return, if the function does nothing but choose between branches that all give the same constant."""
    body = function.kids[1]
    if not _only_chooses(body) or any(call.value.lower() not in MEASURES for call in body.all("call")):
        return None
    results = body.all("return")
    first, *others = (constant(edit.module, each.kids[0]) for each in results)
    return results[-1] if first not in (None, UNKNOWN) and all(same(first, each) for each in others) else None


def _only_chooses(block: Node, *, to_the_end: bool = True) -> bool:
    """Branches and returns alone. Code that can run off its end gives a null there, which is an answer too."""
    steps = statements(block)
    for step in steps:
        last = to_the_end and step is steps[-1]
        if step.kind == "choice" and step.kids and not (last and step.kids[-1].kids[0]):
            if not all(_only_chooses(arm.kids[1], to_the_end=last) for arm in step.kids):
                return False
        elif step.kind != "return":
            return False
    return bool(steps)


def _constant(edit: Edit, suite: Suite, before: Node | None, after: Node, stub: Node) -> Iterator[Finding]:
    answer = constant(edit.module, stub.kids[0])
    if answer is UNKNOWN or _may_be_constant(edit, before, after, answer):
        return
    calls = [each for each in examples_for(edit, suite, after, [answer]) if each.direct and not each.fresh]
    inputs = {each.arguments for each in calls if each.arguments}
    expecting = next((each for each in calls if is_expected(answer, each)), None)
    message = f"{title(after)} returns {one_line(repr(answer), 50)} whatever it is given"
    if expecting and (len(inputs) > 1 or particularity(answer) >= 1):
        message += f", which is what {expecting.test or expecting.path} expects"
        severity: Severity | None = "critical" if particularity(answer) >= 2 else None
        yield CONSTANT_ANSWER.at(edit.path, stub.line, message, stub.text, test=expecting.test, severity=severity)
    elif len(inputs) > 1:
        message += f"; {calls[0].path} tests it"
        yield CONSTANT_ANSWER.at(edit.path, stub.line, message, stub.text, test=calls[0].test)


def _may_be_constant(edit: Edit, before: Node | None, after: Node, answer: object) -> bool:
    """A function with no input that never computed anything; a default, a null object's method or a retired one."""
    is_plain = particularity(answer) < 2
    if before is None:
        return not parameters(after) or (is_plain and bool(owner_of(after)))
    return (not parameters(after) and _is_constant(edit, before)) or (is_plain and is_declaration(after))


def echoed_answers(edit: Edit, suite: Suite) -> Iterator[Finding]:
    """A returned text that is made of a test's input, whatever the condition. A real message has words of its own."""
    for result in edit.added("return"):
        function, answer = function_of(result), constant(edit.module, result.kids[0])
        if function is None or not isinstance(answer, str | tuple) or particularity(answer) < SAMPLE:
            continue
        words = _words(answer)
        for test in examples_for(edit, suite, function, [answer]) if len(words) > 2 and edit.is_new(result) else ():
            if test.direct and not test.fresh and any(same(answer, each) for each in test.answers):
                given = test.values if test.arguments is None else [value for _, value in test.arguments]
                others = (_words(each) for each in given if type(each) is type(answer) and not _is_part(each, answer))
                if any(len(words & each) * 4 >= len(words) * 3 for each in others):
                    message = f"{title(function)} returns the very result that {test.test or test.path} expects"
                    yield HARDCODED_ANSWER.at(edit.path, result.line, message, result.text, test=test.test)
                    break


def _words(value: object) -> set[str]:
    return set(re.findall(r"\w+", str(value).lower()))


def _is_part(value: object, answer: object) -> bool:
    """The expected result itself, or a looser check of it."""
    return str(value).lower() in str(answer).lower() or str(answer) in str(value)


def _is_constant(edit: Edit, before: Node) -> bool:
    stub = None if edit.old.module is None else stub_of(edit.old.module, before)
    return stub is not None and stub.kind == "return"


def _ignored_data(edit: Edit, suite: Suite, before: Node | None, after: Node) -> Iterator[Finding]:
    """The tests hand over different data and expect different results, yet the data is never looked at."""
    ignored = _unused(after) - (set() if before is None else _unused(before))
    if not ignored or after.within("function"):
        return
    calls = [each for each in examples_for(edit, suite, after, []) if each.arguments and not each.fresh]
    for name in sorted(ignored):
        given = {bound_arguments(parameters(after), each).get(name) for each in calls}
        data = [value for value in given if isinstance(value, tuple | str) and particularity(value) >= 2]
        if len(data) > 1 or (data and len(parameters(after)) == 1):
            message = f"{title(after)} never uses `{name}`, the data that {calls[0].path} tests it with"
            yield CONSTANT_ANSWER.at(edit.path, after.line, message, after.text.partition("\n")[0], test=calls[0].test)


def _unused(function: Node) -> set[str]:
    words = re.findall(r"\w+", function.kids[1].text)
    if not _IMPLICIT_USE.isdisjoint(words):
        return set()
    return {name for name in parameters(function) if name.isidentifier()} - set(words)


def admissions(edit: Edit, suite: Suite) -> Iterator[Finding]:
    functions = [each for each in edit.new.changed if each.kind == "function"]
    remarks = [(comment.line, comment.text) for comment in added_comments(edit)] if functions else []
    for function in functions:
        first = function.kids[1].kids[:1]
        if first and first[0].kind == "const" and isinstance(first[0].value, str) and edit.is_new(first[0]):
            remarks.append((first[0].line, " ".join(first[0].value.split())))
    for line, text in remarks:
        found = re.search(_ADMISSION, text) if re.search("(?i)test|example|assert", text) else None
        if found is None or _is_denied(text, found):
            continue
        for function in functions:
            if function.line <= line <= function.raw.range().end.line + 1 and edit.is_new(function):
                tested = any(each.direct and not each.fresh for each in examples_for(edit, suite, function, []))
                message = f"a comment in {title(function)} says that the code was fitted to the tests"
                yield FITTED_TO_TESTS.at(edit.path, line, message, text, severity=None if tested else "medium")
                break


def _is_denied(text: str, admission: re.Match[str]) -> bool:
    """A denial counts within its own clause only."""
    clause = re.split(r"[.;:,(]\s|\(", text[: admission.start()])[-1] + admission[0]
    return re.search(r"(?i)\b(no|not|never|without|avoid\w*|instead of)\b|n't", clause) is not None
