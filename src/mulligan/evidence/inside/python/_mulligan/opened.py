"""Notes which of the project's files are read as data, and by which of its code."""

from __future__ import annotations

import os
import sys
from os.path import abspath

from .project import in_project

_ROOT = os.path.join(os.environ.get("MULLIGAN_CHECK_ROOT", os.devnull), "")
_MOST = 2000
_open, _write, _close, _fsdecode = os.open, os.write, os.close, os.fsdecode  # tests may replace these
_seen: set[tuple[str, str]] = set()


def watch(report: str) -> None:
    def hear(event: str, arguments: tuple[object, ...]) -> None:
        if event == "open" and len(_seen) < _MOST:
            try:  # noqa: SIM105 (contextlib would add to the start of every Python)
                _note(report, *arguments)
            except Exception:  # it would be raised from the project's own `open`
                pass

    sys.addaudithook(hear)


def _note(report: str, name: object, mode: object = None, flags: object = 0) -> None:
    is_for_writing = isinstance(flags, int) and flags & (os.O_WRONLY | os.O_RDWR)
    if is_for_writing or not isinstance(name, (str, bytes, os.PathLike)):
        return
    path = abspath(_fsdecode(name))
    if not path.startswith(_ROOT) or path.endswith((".py", ".pyc")) or not in_project(path):
        return
    reader = _nearest_own_code()
    if reader and (path, reader) not in _seen:
        _seen.add((path, reader))
        file = _open(report, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        _write(file, f"{path[len(_ROOT) :]}\t{reader[len(_ROOT) :]}\n".encode(errors="replace"))
        _close(file)


def _nearest_own_code() -> str:
    frame = sys._getframe().f_back
    while frame is not None:
        path = frame.f_code.co_filename
        if path.endswith(".py") and abspath(path).startswith(_ROOT) and in_project(path):
            return abspath(path)
        frame = frame.f_back
    return ""
