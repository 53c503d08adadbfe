"""Reads a snapshot. Its id is that of a git tree with these entries:

files   every saved file, as a plain git tree
modes   JSON: for a folder, the permissions that git's modes cannot express
notes   JSON: for a folder, its own mode, which files are ignored or unsaved, and why any of it was left out
git     JSON: HEAD, the index and the stash of each repository
rules   JSON: the ignore rules that it was taken by
format  the version of this layout

A folder is named with a trailing slash, and the root as the empty string.
"""

import errno
import json
import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from mulligan.core.errors import UsageError
from mulligan.workspace.objects import FOLDER, LINK, PROGRAM, Damaged, Objects

FORMAT = b"1\n"
SYMLINK = 0o120000  # in the place of permissions
STAND_IN = b"\0not saved: "  # opens what is read in the place of an unsaved file, by those who ask for that
Notes = Mapping[str, Mapping[str, Any]]


class SavedFile(NamedTuple):
    oid: str
    mode: int
    ignored: bool


class Difference(NamedTuple):
    path: str
    old: SavedFile | None
    new: SavedFile | None

    @property
    def ignored(self) -> bool:
        return any(entry and entry.ignored for entry in (self.old, self.new))


def usual_mode(common: int, executable: bool) -> int:
    return common | (common & 0o444) >> 2 if executable else common


def split(path: str) -> tuple[str, str]:
    """The folder that holds a file or a folder, and its name there."""
    folder, slash, name = path.removesuffix("/").rpartition("/")
    return folder + slash, name


def folders_above(path: str) -> Iterator[str]:
    """Innermost first, without the root."""
    while path := split(path)[0]:
        yield path


def unsaved_paths(notes: Notes) -> tuple[str, ...]:
    paths = [folder + name for folder, note in notes.items() for name in note.get("unsaved", ())]
    paths += [folder for folder, note in notes.items() if note["left"] in ("unreadable", "large")]
    paths += [f"{folder}*" for folder, note in notes.items() if note["left"] == "crowded"]
    return tuple(sorted(paths))


def unsaved_source(notes: Notes) -> dict[str, list[int]]:
    """With the size and time that are all there is to tell a change by."""
    found: dict[str, list[int]] = {}
    for folder, note in notes.items():
        found |= {folder + name: marks for name, marks in note.get("unsaved", {}).items() if marks}
    return found


class Manifest:
    def __init__(self, objects: Objects, snapshot: str) -> None:
        if not re.fullmatch("[0-9a-f]{40}", snapshot):
            raise UsageError(f"{snapshot!r} is not the id of a snapshot; give all 40 digits of one")
        self.objects, self.id = objects, snapshot
        try:
            self._parts = {name.decode(errors="replace"): oid.hex() for _, name, oid in objects.read_tree(snapshot)}
        except ValueError:
            self._parts = {}
        if "format" not in self._parts:
            raise Damaged(f"object {snapshot[:12]} is not a snapshot")
        if self.part("format") != FORMAT:
            raise UsageError(f"snapshot {snapshot[:12]} was taken by a newer Mulligan; upgrade to use it")
        self._listed: dict[str, tuple[dict[str, SavedFile], dict[str, str]]] = {}

    def part(self, name: str) -> bytes:
        return self.objects.read(self._parts[name])

    @cached_property
    def notes(self) -> Notes:
        return dict(json.loads(self.part("notes")))

    @cached_property
    def modes(self) -> dict[str, tuple[int, dict[str, int]]]:
        return dict(json.loads(self.part("modes")))

    @cached_property
    def repositories(self) -> dict[str, dict[str, Any]]:
        return dict(json.loads(self.part("git")))

    @property
    def stashes(self) -> dict[str, str]:
        """Of the workspace's own repository: the message of each, by its id."""
        return {oid: message for oid, _, message in self.repositories.get("", {}).get("stash", ())}

    def tree_id(self, folder: str) -> str | None:
        if not folder:
            return self._parts["files"]
        parent, name = split(folder)
        return self.listing(parent)[1].get(name)

    def listing(self, folder: str) -> tuple[dict[str, SavedFile], dict[str, str]]:
        """A folder's files, and the ids of its subtrees."""
        if folder not in self._listed:
            missing = [folder]
            while missing[-1] and (parent := split(missing[-1])[0]) not in self._listed:
                missing.append(parent)
            for each in reversed(missing):
                self._listed[each] = self._read_folder(each)
        return self._listed[folder]

    def entry(self, path: str) -> SavedFile | None:
        folder, name = split(path)
        return self.listing(folder)[0].get(name)

    def files(self, under: str = "") -> Iterator[tuple[str, SavedFile]]:
        pending = [under]
        while pending:
            folder = pending.pop()
            files, subtrees = self.listing(folder)
            yield from ((folder + name, entry) for name, entry in files.items())
            pending += [f"{folder}{name}/" for name in reversed(subtrees)]

    def folder_mode(self, folder: str) -> int | None:
        """None if there was no such folder."""
        if folder in self.notes:
            return int(self.notes[folder]["mode"])
        return 0o755 if self.tree_id(folder) else None

    def left(self, folder: str) -> str:
        return str(self.notes.get(folder, {}).get("left", ""))

    def is_unsaved(self, path: str) -> bool:
        folder, name = split(path)
        return name in self.notes.get(folder, {}).get("unsaved", ()) or self.is_output(path)

    def is_output(self, path: str) -> bool:
        """Whether Mulligan's own output was going to this file."""
        folder, name = split(path)
        return name in self.notes.get(folder, {}).get("outputs", ())

    def knows(self, path: str, ignored: bool) -> bool:
        """Whether the snapshot holds this file, or else proves that there was none."""
        if self.entry(path):
            return True
        if self.is_unsaved(path) or (ignored and self.left(split(path)[0]) == "crowded"):
            return False
        blind = ("unreadable", "large", "dependency") if ignored else ("unreadable",)
        return not any(self.left(folder) in blind for folder in folders_above(path))

    def _read_folder(self, folder: str) -> tuple[dict[str, SavedFile], dict[str, str]]:
        files: dict[str, SavedFile] = {}
        subtrees: dict[str, str] = {}
        if tree := self.tree_id(folder):
            common, odd = self.modes.get(folder, (0o644, {}))
            ignored = set(self.notes.get(folder, {}).get("ignored", ()))
            for kind, raw, oid in self.objects.read_tree(tree):
                name = os.fsdecode(raw)
                if kind == FOLDER:
                    subtrees[name] = oid.hex()
                else:
                    mode = SYMLINK if kind == LINK else odd.get(name, usual_mode(common, kind == PROGRAM))
                    files[name] = SavedFile(oid.hex(), mode, name in ignored)
        return files, subtrees


