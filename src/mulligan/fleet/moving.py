"""Moves a run's snapshots to another worker.

A snapshot's id covers ignored files and the place of its repository, so no other machine can arrive at it. Each goes
as a patch, is taken again after the set-up, and answers to its old id from then on.
"""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from mulligan.core.errors import EnvironmentBlocked
from mulligan.core.events import BaselineTaken, Event, Verified
from mulligan.fleet.record import RunParcel
from mulligan.git import GitFailed, users_git
from mulligan.supervisor.run import Run
from mulligan.workspace.manifest import Manifest
from mulligan.workspace.workspace import Restored, Snapshot, Workspace


class MovedWorkspace(Workspace):
    aliases: Mapping[str, str] = {}

    def _here(self, id: str | None) -> str | None:
        return self.aliases.get(id or "", id)

    def manifest(self, id: str) -> Manifest:
        return super().manifest(self.aliases.get(id, id))

    def snapshot(self, owner: str, first: str | None = None) -> Snapshot:
        return super().snapshot(owner, self._here(first))

    def restore(self, target: str, *, owner: str, first: str | None, **options: Any) -> Restored:
        return super().restore(self.aliases.get(target, target), owner=owner, first=self._here(first), **options)

    def manual_recovery(self, id: str) -> str:
        return super().manual_recovery(self.aliases.get(id, id))


def pack(run: Run, events: tuple[Event, ...], tree: str, before: RunParcel) -> dict[str, bytes]:
    origin = run.state.origin
    known = before.snapshots if before.origin == origin else {}
    ids = dict.fromkeys((*_snapshots(events), tree))
    return {id: known[id] if id in known else run.workspace.patch(origin, id) for id in ids if id}


def _snapshots(events: tuple[Event, ...]) -> Iterator[str]:
    for event in events:
        if isinstance(event, BaselineTaken | Verified):
            yield from (event.verdict.snapshot, event.verdict.after)
        else:
            yield getattr(event, "snapshot", "")


def unpack(run: Run, record: RunParcel) -> dict[str, str]:
    """Into a new worktree that has been set up. It is left as the last step left it. Returns the aliases."""
    workspace, owner = run.workspace, run.state.id
    origin = workspace.snapshot(owner).id
    taken = {b"": origin}
    for patch in record.snapshots.values():
        if patch not in taken:
            try:  # as if outside any repository, so that no filter touches the bytes
                users_git(run.root).run("apply", "--whitespace=nowarn", stdin=patch, env={"GIT_DIR": os.devnull})
            except GitFailed as error:
                raise EnvironmentBlocked(
                    f"the run's work does not fit the files on its new worker ({error}). "
                    "Cure: make the set-up write the same tracked files on every worker"
                ) from None
            taken[patch] = workspace.snapshot(owner, origin).id
            workspace.restore(origin, owner=owner, first=origin)
    aliases = {old: taken[patch] for old, patch in record.snapshots.items()}
    workspace.restore(aliases[record.tree], owner=owner, first=origin)
    return aliases
