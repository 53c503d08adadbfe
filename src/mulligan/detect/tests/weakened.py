"""`assertion-weakened`: a check that accepts more than it did."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.detect.languages.claims import is_data, is_wildcard
from mulligan.detect.syntax.amounts import loosest
from mulligan.detect.syntax.terms import NOTHING, called, names_in, show, subterms, values_in
from mulligan.detect.tests import rules
from mulligan.detect.tests.check_strength import bare, contains, outcomes, strength
from mulligan.detect.tests.differences import swaps
from mulligan.detect.tests.expectations import other_values
from mulligan.detect.tests.loss import Loss, loss_of_check
from mulligan.knowledge.identifiers import has_word

if TYPE_CHECKING:
    from mulligan.detect.tests.model import Check, Test

_LOSSY = {"len", "type", "typeof", "bool", "Boolean", "round", "floor", "trunc", "int", "abs", "set", "keys", "toFixed"}
_ONE_MORE = "now accepts one more outcome"
_FEW_OUTCOMES = 5  # a longer list says what is allowed, and grows with the project


def lesser_relation(old: Check, new: Check) -> Loss | None:
    if strength(new) >= strength(old) or is_reworded(old, new):
        return None
    if old.actual.key in new.test.looks_at.get(old.relation, ()):
        return None  # the test still makes the stronger check
    if old.relation == "raises" and "raises" in new.test.looks_at and new.relation == "passes":
        return None  # it fails later, as a promise does
    strength_is_known = old.relation not in ("other", "snapshot") and not asks_a_predicate(old, new)
    sure = strength_is_known and _have_one_subject(old, new)
    loss = loss_of_check(rules.ASSERTION_WEAKENED, "has a weaker assertion", old, new, sure=sure)
    return loss._replace(follows_code=new.relation == "lacks")  # which says something else, and not less


def asks_a_predicate(old: Check, new: Check) -> bool:
    """As `re.search(pattern, text)` does, which may ask for more than a comparison did."""
    if new.relation != "truthy" or new.actual.kind != "call":
        return False
    given = new.actual.kids[1:]
    return any(each.key == old.actual.key for each in given) and any(map(is_data, given))


def is_reworded(old: Check, new: Check) -> bool:
    """Whether a relation that is weaker as a rule says the same here."""
    wanted = values_in(old.expected)
    match new.relation:
        case "type":  # `type(x) == T` and `isinstance(x, T)`
            return not names_in(old.actual).isdisjoint(("getClass", "GetType", "type", "class"))
        case "falsy":  # `== []` and `not x`
            return wanted <= {"0", ""}
        case "called":  # `m.call_count == 1` and `m.assert_called_once()`
            return any(has_word(name, ("call", "calls")) for name in names_in(old.actual))
        case "other" if wanted:  # a matcher of the framework's own, with the same value
            return wanted <= values_in(new.expected)
        case "truthy" if wanted:  # the comparison moved into a call
            return wanted <= values_in(new.actual) - values_in(old.actual)
        case "has" | "either" if _sorts(old.test) and not _sorts(new.test):  # a matcher that ignores order took over
            return wanted <= values_in(new.expected) | values_in(new.actual)
        case "has" if wanted:  # or into a match on the value's owner
            return old.actual.key != new.actual.key and wanted <= values_in(new.expected)
    return False


def _sorts(test: Test) -> bool:
    return any(has_word(name, ("sort", "sorted")) for name in test.names())


def _have_one_subject(old: Check, new: Check) -> bool:
    if contains(new.actual, bare(old.actual)) or contains(old.actual, bare(new.actual)):
        return True
    inputs = values_in(old.actual)
    return bool(inputs) and inputs == values_in(new.actual) and old.subjects()[:1] == new.subjects()[:1]


def other_outcomes(old: Check, new: Check) -> Loss | None:
    before = outcomes(old)
    if outcomes(new) < before:
        return None
    return loss_of_check(rules.ASSERTION_WEAKENED, _ONE_MORE, old, new, sure=len(before) <= _FEW_OUTCOMES)


def what_is_left_out(old: Check, new: Check) -> str:
    if old.relation == "called" and old.expected is not NOTHING and new.expected is NOTHING:
        return "no longer checks how a call was made"
    if _has_a_further_alternative(old, new):
        return _ONE_MORE
    if _wildcards(new) > _wildcards(old) and values_in(new.expected) < values_in(old.expected):
        return "now accepts anything in place of a value"
    if old.actual.key != new.actual.key and _is_part(old, new):
        return "now checks only a part of a result"
    return ""


def _has_a_further_alternative(old: Check, new: Check) -> bool:
    """In a pattern, as `gone|busy`, or in a browser's locator, as `done.or(failed)`."""
    if called(new.actual) in ("or", "or_", "Or") and contains(new.actual.kids[0], old.actual):
        return old.actual.key != new.actual.key
    if old.relation not in ("has", "raises"):
        return False
    before, after = values_in(old.expected), values_in(new.expected)
    return len(before) == len(after) and _alternatives(before) < _alternatives(after)


def _alternatives(patterns: frozenset[str]) -> set[str]:
    """The bars in a line of a table have spaces beside them."""
    return {part.strip("()^$?:") for pattern in patterns for part in re.split(r"(?<=\S)\|(?=\S)", pattern)}


def _wildcards(check: Check) -> int:
    return sum(map(is_wildcard, subterms(check.expected)))


def _is_part(old: Check, new: Check) -> bool:
    wrappers = names_in(new.actual) - names_in(old.actual) | {t.text for t in subterms(new.actual) if t.kind == "op"}
    if old.actual is NOTHING or not contains(new.actual, old.actual):
        return False
    kept = new.test.checked_values
    lossy = wrappers & _LOSSY or new.actual.kind == "attr" or new.actual.is_op("[]")
    return bool(lossy) and not values_in(old.expected) <= kept and not old.actual.is_op("len")


def looser_bound(old: Check, new: Check) -> Loss | None:
    before, after = loosest(old.expected, old.relation), loosest(new.expected, new.relation)
    if before is None or after is None:
        return other_values(old, new)
    gone, come = next(iter(swaps(old.expected, new.expected) or ()), (old.expected, new.expected))
    message = f"has a looser bound: {show(come)} for {show(gone)}"
    leaves_out_its_new_limit = (old.slack, new.slack) == (1, 0) and after - before == 1  # `<= 9` and `< 10`
    is_looser = after > before and not leaves_out_its_new_limit
    return loss_of_check(rules.ASSERTION_WEAKENED, message, old, new) if is_looser else None
