"""A restore moves a file aside before it drops it, and back if it was just saved to. A kill can come in between.

So a note of what is being written stands in the store meanwhile, under a lock that dies with its process.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from mulligan.core.edits import Edit, lines_of
from mulligan.workspace import disk, kinds
from mulligan.workspace.manifest import Manifest, split
from mulligan.workspace.objects import Damaged, blob_id
from mulligan.workspace.store import WRITING, SnapshotStore

_PATIENCE = 300.0


@contextmanager
def guarded(store: SnapshotStore, saved: str, planned: Mapping[str, str]) -> Iterator[None]:
    """`planned` has the id that each path is to get, which is empty for none."""
    note = f"{store.folder}/{WRITING}"
    with disk.locked(f"{note}.lock", patience=_PATIENCE):
        disk.write_whole(note, json.dumps([saved, planned]).encode())
        yield
        disk.remove(note)


def clear_up(store: SnapshotStore) -> None:
    note = f"{store.folder}/{WRITING}"
    with suppress(BlockingIOError), disk.locked(f"{note}.lock", patience=0):  # or else that write is still going on
        with suppress(Damaged, ValueError):  # then nothing says what a file that was moved aside is
            saved, planned = json.loads(disk.read_or_empty(note))
            for folder in {split(path)[0] for path in planned}:
                here = {path: oid for path, oid in planned.items() if split(path)[0] == folder}
                _clear_up_in(store.root, folder, Manifest(store.objects, saved), here)
        disk.remove(note)


def _clear_up_in(root: str, folder: str, saved: Manifest, planned: Mapping[str, str]) -> None:
    staged = f"{root}/{folder}{kinds.STAGING}"
    if not (os.path.isfile(staged) or os.path.islink(staged)):
        return
    data, read = disk.read_or_empty(staged, follow=False), saved.objects.read
    old = {path: entry.oid for path in planned if (entry := saved.entry(path))}
    was_on_its_way_in = any(read(oid).startswith(data) for oid in planned.values() if oid)
    if was_on_its_way_in or blob_id(data) in old.values() or not old:
        disk.remove(staged)
        return
    path = min(old, key=lambda each: len(lines_of(data) ^ lines_of(read(old[each]))))
    now = disk.read_or_empty(f"{root}/{path}")
    has_been_saved_to_again = bool(now) and blob_id(now) != planned[path]
    if has_been_saved_to_again:
        both = Edit(read(old[path]), data).made_in(now, mark=True).data
        disk.write_whole(staged, both or b"", os.stat(staged).st_mode & 0o777)
    os.rename(staged, f"{root}/{path}")
