"""The journal: every run's events, its present state, and the larger things that they refer to."""

import contextlib
import hashlib
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from mulligan.core.effects import Effect
from mulligan.core.errors import MechanismFailed, UsageError
from mulligan.core.events import Event
from mulligan.core.spec import FORMAT_VERSION
from mulligan.core.state import State
from mulligan.core.text import one_line

_SCHEMA = """
CREATE TABLE runs (
    id TEXT PRIMARY KEY, workspace TEXT NOT NULL, front TEXT NOT NULL, task TEXT NOT NULL, status TEXT NOT NULL,
    attempts INTEGER NOT NULL, started REAL NOT NULL, deadline REAL, seq INTEGER NOT NULL
);
CREATE INDEX runs_by_workspace ON runs (workspace);
CREATE INDEX runs_by_status ON runs (status);
CREATE TABLE events (
    run TEXT NOT NULL, seq INTEGER NOT NULL, event BLOB NOT NULL, effects BLOB NOT NULL, PRIMARY KEY (run, seq)
);
CREATE TABLE blobs (run TEXT NOT NULL, key TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (run, key));
CREATE TABLE breakers (
    agent TEXT PRIMARY KEY, failures INTEGER NOT NULL, opened REAL NOT NULL, held_until REAL NOT NULL
)
"""
_BUSY_SECONDS = 30


class Summary(NamedTuple):
    id: str
    workspace: str
    front: str
    task: str
    status: str
    attempts: int
    started: float
    deadline: float | None


class Entry(NamedTuple):
    event: Event
    effects: tuple[Effect, ...]


