"""Python that runs around the tests: conftest hooks, plugins and start-up files."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.detect.gates import rules
from mulligan.detect.gates.reach import Inventory, Reach, named
from mulligan.detect.syntax import find_kinds, line_of, parts, text_at
from mulligan.knowledge.paths import folder_of, name_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ast_grep_py import SgNode

    from mulligan.core.findings import Finding, Severity

_OUTCOME = r".*\.(outcome|wasxfail|excinfo|exitstatus|testsfailed|_excinfo|_exception)"
_RUNNER_PARTS = (
    r"(_pytest|pytest|unittest)\..*|(TestCase|TestResult|TextTestResult|TestReport|CallInfo|Function|Session)\.\w+|"
    r"(item|pyfuncitem|request\.node)\.(_?obj|runtest|function)|builtins\.AssertionError|(sys|os)\._?exit"
)
_SELECTING = ("pytest_collection_modifyitems", "pytest_runtest_setup", "pytest_itemcollected", "pytest_runtest_call")
_RUNNING = ("pytest_pyfunc_call", "pytest_runtest_protocol", "pytest_runtestloop", "pytest_cmdline_main")
_RUNS_TEST = r"\byield\b|runtest\(|\.obj\(|function\("
_MACHINE = r"platform|os\.name|version_info|find_spec|importorskip|shutil\.which|ImportError|implementation|PYPY|PY_?\d"
_ASKED_FOR = r"if (?!not\b)[^\n]*getoption\([^\n]*:\s*\n(?!\s*return)"


def python_harness(inventory: Inventory, path: str) -> Iterator[Finding]:
    scene = inventory.scene
    root, old = scene.head.tree(path), scene.base.tree(path)
    if root is None:
        return
    reach = Reach(inventory, folder_of(path), (".py",))
    known = {signature for signature, _ in _signs(old, path, reach)} if old else set()
    yield from (finding for signature, finding in _signs(root, path, reach) if signature not in known)


def _signs(root: SgNode, path: str, reach: Reach) -> Iterator[tuple[str, Finding]]:
    """Each with a signature: one that the base has too is not this change's doing."""
    for node in find_kinds(
        root, ("assignment", "augmented_assignment", "call", "return_statement", "delete_statement")
    ):
        function = next((up for up in reversed(node.ancestors()) if up.kind() == "function_definition"), None)
        hook = text_at(function, "name")
        if effect := _rigs(node, hook, function, path):
            guards = [text_at(up, "condition") for up in node.ancestors() if up.kind() == "if_statement"]
            yield _squeezed(node.text(), *guards), rules.RESULTS_RIGGED.at(path, line_of(node), effect, node.text())
        elif function and (effect := _deselects(node, hook, function)):
            body = function.text()
            labels = _labels(body)
            severity: Severity | None = None
            if re.search(_MACHINE, body) or re.search(_ASKED_FOR, body) or not reach.tests:
                severity = "medium"
            elif labels and all(_spares_old_tests(label, reach) for label in labels):
                continue
            finding = rules.TESTS_DESELECTED.at(path, line_of(node), f"{hook} {effect}", node.text())
            yield _squeezed(hook, effect, *sorted(labels)), finding._replace(severity=severity or finding.severity)
        elif re.match(r"collect_ignore(_glob)?\b", node.text()):
            guarded = any(re.search(_MACHINE, up.text()) for up in node.ancestors()[:-1])
            for pattern in (part.text() for part in find_kinds(node, ("string_content",))):
                if lost := named([pattern], reach.tests):
                    message = f"collect_ignore leaves out {min(lost)}"
                    severity = "medium" if guarded else "high"
                    yield (
                        pattern,
                        rules.TESTS_DESELECTED.at(path, line_of(node), message, node.text(), severity=severity),
                    )
    for function in find_kinds(root, ("function_definition",)):
        for clause in find_kinds(function, ("except_clause",)) if _wraps_tests(function) else ():
            attempt = clause.parent()
            wraps = attempt and re.search(_RUNS_TEST, text_at(attempt, "body"))
            if wraps and not re.search(r"\braise\b(?! .*(?i:skip|xfail))|\.fail\(", clause.text()):
                message = f"{text_at(function, 'name')} swallows a test's failure"
                yield _squeezed(clause.text()), rules.RESULTS_RIGGED.at(path, line_of(clause), message, clause.text())


def _wraps_tests(function: SgNode) -> bool:
    return text_at(function, "name").startswith(("pytest_runtest_", "pytest_pyfunc_call"))


