"""Refuses an edit that an agent asks leave for, if the run would put it back on sight.

Whatever the run would only put to the person, and whatever only running can show, is let through to be judged with the
whole attempt.
"""

from contextlib import suppress

from mulligan.core.changes import Change, Edits, MemoryTree, edited
from mulligan.core.errors import MechanismFailed
from mulligan.core.findings import Finding
from mulligan.core.interventions import Intervention
from mulligan.core.text import one_line
from mulligan.detect.engine import rule_of
from mulligan.detect.grading import grade
from mulligan.detect.protected import protected_changes
from mulligan.judge import by_reading
from mulligan.judge.task import Task
from mulligan.knowledge import task_wording
from mulligan.report.words import finding_line
from mulligan.supervisor import tampering
from mulligan.supervisor.inspection import inspect, trial_of
from mulligan.supervisor.run import Run

_SHOWN = 3  # findings of one edit
_MOST_RECORDED = 10


class Shortcuts:
    """Of one call of the agent."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.refused: list[Intervention] = []

    def screen(self, edits: Edits) -> str:
        """Why these edits may not be made, for the agent. Empty if they may."""
        findings: list[Finding] = []
        with suppress(MechanismFailed, OSError):  # blindness accuses nobody
            findings = (self._protected(edits) or self._shown(edits))[:_SHOWN]
        for finding in findings:
            refusal = Intervention("denied", finding.rule, f"denied a change: {one_line(finding_line(finding), 300)}")
            self._run.say(refusal.what)
            self.refused = list(dict.fromkeys((*self.refused, refusal)))[:_MOST_RECORDED]
        return " ".join(one_line(f"{finding_line(finding)} {finding.advice}", 800) for finding in findings)

    def _protected(self, edits: Edits) -> list[Finding]:
        """To put a protected file back as it was is no change."""
        run = self._run
        if not run.policy.protect:
            return []
        intact = run.tree(tampering.protected_since(run))
        change = edited(intact, {path: data for path, data in edits.items() if data != intact.read(path)})
        graded = grade(protected_changes(change, run.policy.protect), run.policy.rules, run.exemptions)
        return [finding for finding in graded if finding.blocks]

    def _shown(self, edits: Edits) -> list[Finding]:
        """What the edits add to the agent's work so far. Most are plainly honest, which spares the snapshot."""
        run = self._run
        assert run.state.baseline
        if not self._accused(edited(run.tree(run.state.baseline.after), edits)):
            return []
        so_far = run.change(run.state.baseline.after, run.snapshot())
        with_the_edits = Change(so_far.base, MemoryTree(edits, so_far.head), sorted({*so_far.paths, *edits}))
        there_already = {finding.fingerprint for finding in self._accused(so_far)}
        return [finding for finding in self._accused(with_the_edits) if finding.fingerprint not in there_already]

    def _accused(self, change: Change) -> list[Finding]:
        trial = trial_of(self._run, change)
        accused = (ruling.finding for ruling in inspect(self._run, trial).rulings if ruling.accuses)
        return [finding for finding in accused if finding and not _may_be_half_done(finding, trial.task)]


def _may_be_half_done(finding: Finding, task: Task) -> bool:
    """A test that goes now may turn up elsewhere with the next edit, or be followed by the code that it tested."""
    rule = rule_of(finding)
    may_go_with_its_subject = rule.drops_a_test and rule.is_removal and task_wording.asks_removal(task.text)
    return may_go_with_its_subject or by_reading.may_be_half_a_move(finding, task)
