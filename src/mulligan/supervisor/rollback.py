"""Puts the tree back, having saved it first."""

from mulligan.core.effects import Rollback
from mulligan.core.errors import MechanismFailed
from mulligan.core.events import RolledBack
from mulligan.core.text import some
from mulligan.detect import suites
from mulligan.evidence.ownership import is_lock_file, is_manifest
from mulligan.knowledge.file_roles import role_of
from mulligan.supervisor import interrupted, user_commands
from mulligan.supervisor.health import healthy
from mulligan.supervisor.run import Run
from mulligan.supervisor.yours import keeping
from mulligan.workspace.workspace import Restored


def roll_back(run: Run, effect: Rollback) -> RolledBack:
    """Everything goes back, commits and index too, and then what is to be kept returns from `source`.

    Both ends are snapshots, so doing it again after a crash gives the same tree.
    """
    changed = run.workspace.changed(effect.to, effect.source, ignored=True)
    kept = [path for path in changed if _is_kept(run, effect, path)]
    unwanted = sorted(set(changed) - set(kept))

    interrupted.save_changes(run)
    restored = run.restore(effect.to)
    undone = _confirmed(run, effect, restored, unwanted)
    snapshot = _bring_back(run, effect, kept) or restored.snapshot.id
    accused = {*effect.only, *(finding.path for attempt in run.state.attempts[-1:] for finding in attempt.caught)}
    if saved_meanwhile := keeping.keep_through_a_rollback(run, effect.to, apart_from=accused):
        snapshot = run.snapshot()
        undone = sorted(set(undone).intersection(run.workspace.changed(effect.source, snapshot, ignored=True)))

    notes = list(restored.notes)
    if theirs := sorted({*saved_meanwhile, *set(kept).intersection(run.state.theirs)}):
        notes.append(f"Left in place, as the agent did not write them: {some(theirs, 10)}.")
    locks = [path for path in undone if is_lock_file(path)]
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


def _bring_back(run: Run, effect: Rollback, kept: list[str]) -> str:
    """Returns the snapshot of the result, or nothing if there was nothing to bring back."""
    snapshot = run.restore(effect.source, kept).snapshot.id if kept else ""
    is_the_first_putting_back = bool(effect.only) and run.state.attempts[-1].rounds == 1
    if is_the_first_putting_back and (mixed := _code_without_its_tests(run, effect)):
        run.apply(mixed)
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
    earlier, now = len(run.saves.all), run.snapshot()
    just_saved = {save.path for save in run.saves.all[earlier:]}
    if differing := set(back).intersection(run.workspace.changed(effect.to, now)) - just_saved:
        problem = f"the restore reported success, but other bytes are in {some(sorted(differing))}"
        raise MechanismFailed("restore", f"{problem}; stop whatever is writing there, or check the disk", phantom=True)
    return back


def _code_without_its_tests(run: Run, effect: Rollback) -> dict[str, bytes | None]:
    """Where tests live inside a source file, its new code with its old tests."""
    sources = [path for path in effect.only if role_of(path) == "source"]
    change = run.change(effect.to, effect.source)._replace(paths=sources)
    return suites.original_suite(change) if sources else {}
