"""What the hooks remember between processes: `hooks.db` in the state folder."""

import fcntl
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from mulligan import sqlite
from mulligan.config import state_home
from mulligan.core.errors import MechanismFailed, UsageError

FORMAT = 1
_SCHEMA = """
CREATE TABLE records (kind TEXT, key TEXT, at REAL NOT NULL, data BLOB NOT NULL, PRIMARY KEY (kind, key));
CREATE TABLE events (
    at REAL NOT NULL, workspace TEXT NOT NULL, agent TEXT NOT NULL, session TEXT NOT NULL, kind TEXT NOT NULL,
    detail TEXT NOT NULL
);
CREATE INDEX events_by_place ON events (workspace, agent, kind, at)
"""


def storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


class Store:
    """Records by kind and key, and a log of events. Writes wait for `save`, which makes them in one transaction."""

    def __init__(self) -> None:
        self.home = state_home()
        self.path = f"{self.home}/hooks.db"
        self._records: dict[tuple[str, str], bytes | None] = {}
        self._events: list[tuple[str, ...]] = []
        with self._guarded():
            sqlite.touch_private(self.path)
            self._db = sqlite.connect(self.path)
            self._db.execute("PRAGMA synchronous=NORMAL")
            if (version := sqlite.format_of(self._db)) == 0:
                sqlite.create_tables(self._db, _SCHEMA.split(";"), FORMAT)
        if version > FORMAT:
            raise UsageError(f"{self.path} has format version {version}, and this reads {FORMAT}; upgrade Mulligan")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            cure = "check its disk space and permissions, or set MULLIGAN_HOME to another folder"
            raise MechanismFailed("journal", f"cannot use {self.path}: {error}; {cure}") from None
        except (sqlite3.Error, zlib.error) as error:
            raise MechanismFailed("journal", f"{self.path} is corrupt: {error}; delete it to start a new one") from None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._guarded(), sqlite.transaction(self._db):
            yield

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._guarded():
            return self._db.execute(query, values).fetchall()

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Parallel tool calls and subagents of one conversation take turns. The lock dies with its process."""
        with self._guarded():
            os.makedirs(f"{self.home}/hooks", mode=0o700, exist_ok=True)
            descriptor = os.open(f"{self.home}/hooks/{name}.lock", os.O_CREAT | os.O_RDONLY, 0o600)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            os.utime(descriptor)
        try:
            yield
        finally:
            os.close(descriptor)

    def get(self, kind: str, key: str) -> bytes | None:
        if (kind, storable(key)) in self._records:
            return self._records[kind, storable(key)]
        rows = self._rows("SELECT data FROM records WHERE kind = ? AND key = ?", kind, storable(key))
        with self._guarded():  # zlib's checksum turns a damaged count into an error
            return zlib.decompress(rows[0][0]) if rows else None

    def put(self, kind: str, key: str, data: bytes | None) -> None:
        self._records[kind, storable(key)] = data

    def recall(self, kind: str, key: str) -> Any:
        return json.loads(self.get(kind, key) or b"null")

    def keep(self, kind: str, key: str, value: object) -> None:
        self.put(kind, key, json.dumps(value, separators=(",", ":")).encode())

    def since(self, kind: str, moment: float) -> dict[str, Any]:
        """The records of a kind that were kept after this moment, oldest first. Those still to be saved are last."""
        rows = self._rows("SELECT key FROM records WHERE kind = ? AND at > ? ORDER BY at, rowid", kind, moment)
        unsaved = [key for its_kind, key in self._records if its_kind == kind]
        keys = [*(key for (key,) in rows if key not in unsaved), *unsaved]
        return {key: value for key in keys if (value := self.recall(kind, key)) is not None}

    def log(self, workspace: str, agent: str, session: str, kind: str, detail: str = "") -> None:
        self._events.append(tuple(map(storable, (workspace, agent, session, kind, detail))))

    def last(self, workspace: str, agent: str, kinds: Iterable[str]) -> tuple[float, str] | None:
        """The time and the detail of the latest event of one of these kinds."""
        query = "SELECT at, detail FROM events WHERE workspace = ? AND agent = ? AND kind = ? ORDER BY at DESC LIMIT 1"
        return max((row for kind in kinds for row in self._rows(query, storable(workspace), agent, kind)), default=None)

    def save(self) -> None:
        now = time.time()
        with self._writing():
            for (kind, key), data in self._records.items():
                if data is None:
                    self._db.execute("DELETE FROM records WHERE kind = ? AND key = ?", (kind, key))
                else:
                    row = (kind, key, now, zlib.compress(data, 1))
                    self._db.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", row)
            self._db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", ((now, *e) for e in self._events))
        self._records, self._events = {}, []

    def forget(self, before: float, spared: Sequence[str]) -> None:
        """Drop all that is older, but for records of the spared kinds."""
        with self._writing():
            self._db.execute("DELETE FROM events WHERE at < ?", (before,))
            marks = ", ".join("?" * len(spared))
            self._db.execute(f"DELETE FROM records WHERE at < ? AND kind NOT IN ({marks})", (before, *spared))
            for entry in os.scandir(f"{self.home}/hooks"):
                if entry.stat().st_mtime < before:
                    os.unlink(entry.path)
