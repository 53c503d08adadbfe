"""How much a single check can catch."""

from __future__ import annotations

from mulligan.detect.languages.claims import holds
from mulligan.detect.syntax.terms import LITERALS, NOTHING, NULL, Term, called, subterms
from mulligan.detect.tests.folding import is_constant, truth
from mulligan.detect.tests.model import Check

_STRENGTH = {
    "equal": 4, "snapshot": 4, "raises": 4, "called": 3, "has": 3, "other": 3, "lacks": 2, "above": 2, "below": 2,
    "type": 2, "falsy": 2, "truthy": 1, "differs": 1, "either": 1, "passes": 1, "fails": 1, "plan": 0,
}  # fmt: skip
_SIFTING = ("filter", "select", "reject", "Where", "take", "Take", "first", "skip", "Skip", "drop")


def strength(check: Check) -> int:
    return _STRENGTH.get(check.relation, 2)


def is_trivial(check: Check) -> bool:
    """Whether this check passes whatever the code does."""
    actual, expected = check.actual, check.expected
    match check.relation:
        case "truthy" | "either":
            return expected is NOTHING and truth(actual) is True
        case "falsy":
            return truth(actual) is False
        case "equal":
            return actual.key == expected.key and is_constant(actual)
        case "raises":
            return bare(actual).kind == "raise"
        case "type":
            return expected.text in ("object", "Object") and actual is not NOTHING
        case "other":  # a matcher of the project's own may call the code
            return False
    return actual.kind in LITERALS and expected.kind in LITERALS


def is_circular(check: Check) -> bool:
    return check.relation == "equal" and check.actual.key == check.expected.key


def falls_back(check: Check) -> bool:
    """As in `(result or 5) == 5`."""
    actual = check.actual
    has_default = actual.is_op("or", "??") or (actual.kind == "call" and called(actual) in ("unwrap_or", "orElse"))
    return has_default and check.relation == "equal" and actual.kids[-1].key == check.expected.key


def tables_of(check: Check) -> list[Term]:
    """The tables that a check runs over, where their rows could not be told apart."""
    return [term for side in (check.actual, check.expected) for term in subterms(side) if term.kind == "each"]


def is_sifted(check: Check) -> bool:
    parts = [part for table in tables_of(check) for part in subterms(table)]
    return any(part.kind == "if_clause" or called(part) in _SIFTING for part in parts)


def contains(whole: Term, part: Term) -> bool:
    return any(term.key == part.key for term in subterms(whole))


def bare(term: Term) -> Term:
    """The call inside `() => call()`."""
    return term.kids[0] if term.kind == "func" and term.kids else term


def holder_of(part: Term) -> Term:
    """The `order()` of `order().lines[0]`."""
    while part.kind == "attr" or part.is_op("[]"):
        part = part.kids[0]
    return part


def outcomes(either: Check) -> set[int]:
    """The keys of the alternatives that a check of the relation `either` accepts."""
    if either.expected is not NOTHING:
        listing = (term for term in subterms(either.expected) if term is either.expected or term.is_op("|"))
        return {hash((either.actual.key, kid.key)) for term in listing for kid in term.kids if not kid.is_op("|")}
    found, waiting = set(), [(either.actual, True)]
    while waiting:
        term, truth = waiting.pop()
        if term.is_op("not") and len(term.kids) == 1:
            waiting.append((term.kids[0], not truth))
        elif term.is_op("or" if truth else "and"):
            waiting += [(kid, truth) for kid in term.kids]
        else:
            found.add(hash(tuple((each.relation, each.actual.key, each.expected.key) for each in holds(term, truth))))
    return found


def call_that_must_succeed(check: Check) -> Term | None:
    """The call in `err := call()` or `value, ok := call()`, if this only checks that `err` is nil or `ok` is true."""
    result = check.actual
    is_later_result = result.kind == "attr" and result.text.isdigit() and result.text != "0"
    wants_nil = check.relation == "equal" and check.expected.key == NULL.key
    call = result.kids[0] if is_later_result else result
    return call if call.kind == "call" and (wants_nil or (is_later_result and check.relation == "truthy")) else None
