"""Saves the files that a scan found, reading only those whose stamps are new."""

import json
import os
import stat
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import IO, Any, NamedTuple

from mulligan.core.errors import MechanismFailed
from mulligan.workspace import disk
from mulligan.workspace.limits import Limits
from mulligan.workspace.manifest import usual_mode
from mulligan.workspace.objects import FILE, FOLDER, LINK, PROGRAM, Objects, Row, pieces
from mulligan.workspace.scan import Folder, Scan

MANY = 64  # from this many files on, one pack is quicker than an object each
_STREAM_FROM = 4 * disk.MB
_HEADROOM = 16 * disk.MB  # the journal must still be able to say what went wrong
_NOT_SAVED, _GONE = bytes(20), b"\xff" * 20

# A folder's names, stamps and ids; its ignored files and subtrees; its own tree; its line of `modes`; its files' notes.
Built = tuple[bytes, bytes, bytes, list[bytes], list[Row], bytes, str, dict[str, Any]]


class Captured(NamedTuple):
    files: str
    modes: bytes
    notes: dict[str, dict[str, Any]]
    built: dict[bytes, Built]
    bytes_read: int = 0


class _Unreadable(Exception):
    """Kept apart from OSError, which here means that the store could not be written."""


def capture(root: str, scan: Scan, objects: Objects, limits: Limits, known: dict[bytes, Built]) -> Captured:
    ids: dict[bytes, bytearray] = {}
    wanted: list[tuple[Folder, int, bytes]] = []
    size = 0
    for folder in scan.folders:
        old = known.get(folder.path)
        if not old or old[1] != folder.stamps or old[0] != folder.names or old[3] != folder.ignored:
            ids[folder.path], more = _reuse(folder, old, limits, wanted)
            size += more
    if wanted:
        _check_room(objects.folder, size, limits)
    with ExitStack() as stack:
        put = stack.enter_context(objects.bulk()) if len(wanted) >= MANY else objects.put
        lead = os.fsencode(root) + b"/"
        for folder, at, name in wanted:
            ids[folder.path][at * 20 : at * 20 + 20] = _save(lead + folder.path + name, put, objects)
    return _assemble(scan, objects, known, ids)._replace(bytes_read=size)


def _entries(names: bytes, stamps: bytes) -> Iterator[tuple[bytes, tuple[int, ...]]]:
    return zip(names.split(b"\0") if names else [], disk.STAMP.iter_unpack(stamps), strict=True)


def _reuse(
    folder: Folder, old: Built | None, limits: Limits, wanted: list[tuple[Folder, int, bytes]]
) -> tuple[bytearray, int]:
    """The ids that are known already. The other files are added to `wanted`, and their size is returned."""
    before = {entry: old[2][at * 20 : at * 20 + 20] for at, entry in enumerate(_entries(*old[:2]))} if old else {}
    ids, total, ignored = bytearray(), 0, set(folder.ignored)
    for at, entry in enumerate(_entries(folder.names, folder.stamps)):
        name, (mode, size, *_) = entry
        most = min(limits.max_ignored_mb, limits.max_file_mb) if name in ignored else limits.max_file_mb
        fits = stat.S_ISLNK(mode) or (stat.S_ISREG(mode) and size <= most * disk.MB)
        oid = before.get(entry, _NOT_SAVED) if fits else _NOT_SAVED
        if fits and oid == _NOT_SAVED:
            wanted.append((folder, at, name))
            total += size
        ids += oid
    return ids, total


def _check_room(store: str, size: int, limits: Limits) -> None:
    needs = f"a snapshot needs up to {max(size / disk.MB, 0.1):.1f} MB"
    if size > limits.quota_mb * disk.MB:
        cure = "ignore the bulky files in .gitignore, or raise quota_mb under [store]"
        raise MechanismFailed("snapshot", f"{needs}, which is over the quota of {limits.quota_mb:g} MB; {cure}")
    if size + _HEADROOM > (free := disk.free_bytes(store)):
        cure = "free some space, or set MULLIGAN_HOME to a folder on another disk"
        state = f"the disk of {store} is nearly full ({free // disk.MB} MB free)"
        raise MechanismFailed("snapshot", f"{needs} and {state}; {cure}")


