"""Which of the files that differ at the end of a run are its work, and not a check's output or a person's edit."""

from mulligan.core.events import Amended, BaselineTaken, RolledBack, Verified
from mulligan.supervisor.run import Run


def paths_up_to(run: Run, end: str) -> set[str]:
    """In a worktree, what a person edits there during a pause is part of the result."""
    state, workspace = run.state, run.workspace
    paths = _changed_between_checks(run).intersection(workspace.changed(state.origin, end))
    if state.first:  # an agent that runs the checks makes their output too
        paths -= set(run.artifacts).intersection(workspace.changed(state.first.snapshot, state.first.after))
    return paths - _only_others_wrote(run, end) if run.saves.is_kept else paths


def _changed_between_checks(run: Run) -> set[str]:
    changed: set[str] = set()
    last = run.state.origin
    for event, _ in run.journal.entries(run.state.id):
        if isinstance(event, Verified):
            changed.update(run.workspace.changed(last, event.verdict.snapshot))
        if isinstance(event, Verified | BaselineTaken):
            last = event.verdict.after
        elif isinstance(event, RolledBack | Amended):
            last = event.snapshot or last
    stopped = (each for each in run.state.attempts if each.saved and not each.verdict)
    return changed.union(*(run.workspace.changed(each.before, each.saved) for each in stopped))


def _only_others_wrote(run: Run, end: str) -> set[str]:
    origin, final, _ = run.workspace.change(run.state.origin, end, ignored=True, stand_ins=True)
    by_others = run.saves.made_again((save for save in run.saves.all if save.during == "checks"), origin)
    return {*run.state.theirs, *(path for path, data in by_others.items() if data == final.read(path))}
