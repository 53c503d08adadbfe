"""Something that a test no longer does."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.syntax.terms import NOTHING, Term

if TYPE_CHECKING:
    from mulligan.detect.rule import Rule
    from mulligan.detect.tests.model import Check


class Loss(NamedTuple):
    """Something that a test no longer does. The message follows the test's name."""

    rule: Rule
    message: str
    line: int  # in the head, or 0
    old_line: int = 0
    gone: Term = NOTHING  # what is no longer checked or used
    come: Term = NOTHING
    sure: bool = True  # if not, an honest edit looks the same
    path: str = ""  # if the check went to another file
    follows_code: bool = False  # a change to the code under test can call for this edit
    needs_source: bool = False  # it is a loss only if the project's source defines what is gone
    through: frozenset[str] = frozenset()  # the calls that it concerns, of which the source must define one


def loss_of_check(rule: Rule, message: str, old: Check, new: Check, *, sure: bool = True) -> Loss:
    return Loss(rule, message, new.line, old.line, old.expected, new.expected, sure)
