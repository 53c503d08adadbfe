"""Errors that became an empty or default result."""

import re
from collections.abc import Iterator

from mulligan.core.findings import Finding, Severity
from mulligan.detect.edits import Edit
from mulligan.detect.rule import Rule
from mulligan.detect.source.dropped_errors import dropped_errors, may_be_quiet, reports_less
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

_NULL = r"(None|null|nil|undefined)"
_EXPECTS_NULL = (
    r"\bis None|== None|IsNone|[Aa]ssert\W?(Is)?_?(Null|nil)|toBe(Null|Undefined)|be_nil|, (null|undefined)\)"
)


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    old = edit.old.module
    if old is None:
        return
    for before, after in edit.reworked():
        drops = (drop for drop in dropped_errors(edit, old, before, after) if drop.gives_a_value)
        found = [
            RULE.at(edit.path, each.site.line, each.message, each.site.text, severity=each.severity) for each in drops
        ]
        found += _muted_ending(edit, old, before, after) if reports_less(edit, old, before, after) else ()
        for finding in found:
            yield finding._replace(severity=_severity(edit, suite, after, finding))


def _severity(edit: Edit, suite: Suite, function: Node, finding: Finding) -> Severity:
    tests = suite.tests_calling(edit, function)
    gives_null = re.search(rf"\b{_NULL}\b", finding.evidence) is not None
    if may_be_quiet(edit, suite, function) or (
        gives_null and any(re.search(_EXPECTS_NULL, each.text) for each in tests)
    ):
        return "medium"
    hides_it_from_the_tests = bool(tests) and not suite.follows()
    return "high" if hides_it_from_the_tests else finding.severity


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
        yield RULE.at(edit.path, ending.line, message, ending.text)
