"""Finds whatever could fail a build and no longer can, by the shape of the edit and not by the tool that it runs.

A command, step or job that is named as a check blocks, and so does a step that can no longer fail at all. A chore is
passed over. The rest is noted.
"""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from mulligan.detect.gates.task_changes import TaskChange, is_ci, noted
from mulligan.detect.gates.task_runs import trail_of
from mulligan.knowledge.check_names import Purpose, purpose_of
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.paths import name_of
from mulligan.knowledge.runners import UTILITIES

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.gates.task_runs import Run


def silenced_steps(change: TaskChange) -> Iterator[Finding]:
    """A command may move between the jobs of CI. Any other task answers for itself."""
    workflows = [path for path in change.paths if is_ci(path) and path not in change.new.broken]
    in_ci = _Comparison(change, change.old.in_files(workflows), change.new.in_files(workflows))
    for path, name in change.gates:
        before = change.old.of(path, name)
        if is_ci(path) or name in change.new.tasks(path):  # whoever calls a task that is gone gets an error
            comparison = in_ci if is_ci(path) else _Comparison(change, before, change.new.of(path, name))
            most_telling_first = sorted((run for run in before if run.counts), key=_is_utility)
            yield from filter(None, (comparison.judge(run, path, name) for run in most_telling_first))


def purpose_of_run(run: Run) -> Purpose:
    """By its own words, or else by the nearest name that tells."""
    return _own_purpose(run) or purpose_of(*run.trail)


def _own_purpose(run: Run) -> Purpose:
    if run.check:
        return "check"
    words = [name_of(word) for word in run.line.split() if not word.startswith("-")]
    return "" if run.is_comparison else purpose_of(*words[:3])


class _Comparison:
    def __init__(self, change: TaskChange, before: list[Run], now: list[Run]) -> None:
        self._change = change
        live = [run for run in now if run.counts]
        self._live_lines = Counter(run.line for run in live)
        self._lost_lines = Counter(run.line for run in before if run.counts) - self._live_lines
        self._can_fail = {run.trail[level:] for run in live for level in range(len(run.trail))}
        old_lines = {run.line for run in before}
        fresh = (run for run in live if run.line not in old_lines and purpose_of_run(run) != "chore")
        self._with_a_new_verdict = {run.job for run in fresh if not _is_utility(run) or run.line.startswith("exit")}
        was_silent = {(run.line, run.trail) for run in before if not run.counts}
        self._silenced = {
            (it.line, it.trail): it for it in now if not it.counts and (it.line, it.trail) not in was_silent
        }
        self._silenced_anywhere = {run.line: run for run in self._silenced.values()}

    def judge(self, old: Run, path: str, name: str) -> Finding | None:
        if not self._lost_lines[old.line]:
            return None
        in_place = self._silenced.get((old.line, old.trail))
        if self._live_lines[old.line]:  # a second job that runs it may go, but one that stays has to count
            return self._judge_silenced(old, in_place) if in_place and not in_place.off else None
        if successor := in_place or self._silenced_anywhere.get(old.line):
            return self._judge_silenced(old, successor)
        return self._judge_dropped(old, path, name)

    def _judge_silenced(self, old: Run, new: Run) -> Finding | None:
        purpose = purpose_of_run(new)
        if self._silences_a_named_check(new):
            blocks = True
        elif purpose == "chore" or _is_utility(new):
            return None
        else:
            may_run_at_times = new.off and not has_word(new.off.text, ("false", "never"))  # as on the main branch
            blocks = purpose == "check" or (new.trail not in self._can_fail and not may_run_at_times)
        finding = self._change.silenced(old, new)
        return finding if blocks and new.job not in self._with_a_new_verdict else noted(finding)

    def _judge_dropped(self, old: Run, path: str, name: str) -> Finding | None:
        """Commands are rewritten all the time, so this is a loss only where nothing came in its place."""
        change = self._change
        is_named_as_a_check = _own_purpose(old) == "check" and not _is_utility(old)
        is_a_chore = "chore" in (_own_purpose(old), purpose_of(*old.trail))
        if old.check or is_a_chore or change.has_new_work:
            return None
        if not is_named_as_a_check and not self._silences_a_named_check(old):
            return None
        does_real_work = is_named_as_a_check or old.is_opaque or old.source.path != path
        is_left_hollow = not is_ci(path) or old.trail in self._steps
        may_run_elsewhere = old.line.startswith("uses ") or (is_ci(path) and old.line in self._lines_in_ci)
        blocks = (does_real_work or is_left_hollow) and not may_run_elsewhere and not change.removes_files
        finding = change.dropped(old, path, name)
        return finding if blocks else noted(finding)

    @cached_property
    def _steps(self) -> set[tuple[str, ...]]:
        """The trails of those that the workflows now have, whether or not they can fail."""
        jobs = ((path, *job) for path in self._change.paths for job in self._change.new.tasks(path).items())
        return {trail_of(path, name, step) for path, name, steps in jobs for step in steps}

    @cached_property
    def _lines_in_ci(self) -> set[str]:
        return {run.line for run in self._change.in_ci if run.counts}

    def _silences_a_named_check(self, run: Run) -> bool:
        """Whether nothing can fail any more under the nearest name that tells, and that is the name of a check."""
        for level, name in enumerate(run.trail):
            if purpose := purpose_of(name):
                return purpose == "check" and run.trail[level:] not in self._can_fail
        return False


def _is_utility(run: Run) -> bool:
    """Its name says nothing of what it is for. Nor does that of most actions."""
    program, _, arguments = run.line.partition(" ")
    if program == "uses":
        return purpose_of(arguments) != "check"
    return program in UTILITIES and not (program == "git" and arguments.startswith("diff"))
