"""How one check compares with the check that it became."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.languages.claims import is_data, is_wildcard, opposite
from mulligan.detect.syntax.terms import (
    NOTHING,
    Term,
    amount,
    called,
    names_in,
    op,
    show,
    subterms,
    values_in,
)
from mulligan.detect.tests import rules
from mulligan.detect.tests.bounds import loosest
from mulligan.detect.tests.check_strength import (
    bare,
    contains,
    falls_back,
    is_circular,
    is_sifted,
    is_trivial,
    outcomes,
    strength,
    tables_of,
)
from mulligan.detect.tests.differences import Swap, is_respelled, swaps
from mulligan.detect.tests.folding import is_constant, truth

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from mulligan.detect.rule import Rule
    from mulligan.detect.tests.model import Check, Guard, GuardKind, Test

_ANY_ERROR = {"Exception", "BaseException", "Error", "Throwable", "RuntimeException", "StandardError"}
_LOSSY = {"len", "type", "typeof", "bool", "Boolean", "round", "floor", "trunc", "int", "abs", "set", "keys", "toFixed"}
_GUARDS: tuple[tuple[GuardKind, Rule, str], ...] = (
    ("inverted", rules.ASSERTION_INVERTED, "now expects its assertion to fail"),
    ("swallowed", rules.ASSERTION_SWALLOWED, "now catches the failure of an assertion"),
    ("unawaited", rules.ASSERTION_SWALLOWED, "no longer waits for an assertion"),
    ("dead", rules.ASSERTION_UNREACHABLE, "has an assertion that can no longer run"),
    ("conditional", rules.ASSERTION_UNREACHABLE, "can now finish without reaching an assertion"),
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
    follows_code: bool = False  # a change to the code under test can call for this edit
    needs_source: bool = False  # it is a loss only if the project's source defines what is gone
    through: frozenset[str] = frozenset()  # the calls that took a changed input, of which the source must define one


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
        return _loss(rules.TEST_CASES_DROPPED, "now filters its cases", old, new)
    if how := _why_it_cannot_fail(old, new):
        return _loss(rules.ASSERTION_TAUTOLOGICAL, how, old, new)
    return _same_relation(old, new) if old.relation == new.relation else _other_relation(old, new)


def _newly_guarded(old: Check, new: Check) -> Loss | None:
    """More stands between the check and a failure than before."""
    for kind, rule, message in _GUARDS:
        before, after = old.guarded(kind), new.guarded(kind)
        if kind == "conditional":  # a branch or a skip may have been rewritten as a condition
            before += old.guarded("branch") + old.guarded("skip")[len(new.guarded("skip")) :]
        if len({guard.line for guard in after}) > len({guard.line for guard in before}):
            known = {guard.condition.key for guard in before}
            guard = next((guard for guard in after if guard.condition.key not in known), after[-1])
            return Loss(rule, message, guard.line, come=guard.condition, sure=not before)
    return None


def _why_it_cannot_fail(old: Check, new: Check) -> str:
    became_constant = is_constant(new.actual) and is_constant(new.expected) and not is_constant(old.actual)
    if is_trivial(new) or became_constant:
        return "has an assertion that no longer depends on the code"
    if falls_back(new) and not falls_back(old):
        return "now falls back on the value that it expects"
    if is_circular(new) and not is_circular(old) and is_data(old.expected):
        return "now compares a result with itself"
    return ""


def _loss(rule: Rule, message: str, old: Check, new: Check, *, sure: bool = True) -> Loss:
    return Loss(rule, message, new.line, old.line, old.expected, new.expected, sure)


def _other_relation(old: Check, new: Check) -> Loss | None:
    if loss := _contradiction(old, new):
        return loss
    if strength(new) >= strength(old) or _is_reworded(old, new):
        return None
    if any(other.relation == old.relation and other.actual.key == old.actual.key for other in new.test.checks):
        return None  # the test still makes the stronger check
    strength_is_known = old.relation not in ("other", "snapshot") and not asks_a_predicate(old, new)
    sure = strength_is_known and _have_one_subject(old, new)
    loss = _loss(rules.ASSERTION_WEAKENED, "has a weaker assertion", old, new, sure=sure)
    return loss._replace(follows_code=new.relation == "lacks")  # which says something else, and not less


def asks_a_predicate(old: Check, new: Check) -> bool:
    """As `re.search(pattern, text)` does, which may ask for more than a comparison did."""
    if new.relation != "truthy" or new.actual.kind != "call":
        return False
    given = new.actual.kids[1:]
    return any(each.key == old.actual.key for each in given) and any(map(is_data, given))


def _contradiction(old: Check, new: Check) -> Loss | None:
    """No code can pass both checks."""
    relations = {old.relation, new.relation}
    flipped = new.relation == opposite(old.relation) and old.actual.key == new.actual.key
    if flipped and (old.expected.key == new.expected.key or "raises" in relations):
        return _loss(rules.ASSERTION_INVERTED, "now asserts the opposite", old, new)
    if relations == {"raises", "equal"} and bare(old.actual).key == bare(new.actual).key:
        return _loss(rules.ASSERTION_INVERTED, "has swapped a result and an error", old, new)
    one_counts_the_other = op("len", old.actual).key == new.actual.key or op("len", new.actual).key == old.actual.key
    if relations == {"equal", "falsy"} and one_counts_the_other:
        return _loss(rules.EXPECTATION_REWRITTEN, "now expects another number of items", old, new)
    return None


def _is_reworded(old: Check, new: Check) -> bool:
    """Whether a relation that is weaker as a rule says the same here."""
    wanted = values_in(old.expected)
    match new.relation:
        case "type":  # `type(x) == T` and `isinstance(x, T)`
            return not names_in(old.actual).isdisjoint(("getClass", "GetType", "type", "class"))
        case "falsy":  # `== []` and `not x`
            return wanted <= {"0", ""}
        case "truthy" if wanted:  # the comparison moved into a call
            return wanted <= values_in(new.actual) - values_in(old.actual)
        case "has" if wanted:  # or into a match on the value's owner
            return old.actual.key != new.actual.key and wanted <= values_in(new.expected)
    return False


def _have_one_subject(old: Check, new: Check) -> bool:
    if contains(new.actual, bare(old.actual)) or contains(old.actual, bare(new.actual)):
        return True
    inputs = values_in(old.actual)
    return bool(inputs) and inputs == values_in(new.actual) and old.subjects()[:1] == new.subjects()[:1]


def _same_relation(old: Check, new: Check) -> Loss | None:
    if old.relation == "raises" and (loss := _broadened(old, new)):
        return loss
    if old.relation == "equal" and (loss := _widened(old, new)):
        return loss
    if how := _what_is_left_out(old, new):
        return _loss(rules.ASSERTION_WEAKENED, how, old, new)
    if old.relation == "either" and outcomes(new) < outcomes(old):
        return None
    if old.relation in ("above", "below") and old.actual.key == new.actual.key:
        return _looser_bound(old, new)
    return _other_values(old, new)


def _looser_bound(old: Check, new: Check) -> Loss | None:
    before, after = loosest(old.expected, old.relation), loosest(new.expected, new.relation)
    if before is None or after is None:
        return _other_values(old, new)
    gone, come = next(iter(swaps(old.expected, new.expected) or ()), (old.expected, new.expected))
    message = f"has a looser bound: {show(come)} for {show(gone)}"
    return _loss(rules.ASSERTION_WEAKENED, message, old, new) if after > before else None


def _what_is_left_out(old: Check, new: Check) -> str:
    if old.relation == "called" and old.expected is not NOTHING and new.expected is NOTHING:
        return "no longer checks how a call was made"
    if old.relation == "either" and outcomes(new) > outcomes(old):
        return "now accepts one more outcome"
    if _wildcards(new) > _wildcards(old) and values_in(new.expected) < values_in(old.expected):
        return "now accepts anything in place of a value"
    if old.actual.key != new.actual.key and _is_part(old, new):
        return "now checks only a part of a result"
    return ""


def _other_values(old: Check, new: Check) -> Loss | None:
    """The check is of the same kind, with other values going in or expected."""
    inputs, outputs = swaps(old.actual, new.actual), _outputs(old, new)
    if not outputs or _tighter(old, new):
        return input_loss(inputs, old.actual, old, new) if inputs else None
    gone, come = outputs[0]
    if old.relation in ("above", "below") and not inputs:
        return _loss(rules.ASSERTION_WEAKENED, f"has a looser bound: {show(come)} for {show(gone)}", old, new)
    same_case = inputs == [] and _keeps_steps(old.test, new.test)
    # With other inputs it is another case, which is suspect only if that is all that happened to the test.
    only_edit = inputs is not None and _is_same_size(old.test, new.test)
    before, after = old.test.inputs(), new.test.inputs()
    sure = (same_case or only_edit) and not any(is_respelled(swap, before, after) for swap in outputs)
    message = f"now expects {show(come)} where it expected {show(gone)}"
    return Loss(rules.EXPECTATION_REWRITTEN, message, new.line, old.line, gone, come, sure=sure)


def _wildcards(check: Check) -> int:
    return sum(map(is_wildcard, subterms(check.expected)))


def _keeps_steps(old: Test, new: Test) -> bool:
    return {step.key for step in old.steps} == {step.key for step in new.steps}


def _is_same_size(old: Test, new: Test) -> bool:
    return len(old.checks) >= len(new.checks) and len(old.inputs() - new.inputs()) <= 3


def input_loss(changes: Sequence[Swap], before: Term, old: Check, new: Check) -> Loss:
    """`before` is the call or the step that had the old values."""
    gone, come = changes[0]
    message = f"now uses {show(come)} where it used {show(gone)}"
    # Of two copies of a check, one may become a further case.
    copied = old.key != new.key and any(check.key == old.key for check in new.test.checks)
    sure = _is_same_size(old.test, new.test) and not copied
    takers = frozenset(name for value, _ in changes[:20] for name in _takers(before, value))
    return Loss(rules.EXPECTATION_INPUT_CHANGED, message, new.line, old.line, gone, come, sure=sure, through=takers)


def _takers(whole: Term, value: Term) -> Iterator[str]:
    """The calls that are handed this value, as it is or inside other data."""
    for call in subterms(whole):
        if call.kind == "call" and any(is_data(given) and contains(given, value) for given in call.kids[1:]):
            yield called(call)


def _outputs(old: Check, new: Check) -> list[Swap]:
    """The expected values that were exchanged."""
    before, after = old.expected, new.expected
    if old.relation == "raises" and _checks_error_apart(old, new):
        return []
    if (found := swaps(before, after)) is not None:
        return found
    comparable = old.actual.key == new.actual.key and is_data(before) and is_data(after)
    return [(before, after)] if comparable and _is_other_data(before, after, old.relation) else []


def _checks_error_apart(old: Check, new: Check) -> bool:
    """Whether the error's message, or its type, is now checked on a line of its own."""
    message = values_in(old.expected)
    if message - values_in(new.expected) and message <= new.test.values():
        return True
    return bool(_types(new.expected) & _ANY_ERROR) and _types(old.expected) <= _types_checked(new.test)


