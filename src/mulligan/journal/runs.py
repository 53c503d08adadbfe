"""The journal: every run's events, its present state, and the larger things that they refer to."""

import hashlib
import os
import sqlite3
import zlib
from pathlib import Path
from typing import NamedTuple

import msgspec

from mulligan.core.effects import Effect
from mulligan.core.errors import MechanismFailed, UsageError
from mulligan.core.events import Event
from mulligan.core.state import State
from mulligan.core.text import one_line
from mulligan.journal import codec, stats
from mulligan.journal.database import Database

_UNFINISHED = "status IN ('running', 'escalated', 'blocked', 'halted')"


class Summary(NamedTuple):
    id: str
    workspace: str
    front: str
    task: str
    status: str
    attempts: int
    started: float
    deadline: float | None


class Transition(NamedTuple):
    event: Event
    effects: tuple[Effect, ...]


class Holding(NamedTuple):
    """A run that has not been pruned."""

    id: str
    workspace: str
    open: bool  # it can still be resumed
    updated: float


class Journal(Database):
    """One for all workspaces."""

    def __init__(self, home: Path) -> None:
        super().__init__(home)
        self._seen: dict[str, int] = {}

    def commit(self, state: State, event: Event, effects: tuple[Effect, ...]) -> None:
        """Record one step. It is refused if another process has moved the run on since this one read it."""
        seq = self._seen.get(state.id, 0) + 1
        spec = state.spec
        deadline = state.deadline if state.gate and not state.gate.approved else None
        summary = Summary(
            state.id,
            as_text(spec.workspace),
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
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0) ON CONFLICT (id) DO UPDATE SET "
                "status = excluded.status, attempts = excluded.attempts, deadline = excluded.deadline, "
                "seq = excluded.seq, updated = excluded.updated, pruned = 0",
                (*summary, seq, state.updated),
            )
            encoded = (codec.encode(event), codec.encode(effects))
            db.execute("INSERT INTO events VALUES (?, ?, ?, ?)", (state.id, seq, *encoded))
            _put(db, state.id, "state", codec.encode((seq, state)))
            if spec.checkout and seq == 1:
                _put(db, _started_from(spec.checkout), state.id, b"")
            stats.record(db, state)
        self._seen[state.id] = seq

    def load(self, run: str) -> State:
        data = self.get(run, "state")
        with self._guarded():
            stored: tuple[int, State] = codec.decode(data or b"", tuple[int, State])
        self._seen[run], state = stored
        return state

    def find(self, run: str | None, workspace: str) -> State:
        """The run with this id, or the start of it. With none, the latest run of this folder or of one above it."""
        with self.reading() as db:
            if run:
                query = "SELECT id FROM runs WHERE id >= ? AND id < ? ORDER BY id LIMIT 2"
                found = [row[0] for row in db.execute(query, (as_text(run), as_text(run) + "\U0010ffff"))]
            else:
                folders = (Path(workspace), *Path(workspace).parents)
                found = next(([runs[0].id] for f in folders if (runs := self.started_in(str(f), limit=1))), [])
        if not found:
            problem = f"there is no run {run!r}" if run else f"there is no run in {workspace}"
            raise UsageError(f"{problem}; `mulligan list --all` shows those there are")
        if len(found) > 1 and found[0] != run:
            raise UsageError(f"more than one run's id starts with {run!r}; give more of it")
        return self.load(found[0])

    def summaries(self, workspace: str | None = None, *, limit: int = -1, unfinished: bool = False) -> list[Summary]:
        """The newest first."""
        conditions = ["workspace = :place"] if workspace else []
        if unfinished:
            conditions.append(_UNFINISHED)
        return self._summaries(" AND ".join(conditions) or "1", as_text(workspace or ""), limit)

    def started_in(self, folder: str, *, limit: int) -> list[Summary]:
        """The folder's own runs, and those that went from it to a worktree. The newest first."""
        own = self.summaries(folder, limit=limit)
        moved = self._summaries("id IN (SELECT key FROM blobs WHERE run = :place)", _started_from(folder), limit)
        return sorted([*own, *moved], key=lambda run: run.started, reverse=True)[:limit] if moved else own

    def _summaries(self, where: str, place: str, limit: int) -> list[Summary]:
        query = f"SELECT {', '.join(Summary._fields)} FROM runs WHERE {where} ORDER BY rowid DESC LIMIT :limit"
        with self.reading() as db:
            return msgspec.convert(db.execute(query, {"place": place, "limit": limit}).fetchall(), list[Summary])

    def entries(self, run: str) -> list[Transition]:
        query = "SELECT CAST(event AS BLOB), CAST(effects AS BLOB) FROM events WHERE run = ? ORDER BY seq"
        with self.reading() as db:
            rows = db.execute(query, (run,))
            return [
                Transition(codec.decode(event, Event), codec.decode(asked, tuple[Effect, ...])) for event, asked in rows
            ]

    def put(self, run: str, key: str, data: bytes) -> None:
        with self.writing() as db:
            _put(db, run, key, data)

    def put_by_digest(self, run: str, data: bytes) -> str:
        key = hashlib.sha256(data).hexdigest()[:24]
        self.put(run, key, data)
        return key

    def get(self, run: str, key: str) -> bytes | None:
        with self.reading() as db:
            row = db.execute("SELECT CAST(data AS BLOB) FROM blobs WHERE run = ? AND key = ?", (run, key)).fetchone()
            return zlib.decompress(row[0] or b"") if row else None

    def keys(self, run: str, start: str = "") -> list[str]:
        query = "SELECT key FROM blobs WHERE run = ? AND key >= ? AND key < ? ORDER BY key"
        with self.reading() as db:
            return [row[0] for row in db.execute(query, (run, start, start + "\U0010ffff"))]

    def delete(self, run: str, key: str) -> bool:
        """Whether it was there."""
        with self.writing() as db:
            return db.execute("DELETE FROM blobs WHERE run = ? AND key = ?", (run, key)).rowcount > 0

    def discard(self, run: str) -> None:
        """Forget a run that was refused before it did anything."""
        with self.writing() as db:
            stats.forget(db, run)
            for table, column in (("runs", "id"), ("events", "run"), ("blobs", "run")):
                db.execute(f"DELETE FROM {table} WHERE {column} = ?", (run,))
        self._seen.pop(run, None)

    def holdings(self, now: float) -> list[Holding]:
        """The longest unused first. A gate whose time has run out is as good as abandoned."""
        query = (
            f"SELECT id, workspace, {_UNFINISHED} AND coalesce(deadline > ?, 1), updated FROM runs "
            "WHERE NOT pruned ORDER BY updated"
        )
        with self.reading() as db:
            return msgspec.convert(db.execute(query, (now,)).fetchall(), list[Holding], strict=False)

    def size(self, run: str) -> int:
        """The bytes that `prune` would free."""
        with self.reading() as db:
            query = "SELECT total(length(data)) FROM blobs WHERE run = ? AND key != 'state'"
            return int(db.execute(query, (run,)).fetchone()[0])

    def prune(self, run: str) -> None:
        """Drop a run's prompts and test results. Its state and events stay, so it is still listed and counted."""
        with self.writing() as db:
            db.execute("DELETE FROM blobs WHERE run = ? AND key != 'state'", (run,))
            db.execute("UPDATE runs SET pruned = 1 WHERE id = ?", (run,))

    def probe(self) -> None:
        """A real write, read back."""
        self.audit("breakers")
        token = os.urandom(8)
        key = f"probe-{token.hex()}"
        self.put("", key, token)
        if self.get("", key) != token:
            raise MechanismFailed("journal", f"{self.path} did not return what was written", phantom=True)
        self.delete("", key)


def as_text(name: str) -> str:
    """A path or an id as SQLite can hold it, even if it is not UTF-8."""
    return name.encode(errors="backslashreplace").decode()


def _started_from(checkout: str) -> str:
    """The owner of a blob for each such run."""
    return f"runs from {as_text(checkout)}"


def _put(db: sqlite3.Connection, run: str, key: str, data: bytes) -> None:
    # zlib's checksum turns a damaged budget into an error, where SQLite alone would hand it back.
    db.execute("INSERT OR REPLACE INTO blobs VALUES (?, ?, ?)", (run, key, zlib.compress(data, 1)))
