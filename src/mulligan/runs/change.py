"""A run's own change, as a patch."""

import os
from contextlib import suppress
from pathlib import Path

from mulligan.core.errors import MechanismFailed, MulliganError, UsageError
from mulligan.core.state import State
from mulligan.journal.runs import Journal
from mulligan.runs.start import home
from mulligan.supervisor import own_change
from mulligan.supervisor.run import Run
from mulligan.workspace.workspace import Workspace


def patch_of(state: State) -> bytes:
    """What it verified or, until it is resolved, what it left in the tree. Paths are from the repository's top."""
    if not state.origin:
        return b""
    end = state.verified.after if state.status == "resolved" and state.verified else state.current
    workspace = Workspace(Path(state.spec.workspace), home(), state.spec.policy.store, checked=False)
    if workspace.folder.exists():
        with Journal(home()) as journal, suppress(MechanismFailed):
            paths = own_change.paths_up_to(Run(state, workspace, journal), end)
            return workspace.patch(state.origin, end, paths, folder=_place_in_the_repository(workspace, state.origin))
    elsewhere = f"; `git show {state.branch}` has its change" if state.branch else ""
    raise UsageError(f"the snapshots of run {state.id} have been pruned, or are on a worker{elsewhere}")


def patch_if_kept(state: State) -> bytes:
    with suppress(MulliganError):
        return patch_of(state)
    return b""


def _place_in_the_repository(workspace: Workspace, snapshot: str) -> str:
    """`git apply` reads paths from the top, and silently passes over any that are not below the current folder."""
    repository = workspace.manifest(snapshot).repositories.get("")
    return os.path.relpath(workspace.root, repository["where"][0]) if repository else "."
