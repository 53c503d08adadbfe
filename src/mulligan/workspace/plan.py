"""Works out what a restore must do to the files. A file is touched only if both snapshots know all about it."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from mulligan.core.errors import MechanismFailed, UsageError
from mulligan.core.text import counted, one_line
from mulligan.workspace.manifest import (
    SYMLINK,
    Difference,
    Manifest,
    SavedFile,
    differences,
    differing_folders,
    folders_above,
    split,
    unsaved_changes,
)

_LISTED = 5


class Plan(NamedTuple):
    files: list[Difference]  # from what is on disk to what should be
    folders: dict[str, int]  # that must exist, with their modes
    spare_folders: list[str]  # to remove, if nothing unsaved is left in them
    left: list[str]  # paths that differ and cannot be put back
    notes: list[str]


def for_restore(now: Manifest, target: Manifest, paths: Collection[str] | None) -> Plan:
    """The files to put back, the folders to make and remove, and an account of all that cannot come back."""
    wanted = selection(paths)
    needed_as_folders = {folder[:-1] for path in paths or () for folder in folders_above(checked(path))}
    files, unknown = [], set(filter(wanted, unsaved_changes(now, target)))
    for difference in differences(now, target):
        if wanted(difference.path) or difference.path in needed_as_folders:
            if blind := _blind_side(difference, now, target):
                unknown.add(_blind_spot(blind, difference.path))
            else:
                files.append(difference)
    folders, spare_folders = _folder_changes(now, target, files, wanted)

    gone = {path for path in _gone_unsaved(now, target) if wanted(path.removesuffix("/"))}
    left = {path for path in unknown - gone if not (now.is_output(path) or target.is_output(path))}
    return Plan(files, folders, spare_folders, sorted(left | gone), _account_of(left, gone))


def _blind_side(difference: Difference, now: Manifest, target: Manifest) -> Manifest | None:
    """The snapshot that knows too little for this file to be touched, if either does."""
    path, ignored = difference.path, difference.ignored
    if not now.knows(path, ignored):
        return now  # what is there has not been saved
    if difference.new and _is_blocked(now, path):
        return now  # nor has the file that would have to make way for its folder
    if not target.knows(path, ignored):
        return target  # it may have been there all along, so it must not be deleted
    return None


def _folder_changes(
    now: Manifest, target: Manifest, files: list[Difference], wanted: Callable[[str], bool]
) -> tuple[dict[str, int], list[str]]:
    """The folders to make or to give their old modes, and those that the target does not have."""
    above_files = {folder for each in files for folder in folders_above(each.path)}
    modes, spare = {}, []
    for folder in differing_folders(now, target):
        asked_for = wanted(folder[:-1])
        may_change = folder in above_files or (asked_for and _is_clear(folder, now, target))
        if not may_change:
            continue
        mode_now, old_mode = now.folder_mode(folder), target.folder_mode(folder)
        if old_mode is None:
            spare.append(folder)
        elif mode_now is None or (asked_for and mode_now != old_mode):
            modes[folder] = old_mode
    return modes, spare


def _account_of(left: set[str], gone: set[str]) -> list[str]:
    notes = []
    if left:
        notes.append(f"Left as it is, because it is or was too large or unreadable to save: {listed(left)}.")
    if gone:
        notes.append(f"Deleted, and never saved because of its size or kind, so not brought back: {listed(gone)}.")
    return notes


def selection(paths: Collection[str] | None) -> Callable[[str], bool]:
    """These paths and all under them. None is everything."""
    asked = {checked(path) for path in paths or ()}
    return lambda path: paths is None or path in asked or any(folder[:-1] in asked for folder in folders_above(path))


def for_edits(now: Manifest, edits: Mapping[str, SavedFile | None]) -> Plan:
    files: dict[str, Difference] = {}
    spare = []
    for path, new in edits.items():
        old = now.entry(path)
        if not now.knows(path, ignored=False) or (new and _is_blocked(now, path)):
            cure = "move it away, or raise max_file_mb under [store]"
            raise MechanismFailed("restore", f"{one_line(path)} is too large or unreadable to save first; {cure}")
        if new:
            for folder in folders_above(path):
                if obstacle := now.entry(folder[:-1]):
                    files[folder[:-1]] = Difference(folder[:-1], obstacle, None)
            files |= {inner: Difference(inner, entry, None) for inner, entry in now.files(f"{path}/")}
            inside = [*now.notes, *(folder for inner, _ in now.files(f"{path}/") for folder in folders_above(inner))]
            spare += [folder for folder in inside if folder.startswith(f"{path}/")]
        if (old and old[:2]) != (new and new[:2]):
            files[path] = Difference(path, old, new)
    return Plan([files[path] for path in sorted(files)], {}, sorted(set(spare)), [], [])


def entry_for(path: str, oid: str, now: Manifest, first: Manifest) -> SavedFile:
    """Edits come as bytes alone. Those of the original file get its mode back: it may be a script, or a link."""
    original, current = first.entry(path), now.entry(path)
    if original and original.oid == oid:
        return original
    mode = next((entry.mode for entry in (current, original) if entry and entry.mode != SYMLINK), 0o644)
    return SavedFile(oid, mode, False)


def checked(path: str) -> str:
    steps = path.removeprefix("./").removesuffix("/").split("/")
    if "\0" in path or any(step in ("", ".", "..") or step.lower() == ".git" for step in steps):
        raise UsageError(f"{one_line(path)!r} is not a path inside the workspace; give one relative to its root")
    return "/".join(steps)


def listed(paths: Collection[str]) -> str:
    names = ", ".join(one_line(path) for path in sorted(paths)[:_LISTED])
    return names if len(paths) <= _LISTED else f"{names} and {counted(len(paths) - _LISTED, 'other')}"


def _gone_unsaved(now: Manifest, target: Manifest) -> Iterator[str]:
    """What the target saw and could not save, and is now known to be missing."""
    for folder, note in target.notes.items():
        for path in (folder + name for name in note.get("unsaved", ())):
            if not now.entry(path) and now.knows(path, True):
                yield path
        if _is_opaque(target, folder) and now.folder_mode(folder) is None and now.knows(folder[:-1], True):
            yield folder


def _is_opaque(manifest: Manifest, folder: str) -> bool:
    return manifest.left(folder) in ("unreadable", "large", "dependency")


def _is_blocked(now: Manifest, path: str) -> bool:
    """Whether an unsaved file stands where this path needs a folder."""
    return any(now.is_unsaved(folder[:-1]) for folder in folders_above(path))


def _is_clear(folder: str, now: Manifest, target: Manifest) -> bool:
    """Whether both snapshots looked into this folder, and neither has an unsaved file in its place or above it."""
    chain = [folder, *folders_above(folder)]
    return not any(_is_opaque(side, each) or side.is_unsaved(each[:-1]) for side in (now, target) for each in chain)


def _blind_spot(manifest: Manifest, path: str) -> str:
    """What to name in a note: the large folder, and not each file in it."""
    if manifest.is_unsaved(path):
        return path
    if manifest.left(split(path)[0]) == "crowded":
        return f"{split(path)[0]}*"
    return next((folder for folder in folders_above(path) if _is_opaque(manifest, folder)), path)
