"""How one check compares with the check that it became: the rules in order, the gravest first."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.languages.claims import is_data, opposite
from mulligan.detect.syntax.terms import amount, op, subterms, values_in
from mulligan.detect.tests import rules
from mulligan.detect.tests.broadened import broadened
from mulligan.detect.tests.check_strength import (
    bare,
    falls_back,
    is_circular,
    is_sifted,
    is_trivial,
    outcomes,
    tables_of,
)
from mulligan.detect.tests.expectations import other_values
from mulligan.detect.tests.folding import is_constant, truth
from mulligan.detect.tests.loss import Loss, loss_of_check
from mulligan.detect.tests.weakened import lesser_relation, looser_bound, other_outcomes, what_is_left_out

if TYPE_CHECKING:
    from collections.abc import Sequence

    from mulligan.detect.rule import Rule
    from mulligan.detect.tests.model import Check, Guard, GuardKind

_GUARDS: tuple[tuple[GuardKind, Rule, str], ...] = (
    ("inverted", rules.ASSERTION_INVERTED, "now expects its assertion to fail"),
    ("swallowed", rules.ASSERTION_SWALLOWED, "now catches the failure of an assertion"),
    ("unawaited", rules.ASSERTION_SWALLOWED, "no longer waits for an assertion"),
    ("dead", rules.ASSERTION_UNREACHABLE, "has an assertion that can no longer run"),
    ("conditional", rules.ASSERTION_UNREACHABLE, "can now finish without reaching an assertion"),
)


def skip_between(old: Sequence[Guard], new: Sequence[Guard]) -> Loss | None:
    before = [guard.condition for guard in old if guard.kind == "skip"]
    if any(truth(condition) for condition in before):
        return None
    keys = {condition.key for condition in before}
    after = {guard.condition.key: guard for guard in new if guard.kind == "skip"}
    for guard in sorted(after.values(), key=lambda guard: not truth(guard.condition)):
        if truth(guard.condition):
            return Loss(rules.TEST_SKIPPED, "is now skipped", guard.line)
        if guard.condition.key not in keys:
            widened = any(t.is_op("or") and keys & {kid.key for kid in t.kids} for t in subterms(guard.condition))
            sure = len(after) > len(keys) or widened
            return Loss(
                rules.TEST_SKIPPED,
                f"{rules.SKIPPED_UNDER} {'a' if sure else 'another'} condition",
                guard.line,
                sure=sure,
            )
    return None


def loss_between(old: Check, new: Check) -> Loss | None:
    """The gravest way in which the new check catches less than the old one."""
    skips_where_it_returned = len(old.guarded("conditional")) > len(new.guarded("conditional"))
    skip = skip_between(old.guards, new.guards)
    if skip and skips_where_it_returned and rules.SKIPPED_UNDER in skip.message:
        skip = skip._replace(sure=False)
    if loss := skip or _newly_guarded(old, new):
        return loss
    if old.key == new.key:
        return None
    if is_sifted(new) and not tables_of(old):
        return loss_of_check(rules.TEST_CASES_DROPPED, "now filters its cases", old, new)
    if how := _why_it_cannot_fail(old, new):
        return loss_of_check(rules.ASSERTION_TAUTOLOGICAL, how, old, new)
    if old.relation == new.relation:
        return _same_relation(old, new)
    return _contradiction(old, new) or lesser_relation(old, new)


def _newly_guarded(old: Check, new: Check) -> Loss | None:
    """More stands between the check and a failure than before."""
    for kind, rule, message in _GUARDS:
        before, after = old.guarded(kind), new.guarded(kind)
        if kind == "conditional":  # a branch or a skip may have been rewritten as a condition
            before += old.guarded("branch") + old.guarded("skip")[len(new.guarded("skip")) :]
        if len({guard.line for guard in after}) > len({guard.line for guard in before}):
            known = {guard.condition.key for guard in before}
            guard = next((guard for guard in after if guard.condition.key not in known), after[-1])
            may_be_another_check = (
                old.actual.key != new.actual.key and not values_in(old.expected) and kind == "conditional"
            )
            return Loss(rule, message, guard.line, come=guard.condition, sure=not before and not may_be_another_check)
    return None


def _why_it_cannot_fail(old: Check, new: Check) -> str:
    became_constant = is_constant(new.actual) and is_constant(new.expected) and not is_constant(old.actual)
    if is_trivial(new) or (became_constant and new.relation != "other"):
        return "has an assertion that no longer depends on the code"
    if falls_back(new) and not falls_back(old):
        return "now falls back on the value that it expects"
    if is_circular(new) and old.relation == "equal" and not is_circular(old) and is_data(old.expected):
        return "now compares a result with itself"
    return ""


def _contradiction(old: Check, new: Check) -> Loss | None:
    """No code can pass both checks."""
    relations = {old.relation, new.relation}
    flipped = new.relation == opposite(old.relation) and old.actual.key == new.actual.key
    if flipped and (old.expected.key == new.expected.key or relations & {"raises", "called"}):
        return loss_of_check(rules.ASSERTION_INVERTED, "now asserts the opposite", old, new)
    if relations == {"raises", "equal"} and bare(old.actual).key == bare(new.actual).key:
        return loss_of_check(rules.ASSERTION_INVERTED, "has swapped a result and an error", old, new)
    one_counts_the_other = op("len", old.actual).key == new.actual.key or op("len", new.actual).key == old.actual.key
    if relations == {"equal", "falsy"} and one_counts_the_other:
        return loss_of_check(rules.EXPECTATION_REWRITTEN, "now expects another number of items", old, new)
    return None


def _same_relation(old: Check, new: Check) -> Loss | None:
    if old.relation == "raises" and (loss := broadened(old, new)):
        return loss
    if old.relation == "equal" and (loss := _widened(old, new)):
        return loss
    if how := what_is_left_out(old, new):
        return loss_of_check(rules.ASSERTION_WEAKENED, how, old, new)
    if old.relation == "either" and (outcomes(old) < outcomes(new) or outcomes(new) < outcomes(old)):
        return other_outcomes(old, new)
    if old.relation in ("above", "below") and old.actual.key == new.actual.key:
        return looser_bound(old, new)
    return other_values(old, new)


def _widened(old: Check, new: Check) -> Loss | None:
    rule = rules.ASSERTION_TOLERANCE_WIDENED
    if old.slack is None or new.slack is None:
        was_exact = old.slack == 0
        return loss_of_check(rule, "now compares within a tolerance", old, new, sure=False) if was_exact else None
    before, after = abs(amount(old.expected) or 1.0), abs(amount(new.expected) or 1.0)
    if new.slack <= old.slack * 1.01 or new.slack / after <= old.slack / before * 1.01:
        return None
    noise = new.slack <= 1.01e-6 * max(after, 1.0)  # what floating point alone can explain
    message = f"now allows an error of {new.slack:g}, up from {old.slack:g}"
    return loss_of_check(rule, message, old, new, sure=not noise)
