"""Runs inside a check's Python, from 3.8 on. At its exit, notes each module from another copy of the project."""

import atexit
import os
import sys
from functools import lru_cache

_REPORT, _OWN = os.environ["MULLIGAN_CHECK_STRAYS"], os.environ["MULLIGAN_CHECK_TREE"]
_real = lru_cache(None)(os.path.realpath)


@lru_cache(None)
def _checkout_of(folder: str) -> str:
    if os.path.lexists(os.path.join(folder, ".git")):
        return folder
    return _checkout_of(os.path.dirname(folder)) if os.path.dirname(folder) != folder else ""


def _is_stray(folder: str, file: str) -> bool:
    """Whether it lies in some other checkout, at a place where this task's worktree has code too."""
    if os.path.join(folder, "").startswith(os.path.join(_OWN, "")) or not _checkout_of(folder):
        return False
    path = os.path.join(folder, file)
    twin = os.path.join(_OWN, os.path.relpath(path, _checkout_of(folder)))
    return os.path.isfile(twin) and not os.path.samefile(twin, path) and os.path.getsize(twin) > 0


def _own_import_root(name: str, folder: str, file: str) -> str:
    """The folder of the worktree in which the search for this module would find its twin."""
    root = os.path.normpath(os.path.join(_OWN, os.path.relpath(folder, _checkout_of(folder))))
    for _ in range(name.count(".") + file.startswith("__init__.")):
        root = os.path.dirname(root)
    return root


def _look() -> None:
    for name, module in list(sys.modules.items()):
        if not issubclass(type(module), type(sys)) or name.startswith(("__main__", "sitecustomize", "_mulligan")):
            continue
        path = object.__getattribute__(module, "__dict__").get("__file__")  # which leaves a lazy module unloaded
        if not isinstance(path, str) or f"-packages{os.sep}" in path:
            continue
        folder, file = os.path.split(path)
        if _is_stray(_real(folder), file):
            line = f"{os.path.join(_real(folder), file)}\0{_own_import_root(name, _real(folder), file)}\n"
            with open(_REPORT, "ab") as report:
                report.write(os.fsencode(line))


@atexit.register
def _look_quietly() -> None:
    try:
        _look()
    except Exception:  # a check's output and exit code must stay its own
        return