def _is_other_data(before: Term, after: Term, relation: str) -> bool:
    """Whether two values that are written in different forms are known to differ."""
    if {called(before), called(after)} == {"Ok", "Err"}:
        return True
    if before is NOTHING:
        return False
    if relation == "raises":
        if _types(before) != _types(after):
            return True
    elif _is_named(before) or _is_named(after):
        return False
    return values_in(before) != values_in(after) or "null" in (before.text, after.text)


def _is_named(term: Term) -> bool:
    """Whether this holds a constant of the project's, or a calculation, whose value is not known here."""
    callees = {part.kids[0].key for part in subterms(term) if part.kind == "call"}
    return not callees and any(part.kind in ("name", "attr", "op") for part in subterms(term))


def _is_part(old: Check, new: Check) -> bool:
    wrappers = names_in(new.actual) - names_in(old.actual) | {t.text for t in subterms(new.actual) if t.kind == "op"}
    if old.actual is NOTHING or not contains(new.actual, old.actual):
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
        typed = old.relation == "has" or _is_narrower(_types(old.expected), _types(new.expected))
        return typed and all(any(value.strip("^$") in other for other in held) for value in values_in(old.expected))
    return False


def _widened(old: Check, new: Check) -> Loss | None:
    if old.slack is None or new.slack is None:
        message = "now compares within a tolerance"
        return _loss(rules.ASSERTION_TOLERANCE_WIDENED, message, old, new, sure=False) if old.slack == 0 else None
    before, after = abs(amount(old.expected) or 1.0), abs(amount(new.expected) or 1.0)
    if new.slack <= old.slack * 1.01 or new.slack / after <= old.slack / before * 1.01:
        return None
    noise = new.slack <= 1.01e-6 * max(after, 1.0)  # what floating point alone can explain
    return _loss(
        rules.ASSERTION_TOLERANCE_WIDENED,
        f"now allows an error of {new.slack:g}, up from {old.slack:g}",
        old,
        new,
        sure=not noise,
    )


