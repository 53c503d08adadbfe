"""The journal's SQLite file. Anything wrong with it is a `MechanismFailed`, never an empty history."""

import contextlib
import fcntl
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import msgspec

from mulligan import sqlite
from mulligan.core.errors import MechanismFailed, UsageError
from mulligan.core.spec import FORMAT_VERSION
from mulligan.journal import stats

# A breaker's numbers are stored twice, in its row and in the index, so that damage to either shows.
_SCHEMA = f"""
PRAGMA auto_vacuum=FULL;
PRAGMA user_version={FORMAT_VERSION};
BEGIN;
CREATE TABLE runs (
    id TEXT PRIMARY KEY, workspace TEXT NOT NULL, front TEXT NOT NULL, task TEXT NOT NULL, status TEXT NOT NULL,
    attempts INTEGER NOT NULL, started REAL NOT NULL, deadline REAL, seq INTEGER NOT NULL, updated REAL NOT NULL,
    pruned INTEGER NOT NULL
);
CREATE INDEX runs_by_workspace ON runs (workspace);
CREATE INDEX runs_by_status ON runs (status);
CREATE TABLE events (
    run TEXT NOT NULL, seq INTEGER NOT NULL, event BLOB NOT NULL, effects BLOB NOT NULL, PRIMARY KEY (run, seq)
);
CREATE TABLE blobs (run TEXT NOT NULL, key TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (run, key));
CREATE TABLE breakers (
    agent TEXT PRIMARY KEY, failures INTEGER NOT NULL, opened REAL NOT NULL, held_until REAL NOT NULL
);
CREATE INDEX breakers_again ON breakers (agent, failures, opened, held_until);
{stats.SCHEMA};
COMMIT;
PRAGMA journal_mode=WAL;
"""


class Database:
    def __init__(self, home: Path) -> None:
        self.path = home / "journal.db"
        with self._guarded(), contextlib.ExitStack() as on_failure:
            if not self.path.exists():
                _create(self.path)
            self._inode = self.path.stat().st_ino
            self._refusal = ""
            try:
                self._db, version = _connect(self.path)
            except sqlite3.OperationalError as error:
                if sqlite.cause_of(error) != "machine":
                    raise
                # Even a reader needs room beside the file, and a full or read-only disk is when `show` matters most.
                self._db, version = _connect(self.path, immutable=True)
                self._refusal = str(error)
            on_failure.callback(self._db.close)
            if version > FORMAT_VERSION:
                raise UsageError(
                    f"{self.path} has format version {version}, and this Mulligan reads up to {FORMAT_VERSION}; "
                    "upgrade Mulligan"
                )
            if version < 1:
                raise self.corrupt("it has been emptied")
            on_failure.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def corrupt(self, problem: object) -> MechanismFailed:
        cure = f"move it aside to start a new one (the patches in {self.path.parent / 'runs'} and the snapshots stay)"
        return MechanismFailed("journal", f"{self.path} is corrupt: {problem}; {cure}")

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            cause = sqlite.cause_of(error)
            if cause == "busy":
                problem = f"another process has kept {self.path} locked for {sqlite.BUSY_SECONDS} seconds"
                raise MechanismFailed("journal", f"{problem}; end it and try again") from None
            if cause == "damage":
                raise self.corrupt(error) from None
            cure = "check its disk space and permissions, or set MULLIGAN_HOME to another folder"
            raise MechanismFailed("journal", f"cannot use {self.path}: {error}; {cure}") from None
        except (zlib.error, msgspec.DecodeError, json.JSONDecodeError, UnicodeDecodeError) as error:
            raise self.corrupt(error) from None

    @contextlib.contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, alone among all processes."""
        with self._guarded():
            # SQLite would go on writing to a deleted file and call it success.
            if not self.path.exists() or self.path.stat().st_ino != self._inode:
                raise MechanismFailed("journal", f"{self.path} was deleted or replaced while it was in use")
            if self._refusal:
                raise OSError(self._refusal)
            with sqlite.transaction(self._db):
                yield self._db
        # SQLite drops a damaged log without a word, and with it the attempts that only the log had counted.
        with contextlib.suppress(sqlite3.Error):
            self._db.execute("PRAGMA wal_checkpoint(PASSIVE)")

    @contextlib.contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._guarded():
            yield self._db

    def audit(self, table: str = "") -> None:
        """Read one table, or the whole file. With a damaged index a look-up finds nothing, and reports no error."""
        with self.reading() as db:
            found = db.execute(f"PRAGMA integrity_check({table or 1})").fetchone()[0]
        if found != "ok":
            raise self.corrupt(found)


def _connect(path: Path, *, immutable: bool = False) -> tuple[sqlite3.Connection, int]:
    """With the file's format version."""
    db = sqlite.connect(path, immutable=immutable)
    try:
        return db, sqlite.format_of(db)
    except BaseException:
        db.close()
        raise


def _create(path: Path) -> None:
    """The file appears whole, so one without tables has been damaged and is never taken for new."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with contextlib.ExitStack() as stack:
        folder = os.open(path.parent, os.O_RDONLY)
        stack.callback(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX)
        if path.exists():
            return
        staged = path.with_suffix(".new")
        # The log of a journal that was moved aside would be replayed into this one.
        for stale in (*path.parent.glob(f"{staged.name}*"), Path(f"{path}-wal"), Path(f"{path}-shm")):
            stale.unlink(missing_ok=True)
        sqlite.touch_private(staged)
        with contextlib.closing(sqlite.connect(staged)) as db:
            db.executescript(_SCHEMA)
        staged.rename(path)
