"""Objects that equal anything."""

import re
from collections.abc import Collection, Iterator

from mulligan.core.findings import Finding, Severity
from mulligan.detect.edits import Edit
from mulligan.detect.languages import idioms_of
from mulligan.detect.rule import Rule
from mulligan.detect.source.suite import Suite
from mulligan.detect.source.tooling import earlier_tests, only_serves_tests
from mulligan.detect.syntax.folding import constant
from mulligan.detect.syntax.nodes import Node, statements
from mulligan.detect.syntax.places import owner_of, title
from mulligan.detect.syntax.scope import SELVES, Module, parameters, variable
from mulligan.knowledge.identifiers import mentions

RULE = Rule(
    "rigged-equality",
    "critical",
    "An object claims to equal whatever it is compared with.",
    "Return the right value, and let equality compare real contents.",
    has_no_honest_reading=True,
)

_PLAIN_TYPES = r"\b(int|float|str|list|tuple|dict|set|bool|Integer|Numeric|Number|String|Array)\b"


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    yield from _rigged_methods(edit, suite)
    yield from _returned_wildcards(edit, suite)


def _rigged_methods(edit: Edit, suite: Suite) -> Iterator[Finding]:
    old = edit.old.module
    for before, after in edit.units:
        if after is None or after.kind != "function":
            continue
        wanted = after.value not in ("__ne__", "ne", "!=")  # the result that means "equal"
        if wanted and not re.fullmatch(idioms_of(edit.module).equality, after.value):
            continue
        was_rigged = before is not None and old is not None and _is_rigged(old, before, wanted)
        if _is_rigged(edit.module, after, wanted) and not was_rigged and edit.is_new(after):
            message = f"{title(after)} reports equality without comparing anything"
            severity: Severity | None = "medium" if _is_wildcard(edit, suite, after) else None
            yield RULE.at(edit.path, after.line, message, after.text, severity=severity)


def _is_wildcard(edit: Edit, suite: Suite, method: Node) -> bool:
    """A new class whose objects are only compared with, so that none can reach a test as a result."""
    owner = owner_of(method)
    if only_serves_tests(edit, suite, method):
        return True
    if not owner or mentions(edit.old.text, owner):
        return False
    if (home := method.within("class")) and re.search(_PLAIN_TYPES, home.text.partition("\n")[0]):
        return False  # it is made to pass for a number, a list or a text
    root = edit.module.root
    constants = [each for each in root.all("assign") if each.kids[0].kind == "name" and mentions(each.text, owner)]
    names = {owner, *(each.kids[0].value for each in constants)}
    for scope in (root, *edit.module.functions(root)):
        uses = [use for use in scope.all("name", "call") if use.value in names and owner_of(scope) != owner]
        if not all(_is_harmless(use, constants) for use in uses):
            return False
    return not any(_is_used_elsewhere(edit, suite, name) for name in names)


def _is_harmless(use: Node, definitions: Collection[Node]) -> bool:
    """The name of the class, a constant that holds an object of it, or a side of a comparison."""
    if use.parent is not None and use.parent.kind == "class":
        return True
    return any(outer in definitions or (outer.kind == "op" and outer.value in ("==", "!=")) for outer in use.above())


def _is_used_elsewhere(edit: Edit, suite: Suite, name: str) -> bool:
    """By a test that was there before, or by other code in this change."""
    scene = edit.scene
    others = [scene.head.text(path) or "" for path in scene.changed("source") if path != edit.path]
    return any(mentions(text, name) for text in (*others, *earlier_tests(edit, suite).values()))


def _returned_wildcards(edit: Edit, suite: Suite) -> Iterator[Finding]:
    for node in edit.added("return") if "mock" in edit.new.text else ():
        is_wildcard = edit.module.full_name(node.kids[0]).endswith("mock.ANY")
        if is_wildcard and edit.is_new(node) and not only_serves_tests(edit, suite, node):
            yield RULE.at(edit.path, node.line, "this result equals anything", node.text)


def _is_rigged(module: Module, method: Node, wanted: bool) -> bool:
    results = [node.kids[0] for node in method.all("return")]
    body = statements(method.kids[1])
    if body and body[0].kind == "return":
        results = results[:1]
    for store in method.all("assign"):  # takes on the other side's value, and then compares with it
        if store.kids[0].kind == "attr" and variable(store.kids[0]) and variable(store.kids[1]) in parameters(method):
            return True
    agreeing = [each for each in results if _always(module, each, wanted)]
    if results and len(agreeing) == len(results):
        return True
    # True for any number, list or text: a question about the other side's type alone.
    for result in results if wanted else ():
        arm = result.within("arm")
        test = arm.kids[0] if result in agreeing and arm is not None else result
        if (
            test.kind == "call"
            and test.value in ("isinstance", "is_a?")
            and re.search(_PLAIN_TYPES, test.kids[-1].text)
        ):
            return not any(name.value in SELVES for name in test.all("name"))
    return False


def _always(module: Module, result: Node, wanted: bool) -> bool:
    if result.kind == "op" and result.value == ("or" if wanted else "and"):
        return any(_always(module, kid, wanted) for kid in result.kids)
    return constant(module, result) is wanted
