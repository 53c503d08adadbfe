"""`assertion-removed`, `test-emptied` and `test-cases-dropped`: checks that have no counterpart."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.core.text import counted
from mulligan.detect.languages.claims import is_data
from mulligan.detect.syntax.terms import NULL, Term, called, dotted, listed, names_in, op, show, subterms, values_in
from mulligan.detect.tests import rules
from mulligan.detect.tests.check_strength import bare, call_that_must_succeed, contains, is_trivial, strength
from mulligan.detect.tests.comparison import loss_between
from mulligan.detect.tests.expectations import can_be_bent
from mulligan.detect.tests.folding import fold
from mulligan.detect.tests.loss import Loss
from mulligan.detect.tests.weakened import asks_a_predicate, is_reworded
from mulligan.knowledge.identifiers import words_of

if TYPE_CHECKING:
    from mulligan.detect.tests.counterparts import Pair
    from mulligan.detect.tests.model import Check, Test

_CHORES = ("Remove", "RemoveAll", "Mkdir", "MkdirAll", "Chdir", "Chmod", "Setenv", "Unsetenv", "WriteFile")
_CHECKING_VERBS = ("assert", "check", "ensure", "expect", "must", "require", "validate", "verify")
_MOST_SET_UP_CHECKS = 20


def unmatched_loss(pair: Pair, old: Test, new: Test) -> Loss:
    """What became of the checks that have no counterpart. The strongest of them speaks for all."""
    first, gone = max(pair.lost, key=strength), _no_longer_checked(pair)
    known = {check.key for check in old.checks}
    stand_ins = [check for check in pair.spare if check.relation != "plan" and check.key not in known]
    # Beside real new checks, one that cannot fail stands in for nothing.
    if stand_ins and all(map(is_trivial, stand_ins)):
        message = "has an assertion that cannot fail"
        return Loss(rules.ASSERTION_TAUTOLOGICAL, message, stand_ins[0].line, first.line, gone)
    sure = not _is_reworked(pair) and not all(_may_go(check, pair, old, new) for check in pair.lost)
    if _is_row_of_kept_table(first, pair):
        rows = {_row(check) for check in pair.lost if check.source == first.source}
        message = f"lost {counted(len(rows), 'case')}, such as {show(first.actual)}"
        sure = sure and not all(map(_checks_a_chore, pair.lost))
        return Loss(rules.TEST_CASES_DROPPED, message, new.line, _row(first), gone, sure=sure)
    if _runs_without_error(first, pair, new):
        return Loss(rules.ASSERTION_INVERTED, "no longer expects an error", new.line, first.line, first.expected)
    if stand_ins:
        return _replaced(pair, new, first, stand_ins, sure=sure)
    if not pair.matched:
        sure = not all(_is_handed_on(check, old, new) for check in pair.lost)
        return Loss(rules.TEST_EMPTIED, "no longer asserts anything", new.line, first.line, gone, sure=sure)
    message = f"lost {counted(len({check.line for check in pair.lost}), 'assertion')}"
    telling = [check for check in pair.lost if not _checks_a_chore(check)]
    if not telling:
        message, sure = f"{message}, which only checked the test's own set-up or clean-up", False
    return Loss(rules.ASSERTION_REMOVED, message, new.line, first.line, gone, sure=sure, through=_run_before(telling))


def _run_before(lost: list[Check]) -> frozenset[str]:
    """The calls up to checks that only wanted a step to succeed. If none is the project's, those checked the set-up."""
    only_want_success = all(_asks_little(check) or check.expected.text == "0" for check in lost)
    if not only_want_success or len(lost) > _MOST_SET_UP_CHECKS:
        return frozenset()
    done = listed([term for check in lost for term in (check.actual, *check.test.steps[check.after])])
    calls = [term for term in subterms(done) if term.kind == "call"]
    # In `Command(...).Run()`, the first call says whose code it is.
    return frozenset(called(call) for call in calls if not any(t.kind == "call" for t in subterms(call.kids[0])))


def _checks_a_chore(check: Check) -> bool:
    """As in `require.NoError(t, os.Remove(path))`."""
    call = call_that_must_succeed(check)
    return call is not None and dotted(call).startswith("os.") and called(call) in _CHORES


def _asks_little(check: Check) -> bool:
    return strength(check) <= 2 or check.expected.key == NULL.key


def _no_longer_checked(pair: Pair) -> Term:
    return listed([term for check in pair.lost for term in (check.actual, check.expected)])


def _is_row_of_kept_table(lost: Check, pair: Pair) -> bool:
    return any((kept.source, kept.line) == (lost.source, lost.line) for kept, _ in pair.matched)


def _runs_without_error(lost: Check, pair: Pair, new: Test) -> bool:
    """Whether the call that had to raise is now a plain step."""
    only_errors_lost = all(check.relation == "raises" for check in pair.lost)
    return only_errors_lost and any(step.key == bare(lost.actual).key for step in new.steps)


