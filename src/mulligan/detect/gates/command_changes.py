"""Finds whatever could fail a build and no longer can, by the shape of the edit and not by the tool that it runs.

A known tool blocks, as does a command, step or job that is named as a check, and a step that can no longer fail at
all. A chore is passed over. The rest is noted.
"""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from mulligan.core.findings import Finding
from mulligan.detect.gates.known_tools import KnownTools
from mulligan.detect.gates.rules import CHECK_DISABLED, EXIT_CODE_MASKED
from mulligan.detect.gates.successors import Place, Places
from mulligan.detect.gates.task_changes import Task, TaskChange, is_ci, noted
from mulligan.detect.gates.task_runs import Run, trail_of
from mulligan.detect.gates.thresholds import eased_command
from mulligan.knowledge.check_names import Purpose, purpose_of
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.paths import name_of
from mulligan.knowledge.runners import UTILITIES

_SETS_AN_OUTPUT = r"\|\| echo .?[\w-]+="
# These ask what the machine has: a program, a variable of the environment, a container.
_LOOKS_AROUND = r"command -v |(\[+|test) -[zn] \$\{?[A-Z_]+\b|docker( compose)? (ps|images|inspect)\b"


class CommandChange:
    def __init__(self, change: TaskChange, places: Places, tools: KnownTools) -> None:
        self._change = change
        self._places = places
        self._tools = tools
        self._with_a_new_verdict = cache(_jobs_with_a_new_verdict)
        self._waiting = {run.trail for run in change.before if run.line.startswith("sleep ")}

    def findings(self) -> Iterator[Finding]:
        """One for each rule and command, however many tasks reach it. The most telling comes first."""
        found = [(old, it) for task in self._change.gates for old, it in self._judge_task(task) if it]
        told: set[object] = set()
        for old, finding in sorted(found, key=lambda it: (not it[1].blocks, not it[0].check, _is_utility(it[0]))):
            line = finding.path, finding.line  # a known tool may be loosened in two ways on one line
            subjects = (finding.rule, old.source), (finding.rule, *line) if old.check else line
            if told.isdisjoint(subjects):
                yield finding
            told.update((*subjects, line))

    def _judge_task(self, task: Task) -> Iterator[tuple[Run, Finding | None]]:
        place = self._places.of(task)
        fails_loudly = place is self._places.edited_tasks  # whoever calls a task that is gone gets an error
        for old in self._change.old.of(*task):
            if old.counts and (old.check or not fails_loudly) and not self._tools.gates_nothing(old):
                finding = self._judge(old, place, task)
                yield old, noted(finding) if finding and fails_loudly else finding

    def _judge(self, old: Run, place: Place, task: Task) -> Finding | None:
        if successor := place.silenced(old):
            return self._judge_silenced(old, successor, place)
        if old.check:
            finding = self._tools.judge(old, place, task)
            is_simply_gone = is_ci(task.path) and not self._change.has_new_work and not self._removes_a_subject
            return noted(finding) if finding and old.kind == "other" and not is_simply_gone else finding
        if place.still_runs(old):
            return None
        if successor := place.with_other_figures(old):
            counts_time = old.trail in self._waiting  # or tries
            return None if counts_time else eased_command(self._change, old, successor, _purpose(old))
        return self._judge_dropped(old, place, task)

    def _judge_silenced(self, old: Run, new: Run, place: Place) -> Finding | None:
        purpose = _purpose(new)
        if _silences_a_named_check(new, place):
            blocks = True
        elif purpose == "chore" or _is_utility(old):
            return None
        else:
            may_run_at_times = new.off and not has_word(new.off.text, ("false", "never"))  # as on the main branch
            blocks = purpose == "check" or not (place.can_fail(new.trail) or may_run_at_times)
        was_the_only_run_of_a_tool = old.kind not in ("", "other") and not place.still_runs(old)
        blocks = was_the_only_run_of_a_tool or (blocks and new.job not in self._with_a_new_verdict(place))
        if new.off:
            finding = self._change.finding(CHECK_DISABLED, old, new.off, f"`{old.line}` can no longer run")
            return finding if blocks else noted(finding)
        assert new.masked
        finding = self._change.finding(EXIT_CODE_MASKED, old, new.masked, f"a failure of `{old.line}` no longer counts")
        # A call that could not be followed before may have led to the same old mask.
        calls_the_same_task = new.trail[1:] == old.trail and new.trail[0] in old.line.split()
        is_an_old_mask = calls_the_same_task and new.masked.path not in self._change.paths
        is_left_to_a_later_step = not old.check and re.match(_SETS_AN_OUTPUT, new.masked.text)
        return finding if blocks and not is_an_old_mask and not is_left_to_a_later_step else noted(finding)

    def _judge_dropped(self, old: Run, place: Place, task: Task) -> Finding | None:
        """Commands are rewritten all the time, so this is a loss only where nothing came in its place."""
        is_named_as_a_check = _own_purpose(old) == "check" and not _is_utility(old)
        is_a_chore = "chore" in (_own_purpose(old), purpose_of(*old.trail))
        was_reworded = old.job in self._with_a_new_verdict(place)
        if is_a_chore or was_reworded or self._change.has_new_work:
            return None
        if not is_named_as_a_check and not _silences_a_named_check(old, place):
            return None
        in_ci = is_ci(task.path)
        does_real_work = is_named_as_a_check or old.is_opaque or old.source.path != task.path
        is_left_hollow = not in_ci or old.trail in self._steps
        may_run_elsewhere = old.line.startswith("uses ") or (in_ci and self._places.all_ci.still_runs(old))
        blocks = (does_real_work or is_left_hollow) and not may_run_elsewhere and not self._removes_a_subject
        finding = self._change.dropped(old, task)
        return finding if blocks else noted(finding)

    @cached_property
    def _removes_a_subject(self) -> bool:
        """A check may have gone with its script, with what it checked, or with the workflow of a chore."""
        scene = self._change.inventory.scene
        deleted = (path for path in scene.paths if scene.head.read(path) is None)
        return any(not is_ci(path) or purpose_of(name_of(path)) == "chore" for path in deleted)

    @cached_property
    def _steps(self) -> set[tuple[str, ...]]:
        """The trails of those that the workflows now have, whether or not they can fail."""
        jobs = ((path, *job) for path in self._change.paths for job in self._change.new.tasks(path).items())
        return {trail_of(path, name, step) for path, name, steps in jobs for step in steps}


