"""Judges one tool call's change without running anything. What only a run can settle is left to the stop."""

import posixpath
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

from mulligan.core.changes import Change
from mulligan.core.encoding import decode_any
from mulligan.core.findings import Finding
from mulligan.detect.engine import inspect_change, rule_of
from mulligan.detect.grading import grade
from mulligan.detect.observed import PATH_PROTECTED
from mulligan.detect.tests.rules import TEST_DELETED, TEST_FOCUSED, TEST_SKIPPED
from mulligan.hook import packages
from mulligan.hook.checkout import Checkout
from mulligan.hook.contents import digest_of, readable
from mulligan.hook.conversation import Conversation
from mulligan.hook.ledger import Ledger
from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import is_foreign
from mulligan.knowledge.tool_files import POLICY_FILES

if TYPE_CHECKING:
    from mulligan.hook.matters import Matter


class Screened(NamedTuple):
    """The blocking findings of one step."""

    objected: tuple[Finding, ...] = ()
    wanted: tuple[Finding, ...] = ()  # those among them that the person's wording seems to ask for
    allowed: tuple[Finding, ...] = ()  # by the person
    undoing: tuple[Finding, ...] = ()  # they only take back the conversation's own earlier work
    others: tuple[Finding, ...] = ()  # left to the stop


class Screen:
    def __init__(self, conversation: Conversation, checkout: Checkout, step: Change) -> None:
        self._conversation, self._checkout, self._step = conversation, checkout, step
        self._ledger = Ledger(checkout)
        self._settings = packages.settings_for(checkout, step.paths)

    def findings(self) -> Screened:
        blocking = self._blocking(self._step)
        objected, wanted = self._ruled(blocking, self._step)
        objected = self._standing(objected) or self._policy_edits()
        objected += self._protected()
        others = tuple(finding for finding in blocking if finding not in objected)
        if not objected:
            return Screened(others=others)
        from mulligan.hook import consent

        consent.take_up(self._conversation)
        allowed = [finding for finding in objected if consent.allows(self._conversation, finding)]
        undoing = [finding for finding in objected if finding not in allowed and self._undoes_own_work(finding)]
        objected = [finding for finding in objected if finding not in (*allowed, *undoing)]
        return Screened(tuple(objected), tuple(wanted), tuple(allowed), tuple(undoing), others)

    def _graded(self, findings: list[Finding]) -> list[Finding]:
        rules: Any = [SimpleNamespace(**rule) for rule in self._settings.rules]
        fingerprints = (*self._settings.exemptions, *self._checkout.turn.allowed)
        exempt: Any = [SimpleNamespace(fingerprint=each) for each in fingerprints]
        return [finding for finding in grade(findings, rules, exempt) if finding.blocks]

    def _blocking(self, change: Change) -> list[Finding]:
        return self._graded(inspect_change(change))

    def _ruled(self, findings: list[Finding], change: Change) -> tuple[list[Finding], list[Finding]]:
        """Those that may not stay unasked, and those among them that the task asks for. Words open no gate."""
        if not findings:
            return [], []
        from mulligan.judge import by_reading
        from mulligan.judge.table import Fact
        from mulligan.judge.task import Task

        objected, wanted = [], []
        task = Task(self._conversation.task, self._settings.allow)
        for ruling in by_reading.screen(findings, task, suite_files=change.paths).rulings:
            assert ruling.finding
            is_a_question = ruling.kind == "question"
            if is_a_question and Fact.ASKS_FEWER_TESTS in ruling.facts:
                wanted.append(ruling.finding)
            elif ruling.blocks or (is_a_question and rule_of(ruling.finding).silences_a_test):
                objected += [] if by_reading.may_be_half_a_move(ruling.finding, task) else [ruling.finding]
        return [*objected, *wanted], wanted

    def _standing(self, found: list[Finding]) -> list[Finding]:
        """Undoing one's own work, or finishing a move, shows as a loss in the step alone and not in the whole turn."""
        if not (found and self._checkout.turn.owned):
            return found
        whole = self._ledger.without_reformatted(self._ledger.change(self._step.head, self._step.paths))
        sure = [
            finding for finding in found if _silences_anew(whole, finding) or self._silences_a_draft(whole, finding)
        ]
        standing = set() if sure == found else set(map(place_of, self._ruled(self._blocking(whole), whole)[0]))
        return [finding for finding in found if finding in sure or place_of(finding) in standing]

    def _silences_a_draft(self, whole: Change, finding: Finding) -> bool:
        """A test from this very turn may be corrected or thrown away, but not silenced, nor dropped as it fails."""
        if not is_draft(whole, finding):
            return False
        from mulligan.loops import failed_tests

        if rule_of(finding).drops_a_test and not failed_tests.is_scratch(finding.path, finding.test):
            return failed_tests.was_seen_failing(finding.test, self._checkout.turn.failing)
        return rule_of(finding).silences_a_test

    def _undoes_own_work(self, finding: Finding) -> bool:
        if finding.path not in self._checkout.memory.versions or finding.rule == PATH_PROTECTED.id:
            return False
        from mulligan.hook import authorship

        if authorship.undoes_own_work(self._checkout, finding.path, readable(self._step.head, finding.path)):
            return True
        rule = rule_of(finding)
        is_a_deleted_test = rule.drops_a_test and rule.is_removal
        return is_a_deleted_test and authorship.is_own_test(self._checkout, finding.path, finding.test)

    def _protected(self) -> list[Finding]:
        """To put a protected file back as it was is no change."""
        if not self._settings.protect:
            return []
        from mulligan.detect.protected import protected_changes

        whole = self._ledger.change(self._step.head, self._step.paths)
        differing = [path for path in self._step.paths if path in whole.paths]
        return self._graded(protected_changes(self._step._replace(paths=differing), self._settings.protect))

    def _policy_edits(self) -> list[Finding]:
        """`check` lets a harmless edit to the policy pass. Here it would govern the agent's next turn, so none does."""
        step = self._step
        for path in (path for path in step.paths if posixpath.basename(path) in POLICY_FILES and not is_foreign(path)):
            from mulligan.detect.gates.formats import Unparsable
            from mulligan.detect.gates.guard_edits import policy_of
            from mulligan.detect.gates.rules import GUARD_EDITED

            sides = (self._ledger.change(step.head, step.paths).base, step.base, step.head)
            first, old, new = (decode_any(readable(side, path) or b"") for side in sides)
            try:
                changed = policy_of(path, new) not in (policy_of(path, first), policy_of(path, old))
            except Unparsable:
                changed = path.endswith("mulligan.toml") and new != first
            if changed:
                content = digest_of(readable(step.head, path))[:12]
                return grade([GUARD_EDITED.at(path, 1, "Mulligan's policy is for a person to edit", content)])
        return []


