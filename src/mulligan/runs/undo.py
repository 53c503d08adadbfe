"""Moves the tree between a run's saved states, at a person's word."""

import os
from collections.abc import Collection

from mulligan.core.errors import UsageError
from mulligan.core.events import Moved, Told
from mulligan.core.state import Attempt
from mulligan.core.text import counted, one_line, some
from mulligan.runs.control import opened
from mulligan.runs.start import Watcher
from mulligan.supervisor import driver, user_commands
from mulligan.supervisor.interrupted import save_as_patch
from mulligan.supervisor.run import Run
from mulligan.supervisor.yours import keeping, missing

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
        theirs = keeping.keep_through_a_rollback(run, state.origin, apart_from=later)
        first = next((attempt.before for attempt in state.attempts), "")
        notes = [*restored.notes, *user_commands.restore(run, first)]
        driver.feed(run, Moved(run.snapshot() if theirs else restored.snapshot.id), watcher.observe)
        driver.drive(run, watcher.observe)
        _look_again(run, watcher)
        done = (
            f"Restored {counted(len(restored.paths), 'path')} to before run {state.id}{':' if restored.paths else '.'}"
        )
        notes += [f"Left in place, as the agent did not write them: {some(theirs, 10)}."] if theirs else []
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
        touched = _touched(run, state.attempts[number - 1])
        is_unedited = not _later_edits(run)
        restored = run.restore(saved[number], sorted(touched))
        if is_unedited:
            run.keep(_BROUGHT_BACK, restored.snapshot.id)
        driver.feed(run, Moved(restored.snapshot.id, number), watcher.observe)
        lines = [f"Brought back attempt {number} of run {state.id}, which is not verified:", *_listed(restored.paths)]
        lines += _saved(run, "replaced", restored.snapshot.id, restored.saved)
        return [*lines, f"To have it judged: mulligan resume {state.id}"] if state.gate and advise else lines


def bring_back(run_id: str | None, paths: Collection[str], watcher: Watcher) -> list[str]:
    """The person's own work that is not in the tree: these files, or with none named, all of it."""
    with opened(run_id, "restore", watcher) as run:
        state = run.state
        if state.status == "running":
            raise UsageError(f"run {state.id} was interrupted; first use `mulligan resume` or `mulligan stop`")
        audit = missing.Audit(run, run.snapshot()) if state.origin and run.saves.is_kept else None
        if not (audit and audit.paths):
            raise UsageError(f"none of your work is missing after run {state.id}; for an attempt, give --attempt N")
        wanted = [os.path.relpath(os.path.abspath(path), run.root) for path in paths] or audit.paths
        if unknown := set(wanted).difference(audit.paths):
            raise UsageError(f"{some(sorted(unknown))} is not missing; choose from {some(audit.paths, 20)}")
        before = run.snapshot()
        colliding = audit.bring_back(wanted)
        _look_again(run, watcher)
        lines = [f"Brought back in {run.root}:", *_listed(tuple(wanted))]
        if colliding:
            lines.append(f"It collides with later changes to {some(colliding)}; text has both, between markers.")
            lines += _saved(run, "replaced", run.snapshot(), before)
        return lines


def _look_again(run: Run, watcher: Watcher) -> None:
    """So that `show` says what is missing now."""
    if not run.state.agenda and (found := missing.at_rest(run)) is not None:
        driver.feed(run, Told(missing=found), watcher.observe)


def _touched(run: Run, attempt: Attempt) -> set[str]:
    """By the run, up to that attempt and up to now. Of ignored files, such as `.env`, those that an attempt wrote."""
    state = run.state
    shown = {path for end in (attempt.saved, state.current) for path in run.change(state.origin, end).paths}
    spans = [(each.before, each.saved) for each in state.attempts if each.saved and run.workspace.holds(each.saved)]
    written = {path for span in spans for path in run.workspace.changed(*span, ignored=True)}
    return shown | written.difference([run.plan_path])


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
