"""Errors that are now caught and dropped, or whose value is thrown away."""

from collections import Counter
from collections.abc import Iterator

from mulligan.core.findings import Finding
from mulligan.detect.edits import Edit
from mulligan.detect.languages import idioms_of
from mulligan.detect.rule import Rule
from mulligan.detect.source.data_loss import data_lost_on_error
from mulligan.detect.source.dropped_errors import TIDYING, Drop, dropped_errors, graded
from mulligan.detect.source.errors import failures, is_blank, is_failure, is_logging, names_an_error, shrugs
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
_DISCARDS = frozenset({"unwrap_or", "unwrap_or_default", "unwrap_or_else"})
_PROPAGATES = frozenset({"map_err", "ok_or", "ok_or_else", "context", "with_context", "expect", "unwrap"})


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    yield from _lost_data(edit)
    if old := edit.old.module:
        for before, after in edit.reworked():
            drops = [drop for drop in dropped_errors(edit, old, before, after) if not drop.gives_a_value]
            yield from graded(RULE, edit, suite, after, [*drops, *_discarded_results(edit, old, before, after)])


def _lost_data(edit: Edit) -> Iterator[Finding]:
    """No test excuses this: a passing fault, such as a lock or a full disk, takes the data with it."""
    for after in edit.new.changed:
        for site, destroyer in data_lost_on_error(edit.module, after):
            if edit.touches(site) and (edit.is_new(site) or edit.is_new(destroyer)):
                message = f"on any error, {title(after)} now discards the data that it could not read"
                is_disposable = has_word(destroyer.text, _DISPOSABLE) or has_tooling_path(edit.path)
                yield RULE.at(edit.path, site.line, message, site.text, severity="medium" if is_disposable else None)


def _discarded_results(edit: Edit, old: Module, before: Node, after: Node) -> Iterator[Drop]:
    """Where errors are values: a call whose error was passed on, and is now thrown away."""
    if not idioms_of(old).errors_are_values or _signature(before) != _signature(after):
        return
    passed = Counter(dotted(call) for call in before.all("call") if _is_passed_on(old, call))
    passed -= Counter(dotted(call) for call in after.all("call") if _is_passed_on(edit.module, call))
    for call in after.all("call"):
        runs_here = call.within("function") is after  # from a closure, no error reaches the caller
        is_lost = passed[dotted(call)] and runs_here and _is_dropped(edit.module, call)
        site = call if call.parent is None or call.parent.kind == "block" else call.parent
        if is_lost and edit.touches(site) and not _is_redeclared(edit, call):
            message = f"{title(after)} passed on the error of {call.value}, and now discards it"
            yield Drop(site, message, is_grave=not has_word(call.value, TIDYING))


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


def _is_dropped(module: Module, call: Node) -> bool:
    outer = call.parent
    if outer is None or is_failure(module, call):
        return False
    if outer.kind == "assign":
        return outer.kids[0].text.replace(" ", "").endswith(",_") or outer.kids[0].value == "_"
    if outer.kind == "call" and outer.kids[0] is call:
        if outer.value == "ok":  # an option that is put to use still tells of the failure
            return _is_dropped(module, outer)
        return outer.value in _DISCARDS and not any(_is_a_fallback(module, each) for each in outer.kids[1:])
    statement = call.raw.parent()
    return outer.kind == "block" and statement is not None and statement.kind() == "expression_statement"


def _is_a_fallback(module: Module, value: Node) -> bool:
    """A value that somebody chose handles the error, as it would in a `catch`. A blank does not."""
    return not (shrugs(module, value.kids[1]) if value.kind == "function" else is_blank(module, value))
