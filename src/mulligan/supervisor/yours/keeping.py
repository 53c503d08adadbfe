"""Makes a person's saves again in a tree that a rollback has put back."""

from collections.abc import Collection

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
    return [save for save in saves if _looks_typed(run, save, run.saves.edit_of(save), by_the_first_checks)]


def keep_through_a_rollback(run: Run, target: str, apart_from: Collection[str]) -> list[str]:
    """Call it once the tree is back. Returns the paths that hold a save again."""
    first_to_start_from_it = next((each.number for each in run.state.attempts if each.before == target), 0)
    later = (save for save in typed(run) if save.attempt >= first_to_start_from_it - 1)
    return run.make_again(save for save in later if save.path not in apart_from)


def _looks_typed(run: Run, save: Save, edit: Edit, by_the_first_checks: Collection[str]) -> bool:
    path = save.path
    if not edit.is_of_text or is_snapshot(path) or is_lock_file(path) or generated.header_of(edit.new or b""):
        return False
    if is_personal(path):
        return True
    entry = run.workspace.manifest(save.snapshot).entry(path)
    if role_of(path) in CODE:
        return bool(entry and not entry.ignored)
    was_there_all_along = run.workspace.manifest(run.state.origin).entry(path) is not None
    return was_there_all_along and path not in by_the_first_checks
