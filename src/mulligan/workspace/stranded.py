"""A restore moves a file aside before it drops it, and back if it was just saved to. A kill can come in between."""

import os
from collections.abc import Mapping

from mulligan.core.edits import lines_of
from mulligan.workspace import disk, kinds
from mulligan.workspace.manifest import Manifest, split
from mulligan.workspace.objects import blob_id


def move_back(root: str, saved: Manifest, planned: Mapping[str, str]) -> None:
    """`saved` and `planned` are what the witness of the interrupted restore heard."""
    for folder in {split(path)[0] for path in planned}:
        staged = f"{root}/{folder}{kinds.STAGING}"
        data = disk.read_or_empty(staged, follow=False)
        here = [path for path in planned if split(path)[0] == folder] if data else []
        old = {path: entry.oid for path in here if (entry := saved.entry(path))}
        was_on_its_way_in = any(saved.objects.read(planned[path]).startswith(data) for path in here if planned[path])
        if was_on_its_way_in or blob_id(data) in old.values():
            continue
        replaced = [path for path in old if _id_on_disk(f"{root}/{path}") == planned[path]]
        if replaced:
            likeliest = min(replaced, key=lambda path: len(lines_of(data) ^ lines_of(saved.objects.read(old[path]))))
            os.rename(staged, f"{root}/{likeliest}")


def _id_on_disk(file: str) -> str:
    return blob_id(disk.read_or_empty(file)) if os.path.lexists(file) else ""