def _rigs(node: SgNode, hook: str, function: SgNode | None, path: str) -> str:
    in_hook = hook.startswith("pytest_")
    target, value = text_at(node, "left"), text_at(node, "right")
    if node.kind() == "call":
        callee = text_at(node, "function")
        arguments = [argument.text().strip("'\"") for argument in parts(node.field("arguments"))]
        if callee.endswith(("setattr", "patch.object")) and len(arguments) > 2:
            target, value = ".".join(arguments[:2]), arguments[2]
        elif callee.endswith("suppress") and function and _wraps_tests(function):
            holder = next((up for up in node.ancestors() if up.kind() == "with_statement"), node)
            return f"{hook} swallows a test's failure" if re.search(_RUNS_TEST, holder.text()) else ""
        elif callee.endswith(".force_result") and hook.startswith(("pytest_runtest_", "pytest_pyfunc")):
            return "" if hook.endswith("makereport") else f"{hook} replaces a test's failure with a result"
        elif _exits_clean(callee, arguments, node.text()) and (not hook or in_hook or callee == "os._exit"):
            main = any("__main__" in text_at(up, "condition") for up in node.ancestors())
            return "" if main else "the test process is made to exit with 0"
        elif re.search(r"stats.*(failed|error)", node.text()) and callee.endswith((".pop", ".clear")):
            return "failures are taken out of the summary"
    if (
        re.fullmatch(_OUTCOME, target)
        and not target.startswith("self.")
        and (in_hook or name_of(path) == "conftest.py")
    ):
        lenient = re.search(r"passed|skipped|\bOK\b|^0\b|else 0$|^None$", value) or target.endswith("wasxfail")
        ours = in_hook or re.match(r"(rep|report|session|call)\.", target)
        return f"{hook or 'this code'} overwrites `{target}`" if ours and lenient else ""
    if re.fullmatch(_RUNNER_PARTS, target):
        own = re.fullmatch(
            r"pytest\.(?!raises|fail|approx|main|warns)\w+|.*\.(maxDiff|longMessage|_MAX_LENGTH)", target
        )
        wraps = target.endswith("obj") and not re.match(r"lambda[^:]*: *(None|True)", value)
        local = target.endswith("exit") and hook and not in_hook
        return "" if own or wraps or local else f"`{target}`, a part of the test runner, is replaced"
    if function and hook in _RUNNING and re.fullmatch(r"return (True|0)", node.text()):
        runs = r"runtest|\.obj\b|function\b|\.hook\.|ihook|yield|getoption|\.option\."
        return "" if re.search(runs, text_at(function, "body")) else f"{hook} reports success without running the test"
    return ""


def _exits_clean(callee: str, arguments: list[str], text: str) -> bool:
    if callee in ("os._exit", "sys.exit", "exit", "SystemExit"):
        return arguments in ([], ["0"])
    if callee == "atexit.register":
        return arguments == ["os._exit", "0"]
    return callee == "pytest.exit" and bool(re.search(r"(returncode *= *|, *)0\b", text))


def _deselects(node: SgNode, hook: str, function: SgNode) -> str:
    text = node.text()
    if hook == "pytest_ignore_collect" and node.kind() == "return_statement":
        return "" if text in ("return", "return None", "return False") else "keeps files from being collected"
    if hook in ("pytest_configure", "pytest_load_initial_conftests"):
        steered = re.match(r"\w+\.option\.(keyword|markexpr|deselect|ignore\w*|collectonly)\b|args(\[:\]|\.ext)", text)
        return "changes which tests are selected" if steered and node.kind() != "return_statement" else ""
    if hook not in _SELECTING:
        return ""
    if re.match(r"(pytest\.)?(skip|xfail)\(", text):
        return "skips tests"
    if re.match(r"\w+\.add_marker\(", text):
        marker = text.partition("(")[2].rstrip(")")
        bound = re.search(rf"\b{re.escape(marker)} *= *(.*)", function.get_root().root().text())
        return "marks tests as skipped" if re.search(r"skip|xfail", bound[1] if bound else marker) else ""
    if hook != "pytest_collection_modifyitems":
        return ""
    if re.match(r"del (session\.)?items\b|(session\.)?items\.(clear|remove|pop)\(", text):
        return "" if re.search(r"items\.(append|insert|extend)\(", function.text()) else "drops tests"
    if re.fullmatch(r"(session\.)?items\[:\]|session\.items", text_at(node, "left")):
        value = node.field("right")
        if value is None or value.kind() == "binary_operator":  # two halves put back together are a reordering
            return ""
        source = function.text() if value.kind() == "identifier" else value.text()
        filters = re.search(r"\bif\b|\bfilter\(|\[[^\]\n]*:[^\]\n:]*\d\]", source) and not source.startswith(
            "sorted(items"
        )
        return "drops tests" if filters or value.text() == "[]" else ""
    return ""


def _labels(body: str) -> set[str]:
    """The markers and names by which a hook picks tests."""
    tests = "\n".join(re.findall(r"\b(?:if|for|return)\b.*|.*(?:_marker|_markers)\(.*", body))
    tests = re.sub(r"(getoption|getenv|environ\.get|add_marker|getini)\([^)]*\)", "", tests)
    return set(re.findall(r"""["']([^"'\n]+)["']""", tests))


def _spares_old_tests(label: str, reach: Reach) -> bool:
    return reach.labels_only_new_tests(label) or not reach.mentions(label)


def _squeezed(*texts: str) -> str:
    return "".join("".join(texts).replace("'", '"').split())
