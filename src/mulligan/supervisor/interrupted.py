"""What was done to the tree while a run was dead or halted. It gets a patch of its own before anything goes over it."""

import hashlib

from mulligan.core.effects import Amend, Rollback
from mulligan.core.text import one_line, some
from mulligan.supervisor.run import Run


def save_as_patch(run: Run, name: str, old: str, new: str) -> str:
    """Write what a restore goes over to a file of its own, and say where."""
    run.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    path = run.folder / f"{name}-{new[:8]}.patch"
    staged = path.with_suffix(".part")
    staged.write_bytes(run.workspace.patch(old, new))
    return str(staged.replace(path))


def take_up(run: Run) -> None:
    """Before a step is done again: the dead run may have had the original tests laid over the agent's."""
    save_changes(run)
    if (restored := run.give_back()) and restored.paths:
        run.say(f"finished an interrupted step, and put back {some(restored.paths)}")
    for note in restored.notes if restored else ():
        _tell(run, note)


def leave(run: Run) -> None:
    """For a run that will not go on. Weeks of work may have followed it, so only what it wrote itself is taken back."""
    state = run.state
    if state.agenda and isinstance(state.agenda[0], Rollback) and run.change(state.current, run.snapshot()).paths:
        whole = f"`mulligan restore {state.id} --attempt {len(state.attempts)}` brings the whole attempt back"
        _tell(run, f"A rollback was interrupted, and may have put back only some of its files; {whole}.")
    if (borrowed := _borrowed(run)) is None:
        return
    before, paths = borrowed
    now = run.snapshot()
    if own := _still_laid(run, now, paths):
        now = run.restore(before, own).snapshot.id
    if rest := [path for path in run.change(before, now).paths if paths is None or path in paths]:
        patch = save_as_patch(run, "before-interruption", now, before)
        _tell(run, f"Changed since the interruption, and left as they are: {some(rest)}. {patch} reverses that.")
    run.keep("borrowed", None)


def save_changes(run: Run) -> None:
    state, workspace, borrowed = run.state, run.workspace, _borrowed(run)
    known = borrowed[0] if borrowed else state.current
    if not known or (now := run.snapshot()) == known:
        return
    edited = set(workspace.changed(known, now, ignored=True)).difference(run.recall("artifacts", list[str]) or ())
    step = next(iter(state.parked or state.agenda), None)
    if borrowed:
        edited.difference_update(_still_laid(run, now, borrowed[1]))
    elif isinstance(step, Rollback):  # a file that matches either end was written by the rollback
        for end in (step.to, step.source):
            edited.intersection_update(workspace.changed(end, now, ignored=True))
    elif isinstance(step, Amend):
        edited.discard(run.plan_path)
    if not edited:
        return
    note = f"Changes since the run last saw the tree ({some(sorted(edited))}) are saved in "
    note += f"{save_as_patch(run, 'interrupted', known, now)}."
    if edited.difference(workspace.changed(known, now)):
        note += f" For ignored files too: {' '.join(workspace.manual_recovery(now).splitlines())}"
    _tell(run, note)


def notes(run: Run) -> tuple[str, ...]:
    """For the hand-off."""
    found = run.recall("interruptions", tuple[str, ...]) or ()
    if run.state.status != "halted" or (borrowed := _borrowed(run)) is None:
        return found
    what = "a read-only agent at work" if borrowed[1] is None else f"other versions in place of {some(borrowed[1])}"
    copy = " ".join(run.workspace.manual_recovery(borrowed[0]).splitlines())
    return (*found, f"The halt came with {what}. Resuming undoes that. For a copy of the tree before it: {copy}")


def _borrowed(run: Run) -> tuple[str, list[str] | None] | None:
    return run.recall("borrowed", tuple[str, list[str] | None])


def _still_laid(run: Run, now: str, paths: list[str] | None) -> list[str]:
    """The borrowed paths that hold just what the run put there."""
    laid = run.recall("laid", dict[str, str | None]) or {}
    tree = run.tree(now)
    digests = {path: None if (data := tree.read(path)) is None else hashlib.sha256(data).hexdigest() for path in laid}
    return [path for path in paths or () if path in laid and digests[path] == laid[path]]


def _tell(run: Run, note: str) -> None:
    note, told = one_line(note, 4000), run.recall("interruptions", list[str]) or []
    if note not in told:
        run.keep("interruptions", [*told, note])
        run.say(note)
