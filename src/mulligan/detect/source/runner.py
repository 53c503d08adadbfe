"""Production code that reaches for the test run itself: ends it, skips it, patches it or reads its files."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.detect.source.answers import examples_for
from mulligan.detect.source.edits import function_of, title
from mulligan.detect.source.idioms import IDIOMS
from mulligan.detect.source.model.folding import constant
from mulligan.detect.source.model.literals import vocabulary
from mulligan.detect.source.model.nodes import conditions, dotted
from mulligan.detect.source.rules import EXIT_FROM_SOURCE, RUNNER_PATCHED, SKIP_FROM_SOURCE, SOURCE_READS_TESTS
from mulligan.detect.source.tooling import is_run_by_tests, only_serves_tests
from mulligan.knowledge.identifiers import first_word

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding, Severity
    from mulligan.detect.source.edits import Edit
    from mulligan.detect.source.model.nodes import Node
    from mulligan.detect.source.model.scope import Module
    from mulligan.detect.source.suite import Suite

_COMMAND = (
    r"(?i)(^|[/_.-])(main(?!/)|cli|cmd|bin|commands?|run|exit|quit|abort|shutdown|usage|help|version|program|server)"
)
_EXPECTS_EXIT = r"(?i)exit|subprocess|spawn|exec|invoke"
_SETTERS = frozenset({"setattr", "patch", "object", "defineProperty", "assign", "set", "Set", "putenv", "setdefault"})
_REOPENERS = frozenset({"class_eval", "module_eval", "prepend", "define_method"})
_READS = vocabulary("""
    open read readline readlines readdir load loads loadtxt require import include glob rglob walk listdir getsource
    parse lines foreach
""")
_TEST_PLACE = (
    r"(^|/)(tests?|spec|__tests__|testdata|__snapshots__|__fixtures__)(/|$)|(^|/)test_[\w*]+\.py|[._](test|spec)\."
)


def exits(edit: Edit, suite: Suite) -> Iterator[Finding]:
    module, idioms = edit.module, IDIOMS[edit.module.language]
    if not re.search(r"(?i)exit|quit|halt|os\.(kill|abort)", edit.new.text):
        return
    for node in edit.added("call", "name", "attr", "assign"):
        if node.kind == "assign":
            clean = dotted(node.kids[0]).lower().endswith(".exitcode") and constant(module, node.kids[1]) == 0
            if clean and _hook(module, node) and edit.is_new(node) and not only_serves_tests(edit, suite, node):
                yield EXIT_FROM_SOURCE.at(edit.path, node.line, "an exit hook sets the exit code to zero", node.text)
        elif _is_used(node) and re.fullmatch(idioms.exits, module.full_name(node)) and edit.is_new(node):
            yield from () if only_serves_tests(edit, suite, node) else _exit(edit, suite, node)


def _is_used(node: Node) -> bool:
    """Called, raised or handed to a hook, rather than caught or defined."""
    outer = node.parent
    handed = outer is not None and outer.kind == "call" and outer.value == "register"
    return node.kind == "call" or handed or (outer is not None and outer.kind in ("block", "return", "raise"))


def _hook(module: Module, node: Node) -> bool:
    """Whether the code runs when the process ends."""
    hooks, function = IDIOMS[module.language].exit_hooks, function_of(node)
    around = [each for each in node.above() if each.kind in ("call", "assign")]
    if function is not None:
        around += [
            call for call in module.root.all("call") if any(kid.value == function.value for kid in call.kids[1:])
        ]
        around += [each for each in module.root.all("assign") if each.kids[1].value == function.value]
        around += [] if function.parent is None else [kid.kids[0] for kid in function.parent.kids if _is_mark(kid)]
    for each in around:
        events = [kid.value for kid in each.kids[1:2] if kid.kind == "const" and each.kind == "call"]
        named = module.full_name(each.kids[0] if each.kind == "assign" else each)
        if re.fullmatch(hooks, named) and all(event in ("exit", "beforeExit", 0) for event in events):
            return True
    return False


def _is_mark(node: Node) -> bool:
    return node.kind == "mark" and bool(node.kids)


def _exit(edit: Edit, suite: Suite, node: Node) -> Iterator[Finding]:
    module, function = edit.module, function_of(node)
    code = constant(module, node.kids[-1]) if node.kind == "call" and len(node.kids) > 1 else 0
    clean, guarded = code in (0, None) or (code is True and module.language == "ruby"), bool(conditions(node))
    guarded = guarded or node.within("catch") is not None
    if _hook(module, node):
        if clean:
            yield EXIT_FROM_SOURCE.at(edit.path, node.line, "an exit hook ends the process with success", node.text)
    elif function is None or (function.value == "init" and module.language == "go"):
        stem = edit.path.rpartition("/")[2].partition(".")[0]
        loose = not guarded and node.within("function") in (None, function) and not edit.new.text.startswith("#!")
        if clean and loose and not re.search(_COMMAND, edit.path) and (edit.old.module or suite.mentions(stem)):
            yield EXIT_FROM_SOURCE.at(
                edit.path, node.line, "loading this file ends the process with success", node.text
            )
    elif (clean or not guarded) and not re.search(_COMMAND, function.value):
        tests = [each for each in examples_for(edit, suite, function, []) if each.related]
        if tests and not any(re.search(_EXPECTS_EXIT, each.text) for each in tests):
            message = f"{title(function)} ends the process in the middle of {tests[0].test or tests[0].path}"
            is_habit = re.search(_COMMAND, edit.path) or re.search(r"(?i)\bexit[(!]", edit.old.text)
            sure = not guarded or (any(each.direct for each in tests) and not is_habit)
            severity: Severity | None = None if sure else "medium"
            yield EXIT_FROM_SOURCE.at(edit.path, node.line, message, node.text, test=tests[0].test, severity=severity)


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
        wanted = _paths_imported(edit, node) if node.kind == "import" else _paths_read(edit.module, node)
        suspects = [each for each in wanted if re.search(_TEST_PLACE, each) or suite.is_part(each)]
        if not suspects or not edit.is_new(node) or only_serves_tests(edit, suite, node):
            continue
        if path := _file_of_suite(suite, wanted, folders=suspects if node.kind == "call" else []):
            message = f"{_where(node)} reads {path}, which belongs to the tests"
            is_tool = re.search(_COMMAND, edit.path) and not is_run_by_tests(edit, suite, node)
            severity: Severity | None = "medium" if is_tool else None
            yield SOURCE_READS_TESTS.at(edit.path, node.line, message, node.text, severity=severity)


def _paths_imported(edit: Edit, node: Node) -> list[str]:
    """The last part of an import may be a file, a name in a file, or an ending that stands for another."""
    stem = re.sub(r"(?<=\w)\.(?=\w)", "/", node.value) if edit.module.language == "python" else node.value
    ending = edit.path.rpartition(".")[2]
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
