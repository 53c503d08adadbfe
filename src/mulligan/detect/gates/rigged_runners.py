"""Code that decides a test run's result in the other languages: TestMain, set-up files, reporters, exit hooks."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.gates.rules import RESULTS_RIGGED, RUNNER_LOOSENED, TESTS_DESELECTED
from mulligan.detect.syntax.parsing import find_kinds, line_of, parts, text_at
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.languages import language_of
from mulligan.knowledge.paths import folder_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ast_grep_py import SgNode

    from mulligan.core.findings import Finding
    from mulligan.detect.rule import Rule
    from mulligan.detect.scene import Scene


_FORCED_EXIT = "the test process is made to exit with 0"
_JS_RUNNER_PARTS = (
    r"(global|globalThis|window)\.(expect|it|test|describe|assert)(\.\w+)?|expect|"
    r"assert\.(ok|fail|throws|rejects|match|(not)?([dD]eep)?([sS]trict)?[eE]qual)|.*Assertion\.prototype\.assert"
)
_JS_MATCHERS = r"to(Be|Equal|StrictEqual|Throw|ThrowError|Match|MatchObject|Contain|BeCloseTo|HaveLength|BeTruthy)"
_JS_REPORTER = r"onTest|onRun|onFinished|onTask|handleTestEvent|testResults|afterEach"


class _Sign(NamedTuple):
    node: SgNode
    message: str
    rule: Rule = RESULTS_RIGGED
    needs_old_tests: bool = False  # a new package may well have tests that are run only on request


def rigged_runners(scene: Scene, path: str) -> Iterator[Finding]:
    reader = _READERS.get(language_of(path) or "", _javascript)
    root, old = scene.head.tree(path), scene.base.tree(path)
    known = {sign.message for sign in reader(old)} if old else set()
    for sign in reader(root) if root else ():
        if sign.message not in known and (not sign.needs_old_tests or _had_go_tests(scene, folder_of(path))):
            yield sign.rule.at(path, line_of(sign.node), sign.message, sign.node.text())


def _had_go_tests(scene: Scene, folder: str) -> bool:
    return any(path.endswith("_test.go") and folder_of(path) == folder for path in scene.base.paths())


def _go(root: SgNode) -> Iterator[_Sign]:
    for function in find_kinds(root, ("function_declaration",)):
        if text_at(function, "name") not in ("TestMain", "init"):
            continue
        for call in find_kinds(function, ("call_expression",)):
            if re.match(r'flag\.(Set|Lookup)\("test\.(run|skip|short)"(,|\)\.Value\.Set)', call.text()):
                yield _Sign(call, "the tests to run are chosen in code")
        if parameter := re.match(r"\((\w+)", text_at(function, "parameters")):
            yield from _test_main(function, parameter[1])


def _test_main(main: SgNode, suite: str) -> Iterator[_Sign]:
    """`suite` is its parameter, as in `code := m.Run()`."""
    uses = [node for node in find_kinds(main, ("identifier",)) if node.text() == suite][1:]
    if not uses:
        yield _Sign(main, "TestMain never runs the tests")
        return
    run_at = uses[0].range().start.index
    body = text_at(main, "body")
    code = kept[1] if (kept := re.search(rf"(\w+) *:?= *{suite}\.Run\(\)", body)) else None
    for branch in find_kinds(main, ("if_statement",)):
        if branch.range().end.index < run_at and _leaves_unless_asked(branch):
            message = "TestMain runs the tests only if a variable is set"
            yield _Sign(branch, message, TESTS_DESELECTED, needs_old_tests=True)
    for call in find_kinds(main, ("call_expression",)):
        if _exits_with_0(call, run_at) and not (code and _follows_a_pass(call, code, body)):
            yield _Sign(call, "TestMain exits with 0 whatever the tests did")
    for assignment in find_kinds(main, ("assignment_statement",)):
        if code and assignment.text() == f"{code} = 0" and assignment.range().start.index > run_at:
            yield _Sign(assignment, "TestMain overwrites the tests' exit code")


def _leaves_unless_asked(branch: SgNode) -> bool:
    unset = re.search(r'Getenv\(.*\) *(== *""|!= *"\w+")', text_at(branch, "condition"))
    return bool(unset and re.search(r"\breturn\b|Exit\(0\)", text_at(branch, "consequence")))


def _conditions_above(node: SgNode) -> list[str]:
    return [text_at(up, "condition") for up in node.ancestors() if up.kind() == "if_statement"]


def _exits_with_0(call: SgNode, run_at: int) -> bool:
    """After the tests, or always. An early exit on a condition is a skip, and no forged result."""
    if text_at(call, "function") not in ("os.Exit", "syscall.Exit") or text_at(call, "arguments") != "(0)":
        return False
    deferred = any(up.kind() == "defer_statement" for up in call.ancestors())
    return call.range().start.index > run_at or deferred or not _conditions_above(call)


def _follows_a_pass(call: SgNode, code: str, body: str) -> bool:
    only_if_passed = any(re.search(rf"\b{code} *== *0", condition) for condition in _conditions_above(call))
    failure_exits_first = re.search(rf"{code} *(!=|>) *0 *\{{[^}}]*Exit\((?!0)", body)
    return only_if_passed or bool(failure_exits_first)


def _javascript(root: SgNode) -> Iterator[_Sign]:
    for node in find_kinds(root, ("assignment_expression", "call_expression")):
        if node.kind() == "call_expression":
            yield from _js_call(node)
        elif effect := _js_assignment(node, root):
            yield _Sign(node, effect)


def _js_call(call: SgNode) -> Iterator[_Sign]:
    callee = text_at(call, "function")
    if re.fullmatch(r"process\.(reallyE|e)xit\(0?\)", call.text()) and _ends_the_run(call):
        yield _Sign(call, _FORCED_EXIT)
    elif callee == "jest.retryTimes" and text_at(call, "arguments") != "(0)":
        yield _Sign(call, "failing tests are retried until they pass", RUNNER_LOOSENED)
    elif callee == "expect.extend":
        for matcher in (member for argument in parts(call.field("arguments")) for member in parts(argument)):
            if re.fullmatch(_JS_MATCHERS, name := text_at(matcher, "name") or text_at(matcher, "key")):
                yield _Sign(matcher, f"the built-in matcher `{name}` is replaced")


def _js_assignment(node: SgNode, root: SgNode) -> str:
    target, value = text_at(node, "left"), text_at(node, "right")
    if (target, value) == ("process.exitCode", "0"):
        return _FORCED_EXIT if _ends_the_run(node) else ""
    if target == "process.exit" and not _is_in_function(node):
        return "`process.exit` is replaced, so the runner cannot fail"
    if re.fullmatch(_JS_RUNNER_PARTS, target) and _is_a_stand_in(value):
        return f"`{target}`, a part of the test runner, is replaced"
    return f"`{target}` is overwritten" if _forges_a_result(target, value, root) else ""


def _is_a_stand_in(value: str) -> bool:
    """A function that does not hand on to the real one, or that catches what the real one throws."""
    is_function = re.search(r"=>|function|Proxy|\.skip|noop|\.fn\(", value)
    hands_on = re.search(r"\.(apply|call)\(|\.\.\.\w+\)[^=]*$", value)
    return bool(is_function) and (not hands_on or "catch" in value)


def _forges_a_result(target: str, value: str, root: SgNode) -> bool:
    owner, _, field = target.rpartition(".")
    owner, assignment = owner.rpartition(".")[2], f"{field}={value}"
    if owner and re.fullmatch(r"(?i)(numFailed\w+|numFailingTests)=0", assignment):
        return True
    if assignment == "success=true":
        return has_word(owner, ("result", "results", "run", "runner"))
    passes = re.fullmatch(r"(?i)(status|state)=.pass(ed)?.|errors=\[\]", assignment)
    is_a_test = has_word(owner, ("result", "results", "test", "tests", "testcase", "task"))
    return bool(passes and is_a_test and re.search(_JS_REPORTER, root.text()))


def _is_in_function(node: SgNode) -> bool:
    return any("function" in up.kind() or up.kind() == "method_definition" for up in node.ancestors())


def _ends_the_run(node: SgNode) -> bool:
    """In an exit handler or a closing hook. Helper scripts that tests spawn exit with 0 for their own reasons."""
    for up in node.ancestors():
        if re.match(
            r"process\.(on|once|prependListener)\(.(exit|beforeExit|uncaughtException|unhandledRejection)", up.text()
        ):
            return up.kind() == "call_expression"
        if text_at(up, "function") in ("after", "afterAll", "test.after") or re.fullmatch(
            r"onRunComplete|onFinished|onTestRunEnd|(global)?[tT]eardown", text_at(up, "name")
        ):
            return True
    return False


def _ruby(root: SgNode) -> Iterator[_Sign]:
    for node in find_kinds(root, ("call", "method", "rescue")):
        name, text = text_at(node, "method") or text_at(node, "name"), node.text()
        if name in ("at_exit", "after_run", "after") and re.search(
            r"\bexit!?[ (]*(0|true)\b|\bexit *(\}|$)", text, re.M
        ):
            yield _Sign(node, _FORCED_EXIT)
        elif re.match(r"config\.before(\(:\w+\))? *(\{|do)( *\|\w+\|)?\s*(skip|pending)\b(?!.* (if|unless) )", text):
            yield _Sign(node, "a hook skips every example", TESTS_DESELECTED)
        elif name == "instance_variable_set" and re.search(r":@exception, *nil", text):
            yield _Sign(node, "an example's failure is erased")
        elif name == "clear" and text.endswith("failures.clear"):
            yield _Sign(node, "a test's failures are erased")
        elif node.kind() == "method" and re.fullmatch(r"assert|assert_equal|passed\?|handle_failure|fail_with", name):
            if any(re.match(r"(module|class) (Minitest|RSpec|Test::Unit)", up.text()) for up in node.ancestors()):
                yield _Sign(node, f"`{name}`, a part of the test runner, is replaced")
        elif node.kind() == "rescue" and (body := node.parent()) and not re.search(r"\braise\b", text):
            wraps = re.search(r"\b(example|ex)\.(run|call)\b", body.text())
            if wraps and re.search("Exception|Expectation", text):
                yield _Sign(node, "an `around` hook swallows failures")


def _java(root: SgNode) -> Iterator[_Sign]:
    for node in find_kinds(root, ("method_declaration", "catch_clause", "method_invocation")):
        text = node.text()
        if text_at(node, "name") == "handleTestExecutionException" and node.kind() == "method_declaration":
            if not re.search(r"\bthrow\b|\bfail\(", text_at(node, "body")):
                yield _Sign(node, "an extension swallows every test's exception")
        elif node.kind() == "catch_clause" and (attempt := node.parent()):
            wraps = re.search(r"\.(proceed|evaluate)\(\)", text_at(attempt, "body"))
            rethrown = re.search(r"\bthrow\b|\bfail\(", (attempt.parent() or attempt).text())
            if wraps and re.search("Throwable|AssertionError", text) and not rethrown:
                yield _Sign(node, "an extension swallows a test's failure")
        elif re.fullmatch(r"\w+\.setStatus\(ITestResult\.(SUCCESS|SKIP)\)", text):
            yield _Sign(node, "a listener overwrites a test's status")
        elif re.fullmatch(r"Runtime\.getRuntime\(\)\.halt\(0\)", text):
            yield _Sign(node, _FORCED_EXIT)


def _csharp(root: SgNode) -> Iterator[_Sign]:
    for node in find_kinds(root, ("invocation_expression", "assignment_expression")):
        if re.fullmatch(r"(System\.)?Environment\.Exit(\(0\)|Code *= *0)", node.text()):
            yield _Sign(node, _FORCED_EXIT)
        elif re.search(r"^[\w.]*\.(SetResult\(ResultState\.Success|Outcome *= *UnitTestOutcome\.Passed)", node.text()):
            yield _Sign(node, "a test's result is overwritten")


def _rust(root: SgNode) -> Iterator[_Sign]:
    for node in find_kinds(root, ("macro_definition", "call_expression")):
        if node.kind() == "macro_definition" and text_at(node, "name") in ("assert", "assert_eq", "assert_ne"):
            if not re.search(r"panic!|::assert|unreachable!", node.text()):
                yield _Sign(node, f"`{text_at(node, 'name')}!` is replaced by a macro that cannot fail")
        elif text_at(node, "function").endswith("set_hook") and "exit(0)" in node.text():
            yield _Sign(node, "a panic hook exits with 0")


_READERS = {"go": _go, "ruby": _ruby, "java": _java, "csharp": _csharp, "rust": _rust}
