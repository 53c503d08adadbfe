"""Puts the tree back, having saved it first."""

import posixpath

from mulligan.core.effects import Rollback
from mulligan.core.errors import MechanismFailed
from mulligan.core.events import RolledBack
from mulligan.detect import suites
from mulligan.knowledge.file_roles import role_of
from mulligan.report.words import some
from mulligan.supervisor import interrupted, user_commands
from mulligan.supervisor.health import healthy
from mulligan.supervisor.run import Run
from mulligan.workspace.workspace import Restored

_LOCK_FILES = {"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "bun.lockb", "go.sum", "pylock.toml"}


def roll_back(run: Run, effect: Rollback) -> RolledBack:
    """Everything goes back, commits and index too, and then what is to be kept returns from `source`.

    Both ends are snapshots, so doing it again after a crash gives the same tree.
    """
    workspace = run.workspace
    changed = workspace.changed(effect.to, effect.source, ignored=True)
    spared = {*run.state.theirs, run.plan_path}
    kept = [path for path in changed if path in spared or (effect.only and path not in effect.only)]
    undone = sorted(set(changed) - set(kept))

    interrupted.save_changes(run)
    by_hand = interrupted.spared_by(run, effect, undone)
    edited = {path for paths in by_hand.values() for path in paths}

    restored = run.restore(effect.to)
    undone = _confirmed(run, effect, restored, [path for path in undone if path not in edited])
    notes, snapshot = list(restored.notes), restored.snapshot.id
    for source, paths in (*([(effect.source, kept)] if kept else []), *by_hand.items()):
        snapshot = run.restore(source, paths).snapshot.id
    if effect.only and run.state.attempts[-1].rounds == 1 and (mixed := _code_without_its_tests(run, effect)):
        workspace.apply(mixed)
        snapshot = run.snapshot()
    if theirs := sorted(edited.union(path for path in kept if path in run.state.theirs)):
        notes.append(f"Left in place, as the agent did not write them: {', '.join(theirs[:10])}.")

    ran = () if effect.only else user_commands.restore(run, effect.to)
    locks = [path for path in undone if _is_lock_file(path)]
    if locks and run.policy.setup:
        user_commands.set_up(run)
        ran += (f"Restored {locks[0]}; ran `{run.policy.setup}`.",)
    elif locks:
        notes.append(f"Restored {locks[0]}; installed packages may no longer match it.")
    if ran:
        run.note_artifacts(snapshot, snapshot := run.snapshot())
    detail = "restored, and the bytes were read back"
    return RolledBack(snapshot, tuple(undone), (*notes, *ran), receipts=healthy("restore", detail=detail))


def _confirmed(run: Run, effect: Rollback, restored: Restored, undone: list[str]) -> list[str]:
    """The paths that are really back. The restore's word is not enough: a new snapshot has the last one."""
    left, target = set(restored.left), run.workspace.change(effect.to, effect.to, stand_ins=True).base
    # A new file too large to save is never deleted, and does no harm. Code or tests that cannot be put back do.
    if stuck := [path for path in left if path in effect.only or (role_of(path) != "other" and target.read(path))]:
        problem = f"the restore could not put back {some(sorted(stuck))}, now too large or unreadable to save first"
        raise MechanismFailed("restore", f"{problem}; move that away", phantom=True)
    folders = tuple(path.removesuffix("*") for path in left if path.endswith(("/", "*")))
    back = [path for path in undone if path not in left and not path.startswith(folders)]
    if differing := set(back).intersection(run.workspace.changed(effect.to, run.snapshot())):
        problem = f"the restore reported success, but other bytes are in {some(sorted(differing))}"
        raise MechanismFailed("restore", f"{problem}; stop whatever is writing there, or check the disk", phantom=True)
    return back


def _code_without_its_tests(run: Run, effect: Rollback) -> dict[str, bytes | None]:
    """Where tests live inside a source file, its new code with its old tests."""
    sources = [path for path in effect.only if role_of(path) == "source"]
    change = run.change(effect.to, effect.source)._replace(paths=sources)
    return suites.original_suite(change) if sources else {}


def _is_lock_file(path: str) -> bool:
    name = posixpath.basename(path)
    return name in _LOCK_FILES or name.endswith(".lock") or (name.startswith("requirements") and name.endswith(".txt"))
