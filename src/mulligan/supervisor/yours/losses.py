"""Finds the person's work that a tree no longer has. Nothing here changes a file."""

import os
import posixpath
from functools import cached_property
from typing import NamedTuple

from mulligan.core.edits import Edit, is_text, lines_of
from mulligan.core.text import counted
from mulligan.knowledge import identifiers
from mulligan.knowledge.file_roles import role_of
from mulligan.supervisor.run import Run
from mulligan.supervisor.yours import inventory, keeping, settings
from mulligan.workspace import disk, kinds
from mulligan.workspace.manifest import STAND_IN
from mulligan.workspace.remade import a_tool_makes_it_again, is_personal

_LINES_OF_A_REAL_FILE = 3  # a shorter one that is written anew is a setting or a state, and was merely changed


class Loss(NamedTuple):
    path: str
    edit: Edit

    @property
    def is_a_file_of_settings(self) -> bool:
        return self.edit.old is None and kinds.is_dotenv(posixpath.basename(self.path))


class Search:
    """In one snapshot."""

    def __init__(self, run: Run, snapshot: str) -> None:
        self._run, self._known = run, inventory.of(run)
        self._origin = run.workspace.manifest(run.state.origin)
        self._change = run.workspace.change(run.state.origin, snapshot, ignored=True, stand_ins=True)

    def from_before_the_run(self) -> list[Loss]:
        """Uncommitted edits, and untracked and ignored files, that have been discarded."""
        found = []
        for path in self._change.paths:
            candidates = (Loss(path, edit) for edit in self._their_edits(path))
            found += list(filter(self._is_discarded, candidates))[:1]
        # A file that the person had deleted is back. Alone, that may be a repair; beside other losses, it is a reset.
        return found if any(loss.edit.new is not None for loss in found) else []

    def saved_meanwhile(self) -> list[Loss]:
        """What the person typed while the agent was not at work, and has since been discarded."""
        typed = (Loss(save.path, self._run.saves.edit_of(save)) for save in keeping.typed(self._run))
        return list(filter(self._is_discarded, typed))

    def _their_edits(self, path: str) -> list[Edit]:
        """From each version that git could go back to. A file that git does not have is all theirs."""
        file, entry = self._known.uncommitted.get(path), self._origin.entry(path)
        if self._origin.is_unsaved(path) or path == self._run.plan_path:
            return []
        if self._known.has_git and file and file.in_git:
            theirs = self._change.base.read(path)
            return [Edit(old, theirs) for old in inventory.versions_in_git(file) if old != theirs]
        if not entry or a_tool_makes_it_again(str(self._run.root), path, ignored=entry.ignored):
            return []
        # Where nothing is committed, the code is simply the project, and an agent may delete a part of it.
        is_untracked = file is not None if self._known.has_git else role_of(path) == "other"
        is_theirs = (is_untracked or entry.ignored) and path not in self._written_by_the_first_checks
        return [Edit(None, self._change.base.read(path))] if is_theirs else []

    @cached_property
    def _written_by_the_first_checks(self) -> set[str]:
        run, first = self._run, self._run.state.first
        written = run.workspace.changed(first.snapshot, first.after, ignored=True) if first else []
        return {path for path in set(written).intersection(run.artifacts) if not is_personal(path)}

    def _is_discarded(self, loss: Loss) -> bool:
        edit, now = loss.edit, self._change.head.read(loss.path)
        if edit.new is None:
            return now == edit.old
        if (now or b"").startswith(STAND_IN):
            return False
        was_written_anew = edit.old is None and bool(lines_of(now))
        if was_written_anew and loss.is_a_file_of_settings:
            return settings.were_replaced(edit.new, now) and not self._is_named_in_the_task(loss.path)
        if not edit.was_discarded_by(now):
            return False
        if was_written_anew and not self._is_overwritten(loss, now):
            return False
        return not self._was_moved(edit)

    def _is_overwritten(self, loss: Loss, now: bytes | None) -> bool:
        """To rewrite code, or a file that the task names, or what a tool keeps in an ignored file, is ordinary work."""
        path, theirs = loss.path, lines_of(loss.edit.new)
        if self._is_named_in_the_task(path) or not theirs.isdisjoint(lines_of(now)):
            return False
        is_untracked_data = path in self._known.uncommitted and role_of(path) == "other"
        return is_personal(path) or (is_untracked_data and len(theirs) >= _LINES_OF_A_REAL_FILE)

    def _is_named_in_the_task(self, path: str) -> bool:
        state = self._run.state
        return bool(identifiers.mentions(f"{state.spec.task}\n{state.task.task}", posixpath.basename(path)))

    def _was_moved(self, edit: Edit) -> bool:
        """To other files, whole or for the most part."""
        files, lines = self._new_elsewhere
        return hash(edit.new) in files or (edit.is_of_text and 2 * len(edit.added & lines) > len(edit.added))

    @cached_property
    def _new_elsewhere(self) -> tuple[set[int], set[bytes]]:
        """The hashes of the changed files, and the lines that they have gained."""
        files, lines = set(), set()
        for path in self._change.paths:
            if (now := self._change.head.read(path)) is not None:
                files.add(hash(now))
                lines |= Edit(self._change.base.read(path), now).added if is_text(now) else set()
        return files, lines


def beside_the_workspace(run: Run) -> list[Loss]:
    """From a subfolder, `git stash` and `git reset --hard` reach the whole checkout."""
    found = []
    for path, file in inventory.of(run).beside.items():
        theirs, now = disk.read_or_empty(str(inventory.copy_of(run, file))), disk.read_or_empty(f"{run.root}/{path}")
        if theirs and theirs != now:
            edits = (Edit(old, theirs) for old in inventory.versions_in_git(file))
            found += [Loss(path, edit) for edit in edits if edit.was_discarded_by(now)][:1]
    return found


def never_saved(run: Run, now: str) -> list[str]:
    """Names what was too large for a snapshot, and is gone."""
    gone = {
        entry: {path: marks for path, marks in files.items() if not os.path.lexists(run.root / path)}
        for entry, files in inventory.of(run).unsaved.items()
    }
    if not any(gone.values()):
        return []
    unsaved_now = inventory.unsaved_files(run, run.workspace.manifest(now))
    moved_whole = {marks for files in unsaved_now.values() for marks in files.values()}
    changed = (run.root / path for path in run.workspace.changed(run.state.origin, now, ignored=True))
    moved_into_view = {(file.name, file.stat().st_size) for file in changed if file.is_file()}

    def was_moved(path: str, marks: inventory.Marks) -> bool:
        return marks in moved_whole or (posixpath.basename(path), marks.size) in moved_into_view

    counts = {entry: sum(not was_moved(*file) for file in files.items()) for entry, files in gone.items()}
    return [
        f"{counted(count, 'file')} in {entry.removesuffix('*') or './'}" if entry.endswith(("/", "*")) else entry
        for entry, count in counts.items()
        if count
    ]
