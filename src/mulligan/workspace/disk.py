"""Telling that a file has not changed, and writing one so that a kill leaves the old or the new."""

import fcntl
import os
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from operator import attrgetter

MB = 1 << 20
# The change time is what gives an edit away: unlike the size and the modification time, a program cannot set it.
STAMP = struct.Struct("=HqqqQ")
stamp_fields = attrgetter("st_mode", "st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")
UNKNOWN = bytes(STAMP.size)
_SECOND = 10**9


def stamp(status: os.stat_result) -> bytes:
    try:
        return STAMP.pack(*stamp_fields(status))
    except struct.error:  # a modification time centuries away
        return STAMP.pack(status.st_mode, status.st_size, 0, status.st_ctime_ns, status.st_ino)


def settled(changed_ns: int, now_ns: int) -> bool:
    """Whether one more edit would be sure to move the change time. File systems read a clock that ticks coarsely."""
    tick = 2 * _SECOND if _is_coarse(changed_ns) else _SECOND // 40
    return changed_ns + tick < now_ns


def names_settled(changed_ns: int, now_ns: int) -> bool:
    """The same for the names in a folder. On FAT, which its coarse times give away, a rename may not move them."""
    return not _is_coarse(changed_ns) and settled(changed_ns, now_ns)


def _is_coarse(time_ns: int) -> bool:
    return time_ns % (_SECOND // 100) == 0


def read_or_empty(path: str | bytes, *, follow: bool = True) -> bytes:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | (0 if follow else os.O_NOFOLLOW)), "rb") as file:
            return file.read() or b""
    except OSError:
        return b""


def scratch_name(folder: str) -> str:
    return f"{folder}/tmp_{os.urandom(8).hex()}"


def write_whole(path: str, data: bytes, mode: int = 0o600) -> None:
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    staged = scratch_name(folder)
    try:
        with open(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
        os.replace(staged, path)
    except BaseException:
        remove(staged)
        raise


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)


def set_aside(path: str, folder: str) -> str:
    """Remove a small file that no snapshot holds, and keep a copy."""
    kept = f"{folder}/{time.time_ns()}-{os.path.basename(path)}"
    write_whole(kept, read_or_empty(path))
    remove(path)
    return kept


def names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def files_under(folder: str) -> Iterator[str]:
    """Relative paths."""
    for parent, _, names in os.walk(folder):
        lead = f"{parent}/"[len(folder) + 1 :]
        yield from (lead + name for name in names)


def free_bytes(path: str) -> int:
    status = os.statvfs(path)
    return status.f_bavail * status.f_frsize if status.f_blocks else 1 << 62  # some mounts report no sizes at all


@contextmanager
def locked(path: str, *, shared: bool = False, patience: float) -> Iterator[None]:
    """A lock that the kernel drops when its process dies. Raises BlockingIOError when patience runs out."""
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + patience
        while True:
            try:
                fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)
