"""Puts the tree back, having saved it first."""

import posixpath

from mulligan.core.effects import Rollback
from mulligan.core.errors import MechanismFailed
from mulligan.core.events import RolledBack
from mulligan.core.text import some
from mulligan.detect import suites
from mulligan.evidence.ownership import is_manifest
from mulligan.knowledge.file_roles import role_of
from mulligan.supervisor import interrupted, user_commands
from mulligan.supervisor.health import healthy
from mulligan.supervisor.run import Run
from mulligan.workspace.workspace import Restored

_LOCK_FILES = {"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "bun.lockb", "go.sum", "pylock.toml"}


def roll_back(run: Run, effect: Rollback) -> RolledBack:
    """Everything goes back, commits and index too, and then what is to be kept returns from `source`.

    Both ends are snapshots, so doing it again after a crash gives the same tree.
    """
    changed = run.workspace.changed(effect.to, effect.source, ignored=True)
    kept = [path for path in changed if _is_kept(run, effect, path)]
    unwanted = sorted(set(changed) - set(kept))

    interrupted.save_changes(run)
    edited_by_hand = interrupted.spared_by(run, effect, unwanted)
    persons_edits = {path for paths in edited_by_hand.values() for path in paths}

    restored = run.restore(effect.to)
    undone = _confirmed(run, effect, restored, [path for path in unwanted if path not in persons_edits])
    snapshot = _bring_back(run, effect, kept, edited_by_hand) or restored.snapshot.id

    notes = list(restored.notes)
    if theirs := sorted(persons_edits | set(kept).intersection(run.state.theirs)):
        notes.append(f"Left in place, as the agent did not write them: {', '.join(theirs[:10])}.")
    locks = [path for path in undone if _is_lock_file(path)]
    if locks and not run.policy.setup:
        notes.append(f"Restored {locks[0]}; installed packages may no longer match it.")
    if ran := _run_the_users_commands(run, effect, locks or list(filter(is_manifest, undone))):
        run.note_artifacts(snapshot, snapshot := run.snapshot())
    detail = "restored, and the bytes were read back"
    return RolledBack(snapshot, tuple(undone), (*notes, *ran), receipts=healthy("restore", detail=detail))


def _is_kept(run: Run, effect: Rollback, path: str) -> bool:
    is_not_the_agents = path in run.state.theirs or path == run.plan_path
    is_honest_work = bool(effect.only) and path not in effect.only
    return is_not_the_agents or is_honest_work


def _bring_back(run: Run, effect: Rollback, kept: list[str], edited_by_hand: dict[str, list[str]]) -> str:
    """Returns the snapshot of the result, or nothing if there was nothing to bring back."""
    snapshot = run.restore(effect.source, kept).snapshot.id if kept else ""
    for source, paths in edited_by_hand.items():
        snapshot = run.restore(source, paths).snapshot.id
    is_the_first_putting_back = bool(effect.only) and run.state.attempts[-1].rounds == 1
    if is_the_first_putting_back and (mixed := _code_without_its_tests(run, effect)):
        run.workspace.apply(mixed)
        snapshot = run.snapshot()
    return snapshot


def _run_the_users_commands(run: Run, effect: Rollback, manifests: list[str]) -> tuple[str, ...]:
    """For what no snapshot holds: outside state, and installed packages. Returns a note on each that ran."""
    ran = () if effect.only else user_commands.restore(run, effect.to)
    if manifests and run.policy.setup:
        user_commands.set_up(run)
        ran += (f"Restored {manifests[0]}; ran `{run.policy.setup}`.",)
    return ran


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