def _save(path: bytes, put: Callable[[bytes], str], objects: Objects) -> bytes:
    with ExitStack() as stack:
        try:
            status = os.lstat(path)
            if stat.S_ISLNK(status.st_mode):
                data: bytes | None = os.readlink(path)
            else:
                file = stack.enter_context(open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb"))
                data = (file.read() or b"") if status.st_size < _STREAM_FROM else None
        except FileNotFoundError:
            return _GONE
        except OSError:
            return _NOT_SAVED
        try:
            oid = put(data) if data is not None else objects.put_stream(_parts(file, status.st_size), status.st_size)
        except _Unreadable:
            return _NOT_SAVED
    return bytes.fromhex(oid) if oid else _NOT_SAVED


def _parts(file: IO[bytes], size: int) -> Iterator[bytes]:
    try:
        yield from pieces(file, size)
    except OSError as error:
        raise _Unreadable from error


def _assemble(scan: Scan, objects: Objects, known: dict[bytes, Built], ids: dict[bytes, bytearray]) -> Captured:
    built: dict[bytes, Built] = {}
    subtrees: dict[bytes, list[Row]] = {}
    modes, notes = [], {}
    for folder in reversed(scan.folders):
        path, below = folder.path, subtrees.pop(folder.path, [])
        if path in ids:
            result = _build(folder, bytes(ids[path]), below, objects, scan.started)
        elif (result := known[path])[4] != below:
            result = _build(folder, result[2], below, objects, scan.started)
        built[path] = result
        _, _, _, _, _, tree, modes_line, about_files = result
        if tree and folder.parent is not None:
            subtrees.setdefault(folder.parent, []).append((FOLDER, path[len(folder.parent) : -1], tree))
        if modes_line:
            modes.append(modes_line)
        if folder.outputs:
            about_files = {**about_files, "outputs": [os.fsdecode(name) for name in folder.outputs]}
        if about_files or folder.left or folder.mode != 0o755 or not tree:
            notes[os.fsdecode(path)] = {**about_files, "mode": folder.mode, "left": folder.left}
    files = built[b""][5].hex() or objects.put_tree([])
    return Captured(files, ("{" + ",\n".join(modes) + "}").encode(), notes, built)


def _build(folder: Folder, ids: bytes, subtrees: list[Row], objects: Objects, now: int) -> Built:
    rows, stamps, ignored = list(subtrees), bytearray(folder.stamps), set(folder.ignored)
    modes: dict[bytes, int] = {}
    unsaved: dict[str, list[int]] = {}
    for at, (name, (mode, size, modified, changed, _)) in enumerate(_entries(folder.names, folder.stamps)):
        oid = ids[at * 20 : at * 20 + 20]
        if oid in (_NOT_SAVED, _GONE) or not disk.settled(changed, now):
            stamps[at * disk.STAMP.size : (at + 1) * disk.STAMP.size] = disk.UNKNOWN  # look again next time
        if oid == _NOT_SAVED:
            # An edit to it must still show, unless it is the likes of a log or a socket.
            unsaved[os.fsdecode(name)] = [] if name in ignored or not stat.S_ISREG(mode) else [size, modified]
        elif oid != _GONE and stat.S_ISLNK(mode):
            rows.append((LINK, name, oid))
        elif oid != _GONE:
            rows.append((PROGRAM if mode & 0o100 else FILE, name, oid))
            modes[name] = mode & 0o7777
    tree = bytes.fromhex(objects.put_tree(rows)) if rows else b""
    notes = {"ignored": [os.fsdecode(name) for name in folder.ignored], "unsaved": unsaved}
    notes = {key: value for key, value in notes.items() if value}
    return folder.names, bytes(stamps), ids, folder.ignored, subtrees, tree, _modes_line(folder.path, modes), notes


def _modes_line(path: bytes, modes: dict[bytes, int]) -> str:
    """What git's two modes leave out: the folder's commonest permissions, and the files that depart from them."""
    common = Counter(mode & 0o666 for mode in modes.values()).most_common(1)[0][0] if modes else 0o644
    odd = {os.fsdecode(name): mode for name, mode in modes.items() if mode != usual_mode(common, bool(mode & 0o100))}
    return f"{json.dumps(os.fsdecode(path))}: {json.dumps([common, odd])}" if odd or common != 0o644 else ""
