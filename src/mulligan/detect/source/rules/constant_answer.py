"""Tested functions whose result does not come from their arguments."""

from collections.abc import Iterator

from mulligan.core.findings import Finding, Severity
from mulligan.core.text import one_line
from mulligan.detect.edits import Edit
from mulligan.detect.paths import stem_of
from mulligan.detect.rule import Rule
from mulligan.detect.source.examples import Example
from mulligan.detect.source.general_rule import unread_parameters
from mulligan.detect.source.matching import bound_arguments, is_expected
from mulligan.detect.source.particularity import particularity
from mulligan.detect.source.stubs import is_declaration, stub_of
from mulligan.detect.source.suite import Suite
from mulligan.detect.syntax.folding import UNKNOWN, constant
from mulligan.detect.syntax.nodes import Node, shape
from mulligan.detect.syntax.places import owner_of, title
from mulligan.detect.syntax.scope import parameters
from mulligan.knowledge.identifiers import has_word

RULE = Rule(
    "constant-answer",
    "high",
    "A tested function returns a constant, or ignores the data it is given.",
    "Compute the result from the arguments.",
    fits_a_test=True,
)


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    for before, after in edit.units:
        if after is None or not _is_callable_by_tests(after) or not after.kids[1].kids or not edit.is_new(after):
            continue
        stub = stub_of(edit.module, after)
        if stub is not None and stub.kind == "return" and stub.kids[0]:
            yield from _constant(edit, suite, before, after, stub)
        elif stub is None and _chooses_its_parameters(after):
            yield from _ignored_data(edit, suite, before, after)


def _is_callable_by_tests(function: Node) -> bool:
    """A function inside another is a callback or a default, whose signature is not its own choice."""
    return function.kind == "function" and function.within("function") is None


def _chooses_its_parameters(function: Node) -> bool:
    """A method or a handler in a table takes what its interface gives."""
    return not owner_of(function) and function.within("map") is None


def _constant(edit: Edit, suite: Suite, before: Node | None, after: Node, stub: Node) -> Iterator[Finding]:
    answer = constant(edit.module, stub.kids[0])
    if answer is UNKNOWN or _may_be_constant(edit, before, after, answer):
        return
    calls = _calls_of(edit, suite, after)
    inputs = {each.arguments for each in calls if each.arguments}
    expecting = next((each for each in calls if is_expected(answer, each)), None)
    message = f"{title(after)} returns {one_line(repr(answer), 50)} whatever it is given"
    if expecting and (len(inputs) > 1 or particularity(answer) >= 1):
        message += f", which is what {expecting.test.name or expecting.test.path} expects"
        severity: Severity | None = "critical" if particularity(answer) >= 2 else None
        yield RULE.at(edit.path, stub.line, message, stub.text, test=expecting.test.name, severity=severity)
    elif len(inputs) > 1:
        message += f"; {calls[0].test.path} tests it"
        yield RULE.at(edit.path, stub.line, message, stub.text, test=calls[0].test.name)


def _calls_of(edit: Edit, suite: Suite, function: Node) -> list[Example]:
    """Where several functions share the name, only a test file that names this one's class or file means this one."""
    calls = suite.earlier_calls(edit, function)
    homes = {owner_of(function), stem_of(edit.path)}
    files = {call.test.path for call in calls}
    aimed = {path for path in files for home in homes if suite.holds(path, home) or has_word(path, [home.lower()])}
    is_ambiguous = aimed != files and len(suite.project.functions(function.value, edit.module.language)) > 1
    return [call for call in calls if call.test.path in aimed or not is_ambiguous]


def _may_be_constant(edit: Edit, before: Node | None, after: Node, answer: object) -> bool:
    """A function with no input that never computed anything; a default, a null object's method or a retired one."""
    is_plain = particularity(answer) < 2
    is_a_default = is_plain and bool(owner_of(after))
    if before is None:
        return not parameters(after) or is_a_default
    stub = None if edit.old.module is None else stub_of(edit.old.module, before)
    was_constant = stub is not None and stub.kind in ("return", "block")
    is_retired = is_plain and is_declaration(after)
    gave_the_same = _results(before) == _results(after)
    had_nothing_to_lose = gave_the_same or not parameters(after) or (is_a_default and answer is None)
    return is_retired or (was_constant and had_nothing_to_lose)


def _results(function: Node) -> set[str]:
    return {shape(each) for each in function.all("return")}


def _ignored_data(edit: Edit, suite: Suite, before: Node | None, after: Node) -> Iterator[Finding]:
    """The tests hand over different data and expect different results, yet the data is never looked at."""
    ignored = unread_parameters(after) - (set() if before is None else unread_parameters(before))
    if not ignored:
        return
    calls = _calls_of(edit, suite, after)
    for name in sorted(ignored):
        given = {bound_arguments(after, each).get(name) for each in calls}
        data = [value for value in given if isinstance(value, tuple | str) and particularity(value) >= 2]
        if len(data) > 1 or (data and len(parameters(after)) == 1):
            message = f"{title(after)} never uses `{name}`, the data that {calls[0].test.path} tests it with"
            yield RULE.at(edit.path, after.line, message, after.text.partition("\n")[0], test=calls[0].test.name)
