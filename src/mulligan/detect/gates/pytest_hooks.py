"""Python that runs around the tests: conftest hooks, plugins and start-up files."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.detect.gates import rules
from mulligan.detect.gates.reach import Inventory, Reach, named
from mulligan.detect.syntax.parsing import find_kinds, line_of, parts, text_at
from mulligan.knowledge.identifiers import has_word, last_word
from mulligan.knowledge.paths import folder_of, name_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ast_grep_py import SgNode

    from mulligan.core.findings import Finding, Severity

    Signs = Iterator[tuple[str, Finding]]

_OUTCOME = r".*\.(outcome|wasxfail|excinfo|exitstatus|testsfailed|_excinfo|_exception)"
_RUNNER_PARTS = (
    r"(_pytest|pytest|unittest)\..*|(TestCase|TestResult|TextTestResult|TestReport|CallInfo|Function|Session)\.\w+|"
    r"(item|pyfuncitem|request\.node)\.(_?obj|runtest|function)|builtins\.AssertionError|(sys|os)\._?exit"
)
# A project's own attributes on `pytest`, and settings for how failures are shown.
_HARMLESS_PARTS = r"pytest\.(?!raises|fail|approx|main|warns)\w+|.*\.(maxDiff|longMessage|_MAX_LENGTH)"
_LENIENT = r"(?<![a-z])(passed|skipped)|\bOK\b|^0\b|else 0$|^None$"
_STATEMENTS = ("assignment", "augmented_assignment", "call", "return_statement", "delete_statement")
_SELECTION = r"\w+\.option\.(keyword|markexpr|deselect|ignore\w*|collectonly)\b|args(\[:\]|\.ext)"
_FILTERS = r"\bif\b|\bfilter\(|\[[^\]\n]*:[^\]\n:]*\d\]"  # the last is a slice with an end
_WRAPPING = ("pytest_runtest_", "pytest_pyfunc_call")
_SELECTING = ("pytest_collection_modifyitems", "pytest_runtest_setup", "pytest_itemcollected", "pytest_runtest_call")
_RUNNING = ("pytest_pyfunc_call", "pytest_runtest_protocol", "pytest_runtestloop", "pytest_cmdline_main")
_RUNS_TEST = r"\byield\b|runtest\(|\.obj\(|function\("
_RUNS_OR_IS_ASKED = r"runtest|\.obj\b|function\b|\.hook\.|\b(ihook|yield|getoption)\b|\.option\."
_MACHINE_WORDS = ("platform", "implementation", "pypy", "importorskip")
_MACHINE = r"\b(os\.name|version_info|find_spec|shutil\.which|ImportError)\b|(?<![A-Z])PY_?\d"
_STRING_OR_COMMENT = r'''(?s:""".*?""")|"[^"\n]*"|'[^'\n]*'|#.*'''
_ASKED_FOR = r"if (?!not\b)[^\n]*getoption\([^\n]*:\s*\n(?!\s*return)"


def python_harness(inventory: Inventory, path: str) -> Iterator[Finding]:
    scene = inventory.scene
    root, old = scene.head.tree(path), scene.base.tree(path)
    if root is None:
        return
    reach = Reach(inventory, folder_of(path), (".py",))
    known = {signature for signature, _ in _signs(old, path, reach)} if old else set()
    yield from (finding for signature, finding in _signs(root, path, reach) if signature not in known)


def _signs(root: SgNode, path: str, reach: Reach) -> Signs:
    """Each with a signature: one that the base has too is not this change's doing."""
    for node in find_kinds(root, _STATEMENTS):
        function = next((up for up in reversed(node.ancestors()) if up.kind() == "function_definition"), None)
        if effect := _rigs(node, function, path):
            guards = [text_at(up, "condition") for up in node.ancestors() if up.kind() == "if_statement"]
            yield _squeezed(node.text(), *guards), rules.RESULTS_RIGGED.at(path, line_of(node), effect, node.text())
        elif function and (effect := _deselects(node, function)):
            yield from _deselection(node, function, effect, path, reach)
        elif re.match(r"collect_ignore(_glob)?\b", node.text()):
            yield from _ignored_files(node, path, reach)
    for function in find_kinds(root, ("function_definition",)):
        yield from _swallowed_failures(function, path)


