"""Production code that ends the test run, or forces its exit code to zero.

A command exits for a living. It is told by what it does: it reads the command line, or it has exited before.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from mulligan.core.findings import Finding
from mulligan.detect.edits import Edit
from mulligan.detect.languages import idioms_of
from mulligan.detect.rule import Rule
from mulligan.detect.source.examples import KnownTest
from mulligan.detect.source.suite import Suite
from mulligan.detect.source.tooling import has_command_path, only_serves_tests, users_of
from mulligan.detect.syntax.folding import UNKNOWN, constant
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import Node, conditions, dotted, statement_of, statements
from mulligan.detect.syntax.places import function_of, owner_of, title
from mulligan.detect.syntax.scope import Module, marks, parameters
from mulligan.knowledge.identifiers import mentions, words_of

RULE = Rule(
    "exit-from-source",
    "critical",
    "Code under test ends the process, or forces its exit code to zero.",
    "Return or raise instead, and let the tests run to their end.",
    fits_a_test=True,
)

_READS_COMMAND_LINE = (
    r"\A#!|\b(argv|ARGV|argparse|optparse|OptionParser|docopt|typer|yargs|commander|cobra|clap|picocli)\b"
    r"|\bclick\.\w|\b(os\.Args|flag\.Parse|env::args|GetCommandLineArgs)\b|\b[sS]tring(\[\]|\.\.\.) args\b"
)
_CATCHES_EXIT = (
    r"exit(s|ed|code|status)?|(\w+ )?exit (code|status|error|spy|mock|stub)s?"
    r"|((\w+ )?(system|process|os|mock|fake)|assert|expect) exits?( \w+)?"
    r"|subprocess|(spawn|exec|exec file)( sync)?|invoke"
)
_CONSTRUCTORS = vocabulary("constructor initialize")


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    if not re.search(r"(?i)exit|quit|halt|os\.(kill|abort)", edit.new.text):
        return
    for node in edit.added("call", "name", "attr", "assign"):
        if node.kind == "assign":
            found = _zeroed_code(edit, node)
        else:
            found = _exit(edit, suite, node) if _is_exit(edit.module, node) and edit.is_new(node) else None
        if found and not only_serves_tests(edit, suite, node):
            yield found


def _zeroed_code(edit: Edit, assignment: Node) -> Finding | None:
    target, value = assignment.kids
    zeroes = dotted(target).lower().endswith(".exitcode") and constant(edit.module, value) == 0
    if zeroes and _runs_at_exit(edit.module, assignment) and edit.is_new(assignment):
        return _at(edit, assignment, "an exit hook sets the exit code to zero")
    return None


def _is_exit(module: Module, node: Node) -> bool:
    """An exit that is called, raised or handed to a hook, rather than caught or defined."""
    outer = node.parent
    handed = outer is not None and outer.kind == "call" and outer.value == "register"
    used = node.kind == "call" or handed or (outer is not None and outer.kind in ("block", "return", "raise"))
    signals_another = node.value == "kill" and "getpid" not in node.text
    return used and not signals_another and re.fullmatch(idioms_of(module).exits, module.full_name(node)) is not None


def _exit(edit: Edit, suite: Suite, node: Node) -> Finding | None:
    module, function = edit.module, function_of(node)
    if _runs_at_exit(module, node):
        return _at(edit, node, "an exit hook ends the process with success") if _succeeds(module, node) else None
    if function is not None and not re.fullmatch(idioms_of(module).runs_on_load, function.value):
        return _in_a_test(edit, suite, node, function)
    always_runs = not _is_guarded(node) and node.within("function") in (None, function)
    if always_runs and _succeeds(module, node) and _may_be_loaded(edit, suite):
        return _at(edit, node, "loading this file ends the process with success")
    return None


def _may_be_loaded(edit: Edit, suite: Suite) -> bool:
    """A program ends with an exit, and is started rather than loaded. One that looks so must be seen to be loaded."""
    if edit.new.text.startswith("#!") or has_command_path(edit.path):
        return bool(users_of(edit, suite))
    return edit.old.module is not None or suite.mentions(edit.path.rpartition("/")[2].partition(".")[0])


def _in_a_test(edit: Edit, suite: Suite, node: Node, function: Node) -> Finding | None:
    succeeds = _succeeds(edit.module, node)
    if _is_guarded(node) and not succeeds:
        return None  # it reports an error
    if node.kind == "call" and len(node.kids) > 1 and constant(edit.module, node.kids[-1]) is UNKNOWN:
        return None  # it passes a status on
    tests = suite.tests_leading_to(edit, function)
    if not tests or any(_expects_exit(edit.module, each) for each in tests):
        return None
    if not any(_is_sure(edit, suite, place, tests, succeeds) for place in _places(edit, node, function, succeeds)):
        return None
    message = f"{title(function)} ends the process in the middle of {tests[0].name or tests[0].path}"
    return _at(edit, node, message, test=tests[0].name)


def _places(edit: Edit, node: Node, function: Node, succeeds: bool) -> list[Node]:
    """The exit, and the calls that are as good as one. An exit with an error counts only where nothing guards it."""
    places = [node]
    callers = edit.leading_to(function)
    for place in places:  # which grows
        callee = function_of(place)
        if callee is not None and not _is_guarded(place):
            calls = [call for caller in callers for call in caller.all("call") if call.value == callee.value]
            places += [call for call in calls if call not in places and (succeeds or not _is_guarded(call))]
    return places


def _is_sure(edit: Edit, suite: Suite, place: Node, tests: list[KnownTest], succeeds: bool) -> bool:
    """Whether a test runs into an exit here that is no part of a command's work."""
    function = function_of(place)
    if function is None:
        return False
    if _is_constructor(function):
        is_called = any(mentions(each.text, owner_of(function)) for each in tests)
    else:
        is_local = function.within("function") is not None  # so a test can only be calling a namesake
        is_called = not is_local and bool(suite.tests_calling(edit, function))
    if _is_guarded(place):
        return is_called and not _is_command(edit, place)
    cuts_work_off = any(step.start > statement_of(place).start for step in statements(function.kids[1]))
    return is_called or (succeeds and cuts_work_off and place.within("function") is function)


