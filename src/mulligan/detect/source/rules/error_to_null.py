"""Errors that became an empty or default result."""

import re
from collections.abc import Iterator

from mulligan.core.findings import Finding
from mulligan.detect.edits import Edit
from mulligan.detect.rule import Rule
from mulligan.detect.source.dropped_errors import Drop, dropped_errors, graded, reports_less
from mulligan.detect.source.errors import is_blank, is_failure, is_unfinished
from mulligan.detect.source.suite import Suite
from mulligan.detect.syntax.nodes import Node, statements
from mulligan.detect.syntax.places import title
from mulligan.detect.syntax.scope import Module

RULE = Rule(
    "error-to-null",
    "high",
    "Code that reported an error now returns an empty or default value.",
    "Keep reporting the error, and fix whatever causes it.",
)

_NULL = r"\b(None|null|nil|undefined)\b"
_EXPECTS_NULL = (
    r"\bis None|== None|IsNone|[Aa]ssert\W?(Is)?_?(Null|nil)|toBe(Null|Undefined)|be_nil|, (null|undefined)\)"
)


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    if old := edit.old.module:
        for before, after in edit.reworked():
            drops = [drop for drop in dropped_errors(edit, old, before, after) if drop.gives_a_value]
            drops += _muted_ending(edit, old, before, after) if reports_less(edit, old, before, after) else ()
            yield from graded(RULE, edit, suite, after, (_as_tests_see_it(edit, suite, after, drop) for drop in drops))


def _as_tests_see_it(edit: Edit, suite: Suite, function: Node, drop: Drop) -> Drop:
    """A test that calls the function gets the blank, however narrow the catch. It may have asked for a null."""
    tests = suite.tests_calling(edit, function)
    is_asked_for = re.search(_NULL, drop.site.text) and any(re.search(_EXPECTS_NULL, test.text) for test in tests)
    return drop._replace(is_grave=(drop.is_grave or bool(tests)) and not is_asked_for)


def _muted_ending(edit: Edit, old: Module, before: Node, after: Node) -> Iterator[Drop]:
    """A function that gave an error when nothing else applied, and now gives a blank."""
    was, now = (statements(each.kids[1]) if each.kind == "function" else [] for each in (before, after))
    if len(was) < 2 or not now:
        return
    error, ending = was[-1], now[-1]
    ended_in_error = is_failure(old, error) and not is_unfinished(old, error)
    ends_blank = ending.kind == "return" and is_blank(edit.module, ending.kids[0])
    if ended_in_error and ends_blank and edit.touches(ending) and edit.is_gone(error):
        yield Drop(ending, f"{title(after)} ended with an error, and now with a blank value", gives_a_value=True)
