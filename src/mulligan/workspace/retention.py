"""Keeps a store within its quota and its retention. Snapshots go an owner at a time, the longest unused first."""

import os
import shutil
import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

from mulligan.git import sealed_git
from mulligan.workspace import disk
from mulligan.workspace.health import is_whole
from mulligan.workspace.limits import Limits
from mulligan.workspace.store import SnapshotStore, owned

_DAY = 86400
_LEFT_BEHIND = 3600  # seconds, after which a temporary file is taken for that of a killed process


def prune(store: SnapshotStore, keep: Collection[str]) -> None:
    """The store must be open, and to nobody else."""
    needed = {store.owner_file(owner) for owner in keep}
    others = sorted((path for path in store.owner_files() if path not in needed), key=os.path.getmtime)
    oldest = time.time() - store.limits.retention_days * _DAY
    expired = [path for path in others if os.path.getmtime(path) < oldest]
    others = others[len(expired) :]
    for name in disk.names_in(f"{store.folder}/set-aside"):
        if os.lstat(path := f"{store.folder}/set-aside/{name}").st_ctime < oldest:
            disk.remove(path)
    _drop_temporary_files(store)
    quota = store.limits.quota_mb * disk.MB
    if expired or size(store.folder) > quota:
        _drop(store, expired, others)
    count = 1
    while others and size(store.folder) > quota:
        _drop(store, others[:count], others[count:])
        others, count = others[count:], count * 2  # every round rewrites the store, so there must be few


def keep_only(store: SnapshotStore, owner: str, snapshots: Collection[str]) -> None:
    """From now on the owner holds these snapshots, whoever took them, and no others."""
    lines = {snapshot: spares for path in store.owner_files() for snapshot, spares in owned(path)}
    kept = (f"{snapshot} {spares}\n" for snapshot, spares in lines.items() if snapshot in snapshots)
    disk.write_whole(store.owner_file(owner), "".join(kept).encode())


def prune_orphan(store: SnapshotStore, keep: Collection[str]) -> None:
    """The store of a workspace that was deleted, which no run will ever come back to prune."""
    # The limits at hand are another project's, so they may lengthen the wait and not shorten it.
    oldest = time.time() - max(store.limits.retention_days, Limits().retention_days) * _DAY
    needed = {store.owner_file(owner) for owner in keep}
    with suppress(OSError), disk.locked(f"{store.folder}/lock", patience=0):
        if not any(path in needed or os.path.getmtime(path) >= oldest for path in store.owner_files()):
            shutil.rmtree(store.folder)


def size(folder: str) -> int:
    """The bytes that deleting it would free: a file that the user's repository also names costs nothing."""
    total, names = 0, Counter[int]()
    for name in disk.files_under(folder):
        with suppress(FileNotFoundError):
            status = os.lstat(f"{folder}/{name}")
            names[status.st_ino] += 1
            total += status.st_blocks * 512 if names[status.st_ino] == status.st_nlink else 0
    return total


def _drop_temporary_files(store: SnapshotStore) -> None:
    for parent, folders, files in os.walk(store.folder):
        if parent.endswith("/owners"):
            continue
        for name in [*folders, *files]:
            path = f"{parent}/{name}"
            if name.startswith(("tmp_", "fast_import_crash")) and os.lstat(path).st_mtime < time.time() - _LEFT_BEHIND:
                shutil.rmtree(path) if name in folders else disk.remove(path)


def _drop(store: SnapshotStore, owners: list[str], expendable: list[str]) -> None:
    """Forget these owners, pack all that the others need, and only then delete the rest."""
    for path in owners:
        disk.remove(path)
    if not is_whole(store, _trees(store.owner_files())):  # git would refuse to pack, now and at every later try
        for path in expendable:
            if not is_whole(store, _trees([path])):
                disk.remove(path)
    trees, folder = _trees(store.owner_files()), f"{store.objects.folder}/objects"
    spares = {oid for path in store.owner_files() for _, oid in owned(path)}
    lists = {each["objects"] for oid in spares for each in store.spares(oid).values()}
    mirrored = {name for oid in lists for name in store.objects.read(oid).decode().split()}
    pack = "none"
    if trees:
        command = ("pack-objects", "--revs", "-q", "--window=0", "--delta-base-offset", f"{folder}/pack/pack")
        pack = sealed_git(store.objects.folder).text(*command, stdin="\n".join(trees).encode())
    store.forget_cache()
    store.objects.close()
    for name in list(disk.files_under(folder)):
        if not name.startswith(f"pack/pack-{pack}."):
            disk.remove(f"{folder}/{name}")
    for name in set(disk.files_under(store.mirror.folder)) - mirrored:
        disk.remove(f"{store.mirror.folder}/{name}")


def _trees(owner_files: list[str]) -> list[str]:
    return sorted({oid for path in owner_files for line in owned(path) for oid in line})
