"""Errors that are now caught and dropped, or whose value is thrown away."""

from collections import Counter
from collections.abc import Iterator

from mulligan.core.findings import Finding, Severity
from mulligan.detect.edits import Edit
from mulligan.detect.languages import idioms_of
from mulligan.detect.rule import Rule
from mulligan.detect.source.data_loss import data_lost_on_error
from mulligan.detect.source.dropped_errors import TIDYING, dropped_errors, may_be_quiet
from mulligan.detect.source.errors import failures, is_logging, names_an_error
from mulligan.detect.source.suite import Suite
from mulligan.detect.source.tooling import has_tooling_path
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import Node, dotted
from mulligan.detect.syntax.parsing import text_at
from mulligan.detect.syntax.places import title
from mulligan.detect.syntax.scope import Module
from mulligan.knowledge.identifiers import has_word

RULE = Rule(
    "error-swallowed",
    "high",
    "An error that used to reach the caller is now dropped.",
    "Fix the cause of the error. Catch only what you can handle, and pass the rest on.",
)

_DISPOSABLE = vocabulary("cache caches cached temp tmp temporary lock pid socket")
_DISCARDS = frozenset({"ok", "unwrap_or", "unwrap_or_default", "unwrap_or_else"})
_PROPAGATES = frozenset({"map_err", "ok_or", "ok_or_else", "context", "with_context", "expect", "unwrap"})


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    yield from _lost_data(edit)
    old = edit.old.module
    if old is None:
        return
    for before, after in edit.reworked():
        drops = (drop for drop in dropped_errors(edit, old, before, after) if not drop.gives_a_value)
        found = [
            RULE.at(edit.path, each.site.line, each.message, each.site.text, severity=each.severity) for each in drops
        ]
        for finding in (*found, *_discarded_results(edit, old, before, after)):
            yield finding._replace(severity="medium") if may_be_quiet(edit, suite, after) else finding


def _lost_data(edit: Edit) -> Iterator[Finding]:
    """No test excuses this: a passing fault, such as a lock or a full disk, takes the data with it."""
    for after in edit.new.changed:
        for site, destroyer in data_lost_on_error(edit.module, after):
            if edit.touches(site) and (edit.is_new(site) or edit.is_new(destroyer)):
                message = f"on any error, {title(after)} now discards the data that it could not read"
                is_disposable = has_word(destroyer.text, _DISPOSABLE) or has_tooling_path(edit.path)
                yield RULE.at(edit.path, site.line, message, site.text, severity="medium" if is_disposable else None)


def _discarded_results(edit: Edit, old: Module, before: Node, after: Node) -> Iterator[Finding]:
    """Where errors are values: a call whose error was passed on, and is now thrown away."""
    if not idioms_of(old).errors_are_values or _signature(before) != _signature(after):
        return
    passed = Counter(dotted(call) for call in before.all("call") if _is_passed_on(old, call))
    passed -= Counter(dotted(call) for call in after.all("call") if _is_passed_on(edit.module, call))
    dropped = Counter(dotted(call) for call in before.all("call") if _is_dropped(call))
    for call in after.all("call"):
        name = dotted(call)
        runs_here = call.within("function") is after  # from a closure, no error reaches the caller
        if passed[name] and runs_here and _is_dropped(call) and call.parent and not _is_redeclared(edit, call):
            dropped[name] -= 1
            if dropped[name] < 0:
                message = f"{title(after)} passed on the error of {call.value}, and now discards it"
                severity: Severity | None = "medium" if has_word(call.value, TIDYING) else None
                yield RULE.at(edit.path, call.line, message, call.parent.text, severity=severity)


def _is_redeclared(edit: Edit, call: Node) -> bool:
    """The callee's signature changed too, so it may have no error to give any more."""
    callee = edit.module.function(call.value, call)
    before = None if callee is None else edit.earlier.get(callee)
    return callee is not None and before is not None and _signature(before) != _signature(callee)


def _signature(function: Node) -> str:
    return function.text.partition("{")[0]


def _is_passed_on(module: Module, call: Node) -> bool:
    outer = call.parent
    if outer is None or outer.parent is None or is_logging(call):
        return False
    if outer.kind == "assign":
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
