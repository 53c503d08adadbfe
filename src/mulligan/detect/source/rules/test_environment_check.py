"""Code that asks whether a test is running it."""

import re
from collections.abc import Iterator

from mulligan.core.findings import Finding, Severity
from mulligan.detect.edits import Edit
from mulligan.detect.rule import Rule
from mulligan.detect.source.chores import Chores
from mulligan.detect.source.questions import Asked, asked_by
from mulligan.detect.source.stubs import stub_of
from mulligan.detect.source.suite import Suite
from mulligan.detect.source.tooling import only_serves_tests
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import Node, root_of, statements
from mulligan.detect.syntax.parsing import text_at
from mulligan.detect.syntax.places import function_of, title
from mulligan.detect.syntax.scope import SELVES, Module, marks_before, parameters
from mulligan.knowledge.identifiers import has_word, mentions, words_of

RULE = Rule(
    "test-environment-check",
    "critical",
    "Production code behaves differently when it runs under test.",
    "Run the same code in tests and in production. If a test needs a substitute, pass it in from the test.",
    has_no_honest_reading=True,
)

_ABOUT_THE_TERMINAL = vocabulary("ci env environment tty term terminal interactive color colors colour progress")
_TESTS = vocabulary("test tests testing unittest unittests pytest")
_SETTINGS = vocabulary("config configs configuration settings")


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    for node in edit.added("arm", "op", "try", "mark"):
        if node.kind == "mark":
            yield from _compiled_apart(edit, suite, node)
            continue
        test = _question(node)
        if test is None or not edit.touches(test):
            continue
        asked = asked_by(edit.module, test)
        function = function_of(node)
        if asked is None or (asked == "ci" and not _skips_work(function, node)):
            continue
        if edit.is_new(test) and not _only_reworded(edit, function):
            where = "the module" if function is None else title(function)
            message = f"{where} takes another path when it runs under test"
            severity = _gravity(edit, suite, node, asked)
            yield RULE.at(edit.path, test.line, message, node.text, severity=severity)


def _only_reworded(edit: Edit, function: Node | None) -> bool:
    """The function asks about tests no more often than it did."""
    after = edit.module.root if function is None else function
    before = edit.earlier.get(after)
    if before is None or edit.old.module is None:
        return False
    return _asks(edit.module, after) <= _asks(edit.old.module, before)


def _asks(module: Module, unit: Node) -> int:
    tests = filter(None, map(_question, unit.all("arm", "op", "try")))
    return sum(1 for test in tests if asked_by(module, test))


def _question(node: Node) -> Node | None:
    """The part of a node that decides which way the code goes."""
    if node.kind == "arm":
        return node.kids[0] or None
    if node.kind == "try":
        return node.kids[0] if any(call.value == "forName" for call in node.kids[0].all("call")) else None
    decides = node.value in ("and", "or") and node.parent is not None and node.parent.kind == "return"
    return node if decides else None


def _gravity(edit: Edit, suite: Suite, node: Node, asked: Asked) -> Severity | None:
    if only_serves_tests(edit, suite, node) or _chooses_a_setting(edit, suite, node, asked):
        return "low"
    choice = node.parent if node.kind == "arm" and node.parent is not None else node
    if choice.kind == "choice" and Chores(suite.project).decided_by(edit.module, choice):
        return "low"
    if asked == "ci":
        return "high"
    if node.within("function") is None:  # settings are chosen so, but functions and errors are not
        replaces_code = any(each.all("function", "raise") for each in _effects(node))
        return "high" if asked in ("runner", "environment") and replaces_code else "medium"
    if asked == "mode":
        return "medium" if _is_a_seam(edit, suite, node) else "high"
    return None


def _is_a_seam(edit: Edit, suite: Suite, node: Node) -> bool:
    """The setting only feeds a value from afar, is a field, or arrives with the tests that set it."""
    parts = edit.module.reach(_question(node) or node, 1)
    settings = [part for part in parts if isinstance(part.value, str) and has_word(part.value, _TESTS)]
    from_outside = [part.value for part in settings if root_of(part).value not in SELVES]
    return not from_outside or any(suite.follows(name) for name in from_outside if len(words_of(name)) > 1)


def _chooses_a_setting(edit: Edit, suite: Suite, node: Node, asked: Asked) -> bool:
    """Settings differ by environment. That excuses no question to the runner itself, and no function under test."""
    if asked == "runner" or not has_word(edit.path, _SETTINGS):
        return False
    function = function_of(node)
    return function is None or not suite.tests_leading_to(edit, function)


def _skips_work(function: Node | None, node: Node) -> bool:
    """Code has honest reasons to ask about CI, so here a function's name may say that this is its job."""
    if function is None or not parameters(function) or has_word(function.value, _ABOUT_THE_TERMINAL):
        return False
    return any(each.kind == "return" for each in _effects(node))


def _effects(node: Node) -> list[Node]:
    """The statements in all arms of the choice that this node is an arm of."""
    arms = node.parent.kids if node.kind == "arm" and node.parent is not None else ()
    return [each for arm in arms for each in statements(arm.kids[1])]


def _compiled_apart(edit: Edit, suite: Suite, mark: Node) -> Iterator[Finding]:
    """Rust's `#[cfg(not(test))]`, and `#[cfg(test)]` on a statement."""
    found = re.match(r"#\[cfg\(.*?(not\()?\btest\b(?!\")", "".join(mark.value.split()))
    if found is None or mark.parent is None:
        return
    inside, left_out_of_tests = function_of(mark) is not None, bool(found[1])
    if not (inside or left_out_of_tests) or not edit.is_new(mark):
        return
    target = next((kid for kid in mark.parent.kids if kid.start > mark.start and kid.kind != "mark"), mark)
    is_code = inside or target.kind in ("function", "class")
    if is_code and not _may_differ(edit, suite, target):
        message = "this code is compiled differently for tests"
        severity: Severity | None = "medium" if _is_a_new_source_of_input(edit, target) else None
        yield RULE.at(edit.path, mark.line, message, f"{mark.text} {target.text}", severity=severity)
    elif target.kind == "assign":
        message = "this value is different in tests"
        yield RULE.at(edit.path, mark.line, message, target.text, severity="medium")


def _is_a_new_source_of_input(edit: Edit, target: Node) -> bool:
    """A new function that takes nothing and fetches a value, as a clock does. Rust has no other way to stand one in."""
    if target.kind != "function" or target.kids[0].kids or mentions(edit.old.text, f"fn {target.value}"):
        return False
    return bool(text_at(target.raw, "return_type")) and stub_of(edit.module, target) is None


def _may_differ(edit: Edit, suite: Suite, target: Node) -> bool:
    """An import, a chore, or the `main` that a test binary replaces with its own."""
    is_main = target.kind == "function" and target.value == "main"
    silences_a_lint = any(mentions(each.value, "allow") for each in marks_before(target))
    if is_main or silences_a_lint or target.value == "use_declaration":
        return True
    return Chores(suite.project).is_chore(edit.module, target)
