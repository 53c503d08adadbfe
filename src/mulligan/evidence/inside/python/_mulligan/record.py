"""Writes the report of one run of one runner: a JSON event a line, each on disk at once."""

from __future__ import annotations

import os
import time
from json import dumps
from os import getpid, write
from typing import Any

from .startup import in_project

REPORTS = "MULLIGAN_CHECK_REPORTS"
ROOT = os.environ.get("MULLIGAN_CHECK_ROOT", os.sep)
LONGEST_MESSAGE = 8000
_open, _close = os.open, os.close  # tests may replace these


class Record:
    def __init__(self, path: str) -> None:
        self.path = path
        self._pid = getpid()

    def add(self, event: str, **fields: Any) -> None:
        if getpid() != self._pid:  # a test forked, and the child unwinds through the runner
            return
        file = _open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            write(file, dumps({"event": event, **fields}, ensure_ascii=False).encode(errors="replace") + b"\n")
        finally:
            _close(file)

    def result(self, test: str, outcome: str, message: str = "", **fields: Any) -> None:
        self.add("result", id=test, outcome=outcome, message=message[:LONGEST_MESSAGE], **fields)

    def end(self, *, idle: bool = False) -> None:
        """`idle` says that the runner was asked for something other than running tests."""
        self.add("end", idle=idle)
        os.environ[REPORTS] = os.path.dirname(self.path)


def claim(runner: str) -> Record | None:
    """Start a report, unless this runner was started by another's tests: the outer one holds the variable."""
    folder = os.environ.pop(REPORTS, "")
    if not os.path.isdir(folder):
        return None
    record = Record(os.path.join(folder, f"{time.time_ns()}-{getpid()}.jsonl"))
    record.add("start", runner=runner)
    return record


def relative(path: Any) -> str:
    """From the project's root, if it lies within."""
    for full in (os.path.abspath(path), os.path.realpath(path)):
        if full == ROOT or full.startswith(os.path.join(ROOT, "")):
            return os.path.relpath(full, ROOT)
    return str(path)


def project_frames(error: BaseException) -> list[tuple[str, int]]:
    """The places in the project that an exception passed through, outermost first."""
    places = []
    trace = error.__traceback__
    while trace:
        places.append((trace.tb_frame.f_code.co_filename, trace.tb_lineno))
        trace = trace.tb_next
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno or 0))
    return [(relative(path), line or 0) for path, line in places if not path.startswith("<") and in_project(path)]


def describe(error: BaseException) -> dict[str, Any]:
    """The message, path and line of a failure."""
    path, line = (project_frames(error) or [("", 0)])[-1]
    try:
        message = f"{type(error).__name__}: {error}"
    except Exception:
        message = type(error).__name__
    cause = error.__cause__
    if isinstance(cause, (OSError, ImportError)) and str(cause) not in message:
        message += f"\ncaused by {type(cause).__name__}: {cause}"
    if isinstance(error, FileNotFoundError) and _innermost(error) == "_execute_child":
        message += f"\nFileNotFoundError: no program named {error.filename!r}"  # the first line fits a data file too
    return {"message": message, "path": path, "line": line}


def _innermost(error: BaseException) -> str:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    return trace.tb_frame.f_code.co_name if trace else ""
