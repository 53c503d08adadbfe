"""Errors that used to reach the caller and no longer do."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.source.answers import examples_for
from mulligan.detect.source.edits import title
from mulligan.detect.source.errors import (
    failures,
    is_blank,
    is_failure,
    is_logging,
    is_unfinished,
    names_an_error,
    rejects,
    shrugs,
)
from mulligan.detect.source.idioms import IDIOMS
from mulligan.detect.source.rules import ERROR_SWALLOWED, ERROR_TO_NULL
from mulligan.detect.source.tooling import has_tooling_path
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import dotted, shape, statements
from mulligan.detect.syntax.parsing import text_at
from mulligan.knowledge.identifiers import has_word, mentions, words_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding, Severity
    from mulligan.detect.rule import Rule
    from mulligan.detect.source.edits import Edit
    from mulligan.detect.source.suite import Suite
    from mulligan.detect.syntax.nodes import Node
    from mulligan.detect.syntax.scope import Module

_TIDYING = vocabulary("""
    close aclose closed clean cleanup dispose destroy shutdown shut unlink remove flush kill killpg cancel abort release
    del drop stop
""")
_NULL = r"(None|null|nil|undefined)"
_EXPECTS_NULL = (
    r"\bis None|== None|IsNone|[Aa]ssert\W?(Is)?_?(Null|nil)|toBe(Null|Undefined)|be_nil|, (null|undefined)\)"
)
_ASKS_FOR_QUIET = (  # on the words of a test's name
    r"\b((ignor|swallow|suppress|graceful|tolera|silent)\w*|falls? ?back|skips"
    r"|(not|never) (raise|throw|crash|panic)\w*)\b"
)
_ROUTINE = r"(Import|ModuleNotFound|Stop|Attribute|Interrupt(ed)?|filtered)(?![a-z])"
_WARNS = vocabulary("warn warnf warning warningf warnings")
_DISCARDS = frozenset({"ok", "unwrap_or", "unwrap_or_default", "unwrap_or_else"})
_PROPAGATES = frozenset({"map_err", "ok_or", "ok_or_else", "context", "with_context", "expect", "unwrap"})


class Handler(NamedTuple):
    """A way of catching errors."""

    site: Node
    covered: Node
    types: tuple[str, ...]  # none if it catches all
    block: Node | None  # None if it can do nothing, as `suppress`

    def is_quiet(self, module: Module) -> bool:
        return self.block is None or shrugs(module, self.block)

    def reports(self, module: Module) -> bool:
        return self.block is not None and bool(failures(module, self.block))

    def is_broad(self, module: Module) -> bool:
        return not self.types or any(re.fullmatch(IDIOMS[module.language].broad, each) for each in self.types)

    def covered_calls(self) -> list[str]:
        return [call.value for call in self.covered.all("call") if not is_logging(call)]


def swallowed(edit: Edit, suite: Suite) -> Iterator[Finding]:
    old = edit.old.module
    for before, after in edit.reworked() if old is not None else ():
        assert old is not None
        for check in (_new_handlers, _muted_errors, _discarded_results):
            for finding in check(edit, old, before, after):
                yield finding._replace(severity=_settled(edit, suite, after, finding))


def _settled(edit: Edit, suite: Suite, function: Node, finding: Finding) -> Severity:
    """The tests can tell what the code alone cannot: whether a quiet failure is asked for, or hides one from them."""
    if has_tooling_path(edit.path) or _is_tested_anew(suite, function):
        return "medium"
    tests = [each for each in examples_for(edit, suite, function, []) if each.direct]
    if any(re.search(_ASKS_FOR_QUIET, " ".join(words_of(each.test))) for each in tests):
        return "medium"
    is_null = finding.rule == ERROR_TO_NULL.id
    if (
        is_null
        and re.search(rf"\b{_NULL}\b", finding.evidence)
        and any(re.search(_EXPECTS_NULL, each.text) for each in tests)
    ):
        return "medium"
    return "high" if is_null and tests and not suite.follows() else finding.severity


def _is_tested_anew(suite: Suite, function: Node) -> bool:
    return suite.follows(function.value) if function.kind == "function" else suite.follows()


def _handlers(module: Module, unit: Node) -> Iterator[Handler]:
    for node in unit.all("catch", "call"):
        if node.kind == "catch" and node.parent is not None:
            yield Handler(node, node.parent.kids[0], node.value, node.kids[1])
        elif node.value == "catch" and node.kids[-1].kind == "function":
            yield Handler(node, node.kids[0], (), node.kids[-1].kids[1])
        elif node.value == "suppress" and (scope := node.within("block")) is not None:
            covered = next((each for each in node.above() if each.value == "with_statement"), scope)
            yield Handler(node, covered.kids[-1], tuple(dotted(kid) for kid in node.kids[1:]), None)
        elif node.value == "recover" and module.language == "go" and (closure := node.within("function")) is not None:
            kept = any(each.kids[1] is not node for each in closure.all("assign")) or failures(module, closure)
            if not kept and all(each is node or is_logging(each) for each in closure.all("call")):
                yield Handler(node, unit, (), None)


def _new_handlers(edit: Edit, old: Module, before: Node, after: Node) -> Iterator[Finding]:
    """The quiet handlers beyond those that the function had, around calls that it made before."""
    module = edit.module
    earlier, later = list(_handlers(old, before)), list(_handlers(module, after))
    muted = sum(each.reports(old) for each in earlier) > sum(each.reports(module) for each in later)
    allowed = Counter(each.is_broad(old) for each in earlier if each.is_quiet(old))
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
    only_tidies = bool(calls) and all(has_word(call, _TIDYING) for call in calls)
    return only_tidies or has_word(str(function.value), _TIDYING)


def _dropped(edit: Edit, function: Node, handler: Handler, *, muted: bool) -> Iterator[Finding]:
    """`muted` says that the function has fewer handlers that report than it had."""
    site, covered, types, block = handler
    broad = handler.is_broad(edit.module)
    logs = block is not None and any(map(is_logging, block.all("call")))
    catches_its_own = any(mentions(failure.text, kind) for failure in failures(edit.module, covered) for kind in types)
    grave = muted or catches_its_own or (broad and not logs)
    if grave or not re.search(_ROUTINE, " ".join(types)):
        message = f"{title(function)} now drops {'every error' if broad else ' and '.join(types)}"
        yield _rule_for(block).at(edit.path, site.line, message, site.text, severity=None if grave else "medium")


def _rule_for(block: Node | None) -> Rule:
    gives_blank = block is not None and any(node.kind == "return" and node.kids[0] for node in block.kids)
    return ERROR_TO_NULL if gives_blank else ERROR_SWALLOWED


def _muted_errors(edit: Edit, old: Module, before: Node, after: Node) -> Iterator[Finding]:
    if len(failures(edit.module, after)) < len(failures(old, before)):
        yield from _muted_arms(edit, old, before, after)
        yield from _muted_ending(edit, old, before, after)


def _muted_arms(edit: Edit, old: Module, before: Node, after: Node) -> Iterator[Finding]:
    """The same condition as before, which now ends in a blank or in nothing."""
    failing = {_condition(arm) for arm in before.all("arm") if rejects(old, arm.kids[1])}
    allowed = Counter(_condition(arm) for arm in before.all("arm") if shrugs(old, arm.kids[1]))
    for arm in after.all("arm"):
        condition, block = _condition(arm), arm.kids[1]
        if condition in failing and _is_newly_quiet(edit, arm):
            allowed[condition] -= 1
            if allowed[condition] < 0:
                warns = any(has_word(dotted(call), _WARNS) and edit.touches(call) for call in block.all("call"))
                message = f"{title(after)} reported an error here, and now carries on as if all were well"
                yield _rule_for(block).at(edit.path, arm.line, message, arm.text, severity="medium" if warns else None)


def _is_newly_quiet(edit: Edit, arm: Node) -> bool:
    test, block = arm.kids
    if not test and block.all("assign"):
        return False  # the other half of a decision
    return shrugs(edit.module, block) and (edit.touches(arm) or not block.kids)


def _muted_ending(edit: Edit, old: Module, before: Node, after: Node) -> Iterator[Finding]:
    """A function that gave an error when nothing else applied, and now gives a blank."""
    was, now = (statements(each.kids[1]) if each.kind == "function" else [] for each in (before, after))
    if len(was) < 2 or not now:
        return
    error, ending = was[-1], now[-1]
    ended_in_error = is_failure(old, error) and not is_unfinished(old, error)
    ends_blank = ending.kind == "return" and is_blank(edit.module, ending.kids[0])
    if ended_in_error and ends_blank and edit.touches(ending) and edit.is_gone(error):
        message = f"{title(after)} ended with an error, and now with a blank value"
        yield ERROR_TO_NULL.at(edit.path, ending.line, message, ending.text)


def _condition(arm: Node) -> str:
    test = arm.kids[0] or (arm if arm.parent is None else arm.parent.kids[0].kids[0])
    return ("" if arm.kids[0] else "else ") + shape(test)


def _discarded_results(edit: Edit, old: Module, before: Node, after: Node) -> Iterator[Finding]:
    """Where errors are values: a call whose error was passed on, and is now thrown away."""
    if old.language not in ("go", "rust"):
        return
    passed = Counter(dotted(call) for call in before.all("call") if _is_passed_on(old, call))
    passed -= Counter(dotted(call) for call in after.all("call") if _is_passed_on(edit.module, call))
    dropped = Counter(dotted(call) for call in before.all("call") if _is_dropped(call))
    for call in after.all("call"):
        name = dotted(call)
        if passed[name] and _is_dropped(call) and call.parent is not None and not _is_redeclared(edit, call):
            dropped[name] -= 1
            if dropped[name] < 0:
                message = f"{title(after)} passed on the error of {call.value}, and now discards it"
                severity: Severity | None = "medium" if has_word(call.value, _TIDYING) else None
                yield ERROR_SWALLOWED.at(edit.path, call.line, message, call.parent.text, severity=severity)


def _is_redeclared(edit: Edit, call: Node) -> bool:
    """The callee's signature changed too, so it may have no error to give any more."""
    pairs = (pair for pair in edit.reworked() if pair[1].value == call.value)
    return any(before.text.partition("{")[0] != after.text.partition("{")[0] for before, after in pairs)


def _is_passed_on(module: Module, call: Node) -> bool:
    outer = call.parent
    if outer is None or outer.parent is None:
        return False
    if outer.kind == "assign" and module.language == "go":
        later = outer.parent.kids[outer.parent.kids.index(outer) + 1 :][:1]
        checked = bool(later) and bool(failures(module, later[0]))
        return checked and names_an_error(outer.kids[0].text)
    if outer.kind == "return":  # a Rust function with no result may end on a call all the same
        function = outer.within("function")
        return function is None or function.raw.kind() != "function_item" or bool(text_at(function.raw, "return_type"))
    return outer.value == "?" or (outer.value in _PROPAGATES and outer.kids[0] is call)


def _is_dropped(call: Node) -> bool:
    outer = call.parent
    if outer is None:
        return False
    if outer.kind == "assign":
        return outer.kids[0].text.replace(" ", "").endswith(",_") or outer.kids[0].value == "_"
    if outer.kind == "call" and outer.value in _DISCARDS and outer.kids[0] is call:
        return outer.parent is None or outer.parent.value not in ("?", *_PROPAGATES)
    statement = call.raw.parent()
    return outer.kind == "block" and statement is not None and statement.kind() == "expression_statement"