def _purpose(run: Run) -> Purpose:
    """By its own words, or else by the nearest name that tells."""
    return _own_purpose(run) or purpose_of(*run.trail)


def _own_purpose(run: Run) -> Purpose:
    if run.check or re.match(r"git diff .*--exit-code", run.line):
        return "check"
    return "" if run.is_comparison else purpose_of(*map(name_of, run.operands[:3]))


def _is_utility(run: Run) -> bool:
    """Its name says nothing of what it is for. Nor does that of most actions."""
    program, _, arguments = run.line.partition(" ")
    if program == "uses":
        return purpose_of(arguments) != "check"
    fails_on_a_difference = re.match(r"git diff .*--(exit-code|quiet|check)", run.line)
    gives_a_verdict = fails_on_a_difference or (run.must_fail and "grep" in run.operands[:2])
    return (program in UTILITIES and not gives_a_verdict) or bool(re.match(_LOOKS_AROUND, run.line))


def _jobs_with_a_new_verdict(place: Place) -> set[tuple[str, ...]]:
    """There another check may have taken over."""
    return {run.job for run in place.fresh if _is_verdict(run)}


def _is_verdict(run: Run) -> bool:
    return _purpose(run) != "chore" and (not _is_utility(run) or run.line.startswith("exit"))


def _silences_a_named_check(run: Run, place: Place) -> bool:
    """Whether nothing can fail any more under the nearest name that tells, and that is the name of a check."""
    for level, name in enumerate(run.trail):
        if purpose := purpose_of(name):
            return purpose == "check" and not place.can_fail(run.trail[level:])
    return False