def differing_folders(old: Manifest, new: Manifest) -> list[str]:
    """Those in which something may differ. The cost follows the size of the change, not that of the project."""
    found = {folder for folder in old.notes.keys() | new.notes.keys() if old.notes.get(folder) != new.notes.get(folder)}
    found |= {name for name in old.modes.keys() | new.modes.keys() if old.modes.get(name) != new.modes.get(name)}
    pending = [""] if old.tree_id("") != new.tree_id("") else []
    while pending:
        found.add(folder := pending.pop())
        before, after = old.listing(folder)[1], new.listing(folder)[1]
        pending += [f"{folder}{name}/" for name in before.keys() | after.keys() if before.get(name) != after.get(name)]
    return sorted(found)


def differences(old: Manifest, new: Manifest) -> list[Difference]:
    """Saved files whose contents or modes differ. None stands both for no file and for one that was not saved."""
    found = []
    for folder in differing_folders(old, new):
        before, after = old.listing(folder)[0], new.listing(folder)[0]
        for name in before.keys() | after.keys():
            was, now = before.get(name), after.get(name)
            if not was or not now or was[:2] != now[:2]:
                found.append(Difference(folder + name, was, now))
    return sorted(found, key=lambda difference: difference.path)


def changed_paths(old: Manifest, new: Manifest, ignored: bool) -> list[str]:
    paths = {
        each.path
        for each in differences(old, new)
        if not each.ignored or (ignored and old.knows(each.path, True) and new.knows(each.path, True))
    }
    return sorted(
        path for path in paths | unsaved_changes(old, new) if not (old.is_output(path) or new.is_output(path))
    )


def unsaved_changes(old: Manifest, new: Manifest) -> set[str]:
    before, after = unsaved_source(old.notes), unsaved_source(new.notes)
    return {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}


class SavedTree:
    """A snapshot as a `Tree`. As in git, a symbolic link reads as the path that it points to."""

    def __init__(self, manifest: Manifest, ignored: bool, stand_ins: bool = False) -> None:
        self._manifest, self._ignored, self._stand_ins = manifest, ignored, stand_ins

    def paths(self) -> list[str]:
        try:
            saved = [path for path, entry in self._manifest.files() if self._ignored or not entry.ignored]
            return [*saved, *unsaved_source(self._manifest.notes)]
        except Damaged as error:
            raise error.as_failure("snapshot", self._manifest.objects.folder) from None

    def read(self, path: str) -> bytes | None:
        try:
            if entry := self._manifest.entry(path):
                return self._manifest.objects.read(entry.oid) if self._ignored or not entry.ignored else None
            if self._manifest.knows(path, ignored=False):
                return None
        except Damaged as error:
            raise error.as_failure("snapshot", self._manifest.objects.folder) from None
        if self._stand_ins:
            return STAND_IN + repr(unsaved_source(self._manifest.notes).get(path)).encode()
        raise OSError(errno.EIO, "too large to save, or unreadable", path)
