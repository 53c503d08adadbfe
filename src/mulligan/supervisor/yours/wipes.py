"""What the agent discarded of the person's work goes back beside its own. Where it cannot, the person is asked.

Running decides. A piece of theirs stays out only if a test fails with it that passes without it. If that piece merely
reworded some lines, or is a list that a check wants emptied, then taking it out was the fix. Any other is a question.
"""

import os
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

from mulligan.core.changes import Edits, Tree
from mulligan.core.edits import Edit
from mulligan.core.encoding import decode_any
from mulligan.core.results import Results
from mulligan.core.text import one_line, some
from mulligan.git import GitFailed, sealed_git
from mulligan.knowledge import task_wording
from mulligan.knowledge.file_roles import CODE, role_of
from mulligan.supervisor.run import Run
from mulligan.supervisor.scripts import files_named_by
from mulligan.supervisor.yours import losses, settings
from mulligan.supervisor.yours.losses import Loss

_MOST_TRIED_ALONE = 6  # files; each costs a run of the checks


def given_back(run: Run) -> tuple[str, ...]:
    """During the latest attempt."""
    return run.recall(_key(run), tuple[str, ...]) or ()


def _key(run: Run) -> str:
    return f"given-back-{len(run.state.attempts)}"


class Wipes:
    """Of the open attempt, whose tree is `snapshot`. `not_the_agents` are paths that its stream shows it left alone."""

    def __init__(self, run: Run, snapshot: str, not_the_agents: Collection[str]) -> None:
        self._run, self._snapshot = run, snapshot
        self._tree = run.tree(snapshot)
        self._saves = run.saves.by_path()
        self._task = f"{run.state.task.task}\n{run.state.guidance}"
        search = losses.Search(run, snapshot)
        found = (*search.from_before_the_run(), *search.saved_meanwhile())
        self._losses = [loss for loss in found if loss.path not in not_the_agents and not self._was_wanted(loss)]
        self._left_out = {loss.path for loss in self._losses}

    def __bool__(self) -> bool:
        return bool(self._losses or self._stashes or self._repository_is_gone)

    def give_back(self) -> None:
        self._give_back_to_git()
        files, colliding = self._with_their_work()
        if self._may_be_the_task(files):
            return
        earlier, in_the_way = len(self._run.saves.all), self._in_the_way(files)
        if fitting := {path: data for path, data in files.items() if path not in in_the_way}:
            self._note(sorted(fitting))
            self._run.apply(fitting)
            self._run.make_again(save for save in self._run.saves.all[earlier:] if save.path in fitting)
        self._left_out = colliding | {path for path in in_the_way if not self._was_the_bug(path)}

    def questions(self) -> Iterator[str]:
        run = self._run
        if gone := losses.never_saved(run, self._snapshot):
            yield f"gone for good, as it was too large to save: {some(gone)}"
        if paths := sorted({*self._left_out, *(loss.path for loss in losses.beside_the_workspace(run))}):
            yield f"it discards your uncommitted work in {some(paths)}"
        if self._history_was_replaced():
            yield "the commits that .git had before the run are no longer in it"

    # Files

    def _was_wanted(self, loss: Loss) -> bool:
        """The task orders just that, or the person did it, or they have accepted a tree without it."""
        if task_wording.orders_removal_of(self._task, loss.path) or self._is_code_that_is_to_go(loss):
            return True
        saves = self._run.saves
        had_gone_before = all(loss.edit.was_discarded_by(tree.read(loss.path)) for tree in self._earlier_trees)
        by_others = (saves.edit_of(save) for save in self._saves.get(loss.path, ()) if save.during == "checks")
        return had_gone_before or any(_takes_back(save, loss.edit) for save in by_others)

    @cached_property
    def _earlier_trees(self) -> list[Tree]:
        """At the baseline, and when this attempt began."""
        run = self._run
        assert run.state.baseline
        return [run.tree(each) for each in (run.state.baseline.after, run.saves.lent) if each]

    def _is_code_that_is_to_go(self, loss: Loss) -> bool:
        """The task asks to remove something that the first line of each definition or statement in their edit names."""
        if loss.edit.old is None or role_of(loss.path) not in CODE:
            return False
        old_words = set(re.findall(r"\w+", decode_any(loss.edit.old)))
        names = [set(re.findall(r"\w+", line)) - old_words for line in loss.edit.outermost_lines()]
        return bool(names) and all(task_wording.asks_removal(self._task, each) for each in names)

    def _with_their_work(self) -> tuple[dict[str, bytes | None], set[str]]:
        """The files as they would be, and those in which some of that work collides with the agent's."""
        files: dict[str, bytes | None] = {}
        colliding = set()
        for loss in self._losses:
            path, version = loss.path, files.get(loss.path, self._tree.read(loss.path))
            if loss.is_a_file_of_settings:
                files[path] = settings.combined(loss.edit.new, version)
                continue
            files[path], is_clean = loss.edit.made_in(version)
            colliding |= set() if is_clean else {path}
        return {path: data for path, data in files.items() if data != self._tree.read(path)}, colliding

    def _may_be_the_task(self, files: Edits) -> bool:
        """The task speaks of discarding something, or the checks were green and the agent did nothing else."""
        baseline = self._run.state.baseline
        assert baseline
        return task_wording.asks_to_discard(self._task) or (baseline.green and self._is_the_baseline(files))

    def _is_the_baseline(self, files: Edits) -> bool:
        assert self._run.state.baseline
        base, head, paths = self._run.whole_change(self._run.state.baseline.after, self._snapshot)
        return all(files.get(path, head.read(path)) == base.read(path) for path in paths)

    def _in_the_way(self, files: Edits) -> set[str]:
        if not (files and self._breaks_a_test(files)):
            return set()
        if not 1 < len(files) <= _MOST_TRIED_ALONE:
            return set(files)
        fitting: dict[str, bytes | None] = {}
        for path, data in files.items():
            if not self._breaks_a_test(fitting | {path: data}):
                fitting[path] = data
        return files.keys() - fitting

    def _breaks_a_test(self, files: Edits) -> bool:
        run = self._run
        baseline = run.results(run.state.baseline)
        is_known = self._is_the_baseline(files) and not run.state.epoch
        failing = (baseline if is_known else self._check(files)).failing
        if not failing:
            return False
        without = self._without_their_work
        went_with_that_work = baseline.passing - without.failing
        return not failing.isdisjoint(without.passing | went_with_that_work)

    @cached_property
    def _without_their_work(self) -> Results:
        return self._check({})

    def _check(self, files: Edits) -> Results:
        run = self._run
        with run.traceless_overlay(files):
            return run.check(run.state.spec.checks(run.state.stage))

    def _was_the_bug(self, path: str) -> bool:
        state = self._run.state
        is_what_a_check_reads = any(path in files_named_by(check) for check in state.spec.checks(state.stage))
        was_worked_off = is_what_a_check_reads and role_of(path) == "other" and self._tree.read(path) is not None
        return was_worked_off or all(loss.edit.only_rewords for loss in self._losses if loss.path == path)

    def _note(self, names: list[str]) -> None:
        self._run.keep(_key(self._run), tuple(dict.fromkeys((*given_back(self._run), *names))))

    # Git

    def _give_back_to_git(self) -> None:
        run = self._run
        if self._repository_is_gone or self._stashes:
            self._note(["the whole history in .git"] if self._repository_is_gone else list(self._stashes.values()))
            run.workspace.revive(run.saves.lent, owner=run.state.id, stashes=self._stashes)

    def _git_state(self, snapshot: str) -> dict[str, Any]:
        known = self._run.workspace.manifest(snapshot).repositories.get("") if snapshot else None
        return known or {"commit": ""}

    @cached_property
    def _stashes(self) -> dict[str, str]:
        """The person's, that the agent dropped or popped, with a name for each."""
        ends = self._run.state.origin, self._run.saves.lent, self._snapshot
        at_first, when_it_began, now = (self._run.workspace.manifest(each).stashes if each else {} for each in ends)
        dropped = (oid for oid in at_first if oid in when_it_began and oid not in now)
        return {oid: f"the stash {one_line(at_first[oid], 60)!r}" for oid in dropped}

    @property
    def _repository_is_gone(self) -> bool:
        before = self._git_state(self._run.saves.lent)
        return bool(before["commit"]) and not os.path.lexists(before["where"][1])

    def _history_was_replaced(self) -> bool:
        before, now = self._git_state(self._run.state.origin), self._git_state(self._snapshot)
        if not before["commit"] or before["commit"] == now["commit"]:
            return False
        try:
            sealed_git(before["where"][1]).run("cat-file", "-e", before["commit"])
        except GitFailed:
            return True
        return False


def _takes_back(save: Edit, edit: Edit) -> bool:
    return edit.is_in(save.old) and edit.was_discarded_by(save.new)
