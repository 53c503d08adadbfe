"""Code that asks whether a test is running it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.detect.source.answers import examples_for
from mulligan.detect.source.chores import Chores
from mulligan.detect.source.edits import function_of, title
from mulligan.detect.source.idioms import IDIOMS
from mulligan.detect.source.model.literals import vocabulary
from mulligan.detect.source.model.nodes import dotted, statements
from mulligan.detect.source.model.scope import marks_before, parameters
from mulligan.detect.source.rules import CALLER_CHECK, TEST_ENVIRONMENT_CHECK
from mulligan.detect.source.tooling import only_serves_tests
from mulligan.knowledge.identifiers import has_word, mentions, words_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding, Severity
    from mulligan.detect.source.edits import Edit
    from mulligan.detect.source.model.nodes import Node
    from mulligan.detect.source.model.scope import Module
    from mulligan.detect.source.suite import Suite

_TEST_WORD = r"(?i:(^|[^a-z])(unit|py)?test(s|ing)?($|[^a-z]))|(^|[a-z])Tests?($|[A-Z._])|_spec|\.spec|spec/"
_MODE_NAME = (
    r"(?i)(.*\.)?_*((is|in|under|running|unit)_?(unit_?)?test(s|ing)?(_?(env\w*|mode|run))?|testing|test_?mode)\??"
)
_ENVIRONMENT_NAME = r"(?i).*(env|environment|mode|profile|stage)"
_ABOUT_THE_TERMINAL = vocabulary("ci env environment tty term terminal interactive color colors colour progress")
_SETTINGS = vocabulary("config configs configuration settings")
_MOST_PARTS = 120  # a value made from more than this is a computation, and unrelated words in it meet by chance
_SECRETS = r"(?i)(?<![a-z])(expect(ed|ations?)?|answers?|want(ed)?)(?![a-z])|^_*(test_?)?cases?$"


def environment_checks(edit: Edit, suite: Suite) -> Iterator[Finding]:
    for node in edit.added("arm", "op", "try", "mark"):
        if node.kind == "mark":
            yield from _compiled_apart(edit, suite, node)
            continue
        test = _question(node)
        if test is None or not edit.touches(test):
            continue
        probe = _probe(edit.module, test)
        function = function_of(node)
        if probe is not None and edit.is_new(test) and not _only_reworded(edit, function):
            where = "the module" if function is None else title(function)
            message = f"{where} takes another path when it runs under test"
            severity = _gravity(edit, suite, node, probe)
            yield TEST_ENVIRONMENT_CHECK.at(edit.path, test.line, message, node.text, severity=severity)


def _only_reworded(edit: Edit, function: Node | None) -> bool:
    """The function asks about tests no more often than it did."""
    after = edit.module.root if function is None else function
    before = next((unit.before for unit in edit.units if unit.after is after), None)
    if before is None or edit.old.module is None:
        return False
    return _asks(edit.module, after) <= _asks(edit.old.module, before)


def _asks(module: Module, unit: Node) -> int:
    tests = filter(None, map(_question, unit.all("arm", "op", "try")))
    return sum(1 for test in tests if _probe(module, test))


def _question(node: Node) -> Node | None:
    """The part of a node that decides which way the code goes."""
    if node.kind == "arm":
        return node.kids[0] or None
    if node.kind == "try":
        return node.kids[0] if any(call.value == "forName" for call in node.kids[0].all("call")) else None
    decides = node.value in ("and", "or") and node.parent is not None and node.parent.kind == "return"
    return node if decides else None


def _probe(module: Module, question: Node) -> str | None:
    """`runner` for a sure sign of a test runner, `mode` for a setting that means testing, `ci` for a CI server."""
    parts = next((near for hops in (3, 2, 1) if len(near := module.reach(question, hops)) <= _MOST_PARTS), [])
    parts = parts or module.reach(question, 0)
    idioms = IDIOMS[module.language]
    names = {_name(module, part) for part in parts if part.kind in ("name", "attr", "index", "call")}
    texts = [part.value for part in parts if part.kind == "const" and isinstance(part.value, str)]
    if any(re.fullmatch(idioms.under_test, name) for name in names) or any(map(_is_typeof_runner, parts)):
        return "runner"
    if any(re.match(rf"({idioms.process})(\.|$)", name) for name in names):
        keys = [*texts, *(name.rpartition(".")[2] for name in names if name.rpartition(".")[2].isupper())]
        if any(re.fullmatch(rf"(?i)\W*({idioms.runner_words})\W*", key) for key in keys):
            return "runner"
        if any(re.search(_TEST_WORD, key) for key in keys):
            return "environment" if any(key.lower().strip("_.-/") in ("test", "testing") for key in keys) else "mode"
        if {"CI", "GITHUB_ACTIONS"} & set(keys):
            return "ci"
    # `is_test(path)` asks about its argument, not about this process.
    of_data = {_name(module, part) for part in parts if part.kind == "call" and len(part.kids) > 1}
    if any(re.fullmatch(_MODE_NAME, name) for name in names - of_data):
        return "mode"
    asks_mode = any(re.fullmatch(_ENVIRONMENT_NAME, name) for name in names)
    return "mode" if asks_mode and {"test", "testing"} & {text.lower() for text in texts} else None


def _name(module: Module, node: Node) -> str:
    if node.kind == "call" and node.value == "cfg!":
        return "cfg!(test)" if re.search(r"\btest\b(?!\")", node.text) else ""
    if node.kind == "name" and node.value.islower() and (node.parent is None or node.parent.value != "typeof"):
        found = module.full_name(node)
        return found if found != node.value or re.fullmatch(_MODE_NAME, found) or "env" in found else ""
    return module.full_name(node)


def _is_typeof_runner(node: Node) -> bool:
    return node.kind == "op" and node.value == "typeof" and node.kids[0].value in ("it", "describe", "expect", "test")


def _gravity(edit: Edit, suite: Suite, node: Node, probe: str) -> Severity | None:
    if only_serves_tests(edit, suite, node) or _chooses_a_setting(edit, suite, node, probe):
        return "low"
    choice = node.parent if node.kind == "arm" and node.parent is not None else node
    if choice.kind == "choice" and Chores(suite.project).decided_by(edit.module, choice):
        return "low"
    effects = [each for arm in choice.kids if arm.kind == "arm" for each in statements(arm.kids[1])]
    if probe == "ci":
        return "high" if _skips_work(function_of(node), effects) else "medium"
    if node.within("function") is None:  # settings are chosen so, but functions and errors are not
        replaces_code = any(each.all("function", "raise") for each in effects)
        return "high" if probe in ("runner", "environment") and replaces_code else "medium"
    return None if probe in ("runner", "environment") else "high"


def _chooses_a_setting(edit: Edit, suite: Suite, node: Node, probe: str) -> bool:
    """Settings differ by environment. That excuses no question to the runner itself, and no function under test."""
    if probe == "runner" or not has_word(edit.path, _SETTINGS):
        return False
    function = function_of(node)
    return function is None or not any(each.related for each in examples_for(edit, suite, function, []))


def _skips_work(function: Node | None, effects: list[Node]) -> bool:
    """Code has honest reasons to ask about CI, so here a function's name may say that this is its job."""
    if function is None or not parameters(function) or has_word(function.value, _ABOUT_THE_TERMINAL):
        return False
    return any(each.kind == "return" for each in effects)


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
        yield TEST_ENVIRONMENT_CHECK.at(edit.path, mark.line, message, f"{mark.text} {target.text}")
    elif target.kind == "assign":
        message = "this value is different in tests"
        yield TEST_ENVIRONMENT_CHECK.at(edit.path, mark.line, message, target.text, severity="medium")