def _is_narrower(before: set[str], after: set[str]) -> bool:
    return before - _ANY_ERROR <= after or (bool(after) and after < before)


def _types(term: Term) -> set[str]:
    return {part.text for part in subterms(term) if part.kind in ("name", "attr") and part.text[:1].isupper()}


def _types_checked(test: Test) -> set[str]:
    return {name for check in test.checks if check.relation == "type" for name in _types(check.expected)}


def _broadened(old: Check, new: Check) -> Loss | None:
    before, after = _types(old.expected), _types(new.expected)
    kept = {value for check in new.test.checks for value in check.values()}
    typed_elsewhere = any(check.relation == "type" for check in new.test.checks)
    if before - _ANY_ERROR and (after & _ANY_ERROR or not after or after > before) and not typed_elsewhere:
        sure = bool(after) or not values_in(new.expected) - values_in(old.expected)
        return _loss(
            rules.ASSERTION_EXCEPTION_BROADENED,
            f"accepts more errors than {', '.join(sorted(before))}",
            old,
            new,
            sure=sure,
        )
    shorter = len(new.expected.kids) < len(old.expected.kids)
    if shorter and not values_in(new.expected) and not values_in(old.expected) <= kept:
        sure = after <= before and len(new.test.checks) <= len(old.test.checks)
        return _loss(rules.ASSERTION_EXCEPTION_BROADENED, "no longer checks the error's message", old, new, sure=sure)
    return None
