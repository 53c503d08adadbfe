"""Writes the report of one run of one runner: a JSON event a line, each on disk at once."""

from __future__ import annotations

import os
import time
from json import dumps
from os import getpid, write
from typing import Any

REPORTS = "MULLIGAN_CHECK_REPORTS"
ROOT = os.environ.get("MULLIGAN_CHECK_ROOT", os.sep)
LONGEST_MESSAGE = 8000
_open, _close = os.open, os.close  # tests may replace these
listeners: list[Any] = []  # each is called with the id of a test that begins in this process


def announce(test: str) -> None:
    for listener in listeners:
        listener(test)


class EventLog:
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
        self.add("result", id=test, outcome=outcome, message=_shortened(message), **fields)

    def end(self, *, idle: bool = False) -> None:
        """`idle` says that the runner was asked for something other than running tests."""
        self.add("end", idle=idle)
        os.environ[REPORTS] = os.path.dirname(self.path)


def _shortened(message: str) -> str:
    """Keeps both ends, and no part of a word: half of a secret would not be recognised and masked."""
    if len(message) <= LONGEST_MESSAGE:
        return message
    half = LONGEST_MESSAGE // 2
    start, end = message[:half].rsplit(None, 1)[:-1], message[-half:].split(None, 1)[1:]
    return " ".join([*(start or [message[:half]]), "...", *end])


def claim(runner: str) -> EventLog | None:
    """Start a report, unless this runner was started by another's tests: the outer one holds the variable."""
    folder = os.environ.pop(REPORTS, "")
    if not os.path.isdir(folder):
        return None
    record = EventLog(os.path.join(folder, f"{time.time_ns()}-{getpid()}.jsonl"))
    record.add("start", runner=runner)
    return record


def relative(path: Any) -> str:
    """From the project's root, if it lies within."""
    for full in (os.path.abspath(path), os.path.realpath(path)):
        if full == ROOT or full.startswith(os.path.join(ROOT, "")):
            return os.path.relpath(full, ROOT)
    return str(path)
