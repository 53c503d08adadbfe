"""Walks the workspace, and decides what a snapshot holds. It reads names and stamps, and no file's contents."""

import os
import stat
import struct
import time
from collections import deque
from contextlib import suppress

from mulligan.workspace import disk, kinds
from mulligan.workspace.kinds import DEPENDENCY, IGNORED, SKIPPED, SOURCE
from mulligan.workspace.limits import Limits
from mulligan.workspace.outputs import outputs_under
from mulligan.workspace.rules import Rules, Scope

# Ignored files are saved, shallowest first, until they add up to this many times the limits of one ignored folder.
IGNORED_SHARES = 10
_OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW

# A folder's stamp, its files (joined by NUL) and subfolders, whether it has a .gitignore and a .git, and its kind as
# its contents show it. These and the next are plain tuples, because every snapshot loads thousands of them.
Listing = tuple[bytes, bytes, list[bytes], bool, bool, int]
# A listing, the rules that it was sorted by, and the kinds of its files and of its subfolders.
Sorted = tuple[Listing, tuple[bytes, int], bytes, bytes]


class Folder:
    __slots__ = ("has_git", "ignored", "left", "mode", "names", "outputs", "parent", "path", "stamps")

    def __init__(self, path: bytes, parent: bytes | None) -> None:
        self.path = path  # with a trailing slash; empty for the root
        self.parent = parent
        self.mode = 0o755
        self.names = b""  # of the files to save, joined by NUL
        self.stamps = b""
        self.ignored: list[bytes] = []
        self.outputs: list[bytes] = []
        self.left = ""  # why some of what it holds is not saved: unreadable, dependency, large or crowded
        self.has_git = False


