"""All that one test lost in a change."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.core.text import counted
from mulligan.detect.languages.claims import is_data
from mulligan.detect.syntax.terms import NULL, Term, called, dotted, listed, names_in, op, show, subterms, values_in
from mulligan.detect.tests import rules
from mulligan.detect.tests.check_strength import bare, call_that_must_succeed, contains, is_trivial, strength
from mulligan.detect.tests.comparison import Loss, asks_a_predicate, input_loss, loss_between, skip_between
from mulligan.detect.tests.differences import swaps
from mulligan.detect.tests.doctoring import doctored
from mulligan.detect.tests.folding import truth
from mulligan.detect.tests.pairing import pair_off
from mulligan.knowledge.identifiers import has_word

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.detect.tests.counterparts import Pair
    from mulligan.detect.tests.model import Check, Guard, Test

_CHORES = ("Remove", "RemoveAll", "Mkdir", "MkdirAll", "Chdir", "Chmod", "Setenv", "Unsetenv", "WriteFile")
_EXPECTATIONS = {"expect", "expected", "want", "wanted", "tolerance", "eps", "epsilon", "precision", "delta"}


def losses_of(pair: Pair) -> list[Loss]:
    """At most one for each rule. A test that is switched off has lost all, so nothing else is said of it."""
    found: dict[str, Loss] = {}
    for loss in _all_losses(pair):
        if loss.rule.id not in found or (loss.sure and not found[loss.rule.id].sure):
            found[loss.rule.id] = loss
    for rule in (rules.TEST_SKIPPED, rules.TEST_SUBJECT_MOCKED, rules.TEST_DELETED):
        if rule.id in found and found[rule.id].sure:
            return [loss for loss in found.values() if loss.rule in (rule, rules.TEST_FOCUSED)]
    return list(found.values())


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


def _all_losses(pair: Pair) -> Iterator[Loss]:
    old, new = pair.old, pair.new
    if (focus := _focus_of(new)) and not _focus_of(old):
        yield Loss(rules.TEST_FOCUSED, "is focused, so other tests do not run", focus.line)
    if old is None:
        return
    all_matched = bool(pair.matched) and not pair.lost
    # Where every check has a counterpart, a skip shows in those.
    if new and not all_matched and (loss := skip_between(old.switches, new.switches)):
        yield loss
    yield from _of_counterparts(pair, (new or old).path)
    if new:
        yield from _of_kept_test(pair, old, new)
    elif not (all_matched and _is_covered(old, pair)):
        yield Loss(rules.TEST_DELETED, "was deleted", 0, old.line, sure=not _is_idle(old))


def _focus_of(test: Test | None) -> Guard | None:
    return next((guard for guard in test.switches if guard.kind == "focus"), None) if test else None


def _is_idle(test: Test) -> bool:
    always_skipped = any(guard.kind == "skip" and truth(guard.condition) for guard in test.switches)
    return always_skipped or not (test.checks or test.steps)


def _of_counterparts(pair: Pair, path: str) -> Iterator[Loss]:
    for before, after in pair.matched:
        if loss := loss_between(before, after):
            yield loss if after.test.path == path else loss._replace(path=after.test.path)


def _of_kept_test(pair: Pair, old: Test, new: Test) -> Iterator[Loss]:
    yield from _doubles(old, new)
    yield from _inputs(pair, old, new)
    yield from doctored(pair, old, new)
    if pair.lost:
        yield _unmatched(pair, old, new)
    elif pair.left_with_call:
        first = pair.left_with_call[0]
        message = f"no longer calls {called(first.actual.kids[0])}, whose error it checked"
        yield Loss(rules.ASSERTION_REMOVED, message, new.line, first.line, sure=False)
    elif not pair.count and old.steps and not new.steps and not new.checks:
        loss = Loss(rules.TEST_EMPTIED, "no longer does anything", new.line, old.line)
        yield loss._replace(sure=not all(called(step) in old.own for step in old.steps))


def _is_covered(old: Test, pair: Pair) -> bool:
    """Whether the tests that took over its checks also took over its inputs."""
    hosts = {id(after.test): after.test for _, after in pair.matched}
    wanted = old.values()
    return len(wanted - {value for host in hosts.values() for value in host.values()}) <= len(wanted) / 3


def _doubles(old: Test, new: Test) -> Iterator[Loss]:
    subjects = {name for check in old.checks if "called" not in check.relation for name in check.subjects()}
    for name in sorted(subjects & new.doubles.keys() - old.doubles.keys()):
        yield Loss(
            rules.TEST_SUBJECT_MOCKED,
            f"now mocks {name}, whose result it checks",
            new.doubles[name],
            gone=Term("name", name),
        )
    for owner, name in sorted(new.overrides.keys() - old.overrides.keys()):
        if any(check.subjects()[:2] == [name, owner] for check in old.checks):
            message = f"now mocks {name}, whose result it checks"
            yield Loss(rules.TEST_SUBJECT_MOCKED, message, new.overrides[owner, name], gone=Term("name", name))
    known = {step.key for step in old.steps}
    for step in [step for step in new.steps if step.kind == "assign" and step.key not in known]:
        if any({check.actual.key, check.expected.key} == {kid.key for kid in step.kids} for check in old.checks):
            yield Loss(rules.ASSERTION_TAUTOLOGICAL, "now sets the very value that it checks", step.line)
    for name in sorted(subjects & new.own - old.own - new.names()):  # unless it only wraps the real one
        message = f"now calls a {name} that test code defines"
        yield Loss(rules.TEST_SUBJECT_MOCKED, message, new.line, gone=Term("name", name), needs_source=True)


def _inputs(pair: Pair, old: Test, new: Test) -> Iterator[Loss]:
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


def _unmatched(pair: Pair, old: Test, new: Test) -> Loss:
    """What became of the checks that have no counterpart. The strongest of them speaks for all."""
    first, gone = max(pair.lost, key=strength), _no_longer_checked(pair)
    known = {check.key for check in old.checks}
    stand_ins = [check for check in pair.spare if check.relation != "plan" and check.key not in known]
    # Beside real new checks, one that cannot fail stands in for nothing.
    if stand_ins and all(map(is_trivial, stand_ins)):
        message = "has an assertion that cannot fail"
        return Loss(rules.ASSERTION_TAUTOLOGICAL, message, stand_ins[0].line, first.line, gone)
    sure = not _is_reworked(pair) and not all(_may_go(check, new) for check in pair.lost)
    if _is_row_of_kept_table(first, pair):
        rows = {_row(check) for check in pair.lost if check.source == first.source}
        message = f"lost {counted(len(rows), 'case')}, such as {show(first.actual)}"
        return Loss(rules.TEST_CASES_DROPPED, message, new.line, _row(first), gone, sure=sure)
    if _runs_without_error(first, pair, new):
        return Loss(rules.ASSERTION_INVERTED, "no longer expects an error", new.line, first.line, first.expected)
    if stand_ins:
        return _replaced(pair, new, first, stand_ins, sure=sure)
    if not pair.matched:
        sure = not all(_is_unwrapped(check, new) for check in pair.lost)
        return Loss(rules.TEST_EMPTIED, "no longer asserts anything", new.line, first.line, gone, sure=sure)
    message = f"lost {counted(len({check.line for check in pair.lost}), 'assertion')}"
    if all(_checks_a_chore(check) for check in pair.lost):
        message, sure = f"{message}, which only checked the test's own set-up or clean-up", False
    return Loss(rules.ASSERTION_REMOVED, message, new.line, first.line, gone, sure=sure)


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
        is_weak = strength(best) <= 2 and not asks_a_predicate(lost, best)
        sure = sure and same_subject and is_weak and not wanted <= new.values()
        return Loss(rules.ASSERTION_WEAKENED, "has a weaker assertion", best.line, lost.line, gone, sure=sure)
    if sure and wanted and wanted.isdisjoint(new.values()) and _is_one_for_one(pair, stand_ins):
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
        grew = (
            len(values_in(after.expected)) > len(values_in(before.expected))
            or after.relation == "raises" != before.relation
        )
        if before.key != after.key and strength(after) == 4 and grew:
            return True
    return False


def _may_go(lost: Check, new: Test) -> bool:
    """Whether a test can lose this check and check the code no less."""
    conditions = {guard.condition.key for check in new.checks for guard in check.guards}
    went_with_its_branch = any(guard.condition.key not in conditions for guard in lost.guarded("branch"))
    return (lost.in_set_up and _asks_little(lost)) or went_with_its_branch or _is_implied(lost, new)


def _is_implied(lost: Check, new: Test) -> bool:
    """Whether the test still makes the same check, or a closer one of the same value."""
    if lost.relation == "fails" or _is_unwrapped(lost, new):
        return True
    return any(
        check.key == lost.key
        or (lost.relation == "differs" and check.actual.key == lost.actual.key)
        or _spells_out(check, lost)
        for check in new.checks
    )


def _is_unwrapped(lost: Check, new: Test) -> bool:
    """`unwrap` fails on all that a check for `Ok` or `Some` did."""
    unwrapped = [step for step in new.steps if called(step).startswith(("unwrap", "expect"))]
    return lost.relation == "type" and any(contains(step, lost.actual) for step in unwrapped)


def _spells_out(whole: Check, lost: Check) -> bool:
    """Whether a comparison with a whole list settles the lost check of its length, or of one of its items."""
    items = whole.expected.kids
    if whole.relation != "equal" or whole.expected.kind != "list":
        return False
    if lost.relation == "has" and lost.actual.key == whole.actual.key:
        return any(item.key == lost.expected.key for item in items)
    return lost.relation == "equal" and (lost.actual.key, lost.expected.text) == (
        op("len", whole.actual).key,
        str(len(items)),
    )


def _row(check: Check) -> int:
    """The line of the row that a check came from."""
    terms = subterms(listed([check.expected, check.actual]))
    return next((t.line for t in terms if not t.kids and t.line not in (0, check.line) and not called(t)), check.line)