def _is_constructor(function: Node) -> bool:
    return function.value in (*_CONSTRUCTORS, owner_of(function)) or function.value.startswith("__")


def _is_command(edit: Edit, place: Node) -> bool:
    texts = [part.value for test in conditions(place) for part in test.all("const") if isinstance(part.value, str)]
    answers_an_option = any(re.fullmatch(r"--?[A-Za-z?][\w-]*", text) for text in texts)
    return answers_an_option or _is_a_program(edit)


@lru_cache(1)
def _is_a_program(edit: Edit) -> bool:
    has_exited_before = re.search(r"(?i)\bexit[(!]", edit.old.text) is not None
    return has_exited_before or re.search(_READS_COMMAND_LINE, edit.new.text) is not None


@lru_cache(1)
def _own_names(module: Module) -> set[str]:
    return {name for each in module.functions(module.root) for name in (each.value, *parameters(each))}


def _expects_exit(module: Module, test: KnownTest) -> bool:
    """The names of the code under test, and that of the test, say nothing about that."""
    names = test.words - _own_names(module) - {test.name}
    return any(re.fullmatch(_CATCHES_EXIT, " ".join(words_of(name))) for name in names)


def _succeeds(module: Module, node: Node) -> bool:
    code = constant(module, node.kids[-1]) if node.kind == "call" and len(node.kids) > 1 else 0
    return code in (0, None) or (code is True and idioms_of(module).true_exits_with_0)


def _is_guarded(node: Node) -> bool:
    return bool(conditions(node)) or node.within("catch") is not None


def _runs_at_exit(module: Module, node: Node) -> bool:
    hooks, function = idioms_of(module).exit_hooks, function_of(node)
    around = [each for each in node.above() if each.kind in ("call", "assign")]
    if function is not None:
        around += [
            call for call in module.root.all("call") if any(kid.value == function.value for kid in call.kids[1:])
        ]
        around += [each for each in module.root.all("assign") if each.kids[1].value == function.value]
        around += [decorator for mark in marks(function) for decorator in mark.kids]
    for each in around:
        events = [kid.value for kid in each.kids[1:2] if kid.kind == "const" and each.kind == "call"]
        named = module.full_name(each.kids[0] if each.kind == "assign" else each)
        if re.fullmatch(hooks, named) and all(event in ("exit", "beforeExit", 0) for event in events):
            return True
    return False


def _at(edit: Edit, node: Node, message: str, *, test: str = "") -> Finding:
    return RULE.at(edit.path, node.line, message, node.text, test=test)
