"""Moves the tree between a run's saved states, at a person's word."""

from mulligan.core.errors import UsageError
from mulligan.core.events import Moved
from mulligan.core.text import counted, one_line, some
from mulligan.runs.control import opened
from mulligan.runs.start import Watcher
from mulligan.supervisor import driver, user_commands
from mulligan.supervisor.interrupted import save_as_patch
from mulligan.supervisor.run import Run

_BROUGHT_BACK = "brought-back"  # the journal's key for a tree that `restore` made, with nobody's edits in it


def undo(run_id: str | None, watcher: Watcher, *, dry_run: bool, force: bool) -> list[str]:
    """Back to before the run. Returns what was done, in lines."""
    with opened(run_id, "undo", watcher) as run:
        state = run.state
        if not state.origin:
            return [f"Run {state.id} took no snapshot and changed nothing."]
        _require(run, state.origin)
        later = _later_edits(run)
        if dry_run:
            plan = run.workspace.restore(state.origin, owner=state.id, first=state.origin, dry_run=True)
            warning = (
                [f"It would need --force, to go over later edits: {one_line(some(later), 1000)}."] if later else []
            )
            return [f"Would restore {counted(len(plan.paths), 'path')}:", *_listed(plan.paths), *plan.notes, *warning]
        if later and not force:
            raise UsageError(
                f"undo would go over what has changed since run {state.id} ({some(later)}); "
                "add --force to save that as a patch and go on"
            )
        saved = _saved(run, "undone", state.origin, run.snapshot())  # first, so that a kill leaves it behind
        restored = run.restore(state.origin)
        run.keep("borrowed", None)
        first = next((attempt.before for attempt in state.attempts), "")
        notes = [*restored.notes, *user_commands.restore(run, first)]
        driver.feed(run, Moved(restored.snapshot.id), watcher.observe)
        driver.drive(run, watcher.observe)
        done = (
            f"Restored {counted(len(restored.paths), 'path')} to before run {state.id}{':' if restored.paths else '.'}"
        )
        return [done, *_listed(restored.paths), *notes, *saved]


def restore(run_id: str | None, number: int, watcher: Watcher, *, advise: bool = True) -> list[str]:
    """Bring an attempt back. Files that the run never touched stay as they are."""
    with opened(run_id, "restore", watcher) as run:
        state = run.state
        saved = {attempt.number: attempt.saved for attempt in state.attempts if attempt.saved}
        if number not in saved:
            choice = f"choose one of {some(map(str, saved), 20)}" if saved else "it has none"
            raise UsageError(f"run {state.id} has no saved attempt {number}; {choice}")
        if state.status == "running":
            raise UsageError(f"run {state.id} was interrupted; first use `mulligan resume` or `mulligan stop`")
        _require(run, saved[number])
        touched = {path for end in (saved[number], state.current) for path in run.change(state.origin, end).paths}
        is_unedited = not _later_edits(run)
        restored = run.restore(saved[number], sorted(touched))
        if is_unedited:
            run.keep(_BROUGHT_BACK, restored.snapshot.id)
        driver.feed(run, Moved(restored.snapshot.id, number), watcher.observe)
        lines = [f"Brought back attempt {number} of run {state.id}, which is not verified:", *_listed(restored.paths)]
        lines += _saved(run, "replaced", restored.snapshot.id, restored.saved)
        return [*lines, f"To have it judged: mulligan resume {state.id}"] if state.gate and advise else lines


def _require(run: Run, snapshot: str) -> None:
    if not run.workspace.holds(snapshot):
        raise UsageError(
            f"that state of run {run.state.id} is no longer in the store; its patches, if kept, are in {run.folder}"
        )


def _later_edits(run: Run) -> list[str]:
    now = run.snapshot()
    if now in (run.state.current, run.recall(_BROUGHT_BACK, str)):
        return []
    edited = run.workspace.changed(run.state.current, now, ignored=True)
    written = set(run.recall("artifacts", list[str]) or ())
    paths = [path for path in edited if path not in written]
    if paths:
        return paths
    # No file differs, but undo would also move the branch back over any commit made since.
    moves = run.workspace.restore(run.state.current, owner=run.state.id, first=run.state.origin, dry_run=True)
    return ["commits or branches"] if moves.moves_git else []


def _listed(paths: tuple[str, ...]) -> list[str]:
    return [f"  {one_line(path, 4096)}" for path in paths]


def _saved(run: Run, name: str, old: str, new: str) -> list[str]:
    if old == new:
        return []
    return [
        f"What was there is saved in {save_as_patch(run, name, old, new)}; for ignored files too:",
        run.workspace.manual_recovery(new),
    ]
