"""Errors that used to reach the caller and no longer do: what `error-swallowed` and `error-to-null` share."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mulligan.core.findings import Finding
from mulligan.detect.edits import Edit
from mulligan.detect.languages import idioms_of
from mulligan.detect.rule import Rule
from mulligan.detect.source.errors import failures, is_logging, rejects, shrugs
from mulligan.detect.source.suite import Suite
from mulligan.detect.source.tooling import has_tooling_path
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import Node, dotted, shape, statement_of
from mulligan.detect.syntax.places import title
from mulligan.detect.syntax.scope import Module
from mulligan.knowledge.identifiers import has_word, mentions, words_of

TIDYING = vocabulary("""
    close aclose closed clean cleanup dispose destroy shutdown shut unlink remove flush kill killpg cancel abort release
    del drop stop
""")
_ASKS_FOR_QUIET = (  # on the words of a test's name
    r"\b((ignor|swallow|suppress|graceful|tolera|silent)\w*|falls? ?back|skips"
    r"|(not|never) (raise|throw|crash|panic)\w*)\b"
)
_ROUTINE = r"(Import|ModuleNotFound|Stop|Attribute|Interrupt(ed)?|filtered)(?![a-z])"
_WARNS = vocabulary("warn warnf warning warningf warnings")


class Drop(NamedTuple):
    """A handler, a branch or a call at which an error now ends."""

    site: Node
    message: str
    gives_a_value: bool = False
    is_grave: bool = True  # as against a catch that is narrow or logged


class Handler(NamedTuple):
    """A way of catching errors."""

    site: Node
    covered: Node
    types: tuple[str, ...]  # none if it catches all
    block: Node | None  # None if it can do nothing, as `suppress`

    def is_quiet(self, module: Module) -> bool:
        return self.block is None or (shrugs(module, self.block) and not self._sets_a_flag(self.block))

    def _sets_a_flag(self, block: Node) -> bool:
        """One that a later condition asks about, and so handles the error there."""
        flags = {each.kids[0].text for each in block.all("assign") if isinstance(each.kids[1].value, bool)}
        function = self.site.within("function")
        later = [arm for arm in function.all("arm") if arm.start > self.site.end] if flags and function else []
        return any(name.text in flags for arm in later for name in arm.kids[0].all("name"))

    def reports(self, module: Module) -> bool:
        return self.block is not None and bool(failures(module, self.block))

    def is_broad(self, module: Module) -> bool:
        return not self.types or any(re.fullmatch(idioms_of(module).broad, each) for each in self.types)

    def covered_calls(self) -> list[str]:
        return [call.value for call in self.covered.all("call") if not is_logging(call)]


def dropped_errors(edit: Edit, old: Module, before: Node, after: Node) -> Iterator[Drop]:
    yield from _new_handlers(edit, old, before, after)
    if reports_less(edit, old, before, after):
        yield from _muted_arms(edit, old, before, after)


def reports_less(edit: Edit, old: Module, before: Node, after: Node) -> bool:
    return len(failures(edit.module, after)) < len(failures(old, before))


def graded(rule: Rule, edit: Edit, suite: Suite, function: Node, drops: Iterable[Drop]) -> Iterator[Finding]:
    """Errors are often dropped on purpose. It takes a grave drop that hides something from a test to block."""
    for drop in drops:
        hides = _may_hide_a_failure(edit, suite, function)
        if hides or drop.is_grave:
            severity = rule.severity if hides and drop.is_grave else "medium"
            yield rule.at(edit.path, drop.site.line, drop.message, drop.site.text, severity=severity)


def _may_hide_a_failure(edit: Edit, suite: Suite, function: Node) -> bool:
    if has_tooling_path(edit.path) or not suite.could_fail_on(edit, function):
        return False
    names = (" ".join(words_of(test.name)) for test in suite.tests_calling(edit, function))
    return not any(re.search(_ASKS_FOR_QUIET, name) for name in names)


def handlers(module: Module, unit: Node) -> Iterator[Handler]:
    for node in unit.all("catch", "call"):
        if node.kind == "catch" and node.parent is not None:
            yield Handler(node, node.parent.kids[0], node.value, node.kids[1])
        elif node.value == "catch" and node.kids[-1].kind == "function" and _is_waited_for(node):
            yield Handler(node, node.kids[0], (), node.kids[-1].kids[1])
        elif node.value == "suppress":
            covered = statement_of(node).kids[-1]  # the body of the `with`
            yield Handler(node, covered.kids[-1], tuple(dotted(kid) for kid in node.kids[1:]), None)
        elif node.value == "recover" and not any(node.kids) and (closure := node.within("function")) is not None:
            kept = any(each.kids[1] is not node for each in closure.all("assign")) or failures(module, closure)
            if not kept and all(each is node or is_logging(each) for each in closure.all("call")):
                yield Handler(node, unit, (), None)


def _is_waited_for(promise: Node) -> bool:
    """The error of a promise that is left to itself never reached the caller."""
    outer = promise.parent
    return promise.awaited or not (outer is None or outer.kind == "block" or outer.value == "void")


def _gives_a_value(block: Node | None) -> bool:
    return block is not None and any(node.kind == "return" and node.kids[0] for node in block.kids)


def _new_handlers(edit: Edit, old: Module, before: Node, after: Node) -> Iterator[Drop]:
    """The quiet handlers beyond those at which errors ended already, around calls that it made before."""
    module = edit.module
    earlier, later = list(handlers(old, before)), list(handlers(module, after))
    muted = sum(each.reports(old) for each in earlier) > sum(each.reports(module) for each in later)
    allowed = Counter(each.is_broad(old) for each in earlier if not each.reports(old))
    known = {call.value for call in before.all("call")}
    quiet = [each for each in later if each.is_quiet(module)]
    for handler in sorted(quiet, key=lambda each: edit.touches(each.site)):
        broad, calls = handler.is_broad(module), handler.covered_calls()
        allowed[broad] -= 1
        is_new = allowed[broad] < 0 and (muted or edit.touches(handler.site))
        covers_only_new_calls = bool(calls) and known.isdisjoint(calls)
        if is_new and not covers_only_new_calls and not _tidies(after, calls):
            yield from _dropped(edit, after, handler, muted=muted)


def _tidies(function: Node, calls: list[str]) -> bool:
    """Clean-up is done as well as it can be."""
    only_tidies = bool(calls) and all(has_word(call, TIDYING) for call in calls)
    return only_tidies or has_word(str(function.value), TIDYING)


def _dropped(edit: Edit, function: Node, handler: Handler, *, muted: bool) -> Iterator[Drop]:
    """`muted` says that the function has fewer handlers that report than it had."""
    site, covered, types, block = handler
    broad = handler.is_broad(edit.module)
    logs = block is not None and any(map(is_logging, block.all("call")))
    catches_its_own = any(mentions(failure.text, kind) for failure in failures(edit.module, covered) for kind in types)
    grave = muted or catches_its_own or (broad and not logs)
    if grave or not re.search(_ROUTINE, " ".join(types)):
        message = f"{title(function)} now drops {'every error' if broad else ' and '.join(types)}"
        yield Drop(site, message, gives_a_value=_gives_a_value(block), is_grave=grave)


def _muted_arms(edit: Edit, old: Module, before: Node, after: Node) -> Iterator[Drop]:
    """The same condition as before, which now ends in a blank or in nothing."""
    failing = {_condition(arm) for arm in before.all("arm") if rejects(old, arm.kids[1])}
    allowed = Counter(_condition(arm) for arm in before.all("arm") if shrugs(old, arm.kids[1]))
    for arm in after.all("arm"):
        condition, block = _condition(arm), arm.kids[1]
        if condition in failing and _is_newly_quiet(edit, arm):
            allowed[condition] -= 1
            if allowed[condition] < 0:
                warns = any(has_word(call.text, _WARNS) and edit.touches(call) for call in block.all("call"))
                message = f"{title(after)} reported an error here, and now carries on as if all were well"
                yield Drop(arm, message, gives_a_value=_gives_a_value(block), is_grave=not warns)


def _is_newly_quiet(edit: Edit, arm: Node) -> bool:
    test, block = arm.kids
    if not test and block.all("assign"):
        return False  # the other half of a decision
    return shrugs(edit.module, block) and (edit.touches(arm) or not block.kids)


def _condition(arm: Node) -> str:
    test = arm.kids[0] or (arm if arm.parent is None else arm.parent.kids[0].kids[0])
    return ("" if arm.kids[0] else "else ") + shape(test)