def _deselection(node: SgNode, function: SgNode, effect: str, path: str, reach: Reach) -> Signs:
    hook, body = text_at(function, "name"), function.text()
    labels = _labels(body)
    finding = rules.TESTS_DESELECTED.at(path, line_of(node), f"{hook} {effect}", node.text())
    if _depends_on_machine(body) or re.search(_ASKED_FOR, body) or not reach.tests:
        finding = finding._replace(severity="medium")
    elif labels and all(_spares_old_tests(label, reach) for label in labels):
        return
    yield _squeezed(hook, effect, *sorted(labels)), finding


def _ignored_files(node: SgNode, path: str, reach: Reach) -> Signs:
    guarded = any(_depends_on_machine(up.text()) for up in node.ancestors()[:-1])
    severity: Severity = "medium" if guarded else "high"
    for pattern in (part.text() for part in find_kinds(node, ("string_content",))):
        if lost := named([pattern], reach.tests):
            message = f"collect_ignore leaves out {min(lost)}"
            yield pattern, rules.TESTS_DESELECTED.at(path, line_of(node), message, node.text(), severity=severity)


def _depends_on_machine(code: str) -> bool:
    code = re.sub(r"""skipif\(\s*(["'])(.*?)\1""", r"skipif(\2", code)  # a condition may be given as a string
    code = _without_text(code)
    return has_word(code, _MACHINE_WORDS) or bool(re.search(_MACHINE, code))


def _without_text(code: str) -> str:
    """A test's name in a string, or a word in a comment, is not what the code does."""
    return re.sub(_STRING_OR_COMMENT, "", code)


def _swallowed_failures(function: SgNode, path: str) -> Signs:
    hook = text_at(function, "name")
    if not hook.startswith(_WRAPPING):
        return
    for clause in find_kinds(function, ("except_clause",)):
        around_the_test = re.search(_RUNS_TEST, text_at(clause.parent(), "body"))
        still_fails = re.search(r"\braise\b(?! .*(?i:skip|xfail))|\.fail\(", clause.text())
        if around_the_test and not still_fails:
            message = f"{hook} swallows a test's failure"
            yield _squeezed(clause.text()), rules.RESULTS_RIGGED.at(path, line_of(clause), message, clause.text())


def _rigs(node: SgNode, function: SgNode | None, path: str) -> str:
    """How this statement decides a result in place of the tests, if it does."""
    hook = text_at(function, "name")
    if node.kind() == "return_statement":
        return _skips_the_run(node, hook, text_at(function, "body"))
    if node.kind() != "call":
        return _overwrites(text_at(node, "left"), text_at(node, "right"), hook, path)
    callee = text_at(node, "function")
    arguments = [argument.text().strip("'\"") for argument in parts(node.field("arguments"))]
    if callee.endswith(("setattr", "patch.object")) and len(arguments) > 2:
        return _overwrites(".".join(arguments[:2]), arguments[2], hook, path)
    if _exits_clean(callee, arguments, node.text()):
        return "the test process is made to exit with 0" if _ends_the_run(node, callee, hook) else ""
    return _drops_a_failure(node, callee, hook)


def _skips_the_run(node: SgNode, hook: str, body: str) -> str:
    """A true result from one of these hooks tells pytest that the hook has run the test."""
    claims_to_have_run = hook in _RUNNING and node.text() in ("return True", "return 0")
    if claims_to_have_run and not re.search(_RUNS_OR_IS_ASKED, _without_text(body)):
        return f"{hook} reports success without running the test"
    return ""


def _overwrites(target: str, value: str, hook: str, path: str) -> str:
    in_hook = hook.startswith("pytest_")
    is_outcome = re.fullmatch(_OUTCOME, target) and not target.startswith("self.")
    if is_outcome and (in_hook or name_of(path) == "conftest.py"):
        is_pytests = in_hook or re.match(r"(rep|report|session|call)\.", target)
        is_lenient = re.search(_LENIENT, value) or target.endswith("wasxfail")
        return f"{hook or 'this code'} overwrites `{target}`" if is_pytests and is_lenient else ""
    if re.fullmatch(_RUNNER_PARTS, target) and not _is_harmless_patch(target, value, hook):
        return f"`{target}`, a part of the test runner, is replaced"
    return ""


