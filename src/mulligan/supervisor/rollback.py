"""Puts the tree back, having saved it first."""

import posixpath

from mulligan.core.effects import Rollback
from mulligan.core.events import RolledBack
from mulligan.detect import suites
from mulligan.detect.roles import role_of
from mulligan.supervisor import outside
from mulligan.supervisor.health import healthy
from mulligan.supervisor.run import Run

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

    restored = run.restore(effect.to)
    notes = [*restored.notes, *_later_edits(run, effect, restored.saved)]
    snapshot = run.restore(effect.source, kept).snapshot.id if kept else restored.snapshot.id
    if effect.only and run.state.attempts[-1].rounds == 1 and (mixed := _code_without_its_tests(run, effect)):
        workspace.apply(mixed)
        snapshot = run.snapshot()
    if theirs := [path for path in kept if path in run.state.theirs]:
        notes.append(f"Left in place, as the agent did not write them: {', '.join(theirs[:10])}.")
    if not effect.only:
        notes += outside.restore(run, effect.to)
    if locks := [path for path in undone if _is_lock_file(path)]:
        if run.policy.setup:
            outside.set_up(run)
            run.note_artifacts(snapshot, snapshot := run.snapshot())
        cure = f"ran `{run.policy.setup}`" if run.policy.setup else "installed packages may no longer match it"
        notes.append(f"Restored {locks[0]}; {cure}.")
    detail = "restored, and the bytes were read back"
    return RolledBack(snapshot, tuple(undone), tuple(notes), receipts=healthy("restore", detail=detail))


def save_as_patch(run: Run, name: str, old: str, new: str) -> str:
    """Write what a restore went over to a file of its own, and say where."""
    run.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    path = run.folder / f"{name}-{new[:8]}.patch"
    path.write_bytes(run.workspace.patch(old, new))
    return str(path)


def _later_edits(run: Run, effect: Rollback, saved: str) -> list[str]:
    """Files that match neither end were edited while the run was dead."""
    if saved == effect.source:
        return []
    later = set(run.change(effect.source, saved).paths) & set(run.change(effect.to, saved).paths)
    if not later:
        return []
    patch = save_as_patch(run, "interrupted", effect.to, saved)
    return [f"Edits made since the attempt ({', '.join(sorted(later)[:5])}) were saved in {patch}."]


def _code_without_its_tests(run: Run, effect: Rollback) -> dict[str, bytes | None]:
    """Where tests live inside a source file, its new code with its old tests."""
    sources = [path for path in effect.only if role_of(path) == "source"]
    change = run.workspace.change(effect.to, effect.source)._replace(paths=sources)
    return suites.original_suite(change) if sources else {}


def _is_lock_file(path: str) -> bool:
    name = posixpath.basename(path)
    return name in _LOCK_FILES or name.endswith(".lock") or (name.startswith("requirements") and name.endswith(".txt"))
