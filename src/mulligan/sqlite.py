"""The one place that opens SQLite: for the journal, the failure memory, the hooks' records and coverage files."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

Path = str | os.PathLike[str]

BUSY_SECONDS = 30  # how long to wait for another process's lock
_OF_THE_MACHINE = {
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
}


def touch_private(path: Path) -> None:
    """Make the file and its folder for this user alone, if they are missing. SQLite would let others read them."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))


def connect(path: Path, *, immutable: bool = False) -> sqlite3.Connection:
    """To a file that exists. An `immutable` one is only read, with no lock and nothing written beside it."""
    escaped = os.path.abspath(path).replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    uri = f"file://{escaped}?{'immutable=1' if immutable else 'mode=rw'}"
    return sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """All of the block's writes or none, alone among all processes."""
    try:
        db.execute("BEGIN IMMEDIATE")
        yield
        db.execute("COMMIT")
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")


def format_of(db: sqlite3.Connection) -> int:
    """Zero for a new file."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def create_tables(db: sqlite3.Connection, statements: Iterable[str], format: int) -> None:
    """In a new file. Several processes may try at once, and only the first does it."""
    with transaction(db):
        if format_of(db) == 0:
            for statement in (*statements, f"PRAGMA user_version={format}"):
                db.execute(statement)


def cause_of(error: Exception) -> Literal["busy", "machine", "damage"]:
    """Whether another process holds the file, the disk or a permission is in the way, or the file itself is bad."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_BUSY:
        return "busy"
    return "machine" if isinstance(error, OSError) or code in _OF_THE_MACHINE else "damage"