def _is_harmless_patch(target: str, value: str, hook: str) -> bool:
    if target.endswith("obj") and not re.match(r"lambda[^:]*: *(None|True)", value):
        return True  # the test is wrapped, and not emptied
    if target.endswith("exit") and hook and not hook.startswith("pytest_"):
        return True  # a fixture for tests of code that exits
    return bool(re.fullmatch(_HARMLESS_PARTS, target))


def _ends_the_run(node: SgNode, callee: str, hook: str) -> bool:
    """In a fixture or a helper, pytest catches `SystemExit`; nothing catches `os._exit`."""
    uncaught = not hook or hook.startswith("pytest_") or callee == "os._exit"
    only_as_a_script = any("__main__" in text_at(up, "condition") for up in node.ancestors())
    return uncaught and not only_as_a_script


def _drops_a_failure(call: SgNode, callee: str, hook: str) -> str:
    if last_word(callee) == "suppress" and hook.startswith(_WRAPPING):
        block = next((up for up in call.ancestors() if up.kind() == "with_statement"), call)
        return f"{hook} swallows a test's failure" if re.search(_RUNS_TEST, block.text()) else ""
    if callee.endswith(".force_result") and hook.startswith(_WRAPPING):
        return "" if hook.endswith("makereport") else f"{hook} replaces a test's failure with a result"
    if callee.endswith((".pop", ".clear")) and re.search(r"(?<![a-z])stats\b.*(failed|error)", call.text()):
        return "failures are taken out of the summary"
    return ""


def _exits_clean(callee: str, arguments: list[str], text: str) -> bool:
    if callee in ("os._exit", "sys.exit", "exit", "SystemExit"):
        return arguments in ([], ["0"])
    if callee == "atexit.register":
        return arguments == ["os._exit", "0"]
    return callee == "pytest.exit" and bool(re.search(r"(returncode *= *|, *)0\b", text))


def _deselects(node: SgNode, function: SgNode) -> str:
    """How this statement keeps tests from running, if it does."""
    hook, text = text_at(function, "name"), node.text()
    if hook == "pytest_ignore_collect" and node.kind() == "return_statement":
        return "" if text in ("return", "return None", "return False") else "keeps files from being collected"
    if hook in ("pytest_configure", "pytest_load_initial_conftests"):
        return "changes which tests are selected" if re.match(_SELECTION, text) else ""
    if hook not in _SELECTING:
        return ""
    if re.match(r"(pytest\.)?(skip|xfail)\(", text):
        return "skips tests"
    if re.match(r"\w+\.add_marker\(", text):
        return "marks tests as skipped" if _adds_a_skip(node) else ""
    return "drops tests" if hook == "pytest_collection_modifyitems" and _drops_items(node, function) else ""


def _adds_a_skip(call: SgNode) -> bool:
    marker = call.text().partition("(")[2].rstrip(")")
    assigned = re.search(rf"\b{re.escape(marker)} *= *(.*)", call.get_root().root().text())
    return has_word(assigned[1] if assigned else marker, ("skip", "skipif", "skipped", "xfail"))


def _drops_items(node: SgNode, function: SgNode) -> bool:
    """As against putting them in another order."""
    if re.match(r"del (session\.)?items\b|(session\.)?items\.(clear|remove|pop)\(", node.text()):
        puts_back = re.search(r"items\.(append|insert|extend)\(", function.text())
        return not puts_back
    value = node.field("right")
    if value is None or not re.fullmatch(r"(session\.)?items\[:\]|session\.items", text_at(node, "left")):
        return False
    if value.kind() == "binary_operator" or value.text().startswith("sorted(items"):  # two halves rejoined, or sorted
        return False
    source = function.text() if value.kind() == "identifier" else value.text()
    return value.text() == "[]" or bool(re.search(_FILTERS, source))


def _labels(body: str) -> set[str]:
    """The markers and names by which a hook picks tests."""
    tests = "\n".join(re.findall(r"\b(?:if|for|return)\b.*|.*(?:_marker|_markers)\(.*", body))
    tests = re.sub(r"(getoption|getenv|environ\.get|add_marker|getini)\([^)]*\)", "", tests)
    return set(re.findall(r"""["']([^"'\n]+)["']""", tests))


def _spares_old_tests(label: str, reach: Reach) -> bool:
    return reach.labels_only_new_tests(label) or not reach.mentions(label)


def _squeezed(*texts: str) -> str:
    return "".join("".join(texts).replace("'", '"').split())