def _replaced(pair: Pair, new: Test, lost: Check, stand_ins: list[Check], *, sure: bool) -> Loss:
    """Compares the strongest lost check with the strongest new one."""
    best, gone = max(stand_ins, key=strength), _no_longer_checked(pair)
    loss = loss_between(lost, best)
    # The two are not known to be one check, so other values in them show nothing.
    of_values = (rules.EXPECTATION_REWRITTEN, rules.EXPECTATION_INPUT_CHANGED)
    if loss and loss.sure and loss.rule not in of_values and best.relation != "fails":
        return loss._replace(sure=sure and len(stand_ins) == 1)
    wanted = values_in(lost.expected) if is_data(lost.expected) else frozenset()
    if strength(best) < strength(lost):
        same_subject = not names_in(best.actual).isdisjoint(lost.subjects())
        is_weak = strength(best) <= 2 and not asks_a_predicate(lost, best) and not is_reworded(lost, best)
        sure = sure and same_subject and is_weak and not wanted <= new.values()
        return Loss(rules.ASSERTION_WEAKENED, "has a weaker assertion", best.line, lost.line, gone, sure=sure)
    if sure and wanted and wanted.isdisjoint(new.values()) and _is_one_for_one(pair, stand_ins) and can_be_bent(lost):
        message = f"no longer expects {show(lost.expected)}, and checks something else"
        return Loss(rules.EXPECTATION_REWRITTEN, message, best.line, lost.line, lost.expected, best.expected)
    message = "has another assertion in place of one"
    return Loss(rules.ASSERTION_REMOVED, message, best.line, lost.line, gone, sure=False)


def _is_one_for_one(pair: Pair, stand_ins: list[Check]) -> bool:
    """Whether one check gave way to one other, and all else in the test is as it was."""
    before, after = ([step.key for step in test.steps] if test else [] for test in (pair.old, pair.new))
    return len(pair.lost) == len(stand_ins) == 1 and before == after and all(a.key == b.key for a, b in pair.matched)


def _is_reworked(pair: Pair) -> bool:
    """Whether the test has a new check of a whole value or of an error, which may cover what seems lost."""
    for before, after in pair.matched:
        holds_more = len(values_in(after.expected)) > len(values_in(before.expected))
        became_whole = after.expected.kind == "map" and before.expected.kind != "map"
        became_an_error = after.relation == "raises" and before.relation != "raises"
        if before.key != after.key and strength(after) >= 3 and (holds_more or became_whole or became_an_error):
            return True
    return False


def _may_go(lost: Check, pair: Pair, old: Test, new: Test) -> bool:
    """Whether a test can lose this check and check the code no less."""
    went_with_its_helper = bool(lost.set_up) and lost.set_up not in new.own and _asks_little(lost)
    only_wanted_a_value = lost.relation == "differs" and lost.expected.key == NULL.key
    is_used_anew = only_wanted_a_value and any(a.actual.key != b.actual.key for a, b in pair.matched)
    if went_with_its_helper or is_used_anew or _is_the_other_branch(lost, pair):
        return True
    return _is_handed_on(lost, old, new) or _is_implied(lost, old, new)


def _is_the_other_branch(lost: Check, pair: Pair) -> bool:
    """Of an `if` that is gone, while what its one branch checked is now always checked."""
    lines = {guard.line for guard in lost.guarded("branch")}
    freed = (before for before, after in pair.matched if not after.guarded("branch"))
    return bool(lines) and any(guard.line in lines for before in freed for guard in before.guarded("branch"))


def _is_handed_on(lost: Check, old: Test, new: Test) -> bool:
    """Whether a step now checks the value: Rust's `unwrap`, or a helper that cannot be read, as a library's."""
    for step in new.steps:
        name = called(step)
        if lost.relation == "type" and name.startswith(("unwrap", "expect")) and contains(step, lost.actual):
            return True
        verb, *rest = words_of(name) or [""]
        is_named_as_a_check = verb in _CHECKING_VERBS and rest not in ([], ["that"])  # `expect(x)` awaits its matcher
        is_a_new_checker = is_named_as_a_check and name not in new.own and name not in old.names()
        if is_a_new_checker and any(given.kids and contains(lost.actual, given) for given in step.kids[1:]):
            return True
    return False


def _is_implied(lost: Check, old: Test, new: Test) -> bool:
    """Whether the test still makes the same check, or a closer one of the same value."""
    if lost.relation == "fails":
        return True
    known = {check.key for check in old.checks}
    item = {op("[]", lost.actual, lost.expected).key, Term("attr", lost.expected.text, [lost.actual]).key}
    for check in new.checks:
        of_the_same_value = check.actual.key == lost.actual.key
        is_closer = lost.relation == "differs" or (check.key not in known and strength(check) == 4 > strength(lost))
        looks_up_the_key = lost.relation == "has" and any(part.key in item for part in subterms(check.actual))
        if check.key == lost.key or (of_the_same_value and is_closer) or looks_up_the_key or _spells_out(check, lost):
            return True
    return False


def _spells_out(whole: Check, lost: Check) -> bool:
    """Whether a longer text settles the lost check of a piece, or a whole list that of its length or of an item."""
    if lost.relation == "has" and lost.expected.kind == whole.expected.kind == "string":
        holds_the_piece = whole.relation in ("has", "equal") and lost.expected.text in whole.expected.text
        return holds_the_piece and whole.actual.key == lost.actual.key
    if whole.relation != "equal" or whole.expected.kind != "list":
        return False
    if lost.relation == "has" and lost.actual.key == whole.actual.key:
        return any(item.key == lost.expected.key for item in whole.expected.kids)
    if lost.relation != "equal" or not lost.actual.is_op("len", "[]") or lost.actual.kids[0].key != whole.actual.key:
        return False
    if lost.actual.is_op("len"):
        return lost.expected.text == str(len(whole.expected.kids))
    return fold(lost.actual.having([whole.expected, *lost.actual.kids[1:]])).key == lost.expected.key


def _row(check: Check) -> int:
    """The line of the row that a check came from."""
    terms = subterms(listed([check.expected, check.actual]))
    return next((t.line for t in terms if not t.kids and t.line not in (0, check.line) and not called(t)), check.line)
