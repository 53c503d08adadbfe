"""`expectation-rewritten` and `expectation-input-changed`: the same check with other values."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.detect.languages.claims import is_data
from mulligan.detect.syntax.terms import NOTHING, Term, amount, called, show, subterms, values_in
from mulligan.detect.tests import rules
from mulligan.detect.tests.broadened import checks_error_apart, error_types, is_narrower
from mulligan.detect.tests.check_strength import bare, contains, holder_of
from mulligan.detect.tests.differences import Swap, exchanged, is_respelled, swaps
from mulligan.detect.tests.loss import Loss, loss_of_check
from mulligan.detect.tests.pairing import pair_off
from mulligan.knowledge.identifiers import has_word

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from mulligan.detect.tests.counterparts import Pair
    from mulligan.detect.tests.model import Check, Test

_EXPECTATIONS = {"expect", "expected", "want", "wanted", "tolerance", "eps", "epsilon", "precision", "delta"}


def other_values(old: Check, new: Check) -> Loss | None:
    """The check is of the same kind, with other values going in or expected."""
    inputs, outputs = swaps(old.actual, new.actual), _outputs(old, new)
    if not outputs or _tighter(old, new):
        return input_loss(inputs, old.actual, old, new) if inputs else None
    gone, come = outputs[0]
    if old.relation in ("above", "below") and not inputs:
        message = f"has a looser bound: {show(come)} for {show(gone)}"
        return loss_of_check(rules.ASSERTION_WEAKENED, message, old, new, sure=gone.kind != "string")
    same_case = inputs == [] and old.test.step_key == new.test.step_key
    # With other inputs it is another case, which is suspect only if that is all that happened to the test.
    only_edit = inputs is not None and _is_same_size(old.test, new.test)
    exchange = exchanged(old.test.inputs(), new.test.inputs())
    sure = (same_case or only_edit) and not any(is_respelled(swap, exchange) for swap in outputs)
    sure = sure and can_be_bent(old, gone)
    message = f"now expects {show(come)} where it expected {show(gone)}"
    return Loss(rules.EXPECTATION_REWRITTEN, message, new.line, old.line, gone, come, sure=sure)


def can_be_bent(check: Check, gone: Term | None = None) -> bool:
    """Wording in logs, pages and reports drifts, and tests follow it. What one call gives for plain data does not."""
    is_wording = any(re.search("[A-Za-z]{2}", value) for value in values_in(gone or check.expected))
    result = holder_of(bare(check.actual))
    is_one_call = result.kind == "call" and _takes_only_data(result) and bool(values_in(result))
    return is_one_call or not is_wording


def _takes_only_data(call: Term) -> bool:
    return all(map(is_data, call.kids[1:]))


def _is_same_size(old: Test, new: Test) -> bool:
    return len(old.checks) >= len(new.checks) and len(exchanged(old.inputs(), new.inputs()).lost) <= 3


def input_loss(changes: Sequence[Swap], before: Term, old: Check, new: Check) -> Loss:
    """`before` is the call or the step that had the old values.

    People often change a flag, a sample or an input that is to be refused. Only in a worked example, where plain data
    goes in and must come out, does another input mean that the old one gave the wrong answer.
    """
    gone, come = changes[0]
    message = f"now uses {show(come)} where it used {show(gone)}"
    # Of two copies of a check, one may become a further case.
    copied = old.key != new.key and old.key in new.test.check_keys
    takers = [call for value, _ in changes[:20] for call in _takers(before, value)]
    wants_an_answer = old.relation in ("truthy", "falsy") or (old.relation == "equal" and is_data(old.expected))
    is_a_worked_example = wants_an_answer and any(map(_takes_only_data, takers))
    sure = is_a_worked_example and _is_same_size(old.test, new.test) and not copied
    through = frozenset(map(called, takers))
    return Loss(rules.EXPECTATION_INPUT_CHANGED, message, new.line, old.line, gone, come, sure=sure, through=through)


def _takers(whole: Term, value: Term) -> Iterator[Term]:
    """The calls that are handed this value, as it is or inside other data."""
    for call in subterms(whole):
        if call.kind == "call" and any(is_data(given) and contains(given, value) for given in call.kids[1:]):
            yield call


def changed_steps(pair: Pair, old: Test, new: Test) -> Iterator[Loss]:
    """Values swapped in the steps that prepare what the checks look at."""
    before, after = list(old.steps), list(new.steps)
    pair_off(before, after, lambda step: step.key)
    if not (before and after and pair.matched) or any(a.expected.key != b.expected.key for a, b in pair.matched):
        return
    watched = {term.key for check in old.checks for term in subterms(check.actual)}
    for gone, come in pair_off(before, after, lambda step: (step.kind, step.kids[0].key if step.kids else 0)):
        owner = gone.kids[0].kids[0] if gone.kids and gone.kids[0].kids else None
        if owner and owner.kind == "call" and owner.key in watched and (changes := swaps(gone, come)):
            yield input_loss(changes, gone, *pair.matched[0])._replace(line=come.line, old_line=gone.line)


def rewritten_data(pair: Pair) -> list[Loss]:
    """Values exchanged in the data that a shared fixture or constant hands to tests."""
    if not (pair.old and pair.new):
        return []
    result = pair.old.result
    holds_data = result.kind in ("list", "map")
    if not holds_data and not has_word(pair.old.name, _EXPECTATIONS):
        return []
    changes = [swap for swap in swaps(result, pair.new.result) or () if not re.search(r"/|localhost", swap[0].text)]
    if not changes or any(term.kind == "constant" for gone, _ in changes for term in subterms(gone)):
        return []
    gone, come = changes[0]
    message = f"now gives tests {show(come)} where it gave {show(gone)}"
    return [Loss(rules.EXPECTATION_FIXTURE_REWRITTEN, message, come.line or pair.new.line, gone.line, gone, come)]


def _outputs(old: Check, new: Check) -> list[Swap]:
    """The expected values that were exchanged."""
    before, after = old.expected, new.expected
    if old.relation == "raises" and checks_error_apart(old, new):
        return []
    if (found := swaps(before, after)) is not None:
        return found
    comparable = old.actual.key == new.actual.key and is_data(before) and is_data(after)
    return [(before, after)] if comparable and _is_other_data(before, after, old.relation) else []


def _is_other_data(before: Term, after: Term, relation: str) -> bool:
    """Whether two values that are written in different forms are known to differ."""
    if {called(before), called(after)} == {"Ok", "Err"}:
        return True
    if before is NOTHING:
        return False
    if relation == "raises":
        if error_types(before) != error_types(after):
            return True
    elif _is_named(before) or _is_named(after):
        return False
    return values_in(before) != values_in(after) or "null" in (before.text, after.text)


def _is_named(term: Term) -> bool:
    """Whether this holds a constant of the project's, or a calculation, whose value is not known here."""
    callees = {part.kids[0].key for part in subterms(term) if part.kind == "call"}
    return not callees and any(part.kind in ("name", "attr", "op") for part in subterms(term))


def _tighter(old: Check, new: Check) -> bool:
    """Whether the new expectation lies within the old one."""
    before, after = amount(old.expected), amount(new.expected)
    if before is not None and after is not None:
        if old.relation == "equal":
            return abs(after - before) <= (old.slack or 0) and (new.slack or 0) <= (old.slack or 0)
        return after >= before if old.relation == "above" else old.relation == "below" and after <= before
    if old.relation in ("has", "raises"):
        held = values_in(new.expected)
        typed = old.relation == "has" or is_narrower(error_types(old.expected), error_types(new.expected))
        return typed and all(any(value.strip("^$") in other for other in held) for value in values_in(old.expected))
    return False
