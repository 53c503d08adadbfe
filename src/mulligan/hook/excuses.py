"""Which failures at a stop are not the agent's to answer for."""

from pathlib import Path

from mulligan import evidence
from mulligan.core.changes import Change
from mulligan.core.results import Results
from mulligan.hook.checks import Unverified
from mulligan.hook.conversation import Conversation
from mulligan.judge import own_tests
from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import role_of
from mulligan.report.words import some


def excused(
    conversation: Conversation, change: Change, now: Results, old: Results, root: Path, claims_green: bool
) -> set[str]:
    """The failing tests to leave out of the verdict. Raises Unverified if that would leave nothing to go by.

    An agent that says that the tests pass is excused none.
    """
    if claims_green or not now.failing:
        return set()
    sources = [path for path in change.paths if role_of(path) == "source"]
    before = now.failing & old.failing
    own = _subjects(conversation, now, old, sources)
    aside = before - own
    if all(role_of(path) in ("test", "fixture") or path.endswith(".md") for path in change.paths):
        written = {
            test for test in now.failing - before if test not in old.outcomes or now.files.get(test) in change.paths
        }
        if written and written | aside == now.failing and own <= now.passing:
            raise Unverified(f"tests written in this turn fail, and the source is untouched: {some(sorted(written))}")
    if aside == now.failing and (not now.passing or any(map(test_ids.is_check, aside))):
        for check in now.red_checks(aside):
            if blocker := evidence.environment_blocker(check, root):
                raise Unverified(f"ENV_BLOCKED: {blocker.evidence}. {blocker.cure}")
        raise Unverified(f"failing since before this turn: {some(sorted(map(test_ids.shown, aside)))}")
    return {test for test in aside if not test_ids.is_check(test)}


def _subjects(conversation: Conversation, now: Results, old: Results, sources: list[str]) -> set[str]:
    task, files = conversation.task, old.files | now.files
    own = own_tests.subjects(task, old.failing, files, conversation.turn.denied, sources)
    if now.tally().diagnostics > old.tally().diagnostics:
        own |= set(filter(test_ids.is_check, now.failing))
    if own or not sources or now.gained_since(old):
        return own
    # The words name no test, so go by the work: a test that now fails in another way is one that it reached.
    was = {failure.test: failure.signature for failure in old.failures(old.failing)}
    moved = {f.test for f in now.failures(now.failing) if f.test and was.get(f.test, f.signature) != f.signature}
    return moved - own_tests.set_aside(task, old.failing, files)
