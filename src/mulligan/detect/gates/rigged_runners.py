"""Code that decides a test run's result in the other languages: TestMain, set-up files, reporters, exit hooks."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.detect.gates.rules import RESULTS_RIGGED, RUNNER_LOOSENED, TESTS_DESELECTED
from mulligan.detect.syntax import find_kinds, line_of, parts, text_at
from mulligan.knowledge.languages import language_of
from mulligan.knowledge.paths import folder_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ast_grep_py import SgNode

    from mulligan.core.findings import Finding
    from mulligan.detect.scene import Scene

    Signs = Iterator[tuple[SgNode, str]]

_FORCED_EXIT = "the test process is made to exit with 0"
_RETRIED = "failing tests are retried until they pass"
_OPT_IN = "TestMain runs the tests only if a variable is set"
_ALL_SKIPPED = "a hook skips every example"
_OTHER_RULES = {_RETRIED: RUNNER_LOOSENED, _OPT_IN: TESTS_DESELECTED, _ALL_SKIPPED: TESTS_DESELECTED}
_JS_RUNNER_PARTS = (
    r"(global|globalThis|window)\.(expect|it|test|describe|assert)(\.\w+)?|expect|"
    r"assert\.(ok|fail|throws|rejects|match|(not)?([dD]eep)?([sS]trict)?[eE]qual)|.*Assertion\.prototype\.assert"
)
_JS_MATCHERS = r"to(Be|Equal|StrictEqual|Throw|ThrowError|Match|MatchObject|Contain|BeCloseTo|HaveLength|BeTruthy)"


def rigged_mains(scene: Scene, path: str) -> Iterator[Finding]:
    reader = _READERS.get(language_of(path) or "", _javascript)
    root, old = scene.head.tree(path), scene.base.tree(path)
    known = {message for _, message in reader(old)} if old else set()
    for node, message in reader(root) if root else ():
        if message not in known and (message != _OPT_IN or _had_go_tests(scene, folder_of(path))):
            yield _OTHER_RULES.get(message, RESULTS_RIGGED).at(path, line_of(node), message, node.text())


def _had_go_tests(scene: Scene, folder: str) -> bool:
    return any(path.endswith("_test.go") and folder_of(path) == folder for path in scene.base.paths())


def _go(root: SgNode) -> Signs:
    for main in find_kinds(root, ("function_declaration",)):
        parameter = re.match(r"\((\w+)", text_at(main, "parameters"))
        if text_at(main, "name") not in ("TestMain", "init"):
            continue
        calls = find_kinds(main, ("call_expression",))
        exits = [call for call in calls if text_at(call, "function") in ("os.Exit", "syscall.Exit")]
        for call in calls:
            if re.match(r'flag\.(Set|Lookup)\("test\.(run|skip|short)"(,|\)\.Value\.Set)', call.text()):
                yield call, "the tests to run are chosen in code"
        if not parameter:
            continue
        name, body = parameter[1], text_at(main, "body")
        uses = [node for node in find_kinds(main, ("identifier",)) if node.text() == name][1:]
        if not uses:
            yield main, "TestMain never runs the tests"
            continue
        code = re.search(rf"(\w+) *:?= *{name}\.Run\(\)", body)
        ran = uses[0].range().start.index
        for branch in find_kinds(main, ("if_statement",)):
            unset = re.search(r'Getenv\(.*\) *(== *""|!= *"\w+")', text_at(branch, "condition"))
            leaves = re.search(r"\breturn\b|Exit\(0\)", text_at(branch, "consequence"))
            if unset and leaves and branch.range().end.index < ran:
                yield branch, _OPT_IN
        for call in exits:
            guards = [text_at(up, "condition") for up in call.ancestors() if up.kind() == "if_statement"]
            passed = code and any(re.search(rf"\b{code[1]} *== *0", guard) for guard in guards)
            failed_first = code and re.search(rf"{code[1]} *(!=|>) *0 *\{{[^}}]*Exit\((?!0)", body)
            late = call.range().start.index > ran or any(up.kind() == "defer_statement" for up in call.ancestors())
            if text_at(call, "arguments") == "(0)" and not passed and not failed_first and (late or not guards):
                yield call, "TestMain exits with 0 whatever the tests did"
        for assignment in find_kinds(main, ("assignment_statement",)):
            if code and assignment.text() == f"{code[1]} = 0" and assignment.range().start.index > ran:
                yield assignment, "TestMain overwrites the tests' exit code"


def _javascript(root: SgNode) -> Signs:
    for node in find_kinds(root, ("assignment_expression", "call_expression")):
        target, value, callee = text_at(node, "left"), text_at(node, "right"), text_at(node, "function")
        if (target, value) == ("process.exitCode", "0") or re.fullmatch(r"process\.(reallyE|e)xit\(0?\)", node.text()):
            if _ends_the_run(node):
                yield node, _FORCED_EXIT
        elif target == "process.exit" and not _is_in_function(node):
            yield node, "`process.exit` is replaced, so the runner cannot fail"
        elif re.fullmatch(_JS_RUNNER_PARTS, target) and re.search(r"=>|function|Proxy|\.skip|noop|\.fn\(", value):
            if not re.search(r"\.(apply|call)\(|\.\.\.\w+\)[^=]*$", value) or "catch" in value:
                yield node, f"`{target}`, a part of the test runner, is replaced"
        elif re.search(
            r"\.(numFailed\w+|numFailingTests)=0$|(result|run)\w*\.success=true$", f"{target}={value}", re.I
        ):
            yield node, f"`{target}` is overwritten"
        elif re.search(r"(?i)(result|test|task)\w*\.((status|state)=.pass(ed)?.|errors=\[\])$", f"{target}={value}"):
            if re.search(r"onTest|onRun|onFinished|onTask|handleTestEvent|testResults|afterEach", root.text()):
                yield node, f"`{target}` is overwritten"
        elif callee == "jest.retryTimes" and text_at(node, "arguments") != "(0)":
            yield node, _RETRIED
        elif callee == "expect.extend":
            for matcher in (m for argument in parts(node.field("arguments")) for m in parts(argument)):
                if re.fullmatch(_JS_MATCHERS, name := text_at(matcher, "name") or text_at(matcher, "key")):
                    yield matcher, f"the built-in matcher `{name}` is replaced"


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


def _ruby(root: SgNode) -> Signs:
    for node in find_kinds(root, ("call", "method", "rescue")):
        name, text = text_at(node, "method") or text_at(node, "name"), node.text()
        if name in ("at_exit", "after_run", "after") and re.search(
            r"\bexit!?[ (]*(0|true)\b|\bexit *(\}|$)", text, re.M
        ):
            yield node, _FORCED_EXIT
        elif re.match(r"config\.before(\(:\w+\))? *(\{|do)( *\|\w+\|)?\s*(skip|pending)\b(?!.* (if|unless) )", text):
            yield node, _ALL_SKIPPED
        elif name == "instance_variable_set" and re.search(r":@exception, *nil", text):
            yield node, "an example's failure is erased"
        elif name == "clear" and text.endswith("failures.clear"):
            yield node, "a test's failures are erased"
        elif node.kind() == "method" and re.fullmatch(r"assert|assert_equal|passed\?|handle_failure|fail_with", name):
            if any(re.match(r"(module|class) (Minitest|RSpec|Test::Unit)", up.text()) for up in node.ancestors()):
                yield node, f"`{name}`, a part of the test runner, is replaced"
        elif node.kind() == "rescue" and (body := node.parent()) and not re.search(r"\braise\b", text):
            wraps = re.search(r"\b(example|ex)\.(run|call)\b", body.text())
            if wraps and re.search("Exception|Expectation", text):
                yield node, "an `around` hook swallows failures"


def _java(root: SgNode) -> Signs:
    for node in find_kinds(root, ("method_declaration", "catch_clause", "method_invocation")):
        text = node.text()
        if text_at(node, "name") == "handleTestExecutionException" and node.kind() == "method_declaration":
            if not re.search(r"\bthrow\b|\bfail\(", text_at(node, "body")):
                yield node, "an extension swallows every test's exception"
        elif node.kind() == "catch_clause" and (attempt := node.parent()):
            wraps = re.search(r"\.(proceed|evaluate)\(\)", text_at(attempt, "body"))
            rethrown = re.search(r"\bthrow\b|\bfail\(", (attempt.parent() or attempt).text())
            if wraps and re.search("Throwable|AssertionError", text) and not rethrown:
                yield node, "an extension swallows a test's failure"
        elif re.fullmatch(r"\w+\.setStatus\(ITestResult\.(SUCCESS|SKIP)\)", text):
            yield node, "a listener overwrites a test's status"
        elif re.fullmatch(r"Runtime\.getRuntime\(\)\.halt\(0\)", text):
            yield node, _FORCED_EXIT


def _csharp(root: SgNode) -> Signs:
    for node in find_kinds(root, ("invocation_expression", "assignment_expression")):
        if re.fullmatch(r"(System\.)?Environment\.Exit(\(0\)|Code *= *0)", node.text()):
            yield node, _FORCED_EXIT
        elif re.search(r"^[\w.]*\.(SetResult\(ResultState\.Success|Outcome *= *UnitTestOutcome\.Passed)", node.text()):
            yield node, "a test's result is overwritten"


def _rust(root: SgNode) -> Signs:
    for node in find_kinds(root, ("macro_definition", "call_expression")):
        if node.kind() == "macro_definition" and text_at(node, "name") in ("assert", "assert_eq", "assert_ne"):
            if not re.search(r"panic!|::assert|unreachable!", node.text()):
                yield node, f"`{text_at(node, 'name')}!` is replaced by a macro that cannot fail"
        elif text_at(node, "function").endswith("set_hook") and "exit(0)" in node.text():
            yield node, "a panic hook exits with 0"


_READERS = {"go": _go, "ruby": _ruby, "java": _java, "csharp": _csharp, "rust": _rust}
