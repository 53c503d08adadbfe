"""One workspace's store, and taking a snapshot into it.

git/     the objects: files, folders and snapshots
mirror/  links to the user's own git objects
owners/  for each run or conversation, a line per snapshot: its id, and that of its spare parts for git
cache    what the last snapshot saw, by stamp; losing it costs only time
writing  what a restore is writing just now, or was when it was cut short
"""

import json
import marshal
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha1
from typing import Any, NamedTuple

from mulligan.core.errors import MechanismFailed
from mulligan.git import GitFailed
from mulligan.workspace import disk
from mulligan.workspace.capture import Built, capture
from mulligan.workspace.limits import Limits
from mulligan.workspace.manifest import FORMAT, Manifest, unsaved_paths, unsaved_source
from mulligan.workspace.mirror import Mirror, lend_packs
from mulligan.workspace.objects import FILE, FOLDER, Damaged, Objects
from mulligan.workspace.repository import GitState, Recorder, repository_at, saved_objects
from mulligan.workspace.rules import FrozenRules, LiveRules, Rules
from mulligan.workspace.scan import Scan, Sorted

WRITING = "writing"
_PATIENCE = 300.0
_CACHE_LAYOUT = 1
_OWNER_LINE = re.compile(r"([0-9a-f]{40}) ([0-9a-f]{40})\n")


class Snapshot(NamedTuple):
    id: str  # everything; the same state gives the same id
    tree: str  # file contents and modes alone
    unsaved: tuple[str, ...]  # too large or unreadable; a folder ends in a slash


class Restored(NamedTuple):
    saved: str  # the snapshot that was taken first
    snapshot: Snapshot  # the state afterwards
    paths: tuple[str, ...]
    notes: tuple[str, ...]
    left: tuple[str, ...] = ()  # paths that still differ, because one side of them was never saved
    moves_git: bool = False  # whether HEAD, a branch, the index or the stash had to go back


# Hears of the snapshot that a restore took first, and of the id that each path is to get: empty for none.
Witness = Callable[[str, dict[str, str]], None]


class Cache(NamedTuple):
    key: str
    packs: dict[str, int]
    snapshot: str
    spares: str
    sorted: dict[bytes, Sorted]
    built: dict[bytes, Built]
    repositories: dict[str, tuple[bytes, bytes, str]]


