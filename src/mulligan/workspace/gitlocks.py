"""Git's lock files outlive a git that was killed, as an agent's is at a timeout. They must not block every restore."""

import os
import time
from collections.abc import Iterable

from mulligan.core.errors import MechanismFailed
from mulligan.workspace import disk
from mulligan.workspace.repository import Repository

_GRACE = 1.0  # an editor's built-in git holds a lock for less, and may be out of sight
_PATIENCE = 5.0


def clear_stale_locks(repository: Repository, refs: Iterable[str], keep_in: str) -> list[str]:
    """Wait for the locks that a process holds, and set aside the others. Returns notes."""
    paths = [f"{repository.private}/{name}.lock" for name in ("index", "HEAD")]
    paths += [f"{repository.common}/{name}.lock" for name in ("packed-refs", "reftable/tables.list", *refs)]
    notes = []
    for path in paths:
        started = time.monotonic()
        while (age := _age(path)) is not None:
            waited = time.monotonic() - started
            holder = _holder(repository, path) if max(age, waited) >= _GRACE else "a process"
            if holder is None:
                kept = disk.set_aside(path, keep_in)
                notes.append(f"No running git holds {path}, so that stale lock was moved to {kept}.")
            elif waited > _PATIENCE:
                cure = "nothing was changed, so let it finish or end it, and try again"
                raise MechanismFailed("restore", f"{path} is held by {holder}; {cure}")
            else:
                time.sleep(0.2)
    return notes


def _age(path: str) -> float | None:
    try:
        return time.time() - os.lstat(path).st_mtime
    except OSError:
        return None


def _holder(repository: Repository, lock: str) -> str | None:
    """`git commit` closes its lock while the editor is open, so any git at work in the repository counts."""
    import psutil

    for process in psutil.process_iter():
        try:
            name, folder = process.name(), f"{process.cwd()}/"
            if process.pid == os.getpid() or not folder.startswith((f"{repository.top}/", f"{repository.common}/")):
                continue
            idle = not {"cat-file", "fsmonitor--daemon"}.isdisjoint(process.cmdline())
            if (name == "git" and not idle) or any(file.path == lock for file in process.open_files()):
                return f"{name} (process {process.pid})"
        except psutil.Error:
            continue
    return None
