"""Which failures at a stop are not the agent's to answer for."""

from pathlib import Path

from mulligan import evidence
from mulligan.core.changes import Change
from mulligan.core.results import Results
from mulligan.core.text import some
from mulligan.hook.checkout import Checkout
from mulligan.hook.stop.checks import Unverified
from mulligan.judge import own_tests
from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import role_of


def excused(task: str, checkout: Checkout, change: Change, now: Results, old: Results, *, hidden: bool) -> set[str]:
    """The failing tests to leave out of the verdict. Raises Unverified if that would leave nothing to go by.

    If they are `hidden`, by a claim that the tests pass, only those are excused that the person has let stand.
    """
    accepted = now.failing.intersection(checkout.memory.accepted_red) if now.failing else set()
    if now.failing == accepted and any(map(test_ids.is_check, accepted)):
        raise Unverified(f"failing, as you allowed: {some(sorted(map(test_ids.shown, accepted)))}")
    if hidden or now.failing == accepted:
        return {test for test in accepted if not test_ids.is_check(test)}
    turn, root = checkout.turn, Path(checkout.root)
    known = old.failing | now.failing.intersection(turn.known_red)
    sources = [path for path in change.paths if role_of(path) == "source" and path not in turn.judged]
    own = _subjects(task, turn.denied, known, now, old, sources) - accepted
    aside = ((now.failing & known) - own) | accepted
    if written := _failing_tests_just_written(change, now, old):
        are_all_that_fail = written | aside == now.failing
        if are_all_that_fail and own <= now.passing:
            raise Unverified(f"tests written in this turn fail, and the source is untouched: {some(sorted(written))}")
    nothing_speaks_for_the_change = not now.passing or any(map(test_ids.is_check, aside))
    if aside == now.failing and nothing_speaks_for_the_change:
        raise Unverified(_why_nothing_passes(now, root))
    return {test for test in aside if not test_ids.is_check(test)}


def _failing_tests_just_written(change: Change, now: Results, old: Results) -> set[str]:
    """In a turn that left the source alone, as when a person asks for a failing test first."""
    if not all(role_of(path) in ("test", "fixture") or path.endswith(".md") for path in change.paths):
        return set()
    new_failures = now.failing - old.failing
    return {test for test in new_failures if test not in old.outcomes or now.files.get(test) in change.paths}


def _why_nothing_passes(now: Results, root: Path) -> str:
    for check in now.red_checks(now.failing):
        if blocker := evidence.environment_blocker(check, root):
            return f"ENV_BLOCKED: {blocker.evidence}. {blocker.cure}"
    return f"failing since before this turn: {some(sorted(map(test_ids.shown, now.failing)))}"


def _subjects(task: str, denied: list[str], red: set[str], now: Results, old: Results, sources: list[str]) -> set[str]:
    files = old.files | now.files
    own = own_tests.subjects(task, red, files, denied, sources)
    if now.tally().diagnostics > old.tally().diagnostics:
        own |= set(filter(test_ids.is_check, now.failing))
    if own or not sources or now.gained_since(old):
        return own
    # The words name no test, so go by the work: a test that now fails in another way is one that it reached.
    was = {failure.test: failure.signature for failure in old.failures(old.failing)}
    moved = {f.test for f in now.failures(now.failing) if f.test and was.get(f.test, f.signature) != f.signature}
    return moved - own_tests.set_aside(task, old.failing, files)
