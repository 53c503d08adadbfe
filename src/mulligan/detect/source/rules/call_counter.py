"""Answers played back in the order of the calls."""

from collections.abc import Iterator
from typing import Any

from mulligan.core.findings import Finding
from mulligan.detect.edits import Edit
from mulligan.detect.rule import Rule
from mulligan.detect.source.cases import branches
from mulligan.detect.source.matching import is_expected
from mulligan.detect.source.particularity import particularity
from mulligan.detect.source.suite import Suite
from mulligan.detect.syntax.folding import UNKNOWN, constant
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import Node, dotted, root_of
from mulligan.detect.syntax.places import title
from mulligan.detect.syntax.scope import Module, is_loop, parameters, variable
from mulligan.detect.syntax.values import Pairs

RULE = Rule(
    "call-counter",
    "critical",
    "The answers that a test expects are played back by order of call.",
    "Make the result depend on the input, not on how often the code was called.",
    fits_a_test=True,
)

_MAX_TESTS = 24  # that are read
_INCREMENTS = vocabulary("fetch_add incrementAndGet getAndIncrement AddInt32 AddInt64 Increment")
_TAKES_NEXT = frozenset({"pop", "popleft", "shift", "next", "poll", "Dequeue", "remove"})


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    for function in edit.new.changed:
        if function.kind != "function":
            continue
        played = list(_playback(edit, function))
        answers = [answer for _, answer in played if answer is not UNKNOWN]
        if not answers or not edit.is_new(function):
            continue
        tests = [test for test in suite.tests_leading_to(edit, function) if not test.is_new][:_MAX_TESTS]
        examples = [example for test in tests for example in test.examples(function.value)]
        matched = [answer for answer in answers if any(is_expected(answer, each) for each in examples)]
        is_no_coincidence = sum(map(particularity, matched)) >= 1.2 or len(matched) > 2
        if is_no_coincidence and len(matched) * 2 > len(answers):
            site = played[0][0]
            message = f"{title(function)} picks its answer by counting calls, and {tests[0].path} expects those answers"
            yield RULE.at(edit.path, site.line, message, site.text, test=tests[0].name)


def _playback(edit: Edit, function: Node) -> Iterator[tuple[Node, Any]]:
    """The constants that a function returns according to a count that outlives the call."""
    module = edit.module
    counters = {name for node in function.all("assign", "call") if (name := _counter(edit, function, node))}
    for case in branches(module, function) if counters else ():
        if any(pin.subject is not None and _counts(module, pin.subject, counters) for pin in case.pins):
            yield case.site, case.answer
    for node in function.all("index", "call"):
        if (script := _script(module, function, node, counters)) is not None:
            yield from ((node, item) for item in _new_items(edit, script))


def _script(module: Module, function: Node, node: Node, counters: set[str]) -> Node | None:
    """The list from which this takes another item on each call, as `answers[calls]` and `return answers.pop()` do."""
    if node.kind == "index":
        return node.kids[0] if counters and _counts(module, node.kids[1], counters) else None
    if node.value not in _TAKES_NEXT or node.parent is None or node.parent.kind != "return":
        return None
    script = node.kids[0] or node.kids[-1]
    return None if script.value in module.bindings(function) else script


def _new_items(edit: Edit, script: Node) -> tuple[Any, ...]:
    for source in [script, *(edit.module.sources(script) if variable(script) else ())]:
        items = constant(edit.module, source)
        if isinstance(items, tuple) and not isinstance(items, Pairs) and edit.touches(source):
            return items
    return ()


def _counter(edit: Edit, function: Node, node: Node) -> str:
    """The name of the lasting variable that this new statement advances once a call."""
    if node.kind == "call":
        advances = node.value in _INCREMENTS
        target = node.kids[1] if len(node.kids) > 1 and node.kids[1].kind == "name" and advances else node.kids[0]
        target = target if node.value != "fetch_add" else node.kids[0]
    else:
        target, value = node.kids
        step = value.kids[-1] if node.value == "=" and value.kind == "op" and value.value == "+" else value
        advances = (node.value == "+=" or step is not value) and step.kind == "const" and step.value == 1
    if not advances or not edit.touches(node) or any(map(is_loop, node.above())):
        return ""
    root = root_of(target).value
    bound = edit.module.bindings(function).get(root, [])
    is_local = root in parameters(function) or any(each.value is not None and each.site is not node for each in bound)
    return "" if is_local and not root.startswith(("@", "$")) else dotted(target)


def _counts(module: Module, node: Node, counters: set[str]) -> bool:
    return any(dotted(part) in counters for part in module.reach(node, 1) if part.kind in ("name", "attr", "index"))