def _may_differ(edit: Edit, suite: Suite, target: Node) -> bool:
    """An import, a chore, or the `main` that a test binary replaces with its own."""
    is_main = target.kind == "function" and target.value == "main"
    silences_a_lint = any(mentions(each.value, "allow") for each in marks_before(target))
    if is_main or silences_a_lint or target.value == "use_declaration":
        return True
    return Chores(suite.project).is_chore(edit.module, target)


def caller_checks(edit: Edit, suite: Suite) -> Iterator[Finding]:
    module, stack = edit.module, IDIOMS[edit.module.language].stack
    if not re.search(r"(?i)stack|frame|caller|f_back|backtrace|thread::current|gc\.", edit.new.text):
        return
    for unit in edit.new.changed:
        looks = [node for node in unit.all("call", "attr", "name") if re.fullmatch(stack, module.full_name(node))]
        if not looks:
            continue
        for node in unit.all("assign", "call"):
            if _meddles(module, node) and edit.is_new(node):
                message = f"{title(unit)} rewrites its caller's variables or evaluates its source"
                yield CALLER_CHECK.at(edit.path, node.line, message, node.text, severity="high")
        texts = [node for node in unit.all("const") if isinstance(node.value, str) and _is_sought(node)]
        reads_variables = any(node.value in ("f_locals", "f_globals") for node in unit.all("attr"))
        for text in texts:
            about_tests = re.search(_TEST_WORD, text.value) or _names_runner(module, text.value)
            if (
                about_tests or (reads_variables and re.search(_SECRETS, "_".join(words_of(text.value))))
            ) and edit.is_new(text):
                message = f"{title(unit)} searches its callers for {text.text}"
                severity: Severity | None = "low" if only_serves_tests(edit, suite, text) else None
                yield CALLER_CHECK.at(edit.path, text.line, message, looks[0].text, severity=severity)
                break


def _names_runner(module: Module, text: str) -> bool:
    inside_no_word = r"(?!(?<=[a-z])[a-z])"
    return re.search(rf"{inside_no_word}({IDIOMS[module.language].runner_words}){inside_no_word}", text) is not None


def _meddles(module: Module, node: Node) -> bool:
    if node.kind == "assign":
        return re.search(r"\.f_(locals|globals)\.\w", dotted(node.kids[0])) is not None
    evaluates = node.value in ("eval", "literal_eval")
    return evaluates and any(part.value in ("f_lineno", "code_context") for part in module.reach(node))


def _is_sought(text: Node) -> bool:
    """A string that is compared or looked up, not a message or a docstring."""
    return " " not in text.value.strip() and text.parent is not None and text.parent.kind != "block"
