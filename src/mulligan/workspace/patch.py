"""The change between two snapshots, as a patch for `git apply`."""

import os
from collections.abc import Collection

from mulligan.git import sealed_git
from mulligan.workspace.manifest import SYMLINK, Manifest, SavedFile, differences, folders_above, split
from mulligan.workspace.objects import FILE, FOLDER, LINK, PROGRAM, Objects, Row


def patch(objects: Objects, old: Manifest, new: Manifest, paths: Collection[str] | None, lead: str) -> bytes:
    """Git compares two trees made of the changed files alone, so it never sees an ignored one."""
    changes = [
        each
        for each in differences(old, new)
        if not each.ignored and old.knows(each.path, False) and new.knows(each.path, False)
    ]
    if paths is not None:
        wanted = set(paths)
        changes = [each for each in changes if each.path in wanted]
    if not changes:
        return b""
    before = _tree_of(objects, {lead + each.path: each.old for each in changes if each.old})
    after = _tree_of(objects, {lead + each.path: each.new for each in changes if each.new})
    return sealed_git(objects.folder).run(
        "diff-tree", "-r", "-p", "--binary", "--full-index", "--no-renames", before, after
    )


def _tree_of(objects: Objects, files: dict[str, SavedFile]) -> str:
    rows: dict[str, list[Row]] = {"": []} | {folder: [] for path in files for folder in folders_above(path)}
    for path, entry in files.items():
        folder, name = split(path)
        mode = LINK if entry.mode == SYMLINK else PROGRAM if entry.mode & 0o100 else FILE
        rows[folder].append((mode, os.fsencode(name), bytes.fromhex(entry.oid)))
    for folder in sorted(rows.keys() - {""}, reverse=True):
        parent, name = split(folder)
        rows[parent].append((FOLDER, os.fsencode(name), bytes.fromhex(objects.put_tree(rows[folder]))))
    return objects.put_tree(rows[""])