class Scan:
    def __init__(self, root: str, rules: Rules, limits: Limits, known: dict[bytes, Sorted]) -> None:
        self._root = os.fsencode(root) + b"/"
        self._rules, self._limits, self._known = rules, limits, known
        self._files_left = limits.max_ignored_files * IGNORED_SHARES
        self._bytes_left = limits.max_ignored_mb * disk.MB * IGNORED_SHARES
        self._queue = deque([(Folder(b"", None), Scope(), SOURCE, SOURCE)])
        self._outputs = outputs_under(root)
        self.started = time.time_ns()
        self.folders: list[Folder] = []  # each after its parent
        self.sorted: dict[bytes, Sorted] = {}

    def run(self) -> "Scan":
        while self._queue:
            folder, scope, outer, kind = self._queue.popleft()
            try:
                descriptor = os.open(self._root + folder.path[:-1], _OPEN_FOLDER)
                try:
                    self._visit(folder, descriptor, scope, outer, kind)
                finally:
                    os.close(descriptor)
            except OSError as error:
                if not folder.path:
                    raise
                if not isinstance(error, FileNotFoundError | NotADirectoryError):
                    unreadable = Folder(folder.path, folder.parent)
                    unreadable.left = "unreadable"
                    self.folders.append(unreadable)
        return self

    def _visit(self, folder: Folder, descriptor: int, scope: Scope, outer: int, kind: int) -> None:
        """Record one folder and queue those in it. `kind` is what its name says, and `outer` is its parent's kind."""
        path, status = folder.path, os.fstat(descriptor)
        listing = self._listing(path, descriptor, status)
        _, names, subfolders, has_rules, folder.has_git, seems = listing

        kind, folder.left = self._settle_kind(folder, outer, kind, seems)
        if self._passes_over(path, kind):
            if folder.left:  # a restore must know that files may be here
                folder.has_git = False
                self.folders.append(folder)
            return

        if kind == SOURCE:
            scope = self._rules.scope(path, scope, has_rules, folder.has_git)
        _, _, file_kinds, folder_kinds = self.sorted[path] = self._sorted(path, listing, scope, kind)

        folder.mode = status.st_mode & 0o7777
        folder.outputs = self._outputs.get(path, [])
        files = names.split(b"\0") if names else []
        all_are_source = not any(file_kinds) and not folder.outputs
        if not all_are_source:
            files = self._choose(folder, files, file_kinds, kind)
            names = b"\0".join(files)
        folder.names, folder.stamps = _stamps(descriptor, files, names)
        self.folders.append(folder)

        for name, inner in zip(subfolders, folder_kinds, strict=True):
            below = path + name + b"/"
            if not self._passes_over(below, inner):
                self._queue.append((Folder(below, path), scope, kind, inner))

    def _passes_over(self, path: bytes, kind: int) -> bool:
        """What git tracks is saved wherever it lies, so a skipped folder that holds any of it is still entered."""
        return kind == SKIPPED and not self._rules.tracks(path)

    def _settle_kind(self, folder: Folder, outer: int, kind: int, seems: int) -> tuple[int, str]:
        """A folder's kind, now that its contents are known. If they are what has it skipped, also the reason."""
        path = folder.path
        is_ignored_submodule = kind != SOURCE and folder.has_git and self._rules.tracks(path[:-1])
        if is_ignored_submodule:
            return SOURCE, ""

        if seems > kind:  # it looks like a tool's work, such as a virtual environment
            known_as_source = kind == SOURCE and self._rules.is_source_folder(path)
            if not known_as_source:
                if seems == SKIPPED:
                    return SKIPPED, "dependency"
                kind = seems

        # An ignored folder is measured once, at its top, with all that lies below.
        is_top_of_ignored = outer == SOURCE and kind in (IGNORED, DEPENDENCY)
        if is_top_of_ignored and not self._admit_folder(path, kind):
            return SKIPPED, "dependency" if kind == DEPENDENCY else "large"
        return kind, ""

    def _sorted(self, path: bytes, listing: Listing, scope: Scope, kind: int) -> Sorted:
        """The last scan's, if it sorted the same names by the same rules."""
        known = self._known.get(path)
        if known and known[0] == listing and known[1] == (scope.key, kind):
            return known
        return _sort(path, listing, scope, kind)

    def _listing(self, path: bytes, descriptor: int, status: os.stat_result) -> Listing:
        """The last scan's, if the folder's stamp is the same."""
        if known := self._known.get(path):
            listing = known[0]
            if listing[0] == disk.stamp(status):
                return listing
        return self._list(path, descriptor, status)

    def _list(self, path: bytes, descriptor: int, status: os.stat_result) -> Listing:
        files: list[bytes] = []
        folders: list[bytes] = []
        has_git = False
        with os.scandir(descriptor) as entries:
            for entry in entries:
                if entry.name == ".git":
                    has_git = True
                else:
                    (folders if entry.is_dir(follow_symlinks=False) else files).append(os.fsencode(entry.name))
        seems = kinds.by_contents(path[:-1].rpartition(b"/")[2], files, folders) if path else SOURCE
        stamp = disk.stamp(status) if disk.names_settled(status.st_ctime_ns, self.started) else disk.UNKNOWN
        return stamp, b"\0".join(sorted(files)), sorted(folders), b".gitignore" in files, has_git, seems

    def _choose(self, folder: Folder, files: list[bytes], file_kinds: bytes, kind: int) -> list[bytes]:
        chosen = []
        for name, file_kind in zip(files, file_kinds, strict=True):
            if name in folder.outputs:
                continue
            if file_kind == SOURCE or self._rules.tracks(folder.path + name):
                chosen.append(name)
            elif file_kind == IGNORED:
                folder.ignored.append(name)
        if kind == SOURCE and folder.ignored and not self._admit_files(folder):
            folder.left = "crowded"
            folder.ignored = [name for name in folder.ignored if kinds.is_dotenv(os.fsdecode(name))]
        return sorted(chosen + folder.ignored)

    def _admit_files(self, folder: Folder) -> bool:
        """Whether the ignored files that lie among source are few enough to save."""
        if len(folder.ignored) > min(self._limits.max_ignored_files, self._files_left):
            return False
        size = 0
        for name in folder.ignored:
            with suppress(OSError):
                each = os.lstat(self._root + folder.path + name).st_size
                size += each if each <= self._limits.max_ignored_mb * disk.MB else 0
        return self._spend(len(folder.ignored), size)

    def _admit_folder(self, path: bytes, kind: int) -> bool:
        """Whether an ignored folder is small enough to save. Stops counting as soon as it is not."""
        most = self._limits.max_ignored_mb * disk.MB
        files: list[os.DirEntry[bytes]] = []
        count, size, pending = 0, 0, [self._root + path]
        while pending:
            with suppress(OSError), os.scandir(pending.pop()) as entries:
                for entry in entries:
                    if (count := count + 1) > min(self._limits.max_ignored_files, self._files_left):
                        return False
                    if not entry.is_dir(follow_symlinks=False):
                        files.append(entry)
                    elif entry.name != b".git" and kinds.of_folder(entry.name, True) != SKIPPED:
                        pending.append(entry.path)
        for entry in files:
            with suppress(OSError):
                each = entry.stat(follow_symlinks=False).st_size
                size += each if each <= most or kind == DEPENDENCY else 0  # else that one file is left out
        return size <= most and self._spend(count, size)

    def _spend(self, count: int, size: int) -> bool:
        if size > self._bytes_left:
            return False
        self._files_left -= count
        self._bytes_left -= size
        return True


def _sort(path: bytes, listing: Listing, scope: Scope, kind: int) -> Sorted:
    files, folders = listing[1].split(b"\0") if listing[1] else [], listing[2]
    if kind == SKIPPED:
        return listing, (scope.key, kind), bytes([SKIPPED]) * len(files), bytes([SKIPPED]) * len(folders)
    file_kinds = bytes(kinds.of_file(name, kind != SOURCE or scope.ignores(path + name, False)) for name in files)
    folder_kinds = bytes(kinds.of_folder(name, kind != SOURCE or scope.ignores(path + name, True)) for name in folders)
    return listing, (scope.key, kind), file_kinds, folder_kinds


def _stamps(descriptor: int, files: list[bytes], joined: bytes) -> tuple[bytes, bytes]:
    """The names that still exist, and their stamps. Most of a warm snapshot's time is spent on the first line."""
    pack, fields, lstat = disk.STAMP.pack, disk.stamp_fields, os.lstat
    try:
        return joined, b"".join([pack(*fields(lstat(name, dir_fd=descriptor))) for name in files])
    except (FileNotFoundError, struct.error):
        found = {}
        for name in files:
            with suppress(FileNotFoundError):
                if not stat.S_ISDIR((status := lstat(name, dir_fd=descriptor)).st_mode):
                    found[name] = disk.stamp(status)
        return b"\0".join(found), b"".join(found.values())
