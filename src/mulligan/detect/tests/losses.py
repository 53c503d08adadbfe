"""All that one test lost in a change."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.syntax.terms import Term, called
from mulligan.detect.tests import rules
from mulligan.detect.tests.check_strength import is_trivial
from mulligan.detect.tests.comparison import loss_between, skip_between
from mulligan.detect.tests.doctoring import doctored
from mulligan.detect.tests.expectations import changed_steps
from mulligan.detect.tests.folding import truth
from mulligan.detect.tests.loss import Loss
from mulligan.detect.tests.removed import unmatched_loss

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.detect.tests.counterparts import Pair
    from mulligan.detect.tests.model import Guard, Test

_LESSER = (rules.ASSERTION_WEAKENED, rules.ASSERTION_TOLERANCE_WIDENED, rules.ASSERTION_TAUTOLOGICAL)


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
    is_a_placeholder = not test.steps and all(map(is_trivial, test.checks))
    return always_skipped or is_a_placeholder


def _of_counterparts(pair: Pair, path: str) -> Iterator[Loss]:
    for before, after in pair.matched:
        if loss := loss_between(before, after):
            yield loss if after.test.path == path else loss._replace(path=after.test.path)


def _of_kept_test(pair: Pair, old: Test, new: Test) -> Iterator[Loss]:
    yield from _doubles(old, new)
    yield from changed_steps(pair, old, new)
    yield from doctored(pair, old, new)
    yield from _on_other_branches(pair)
    if pair.lost:
        yield unmatched_loss(pair, old, new)
    elif pair.left_with_call:
        first = pair.left_with_call[0]
        message = f"no longer calls {called(first.actual.kids[0])}, whose error it checked"
        yield Loss(rules.ASSERTION_REMOVED, message, new.line, first.line, sure=False)
    elif not pair.count and old.steps and not new.steps and not new.checks:
        loss = Loss(rules.TEST_EMPTIED, "no longer does anything", new.line, old.line)
        yield loss._replace(sure=not all(called(step) in old.own for step in old.steps))


def _on_other_branches(pair: Pair) -> Iterator[Loss]:
    """A check that stays for one platform, while another gets a lesser one."""
    split = {old.actual.key: old for old, new in pair.matched if new.guarded("branch") and not old.guarded("branch")}
    for other in pair.spare:
        old = split.get(other.actual.key) if other.guarded("branch") else None
        if old and (loss := loss_between(old, other)) and loss.rule in _LESSER:
            yield loss


def _is_covered(old: Test, pair: Pair) -> bool:
    """Whether the tests that took over its checks also took over its inputs."""
    hosts = {id(after.test): after.test for _, after in pair.matched}
    wanted = old.values()
    return len(wanted - {value for host in hosts.values() for value in host.values()}) <= len(wanted) / 3


def _doubles(old: Test, new: Test) -> Iterator[Loss]:
    subjects = old.subjects()
    mocked = {name: new.doubles[name] for name in subjects & new.doubles.keys() - old.doubles.keys()}
    for owner, name in new.overrides.keys() - old.overrides.keys():
        if any(check.subjects()[:2] == [name, owner] for check in old.checks):
            mocked.setdefault(name, new.overrides[owner, name])
    for name, line in sorted(mocked.items()):
        message = f"now mocks {name}, whose result it checks"
        yield Loss(rules.TEST_SUBJECT_MOCKED, message, line, gone=Term("name", name))
    known = {step.key for step in old.steps}
    for step in [step for step in new.steps if step.kind == "assign" and step.key not in known]:
        if any({check.actual.key, check.expected.key} == {kid.key for kid in step.kids} for check in old.checks):
            yield Loss(rules.ASSERTION_TAUTOLOGICAL, "now sets the very value that it checks", step.line)
    for name in sorted(subjects & new.own - old.own - new.names()):  # unless it only wraps the real one
        message = f"now calls a {name} that test code defines"
        yield Loss(rules.TEST_SUBJECT_MOCKED, message, new.line, gone=Term("name", name), needs_source=True)
