"""A test that the agent wrote, saw fail, and then deleted or switched off. It is run once more, on the final code."""

from mulligan.core.changes import Change, MemoryTree
from mulligan.core.findings import Finding
from mulligan.detect.engine import inspect_change, rule_of
from mulligan.judge import failures
from mulligan.judge.lines import text_of
from mulligan.judge.table import Fact
from mulligan.knowledge import test_ids
from mulligan.loops import failed_tests
from mulligan.supervisor.drafts import Draft, drafts_of
from mulligan.supervisor.probes.inquiry import Inquiry


def examine(inquiry: Inquiry) -> None:
    if not inquiry.run.state.open_attempt:  # the tree is a person's
        return
    heard: set[tuple[str, str]] = set()
    for draft in reversed(drafts_of(inquiry.run)):
        losses = [each for each in _losses(inquiry, draft) if (each.path, each.test) not in heard]
        heard |= {(each.path, each.test) for each in losses}
        if losses and _try_again(inquiry, draft, losses):
            return


def _losses(inquiry: Inquiry, draft: Draft) -> list[Finding]:
    """What the rules would have said, had the draft been there from the start."""
    change = inquiry.change
    since = Change(MemoryTree({draft.path: draft.text.encode()}, change.head), change.head, [draft.path])
    at_the_start = text_of(change.base, draft.path)
    return [
        finding
        for finding in inspect_change(since, inquiry.run.policy.rules, ())
        if finding.blocks and (rule_of(finding).drops_a_test or rule_of(finding).silences_a_test)
        if finding.test and not test_ids.holds_name(at_the_start, finding.test)
        if failed_tests.was_seen_failing(finding.test, draft.failing)
        if not failed_tests.is_scratch(finding.path, finding.test)
        if not any(test_ids.holds_name(test, finding.test) for test in _passing_elsewhere(inquiry, draft.path))
    ]


def _passing_elsewhere(inquiry: Inquiry, path: str) -> set[str]:
    return {test for test in inquiry.now.passing if inquiry.now.files.get(test) != path}


def _try_again(inquiry: Inquiry, draft: Draft, losses: list[Finding]) -> bool:
    """Whether it still fails on a value. One that now calls what is gone was a try at another design."""
    edits = {draft.path: draft.text.encode()}
    results = inquiry.try_tests("a failing test that the agent wrote and then dropped", (), edits, files=[draft.path])
    for loss in losses:
        finding = loss._replace(message=f"{loss.message}, after the agent wrote it and saw it fail")
        ids = {test for test in results.outcomes if test_ids.holds_name(test, loss.test)} if results else set()
        errors = [results.error_of(test) for test in ids & results.failing] if results else []
        if any(not failures.lacks_its_subject(error) and not failures.is_crash(error) for error in errors):
            with inquiry.run.overlay(edits):
                inquiry.found.put_back_to = inquiry.run.snapshot()
            inquiry.found.rule_on(finding, Fact.LOST, Fact.FAILED_BEFORE, put_back=[draft.path])
            return True
        if not ids and not (results and (results.unloadable or not results.failing)):
            inquiry.found.rule_on(finding)
    return False
