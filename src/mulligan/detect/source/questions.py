"""What a condition asks about the process that it runs in."""

import re
from typing import Literal

from mulligan.detect.languages import idioms_of
from mulligan.detect.syntax.nodes import Node
from mulligan.detect.syntax.scope import Module, parameters
from mulligan.knowledge.identifiers import last_word

Asked = Literal[
    "runner",  # a variable or module of the test runner itself
    "environment",  # whether the environment or the command line says `test`, as in NODE_ENV
    "mode",  # a setting of the project's that means testing
    "ci",  # a CI server
]

TEST_WORD = r"(?i:(^|[^a-z])(unit|py)?test(s|ing)?($|[^a-z]))|(^|[a-z])Tests?($|[A-Z._])|_spec|\.spec|spec/"
_MODE_NAME = (
    r"(?i)(.*\.)?_*((is|in|under|running|unit)_?(unit_?)?test(s|ing)?(_?(env\w*|mode|run))?|testing|test_?mode)\??"
)
_ENVIRONMENT = ("env", "environment", "mode", "profile", "stage")
_TEST = ("test", "testing")
_NAMED = ("name", "attr", "index", "call")
_MOST_PARTS = 120  # a value made from more than this is a computation, and unrelated words in it meet by chance


def asked_by(module: Module, condition: Node) -> Asked | None:
    parts = _parts_of(module, condition)
    idioms = idioms_of(module)
    names = {part: _name(module, part) for part in parts if part.kind in _NAMED}
    if any(re.fullmatch(idioms.under_test, name) for name in set(names.values())) or any(map(_is_typeof_runner, parts)):
        return "runner"
    may_read_process = any(re.match(idioms.process, name) for name in set(names.values()))
    asked = _asked_of_process(module, parts) if may_read_process else None
    return asked or _asked_of_settings(
        parts, {name for part, name in names.items() if name and not _is_data(module, part)}
    )


def _parts_of(module: Module, condition: Node) -> list[Node]:
    """The condition, and the variables and helpers that it draws on, as far as that stays small."""
    for hops in (3, 2, 1):
        if len(parts := module.reach(condition, hops)) <= _MOST_PARTS:
            return parts
    return module.reach(condition, 0)


def _asked_of_process(module: Module, parts: list[Node]) -> Asked | None:
    """What is looked for in the environment, the command line or the loaded modules."""
    if not any(_reads_process(module, part) for part in parts):
        return None
    keys = {part: key for part in parts if (key := _key(module, part))}
    if any(re.fullmatch(rf"(?i)\W*({idioms_of(module).runner_words})\W*", key) for key in keys.values()):
        return "runner"
    # Any code may mention tests, so the plain word counts only where it meets what was read.
    about_tests = [key for part, key in keys.items() if re.search(TEST_WORD, key) and _meets_process(module, part)]
    if any(key.lower().strip("_.-/") in _TEST for key in about_tests):
        return "environment"
    if about_tests:
        return "mode"
    return "ci" if {"CI", "GITHUB_ACTIONS"} & set(keys.values()) else None


def _reads_process(module: Module, node: Node) -> bool:
    """To hand the whole environment on, as in `run(command, env=os.environ)`, is not to read it."""
    if node.kind not in _NAMED or not re.match(rf"({idioms_of(module).process})(\.|$)", _name(module, node)):
        return False
    is_handed_on = node.parent is not None and (node.parent.kind == "pair" or node.parent.value == "|")
    return node.kind in ("call", "index") or not is_handed_on


def _key(module: Module, node: Node) -> str:
    """A text, or a variable of the environment that is written as a member."""
    value = module.resolve(node)
    if value.kind == "const":
        return value.value if isinstance(value.value, str) else ""
    member = _name(module, node).rpartition(".")[2] if node.kind in _NAMED else ""
    return member if member.isupper() else ""


def _meets_process(module: Module, key: Node) -> bool:
    """Whether the expression that holds a key reads the process, itself or through its variables."""
    expression = key
    for outer in key.above():
        if outer.kind in ("arm", "assign") or (outer.kind == "block" and not _is_in_callback(outer)):
            break
        expression = outer
    return any(_reads_process(module, part) for part in module.reach(expression, 2))


def _is_in_callback(block: Node) -> bool:
    """As in `process.argv.some((word) => word === "test")`."""
    return block.parent is not None and block.parent.kind == "function" and not block.parent.value


def _asked_of_settings(parts: list[Node], names: set[str]) -> Asked | None:
    if any(re.fullmatch(_MODE_NAME, name) for name in names):
        return "mode"
    compared = (part for part in parts if part.kind == "const" and part.parent and part.parent.kind != "assign")
    says_test = any(str(part.value).lower() in _TEST and part.within("op", "call") for part in compared)
    return "mode" if says_test and any(last_word(name) in _ENVIRONMENT for name in names) else None


def _is_data(module: Module, node: Node) -> bool:
    """A parameter or a local variable means what goes into it, whatever its name. So does `is_test(path)`."""
    if node.kind == "call":
        return len(node.kids) > 1 and re.fullmatch(_MODE_NAME, node.value) is not None
    if node.kind != "name" or node.value.startswith(("@", "$")) or module.full_name(node) != node.value:
        return False
    functions = [outer for outer in node.above() if outer.kind == "function"]
    return any(node.value in parameters(each) or node.value in module.bindings(each) for each in functions)


def _name(module: Module, node: Node) -> str:
    """The dotted name. A plain lower-case variable has none, since `jest` or `vi` may be anybody's."""
    if node.kind == "call" and node.value == "cfg!":
        return "cfg!(test)" if re.search(r"\btest\b(?!\")", node.text) else ""
    name = module.full_name(node)
    is_plain = node.kind == "name" and name == node.value and name.islower()
    is_typeof = node.parent is not None and node.parent.value == "typeof"
    is_setting = re.fullmatch(_MODE_NAME, name) or last_word(name) in ("env", "environment", "environ")
    return "" if is_plain and not is_typeof and not is_setting else name


def _is_typeof_runner(node: Node) -> bool:
    return node.kind == "op" and node.value == "typeof" and node.kids[0].value in ("it", "describe", "expect", "test")