class SnapshotStore:
    def __init__(self, root: str, folder: str, limits: Limits) -> None:
        self.root, self.folder, self.limits = root, folder, limits
        self.objects = Objects(f"{folder}/git")
        self.mirror = Mirror(f"{folder}/mirror", limits.quota_mb * disk.MB / 4)
        self.grown = 0  # at most this many bytes, by the changes that this process has saved

    @contextmanager
    def opened(self, mechanism: str, *, alone: bool = False) -> Iterator[None]:
        """Any number may add to the store at once. Whoever removes from it must be alone."""
        with self.failures(mechanism):
            make_private(self.folder)
            with disk.locked(f"{self.folder}/lock", shared=not alone, patience=_PATIENCE):
                self.objects.prepare()
                yield

    @contextmanager
    def failures(self, mechanism: str) -> Iterator[None]:
        try:
            yield
        except Damaged as error:
            raise error.as_failure(mechanism, self.objects.folder) from None
        except BlockingIOError:
            problem = f"another process has held {self.folder}/lock for {_PATIENCE:g} seconds"
            raise MechanismFailed(mechanism, f"{problem}; end it and try again") from None
        except OSError as error:
            where = os.fsdecode(error.filename) if isinstance(error.filename, str | bytes) else self.folder
            cure = "check that it exists, that it is writable and that its disk has room"
            raise MechanismFailed(mechanism, f"the {mechanism} failed at {where}: {error.strerror}; {cure}") from None
        except GitFailed as error:
            cure = f"check the free space and the permissions of {self.folder} and of the repository"
            raise MechanismFailed(mechanism, f"the {mechanism} failed ({error}); {cure}") from None

    def take(self, owner: str, first: str | None) -> Snapshot:
        """The store must be open."""
        cache = self.cache()
        recorder = Recorder(self.objects, self.mirror, cache.repositories)
        rules: Rules = FrozenRules(Manifest(self.objects, first)) if first else LiveRules(self.root, recorder.tracked)
        if rules.repository and not cache.snapshot:
            lend_packs(f"{rules.repository.common}/objects", self.objects.folder)
        scan = Scan(self.root, rules, self.limits, cache.sorted).run()
        captured = capture(self.root, scan, self.objects, self.limits, cache.built)
        self.grown += captured.bytes_read if cache.snapshot else 0

        records = {"": recorder.record(rules.repository)} if rules.repository else {}
        for path in (os.fsdecode(folder.path) for folder in scan.folders if folder.has_git):
            if path not in records and (found := repository_at(f"{self.root}/{path}"[:-1])):
                records[path] = recorder.record(found)
        states = {path: record.state for path, record in records.items()}
        parts = {b"format": FORMAT, b"modes": captured.modes, b"rules": rules.stored()}
        parts |= {b"notes": _json(captured.notes), b"git": _json(states)}
        rows = [(FILE, name, bytes.fromhex(self.objects.put(data))) for name, data in parts.items()]
        snapshot = self.objects.put_tree([*rows, (FOLDER, b"files", bytes.fromhex(captured.files))])
        spares = self._put_spares(records)
        self._own(owner, snapshot, spares)

        fresh = Cache(cache.key, self._packs(), snapshot, spares, scan.sorted, captured.built, recorder.seen)
        if fresh != cache:
            data = marshal.dumps(tuple(fresh))
            disk.write_whole(f"{self.folder}/cache", zlib.crc32(data).to_bytes(4) + data)
        tree = sha1(captured.files.encode() + captured.modes + _json(unsaved_source(captured.notes))).hexdigest()
        return Snapshot(snapshot, tree, unsaved_paths(captured.notes))

    def cache(self) -> Cache:
        """Empty unless it is whole, was made under the same limits, and the store still looks as it did then."""
        key = f"{_CACHE_LAYOUT} {marshal.version} {self.limits}"
        data = memoryview(disk.read_or_empty(f"{self.folder}/cache"))
        if data and data[:4] == zlib.crc32(data[4:]).to_bytes(4):
            with suppress(ValueError, TypeError, EOFError, Damaged):
                cache = Cache(*marshal.loads(data[4:]))
                if cache.key == key and cache.packs.items() <= self._packs().items():
                    self.objects.check(cache.snapshot)
                    return cache
        return Cache(key, {}, "", "", {}, {}, {})

    def forget_cache(self) -> None:
        disk.remove(f"{self.folder}/cache")

    def owner_file(self, owner: str) -> str:
        plain = re.fullmatch(r"\w[\w.-]{0,99}", owner, re.ASCII)
        return f"{self.folder}/owners/{owner if plain else sha1(ascii(owner).encode()).hexdigest()}"

    def owner_files(self) -> list[str]:
        return [f"{self.folder}/owners/{name}" for name in sorted(disk.names_in(f"{self.folder}/owners"))]

    def records(self, manifest: Manifest, owner: str, *, latest: bool = False) -> dict[str, GitState]:
        """Each repository of a snapshot, as it was when this owner, or else any, first (or last) took it."""
        for path in (self.owner_file(owner), *self.owner_files()):
            for snapshot, oid in owned(path)[:: -1 if latest else 1]:
                if snapshot == manifest.id:
                    spares = self.spares(oid)
                    return {name: GitState(state, spares[name]) for name, state in manifest.repositories.items()}
        raise Damaged(f"no run owns snapshot {manifest.id[:12]}")

    def spares(self, tree: str) -> dict[str, dict[str, Any]]:
        about = next(oid for _, name, oid in self.objects.read_tree(tree) if name == b"about")
        return dict(json.loads(self.objects.read(about.hex())))

    def _put_spares(self, records: dict[str, GitState]) -> str:
        """A tree that also names every object in the records, so that they are kept as long as it is."""
        about = self.objects.put(_json({path: record.spares for path, record in records.items()}))
        named = {oid.encode(): oid for record in records.values() for oid in saved_objects(record)} | {b"about": about}
        return self.objects.put_tree((FILE, name, bytes.fromhex(oid)) for name, oid in named.items())

    def _own(self, owner: str, snapshot: str, spares: str) -> None:
        line = f"{snapshot} {spares}\n".encode()
        os.makedirs(f"{self.folder}/owners", exist_ok=True)
        with open(self.owner_file(owner), "a+b") as file:
            if os.pread(file.fileno(), len(line), max(0, file.tell() - len(line))) != line:
                file.write(line)
            os.utime(file.fileno())

    def _packs(self) -> dict[str, int]:
        folder, sizes = f"{self.objects.folder}/objects/pack", {}
        for name in disk.names_in(folder):
            if name.startswith("pack-") and name.endswith((".pack", ".idx")):
                sizes[name] = os.stat(f"{folder}/{name}").st_size
        return sizes


def owned(owner_file: str) -> list[tuple[str, str]]:
    """Oldest first. A line cut short by a full disk is passed over."""
    return _OWNER_LINE.findall(disk.read_or_empty(owner_file).decode(errors="replace"))


def make_private(folder: str) -> None:
    """Unlike `os.makedirs`, closes every folder that it creates to other users."""
    if not os.path.isdir(folder):
        make_private(os.path.dirname(folder))
        try:
            os.mkdir(folder, 0o700)
        except FileExistsError:
            if not os.path.isdir(folder):
                raise


def _json(value: object) -> bytes:
    return json.dumps(value, sort_keys=True).encode()
