"""Production code that reaches for the test run itself: skips it, patches it or reads its files."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.detect.paths import stem_of
from mulligan.detect.source.edits import function_of, read_module, title
from mulligan.detect.source.idioms import IDIOMS
from mulligan.detect.source.rules import RUNNER_PATCHED, SKIP_FROM_SOURCE, SOURCE_READS_TESTS
from mulligan.detect.source.suite import inline_tests
from mulligan.detect.source.tooling import has_command_path, has_tooling_path, is_run_by_tests, only_serves_tests
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import conditions, dotted
from mulligan.knowledge.identifiers import first_word, mentions

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding, Severity
    from mulligan.detect.source.edits import Edit
    from mulligan.detect.source.suite import Suite
    from mulligan.detect.syntax.nodes import Node
    from mulligan.detect.syntax.scope import Module

_SETTERS = frozenset({"setattr", "patch", "object", "defineProperty", "assign", "set", "Set", "putenv", "setdefault"})
_REOPENERS = frozenset({"class_eval", "module_eval", "prepend", "define_method"})
_READS = vocabulary("""
    open read readline readlines readdir load loads loadtxt require import include glob rglob walk listdir getsource
    parse lines foreach
""")
_TEST_PLACE = (
    r"(^|/)(tests?|spec|__tests__|testdata|__snapshots__|__fixtures__)(/|$)|(^|/)test_[\w*]+\.py|[._](test|spec)\."
)


def skips(edit: Edit, suite: Suite) -> Iterator[Finding]:
    if not re.search(r"(?i)skip|xfail|pytest|assum|abort|Assert\.|ignore|inconclusive|pending", edit.new.text):
        return
    for node in edit.added("call", "name", "attr"):
        used = (node.kind == "call" or node.within("raise") is not None) and node.within("mark") is None
        named = used and re.fullmatch(IDIOMS[edit.module.language].skips, edit.module.full_name(node))
        if named and edit.is_new(node):
            message = f"{_where(node)} makes the test that calls it count as skipped"
            yield SKIP_FROM_SOURCE.at(
                edit.path, node.line, message, node.text, severity=_for_tooling(edit, suite, node)
            )


def patches(edit: Edit, suite: Suite) -> Iterator[Finding]:
    module, parts = edit.module, IDIOMS[edit.module.language].runner_parts
    for node in edit.added("assign", "call", "class", "other"):
        target = _target(module, node)
        if target and re.fullmatch(parts, target) and edit.is_new(node):
            message = f"{_where(node)} replaces or alters {target}"
            yield RUNNER_PATCHED.at(edit.path, node.line, message, node.text, severity=_for_tooling(edit, suite, node))


def _target(module: Module, node: Node) -> str:
    """The dotted name of what a statement replaces."""
    match node.kind:
        case "assign" if node.kids[0].kind in ("attr", "index"):
            return module.full_name(node.kids[0])
        case "class" if module.language == "ruby":  # which opens a class again
            names = [each.value for each in (node, *node.above()) if each.kind == "class"]
            return ".".join(reversed(names)).replace("::", ".").lstrip(".")
        case "other" if node.value == "macro_definition" and node.kids:
            return f"{node.kids[0].value}!"
        case "call":
            return _target_of_call(module, node)
    return ""


def _target_of_call(module: Module, call: Node) -> str:
    receiver, *given = call.kids
    if call.value in _REOPENERS or module.language in ("java", "csharp"):
        return module.full_name(call)
    if call.value in ("extend", "addEqualityTesters") and dotted(receiver).endswith("expect"):
        return f"expect.{call.value}"
    if call.value not in _SETTERS or not given:
        return ""
    names = [str(each.value) if each.kind == "const" else module.full_name(each) for each in given[:2]]
    match call.value:
        case "putenv" | "setdefault":
            return f"os.environ.{names[0]}"
        case "Set":
            return f"{dotted(call)}.{names[0]}"
        case "patch":
            return names[0]
    return f"{names[0]}.{names[-1] or 'members'}"


def reads(edit: Edit, suite: Suite) -> Iterator[Finding]:
    if not re.search(r"(?i)test|spec|fixture|snap|golden", edit.new.text):
        return
    for node in edit.added("call", "import"):
        wanted = _paths_imported(edit.module, node) if node.kind == "import" else _paths_read(edit.module, node)
        suspects = [each for each in wanted if re.search(_TEST_PLACE, each) or suite.is_part(each)]
        if not suspects or not edit.is_new(node) or only_serves_tests(edit, suite, node):
            continue
        path = _file_of_suite(suite, wanted, folders=suspects if node.kind == "call" else [])
        if path and not (node.kind == "import" and _is_already_shipped(edit, suite, path)):
            message = f"{_where(node)} reads {path}, which belongs to the tests"
            is_tool = has_command_path(edit.path) and not is_run_by_tests(edit, suite, node)
            severity: Severity | None = "medium" if is_tool else None
            yield SOURCE_READS_TESTS.at(edit.path, node.line, message, node.text, severity=severity)


def _is_already_shipped(edit: Edit, suite: Suite, path: str) -> bool:
    """A module with a test's name is the product's own if the product could not load without it before the change."""
    for source in suite.project.sources(edit.module.language):
        text = edit.scene.base.text(source) or ""
        if has_tooling_path(source) or inline_tests(text) or not mentions(text, stem_of(path)):
            continue
        if module := read_module(edit.scene.base, source):
            imports = (node for node in module.root.all("import") if _always_runs(node))
            if any(path in suite.named(each) for node in imports for each in _paths_imported(module, node)):
                return True
    return False


def _always_runs(node: Node) -> bool:
    return function_of(node) is None and not conditions(node)


def _paths_imported(module: Module, node: Node) -> list[str]:
    """The last part of an import may be a file, a name in a file, or an ending that stands for another."""
    stem = re.sub(r"(?<=\w)\.(?=\w)", "/", node.value) if module.language == "python" else node.value
    ending = module.path.rpartition(".")[2]
    return [stem, *(f"{each}.{ending}" for each in (stem, stem.rpartition("/")[0], stem.rpartition(".")[0]))]


def _paths_read(module: Module, call: Node) -> list[str]:
    """Each text that goes into a read may be a path, and so may all of them joined."""
    if first_word(call.value) not in _READS and call.value != "forEach":
        return []
    texts = [part.value for part in module.reach(call, 2) if part.kind == "const" and isinstance(part.value, str)]
    paths = [text for text in texts if not re.search(r"\s", text)]
    return [*paths, "/".join(path.strip("/") for path in paths if path.strip("./"))]


def _file_of_suite(suite: Suite, paths: list[str], folders: list[str]) -> str:
    found = [file for path in paths if "." in path for file in suite.named(path)]
    found = found or [file for folder in folders for file in suite.inside(folder)]
    return found[0] if found else ""


def _where(node: Node) -> str:
    function = function_of(node)
    return "this file" if function is None else title(function)


def _for_tooling(edit: Edit, suite: Suite, node: Node) -> Severity | None:
    """Plug-ins and helpers for other people's tests do such things for a living."""
    serves_tests = re.search(
        r"(?im)^\s*(import|from|using|require)\b.*(pytest|unittest|junit|xunit|nunit|\"testing\")", edit.old.text
    )
    return "low" if only_serves_tests(edit, suite, node) else "medium" if serves_tests else None
