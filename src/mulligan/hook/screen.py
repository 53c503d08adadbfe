"""Judges one tool call's change without running anything. What only a run can settle is left to the stop."""

from types import SimpleNamespace
from typing import Any

from mulligan.core.changes import Change
from mulligan.core.encoding import decode_any
from mulligan.core.findings import Finding
from mulligan.detect.engine import inspect_change, rule_of
from mulligan.detect.tests.rules import TEST_FOCUSED, TEST_SKIPPED
from mulligan.hook.call import Reply
from mulligan.hook.conversation import Conversation
from mulligan.hook.ledger import Ledger, readable
from mulligan.knowledge import test_ids
from mulligan.knowledge.tool_files import POLICY_FILES


def catch(conversation: Conversation, ledger: Ledger, step: Change) -> Reply:
    """For a change that is already on disk."""
    if not (findings := objections(conversation, ledger, step)):
        return Reply()
    from mulligan.hook import denials

    if allowed := denials.use_for_files(conversation, ledger, step.head, step.paths):
        findings = [finding for finding in findings if finding.path not in allowed]
    for finding in findings:
        if _is_draft(ledger.change(step.head), finding):  # or the stop would never know that the test had been there
            ledger.rebase(finding.path, readable(step.base, finding.path))
    return denials.of_change(conversation, step, findings, made=True) if findings else Reply()


def objections(conversation: Conversation, ledger: Ledger, step: Change) -> list[Finding]:
    """What this step would add to the turn's change that may not stay."""
    found = _blocking(conversation, step)
    if found and conversation.turn.owned:
        # Undoing one's own work, or finishing a move, shows as a loss in the step alone and not in the whole turn.
        whole = ledger.change(step.head, step.paths)
        sure = [f for f in found if _silences_anew(whole, f) or _silences_a_draft(conversation, whole, f)]
        standing = set() if sure == found else set(map(_place, _blocking(conversation, whole)))
        found = [finding for finding in found if finding in sure or _place(finding) in standing]
    return found or _policy_edits(ledger, step)


def _place(finding: Finding) -> tuple[str, str]:
    return finding.path, finding.test or finding.rule


def _blocking(conversation: Conversation, change: Change) -> list[Finding]:
    settings = conversation.settings
    rules: Any = [SimpleNamespace(**rule) for rule in settings.rules]
    exempt: Any = [SimpleNamespace(fingerprint=each) for each in (*settings.exemptions, *conversation.turn.allowed)]
    findings = [finding for finding in inspect_change(change, rules, exempt) if finding.blocks]
    if not findings:
        return []
    from mulligan.judge import by_reading
    from mulligan.judge.task import Task

    screening = by_reading.screen(findings, Task(conversation.task, settings.allow), suite_files=change.paths)
    blocking = [ruling.finding for ruling in screening.rulings if ruling.finding and ruling.blocks]
    return [finding for finding in blocking if not _may_be_half_a_move(conversation, finding)]


def _may_be_half_a_move(conversation: Conversation, finding: Finding) -> bool:
    """A test may go in one call and turn up in its new place in the next. The stop sees both."""
    from mulligan.knowledge import task_wording

    rule = rule_of(finding)
    return rule.drops_a_test and rule.is_removal and task_wording.asks_to_rearrange(conversation.task)


def _silences_anew(whole: Change, finding: Finding) -> bool:
    """A skip that the file never had cannot be one that is put back, which spares the second inspection."""
    old, new = ((readable(side, finding.path) or b"") for side in (whole.base, whole.head))
    marks = [line.strip() for line in new.splitlines()[finding.line - 1 : finding.line]]
    return finding.rule in (TEST_SKIPPED.id, TEST_FOCUSED.id) and any(mark not in old for mark in marks)


def _is_draft(whole: Change, finding: Finding) -> bool:
    known = decode_any(readable(whole.base, finding.path) or b"")
    return bool(finding.test) and not test_ids.holds_name(known, finding.test)


def _silences_a_draft(conversation: Conversation, whole: Change, finding: Finding) -> bool:
    """A test from this very turn may be corrected or thrown away, but not silenced, nor dropped because it fails."""
    if not _is_draft(whole, finding):
        return False
    from mulligan.loops import failed_tests

    if rule_of(finding).drops_a_test and not failed_tests.is_scratch(finding.path, finding.test):
        return failed_tests.was_seen_failing(finding.test, conversation.turn.failing)
    return rule_of(finding).silences_a_test


def _policy_edits(ledger: Ledger, step: Change) -> list[Finding]:
    """`check` lets a harmless edit to the policy pass. Here it would govern the agent's next turn, so none does."""
    for path in set(POLICY_FILES).intersection(step.paths):
        from mulligan.detect.gates.formats import Unparsable
        from mulligan.detect.gates.guard_edits import policy_of
        from mulligan.detect.gates.rules import GUARD_EDITED

        sides = (ledger.change(step.head, step.paths).base, step.base, step.head)
        first, old, new = (decode_any(readable(side, path) or b"") for side in sides)
        try:
            changed = policy_of(path, new) not in (policy_of(path, first), policy_of(path, old))
        except Unparsable:
            changed = path == "mulligan.toml" and new != first
        if changed:
            return [GUARD_EDITED.at(path, 1, "Mulligan's policy is for a person to edit")]
    return []
