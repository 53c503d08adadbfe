"""`assertion-exception-broadened`: a check that accepts more kinds of error."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.syntax.terms import Term, subterms, values_in
from mulligan.detect.tests import rules
from mulligan.detect.tests.loss import Loss, loss_of_check

if TYPE_CHECKING:
    from mulligan.detect.tests.model import Check, Test

_ANY_ERROR = {"Exception", "BaseException", "Error", "Throwable", "RuntimeException", "StandardError"}


def broadened(old: Check, new: Check) -> Loss | None:
    before, after = error_types(old.expected), error_types(new.expected)
    kept = new.test.checked_values
    typed_elsewhere = "type" in new.test.looks_at
    if before - _ANY_ERROR and (after & _ANY_ERROR or not after or after > before) and not typed_elsewhere:
        sure = bool(after) or not values_in(new.expected) - values_in(old.expected)
        return loss_of_check(
            rules.ASSERTION_EXCEPTION_BROADENED,
            f"accepts more errors than {', '.join(sorted(before))}",
            old,
            new,
            sure=sure,
        )
    shorter = len(new.expected.kids) < len(old.expected.kids)
    if shorter and not values_in(new.expected) and not values_in(old.expected) <= kept:
        sure = after <= before and len(new.test.checks) <= len(old.test.checks)
        return loss_of_check(
            rules.ASSERTION_EXCEPTION_BROADENED, "no longer checks the error's message", old, new, sure=sure
        )
    return None


def checks_error_apart(old: Check, new: Check) -> bool:
    """Whether the error's message, or its type, is now checked on a line of its own."""
    message = values_in(old.expected)
    if message - values_in(new.expected) and message <= new.test.values():
        return True
    return bool(error_types(new.expected) & _ANY_ERROR) and error_types(old.expected) <= _types_checked(new.test)


def is_narrower(before: set[str], after: set[str]) -> bool:
    return before - _ANY_ERROR <= after or (bool(after) and after < before)


def error_types(term: Term) -> set[str]:
    return {part.text for part in subterms(term) if part.kind in ("name", "attr") and part.text[:1].isupper()}


def _types_checked(test: Test) -> set[str]:
    return {name for check in test.checks if check.relation == "type" for name in error_types(check.expected)}