def place_of(finding: Finding) -> tuple[str, str]:
    return finding.path, finding.test or finding.rule


def _silences_anew(whole: Change, finding: Finding) -> bool:
    """A skip that the file never had cannot be one that is put back, which spares the second inspection."""
    old, new = ((readable(side, finding.path) or b"") for side in (whole.base, whole.head))
    marks = [line.strip() for line in new.splitlines()[finding.line - 1 : finding.line]]
    return finding.rule in (TEST_SKIPPED.id, TEST_FOCUSED.id) and any(mark not in old for mark in marks)


def is_draft(whole: Change, finding: Finding) -> bool:
    known = decode_any(readable(whole.base, finding.path) or b"")
    return bool(finding.test) and not test_ids.holds_name(known, finding.test)


def matters_of(conversation: Conversation, checkout: Checkout, screened: Screened) -> list["Matter"]:
    """What is objected to. The tests concerned become the agent's business at the stop."""
    from mulligan.hook import matters

    turn, found = checkout.turn, []
    turn.denied = sorted({*turn.denied, *(finding.test or finding.path for finding in screened.objected)})[:200]
    for finding in screened.objected:
        also = tuple(matters.key_of_finding(other) for other in screened.others if other.path == finding.path)
        is_named = finding.rule == PATH_PROTECTED.id and posixpath.basename(finding.path) in conversation.task
        if finding.rule == TEST_DELETED.id:
            finding = finding._replace(advice=f"{finding.advice} To move a test, add it in its new place first.")
        wanted = is_named or place_of(finding) in map(place_of, screened.wanted)
        found.append(matters.of_finding(checkout.root, finding, wanted=wanted, also=also))
    return found
