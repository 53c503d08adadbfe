"""Makes a person's saves again in a tree that a rollback has put back."""

from collections.abc import Collection
from functools import cache

from mulligan.core.edits import Edit
from mulligan.evidence.ownership import is_lock_file
from mulligan.knowledge import generated
from mulligan.knowledge.file_roles import CODE, is_snapshot, role_of
from mulligan.supervisor.run import Run
from mulligan.supervisor.yours.saves import Save
from mulligan.workspace.remade import is_personal


def typed(run: Run) -> list[Save]:
    """The saves that look like a person's. What a check wrote belongs to the code that it ran on, and goes with it."""
    saves = [save for save in run.saves.all if save.during == "checks" and save.new]
    by_the_first_checks = {save.path for save in saves if not save.attempt}
    manifest_of = cache(run.workspace.manifest)

    def is_a_file_that_people_edit(save: Save) -> bool:
        if is_personal(save.path):
            return True
        if role_of(save.path) in CODE:
            entry = manifest_of(save.snapshot).entry(save.path)
            return bool(entry and not entry.ignored)
        was_there_all_along = manifest_of(run.state.origin).entry(save.path) is not None
        return was_there_all_along and save.path not in by_the_first_checks

    return [
        save
        for save in filter(is_a_file_that_people_edit, saves)
        if not _is_a_tools(save.path, run.saves.edit_of(save))
    ]


def _is_a_tools(path: str, edit: Edit) -> bool:
    is_generated = bool(generated.header_of(edit.new or b""))
    return is_generated or not edit.is_of_text or is_snapshot(path) or is_lock_file(path)


def keep_through_a_rollback(run: Run, target: str, apart_from: Collection[str]) -> list[str]:
    """Call it once the tree is back. Returns the paths that hold a save again."""
    first_to_start_from_it = next((each.number for each in run.state.attempts if each.before == target), 0)
    later = (save for save in typed(run) if save.attempt >= first_to_start_from_it - 1)
    return run.make_again(save for save in later if save.path not in apart_from)
