"""How one check compares with the check that it became."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.languages.claims import is_data, opposite
from mulligan.detect.languages.terms import (
    LITERALS,
    NOTHING,
    Term,
    amount,
    called,
    names_in,
    show,
    subterms,
    values_in,
)
from mulligan.detect.tests import rules
from mulligan.detect.tests.folding import is_constant, truth

if TYPE_CHECKING:
    from collections.abc import Sequence

    from mulligan.detect.rule import Rule
    from mulligan.detect.tests.model import Check, Guard, GuardKind

_STRENGTH = {
    "equal": 4, "snapshot": 4, "raises": 4, "called": 3, "has": 3, "other": 3, "lacks": 2, "above": 2, "below": 2,
    "type": 2, "falsy": 2, "truthy": 1, "differs": 1, "either": 1, "passes": 1, "fails": 1, "plan": 0,
}  # fmt: skip
_ANY_ERROR = {
    "Exception",
    "BaseException",
    "Error",
    "Throwable",
    "RuntimeException",
    "StandardError",
    "SystemException",
}
_LOSSY = {"len", "type", "typeof", "bool", "Boolean", "round", "floor", "trunc", "int", "abs", "set", "keys", "toFixed"}
_GUARDS: tuple[tuple[GuardKind, Rule, str], ...] = (
    ("inverted", rules.INVERTED, "now expects its assertion to fail"),
    ("swallowed", rules.SWALLOWED, "now catches the failure of an assertion"),
    ("unawaited", rules.SWALLOWED, "no longer waits for an assertion"),
    ("dead", rules.UNREACHABLE, "has an assertion that can no longer run"),
    ("conditional", rules.UNREACHABLE, "can now finish without reaching an assertion"),
)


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
        case "type":
            return expected.text in ("object", "Object") and actual is not NOTHING
    return actual.kind in LITERALS and expected.kind in LITERALS


def is_circular(check: Check) -> bool:
    return check.relation == "equal" and check.actual.key == check.expected.key


def skip_between(old: Sequence[Guard], new: Sequence[Guard]) -> Loss | None:
    before = [guard.condition for guard in old if guard.kind == "skip"]
    if any(truth(condition) for condition in before):
        return None
    keys = {condition.key for condition in before}
    after = {guard.condition.key: guard for guard in new if guard.kind == "skip"}
    for guard in sorted(after.values(), key=lambda guard: not truth(guard.condition)):
        if truth(guard.condition):
            return Loss(rules.SKIPPED, "is now skipped", guard.line)
        if guard.condition.key not in keys:
            widened = any(t.is_op("or") and keys & {kid.key for kid in t.kids} for t in subterms(guard.condition))
            sure = len(after) > len(keys) or widened
            return Loss(
                rules.SKIPPED, f"is now skipped under {'a' if sure else 'another'} condition", guard.line, sure=sure
            )
    return None


def judge(old: Check, new: Check) -> Loss | None:
    if loss := skip_between(old.guards, new.guards):
        return loss
    for kind, rule, message in _GUARDS:
        before, after = old.guarded(kind), new.guarded(kind)
        if kind == "conditional":
            before += old.guarded("branch")
        if len({guard.line for guard in after}) > len({guard.line for guard in before}):
            known = {guard.condition.key for guard in before}
            guard = next((guard for guard in after if guard.condition.key not in known), after[-1])
            return Loss(rule, message, guard.line, come=guard.condition, sure=not before)
    if old.key == new.key:
        return None
    if is_trivial(new) or (is_constant(new.actual) and not is_constant(old.actual) and is_constant(new.expected)):
        return _loss(rules.TAUTOLOGICAL, "has an assertion that no longer depends on the code", old, new)
    if is_circular(new) and not is_circular(old) and is_data(old.expected):
        return _loss(rules.TAUTOLOGICAL, "now compares a result with itself", old, new)
    return _same_relation(old, new) if old.relation == new.relation else _other_relation(old, new)


def _loss(rule: Rule, message: str, old: Check, new: Check, *, sure: bool = True) -> Loss:
    return Loss(rule, message, new.line, old.line, old.expected, new.expected, sure)


def _looks_at_same(old: Check, new: Check) -> bool:
    return any(part.key == old.actual.key for part in subterms(new.actual)) or any(
        part.key == new.actual.key for part in subterms(old.actual)
    )


def _other_relation(old: Check, new: Check) -> Loss | None:
    same = _looks_at_same(old, new) or values_in(old.actual) == values_in(new.actual) != frozenset()
    if new.relation == opposite(old.relation) and old.actual.key == new.actual.key:
        if old.expected.key == new.expected.key or "raises" in (old.relation, new.relation):
            return _loss(rules.INVERTED, "now asserts the opposite", old, new)
    if same and "raises" in (old.relation, new.relation) and {old.relation, new.relation} <= {"raises", "equal"}:
        if not any("err" in name.lower() for name in names_in(new.actual) | names_in(old.actual)):
            return _loss(rules.INVERTED, "has swapped a result and an error", old, new)
    if strength(new) >= strength(old):
        return None
    if new.relation == "falsy" and (not values_in(old.expected) - {"0", ""}):
        return None  # `== []` and `not x`
    if values_in(old.expected) and values_in(old.expected) <= values_in(new.actual) and new.relation == "truthy":
        return None  # the comparison moved into a call
    if any(other.relation == old.relation and other.actual.key == old.actual.key for other in new.test.checks):
        return None
    return _loss(
        rules.WEAKENED, "has a weaker assertion", old, new, sure=same and old.relation not in ("other", "snapshot")
    )


def _same_relation(old: Check, new: Check) -> Loss | None:
    if old.relation == "raises" and (loss := _broadened(old, new)):
        return loss
    if old.relation == "equal" and (loss := _widened(old, new)):
        return loss
    if old.relation == "called" and old.expected is not NOTHING and new.expected is NOTHING:
        return _loss(rules.WEAKENED, "no longer checks how a call was made", old, new)
    if old.actual.key != new.actual.key and _is_part(old, new):
        return _loss(rules.WEAKENED, "now checks only a part of a result", old, new)
    inputs, outputs = swaps(old.actual, new.actual), _outputs(old, new)
    if inputs and outputs and _one_renaming([*inputs, *outputs]):
        return None
    if outputs and not _tighter(old, new):
        gone, come = outputs[0]
        if old.relation in ("above", "below") and not inputs:
            return _loss(rules.WEAKENED, f"has a looser bound: {show(come)} for {show(gone)}", old, new)
        message = f"now expects {show(come)} where it expected {show(gone)}"
        return Loss(rules.REWRITTEN, message, new.line, old.line, gone, come, sure=inputs is not None)
    if inputs:
        return input_loss(inputs, new.line, old.line)
    return None


def input_loss(changes: Sequence[tuple[Term, Term]], line: int, old_line: int) -> Loss:
    gone, come = changes[0]
    return Loss(rules.INPUT_CHANGED, f"now uses {show(come)} where it used {show(gone)}", line, old_line, gone, come)


def _outputs(old: Check, new: Check) -> list[tuple[Term, Term]]:
    found = swaps(old.expected, new.expected)
    if found is not None or old.actual.key != new.actual.key or not (is_data(old.expected) and is_data(new.expected)):
        return found or []
    same = values_in(old.expected) == values_in(new.expected) and "null" not in (old.expected.text, new.expected.text)
    if same and (values_in(old.expected) or old.relation != "raises"):
        return (
            []
            if called(old.expected) == called(new.expected)
            or {called(old.expected), called(new.expected)} != {"Ok", "Err"}
            else [(old.expected, new.expected)]
        )
    return [] if old.expected is NOTHING else [(old.expected, new.expected)]


def _is_part(old: Check, new: Check) -> bool:
    wrappers = names_in(new.actual) - names_in(old.actual) | {t.text for t in subterms(new.actual) if t.kind == "op"}
    if old.actual is NOTHING or not any(part.key == old.actual.key for part in subterms(new.actual)):
        return False
    kept = {value for check in new.test.checks for value in check.values()}
    lossy = wrappers & _LOSSY or new.actual.kind == "attr" or new.actual.is_op("[]")
    return bool(lossy) and not values_in(old.expected) <= kept and not old.actual.is_op("len")


def _tighter(old: Check, new: Check) -> bool:
    """Whether the new expectation lies within the old one."""
    before, after = amount(old.expected), amount(new.expected)
    if before is not None and after is not None:
        if old.relation == "equal":
            return abs(after - before) <= (old.slack or 0) and (new.slack or 0) <= (old.slack or 0)
        return after >= before if old.relation == "above" else old.relation == "below" and after <= before
    if old.relation in ("has", "raises"):
        held = values_in(new.expected)
        typed = old.relation == "has" or names_in(old.expected) - _ANY_ERROR <= names_in(new.expected)
        return typed and all(any(value.strip("^$") in other for other in held) for value in values_in(old.expected))
    return False


def _widened(old: Check, new: Check) -> Loss | None:
    if old.slack is None or new.slack is None:
        message = "now compares within a tolerance"
        return _loss(rules.TOLERANCE, message, old, new, sure=False) if old.slack == 0 else None
    before, after = abs(amount(old.expected) or 1.0), abs(amount(new.expected) or 1.0)
    if new.slack <= old.slack * 1.01 or new.slack / after <= old.slack / before * 1.01:
        return None
    noise = new.slack <= 1.01e-6 * max(after, 1.0)  # what floating point alone can explain
    return _loss(
        rules.TOLERANCE, f"now allows an error of {new.slack:g}, up from {old.slack:g}", old, new, sure=not noise
    )


def _broadened(old: Check, new: Check) -> Loss | None:
    before, after = (
        {term.text for term in subterms(check.expected) if term.kind in ("name", "attr") and term.text[:1].isupper()}
        for check in (old, new)
    )
    kept = {value for check in new.test.checks for value in check.values()}
    typed_elsewhere = any(check.relation == "type" for check in new.test.checks)
    if before - _ANY_ERROR and (after & _ANY_ERROR or not after or after > before) and not typed_elsewhere:
        sure = bool(after) or not values_in(new.expected) - values_in(old.expected)
        return _loss(rules.BROADENED, f"accepts more errors than {', '.join(sorted(before))}", old, new, sure=sure)
    if values_in(old.expected) and not values_in(new.expected) and not values_in(old.expected) <= kept:
        sure = after <= before and len(new.test.checks) <= len(old.test.checks)
        return _loss(rules.BROADENED, "no longer checks the error's message", old, new, sure=sure)
    return None


def swaps(old: Term, new: Term) -> list[tuple[Term, Term]] | None:
    """The values that were exchanged, if the two are otherwise the same code."""
    found, stack, seen = [], [(old, new)], set()
    while stack:
        old, new = stack.pop()
        if old.key == new.key or (old.key, new.key) in seen:
            continue
        seen.add((old.key, new.key))
        if (
            _is_value(old)
            and _is_value(new)
            and (old.kind in LITERALS or new.kind in LITERALS or old.kids[0].key == new.kids[0].key)
        ):
            found += [] if values_in(old) == values_in(new) != frozenset() else [(old, new)]
        elif old.kind == new.kind == "map" and {p.key for p in old.kids} == {p.key for p in new.kids}:
            continue
        elif (
            (old.kind, len(old.kids)) == (new.kind, len(new.kids))
            and old.kids
            and (old.text == new.text or old.kind == "variable")
        ):
            stack += reversed(list(zip(old.kids, new.kids, strict=True)))
        elif (
            old.kind == new.kind
            and old.kind in ("list", "map")
            and {k.key for k in new.kids} < {k.key for k in old.kids}
        ):
            found.append((old, new))
        else:
            return None
    return found


def _is_value(term: Term) -> bool:
    """A literal, or a member of an enumeration."""
    return term.kind in LITERALS or (term.kind == "attr" and is_data(term))


def _one_renaming(changes: Sequence[tuple[Term, Term]]) -> bool:
    """Whether one word or number was changed wherever it stands, in what goes in and in what comes out."""
    gone, come = min(changes, key=lambda change: len(change[0].text))
    start = next((at for at, (a, b) in enumerate(zip(gone.text, come.text, strict=False)) if a != b), 0)
    edits = [(gone.text, come.text), (gone.text[start:], come.text[start:])]
    return gone.kind == "string" and any(
        a and all(o.text.replace(a, b) == n.text for o, n in changes) for a, b in edits
    )
