"""The end of the session that a CLI saves as it goes, for what its events leave out."""

import json
import os

from mulligan.hook.call import Table

_TAIL = 1 << 18  # bytes


def last_lines(path: str) -> list[bytes]:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL))
            return file.read(_TAIL).split(b"\n")
    except (OSError, ValueError):
        return []


def records_with(word: str, lines: list[bytes]) -> list[Table]:
    """Only the lines that hold this word are parsed."""
    wanted = word.encode(errors="replace")
    return [record_in(line) for line in lines if wanted in line]


def record_in(line: bytes) -> Table:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}
