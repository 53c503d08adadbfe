"""Renames that destroy nothing. Between a last look at a file and a plain rename over it, a save could still land."""

import ctypes
import errno
import os
import sys
from functools import cache
from typing import Any

_NO_REPLACE, _EXCHANGE = 1, 2
_NOT_OFFERED = (errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP)


def exchange(folder: int, one: str, other: str) -> bool:
    """False where the system or the disk cannot. Only Linux is asked."""
    return _rename(folder, one, other, _EXCHANGE)


def rename_to_a_free_name(folder: int, old: str, new: str) -> bool:
    """Raises FileExistsError if it is not free. False as for `exchange`."""
    return _rename(folder, old, new, _NO_REPLACE)


def _rename(folder: int, old: str, new: str, flags: int) -> bool:
    if _renameat2() is None:
        return False
    sys.audit("os.rename", old, new, folder, folder)
    if not _renameat2()(folder, os.fsencode(old), folder, os.fsencode(new), flags):
        return True
    if (code := ctypes.get_errno()) in _NOT_OFFERED:
        return False
    raise OSError(code, os.strerror(code), new)


@cache
def _renameat2() -> Any:
    return getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
