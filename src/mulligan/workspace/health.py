"""Checks that the store holds what it should, and that a snapshot and a restore really work."""

import os
import tempfile
import time
from collections.abc import Iterable
from hashlib import sha1
from pathlib import Path

from mulligan.core.errors import MechanismFailed
from mulligan.core.text import counted
from mulligan.git import GitFailed, sealed_git
from mulligan.workspace import disk
from mulligan.workspace.objects import Damaged, pieces
from mulligan.workspace.restore import restore
from mulligan.workspace.store import SnapshotStore


def is_whole(store: SnapshotStore, trees: Iterable[str]) -> bool:
    """Whether every object under these trees is there."""
    try:
        sealed_git(store.objects.folder).run(
            "rev-list", "--objects", "--quiet", "--stdin", stdin="\n".join(trees).encode()
        )
    except GitFailed:
        return False
    return True


def check_store(store: SnapshotStore) -> None:
    """Reads what was written since the last check. Damage is reported once, and cleared away so that work can go on."""
    started, marker = time.time_ns(), f"{store.folder}/checked"
    text = disk.read_or_empty(marker)
    since = int(text) - 2 * 10**9 if text.isdigit() and int(text) <= started else 0
    folder = f"{store.objects.folder}/objects"
    recent = [name for name in disk.files_under(folder) if _changed_since(f"{folder}/{name}", since)]
    damaged = [name for name in recent if not _is_sound(store, name)]
    for name in damaged:
        os.makedirs(f"{store.folder}/set-aside", exist_ok=True)
        os.replace(f"{folder}/{name}", f"{store.folder}/set-aside/{name.replace('/', '-')}")
    store.objects.close()
    cache = store.cache()
    if damaged or (cache.snapshot and not is_whole(store, [cache.snapshot, cache.spares])):
        store.forget_cache()
        found = f"held {counted(len(damaged), 'corrupt file')}, now set aside" if damaged else "has lost objects"
        cure = "earlier snapshots may be incomplete, and new ones will be whole, so try again"
        raise MechanismFailed("snapshot", f"the snapshot store {store.objects.folder} {found}; {cure}")
    disk.write_whole(marker, b"%d" % started)


def round_trip(store: SnapshotStore) -> None:
    """On scratch files beside the store, so on the same disk and under the same permissions."""
    files = {"edited": b"one\r\n\0\xff", "folder/deleted": b"two"}
    with tempfile.TemporaryDirectory(prefix="tmp_", dir=store.folder) as scratch:
        root = Path(scratch, "files")
        (root / "folder").mkdir(parents=True)
        (root / ".git").mkdir()
        (root / ".git" / "HEAD").touch()  # so that no repository further up is taken for its own
        for name, data in files.items():
            (root / name).write_bytes(data)
        trial = SnapshotStore(os.path.realpath(root), f"{scratch}/store", store.limits)
        with trial.opened("snapshot"):
            first = trial.take("probe", None)
            if not is_whole(trial, [first.id]):
                raise Damaged("git cannot read a snapshot that was just taken")
        (root / "edited").write_bytes(b"ONE\r\n\0\xff")
        (root / "folder/deleted").rename(root / "added")
        with trial.opened("restore"):
            restore(trial, first.id, "probe", first.id, None, False)
        trial.objects.close()
        found = {name: (root / name).read_bytes() for name in disk.files_under(str(root)) if name != ".git/HEAD"}
    if found != files:
        problem = "a trial restore reported success and left other bytes"
        raise MechanismFailed("restore", f"{problem}; check the disk of {store.folder}", phantom=True)


def _changed_since(path: str, since: int) -> bool:
    try:
        return os.lstat(path).st_ctime_ns >= since
    except FileNotFoundError:  # another process's temporary file
        return False


def _is_sound(store: SnapshotStore, name: str) -> bool:
    if name.startswith("pack/pack-") and name.endswith((".pack", ".idx")):
        with open(f"{store.objects.folder}/objects/{name}", "rb") as file:  # each ends in the digest of the rest
            digest = sha1()
            for piece in pieces(file, os.fstat(file.fileno()).st_size - 20):
                digest.update(piece)
            return digest.digest() == file.read()
    if len(oid := name.replace("/", "")) == 40:
        try:
            store.objects.check(oid)
        except Damaged:
            return False
    return True