class Journal:
    """One SQLite file for all workspaces. Anything wrong with it is a `MechanismFailed`, never an empty history."""

    def __init__(self, home: Path) -> None:
        self.path = home / "journal.db"
        self._seen: dict[str, int] = {}
        with self._guarded():
            home.mkdir(parents=True, exist_ok=True, mode=0o700)
            with contextlib.suppress(FileExistsError):
                os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))
            self._db = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            self._inode = self.path.stat().st_ino
            version = self._version()
            if version > FORMAT_VERSION:
                raise UsageError(
                    f"{self.path} has format version {version}, and this Mulligan reads up to {FORMAT_VERSION}; "
                    "upgrade Mulligan"
                )
            if version == 0:
                self._create()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def _version(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    def _create(self) -> None:
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:  # changing the journal mode does not wait for other processes by itself
            try:
                self._db.execute("PRAGMA journal_mode=WAL")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        with self.writing() as db:
            if self._version() == 0:
                for statement in _SCHEMA.split(";"):
                    db.execute(statement)
                db.execute(f"PRAGMA user_version={FORMAT_VERSION}")

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            cure = "check its disk space and permissions, or set MULLIGAN_HOME to another folder"
            raise MechanismFailed("journal", f"cannot use {self.path}: {error}; {cure}") from None
        except (sqlite3.Error, zlib.error, msgspec.DecodeError) as error:
            cure = "move it aside to start a new one (snapshots are kept apart from it)"
            raise MechanismFailed("journal", f"{self.path} is corrupt: {error}; {cure}") from None

    @contextlib.contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, alone among all processes."""
        with self._guarded():
            # SQLite would go on writing to a deleted file and call it success.
            if not self.path.exists() or self.path.stat().st_ino != self._inode:
                raise MechanismFailed("journal", f"{self.path} was deleted or replaced while it was in use")
            self._db.execute("BEGIN IMMEDIATE")
            try:
                yield self._db
                self._db.execute("COMMIT")
            finally:
                if self._db.in_transaction:
                    self._db.execute("ROLLBACK")

    @contextlib.contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._guarded():
            yield self._db

    def commit(self, state: State, event: Event, effects: tuple[Effect, ...]) -> None:
        """Record one step. It is refused if another process has moved the run on since this one read it."""
        seq = self._seen.get(state.id, 0) + 1
        spec = state.spec
        deadline = state.deadline if state.gate and not state.gate.approved else None
        summary = Summary(
            state.id,
            spec.workspace,
            spec.front,
            one_line(spec.task),
            state.status,
            len(state.attempts),
            state.started,
            deadline,
        )
        with self.writing() as db:
            stored = db.execute("SELECT seq FROM runs WHERE id = ?", (state.id,)).fetchone()
            if (stored[0] if stored else 0) != seq - 1:
                raise UsageError(f"another process has changed run {state.id}; see `mulligan show {state.id}`")
            db.execute(
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
                "status = excluded.status, attempts = excluded.attempts, deadline = excluded.deadline, "
                "seq = excluded.seq",
                (*summary, seq),
            )
            encoded = (msgspec.json.encode(event), msgspec.json.encode(effects))
            db.execute("INSERT INTO events VALUES (?, ?, ?, ?)", (state.id, seq, *encoded))
            _put(db, state.id, "state", msgspec.json.encode((seq, state)))
        self._seen[state.id] = seq

    def load(self, run: str) -> State:
        data = self.get(run, "state")
        with self._guarded():
            seq, state = msgspec.json.decode(data or b"", type=tuple[int, State])
        self._seen[run] = seq
        return state

    def find(self, run: str | None, workspace: str) -> State:
        """The run with this id, or the start of it. With none, the latest run of this folder or of one above it."""
        with self.reading() as db:
            if run:
                query = "SELECT id FROM runs WHERE id >= ? AND id < ? ORDER BY id LIMIT 2"
                found = [row[0] for row in db.execute(query, (run, run + "\U0010ffff"))]
            else:
                folders = (Path(workspace), *Path(workspace).parents)
                found = next(([runs[0].id] for f in folders if (runs := self.summaries(str(f), limit=1))), [])
        if not found:
            problem = f"there is no run {run!r}" if run else f"there is no run in {workspace}"
            raise UsageError(f"{problem}; `mulligan list --all` shows those there are")
        if len(found) > 1 and found[0] != run:
            raise UsageError(f"more than one run's id starts with {run!r}; give more of it")
        return self.load(found[0])

    def summaries(self, workspace: str | None = None, *, limit: int = -1, unfinished: bool = False) -> list[Summary]:
        """The newest first."""
        conditions = ["workspace = :workspace"] if workspace else []
        if unfinished:
            conditions.append("status IN ('running', 'escalated', 'blocked', 'halted')")
        where = " AND ".join(conditions) or "1"
        query = f"SELECT {', '.join(Summary._fields)} FROM runs WHERE {where} ORDER BY rowid DESC LIMIT :limit"
        with self.reading() as db:
            return [Summary(*row) for row in db.execute(query, {"workspace": workspace, "limit": limit})]

    def entries(self, run: str) -> list[Entry]:
        with self.reading() as db:
            rows = db.execute("SELECT event, effects FROM events WHERE run = ? ORDER BY seq", (run,))
            events, effects = msgspec.json.Decoder(Event), msgspec.json.Decoder(tuple[Effect, ...])
            return [Entry(events.decode(event), effects.decode(asked)) for event, asked in rows]

    def put(self, run: str, key: str, data: bytes) -> None:
        with self.writing() as db:
            _put(db, run, key, data)

    def put_by_digest(self, run: str, data: bytes) -> str:
        key = hashlib.sha256(data).hexdigest()[:24]
        self.put(run, key, data)
        return key

    def get(self, run: str, key: str) -> bytes | None:
        with self.reading() as db:
            row = db.execute("SELECT data FROM blobs WHERE run = ? AND key = ?", (run, key)).fetchone()
            return zlib.decompress(row[0]) if row else None

    def discard(self, run: str) -> None:
        """Forget a run that was refused before it did anything."""
        with self.writing() as db:
            for table, column in (("runs", "id"), ("events", "run"), ("blobs", "run")):
                db.execute(f"DELETE FROM {table} WHERE {column} = ?", (run,))
        self._seen.pop(run, None)

    def probe(self) -> None:
        """A real write, read back."""
        token = os.urandom(8)
        self.put("", f"probe-{os.getpid()}", token)
        if self.get("", f"probe-{os.getpid()}") != token:
            raise MechanismFailed("journal", f"{self.path} did not return what was written", phantom=True)
        with self.writing() as db:
            db.execute("DELETE FROM blobs WHERE run = '' AND key = ?", (f"probe-{os.getpid()}",))


def _put(db: sqlite3.Connection, run: str, key: str, data: bytes) -> None:
    # zlib's checksum turns a damaged budget into an error, where SQLite alone would hand it back.
    db.execute("INSERT OR REPLACE INTO blobs VALUES (?, ?, ?)", (run, key, zlib.compress(data, 1)))
