"""Finds what now stands where an old command stood: the same one silenced, a reworded one, or another of its kind."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property

from mulligan.detect.gates.check_commands import suffixes_of
from mulligan.detect.gates.strictness import knob_for
from mulligan.detect.gates.task_changes import Task, TaskChange, is_ci
from mulligan.detect.gates.task_runs import Run
from mulligan.knowledge.tool_files import task_format

_MOST_COMPARED = 30  # of the commands that could take one check's place


class Place:
    """The commands of a task, or of several between which a command may move."""

    def __init__(self, change: TaskChange, now: list[Run], before: Sequence[Run] = ()) -> None:
        self._change = change
        live, old_lines = [run for run in now if run.counts], {run.line for run in before}
        self.fresh = [run for run in live if run.line not in old_lines]
        self._live_calls = Counter(run.call for run in live)
        self._lost_calls = Counter(run.call for run in before if run.counts) - self._live_calls
        was_silent = {(run.call, run.trail) for run in before if not run.counts}
        silenced = [run for run in now if not run.counts and (run.call, run.trail) not in was_silent]
        self._silenced = {(run.call, trail): run for run in silenced for trail in (run.trail, None)}
        self._can_fail = {run.trail[level:] for run in live for level in range(len(run.trail))}
        self._runs = {run.identity: run for run in now}.values()
        self._by_trait: dict[object, list[Run]] = {}
        for run in self._runs:
            for trait in (run.call, *_traits(run)):
                self._by_trait.setdefault(trait, []).append(run)
        self._replacing = cache(lambda kind, tool: [run for run in self._runs if self._replaces(run, kind, tool)])

    def still_runs(self, old: Run) -> bool:
        return old.call in self._live_calls

    def can_fail(self, trail: tuple[str, ...]) -> bool:
        """Whether any command counts in this step, task or job."""
        return trail in self._can_fail

    def same(self, old: Run) -> list[Run]:
        return [run for run in self._by_trait.get(old.call, [])[:_MOST_COMPARED] if run.counts]

    def alike(self, old: Run, *, counting: bool = True) -> list[Run]:
        """Those that do its kind of work. Of very many, or for an unknown program, those that are closest."""
        runs = self._replacing(old.kind, old.tool) if old.check else []
        if not old.check or len(runs) > _MOST_COMPARED:
            sharing = (self._by_trait.get(trait, [])[:_MOST_COMPARED] for trait in _traits(old))
            closest = ([run for run in some if self._replaces(run, old.kind, old.tool)] for some in sharing)
            runs = next(filter(None, closest), runs)[:3]
        return [run for run in runs if run.counts == counting]

    def is_too_large_to_be_sure(self, old: Run) -> bool:
        return len(self._replacing(old.kind, old.tool)) > _MOST_COMPARED

    def silenced(self, old: Run) -> Run | None:
        """The command as it now stands, if it no longer runs or its failure no longer counts."""
        if not self._lost_calls[old.call]:
            return None
        in_place = self._silenced.get((old.call, old.trail))
        if self.still_runs(old):  # a second job that runs it may go, but one that stays has to count
            return in_place if in_place and not in_place.off else None
        if unchanged := in_place or self._silenced.get((old.call, None)):
            return unchanged
        if any(run.line not in self._change.old_lines for run in self.alike(old)):
            return None  # it was reworded, and still counts
        reworded = (run for run in self.alike(old, counting=False) if not self.still_runs(run))
        return next(filter(self._change.is_new, reworded), None)

    def with_other_figures(self, old: Run) -> Run | None:
        """The new command that differs from it in numbers alone."""
        shape = _without_figures(old)
        return self._fresh_by_shape.get((shape, old.trail)) or self._fresh_by_shape.get((shape, None))

    @cached_property
    def _fresh_by_shape(self) -> dict[object, Run]:
        return {(_without_figures(run), trail): run for run in self.fresh for trail in (run.trail, None)}

    def _replaces(self, run: Run, kind: str, tool: str) -> bool:
        """One linter may replace another, but not one for another language."""
        if kind == "other":
            return run.kind in ("other", "lint")
        if kind == "test" and tool == "cargo" and run.kind == "coverage":  # such a tool runs the tests too
            return True
        languages = suffixes_of(run.tool), suffixes_of(tool)
        if run.kind != kind or not all(languages):
            return run.kind == kind
        # Another runner that was there all along has tests of its own: browser tests do not replace unit tests.
        has_its_own_tests = kind == "test" and run.tool != tool and run.line in self._change.old_lines
        return languages[0] == languages[1] and not has_its_own_tests


class Places:
    """Each is gathered only when a command has to be sought in it."""

    def __init__(self, change: TaskChange) -> None:
        self._change = change

    def of(self, task: Task) -> Place:
        """A command may move between the jobs of CI. Any other task answers for itself, for as long as it is there."""
        change = self._change
        if is_ci(task.path):
            return self._edited_ci
        if task.name not in change.new.tasks(task.path):
            return self.edited_tasks
        return Place(change, change.new.of(*task), change.old.of(*task))

    @cached_property
    def _edited_ci(self) -> Place:
        change = self._change
        workflows = [path for path in change.paths if is_ci(path) and path not in change.new.broken]
        return Place(change, change.new.in_files(workflows), change.old.in_files(workflows))

    @cached_property
    def edited_tasks(self) -> Place:
        return Place(self._change, self._change.now)

    @cached_property
    def all_ci(self) -> Place:
        """Also in files that the change leaves alone."""
        return Place(self._change, self._change.new.in_files(filter(is_ci, self._change.inventory.below(""))))

    @cached_property
    def commit_hooks(self) -> Place:
        files = (path for path in self._change.inventory.below("") if task_format(path) == "pre-commit")
        return Place(self._change, self._change.new.in_files(files))


def _traits(run: Run) -> list[tuple[object, ...]]:
    """What a successor is likely to share with it: its files and the flags that matter, its place, or its files."""
    if not run.check:
        return [(run.trail, *run.operands[:2])]
    flags = [(key, *values) for key, values in run.check.settings.items() if knob_for(run.tool, key)]
    return [(*flags, *run.files), run.trail, run.files]


def _without_figures(run: Run) -> str:
    return re.sub(r"\d+(\.\d+)?", "0", run.line)
