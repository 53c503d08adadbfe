"""Failures met before: what caused each, the fix that was verified, and what did not work."""

import json
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, Self

from mulligan import sqlite
from mulligan.core.errors import MechanismFailed, UsageError
from mulligan.core.text import clip, plain
from mulligan.git import git_folders
from mulligan.journal.memory_words import index_keys, nearness, words_of
from mulligan.redact import redact

GENERAL = ""  # the bucket that all projects share
_FORMAT = 1
_LONGEST_TEXT = 2000
_MOST_FAILED = 8
_PER_KEY = 6  # candidates read for one index key, so that a common message costs no more than a rare one
_COMPARED = 6
_SCHEMA = (
    """CREATE TABLE failures (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, project TEXT NOT NULL, signature TEXT NOT NULL,
        message TEXT NOT NULL, root_cause TEXT NOT NULL, fix TEXT NOT NULL, failed TEXT NOT NULL, updated REAL NOT NULL
    )""",
    "CREATE INDEX by_project ON failures (project, updated)",
    "CREATE TABLE near (key INTEGER, number INTEGER, PRIMARY KEY (key, number)) WITHOUT ROWID",
)
_CURES = {
    "busy": "another process holds it, so try again when that ends",
    "machine": "check the folder's permissions and free space, or set MULLIGAN_HOME",
    "damage": "it is damaged, so move it away to start an empty one",
}
_COLUMNS = "project, signature, message, root_cause, fix, failed, updated"


class Recollection(NamedTuple):
    exact: bool
    message: str
    root_cause: str
    fix: str  # empty until a run verifies one
    failed: tuple[str, ...]


class KnownFailure(NamedTuple):
    project: str
    signature: str
    message: str
    root_cause: str = ""
    fix: str = ""
    failed: tuple[str, ...] = ()
    updated: float = 0.0

    @property
    def id(self) -> str:
        return sha256(f"{self.project}\0{self.signature}".encode()).hexdigest()[:16]


def project_key(root: Path) -> str:
    """Names a project by its repository's main worktree, or outside git by its folder."""
    root = root.resolve()
    for top in (root, *root.parents):
        if os.path.exists(top / ".git"):
            return plain(str(_main_worktree(top)))
    return plain(str(root))


def _main_worktree(top: Path) -> Path:
    private, common = map(Path, git_folders(str(top)) or (top, top))
    if common == private:  # an ordinary repository or a submodule
        return top
    return common.parent if common.name == ".git" else common


class FailureMemory:
    """One SQLite file, safe to use from many processes. With `general`, the shared bucket is used as well."""

    def __init__(self, home: Path) -> None:
        self.path = home / "memory.db"
        with self._explained():
            if not self.path.exists():
                sqlite.touch_private(self.path)
            self._db = sqlite.connect(self.path)
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def look_up(self, project: str, signature: str, message: str, *, general: bool = False) -> Recollection | None:
        """The same failure, or else the nearest. One with a verified fix is preferred, then the project's own."""
        buckets = _buckets(project, general)
        with self._explained():
            exact = [entry for bucket in buckets if (entry := self._get(KnownFailure(bucket, _safe(signature), "").id))]
            matches = exact or [entry for bucket in buckets if (entry := self._nearest(bucket, _safe(message)))]
        if not matches:
            return None
        best = max(matches, key=lambda entry: bool(entry.fix))
        failed = _latest(approach for entry in reversed(matches) for approach in entry.failed if approach != best.fix)
        return Recollection(bool(exact), best.message, best.root_cause, best.fix, failed)

    def record_fix(
        self, project: str, signature: str, message: str, root_cause: str, fix: str, *, general: bool = False
    ) -> None:
        """Only for a fix that Mulligan's own checks verified."""
        now = time.time()
        self.add(
            KnownFailure(bucket, signature, message, root_cause, fix, (), now) for bucket in _buckets(project, general)
        )

    def record_failed(
        self, project: str, signature: str, message: str, approach: str, *, general: bool = False
    ) -> None:
        now = time.time()
        self.add(
            KnownFailure(bucket, signature, message, "", "", (approach,), now) for bucket in _buckets(project, general)
        )

    def add(self, entries: Iterable[KnownFailure]) -> int:
        """Merge all of these or none, and count those that told something new."""
        with self._explained(), sqlite.transaction(self._db):
            return sum(self._merge(_cleaned(entry)) for entry in entries)

    def entries(self, project: str | None = None) -> Iterator[KnownFailure]:
        """Newest first: a project's own and the general ones, or all."""
        where, values = ("", ()) if project is None else ("WHERE project IN (?, ?)", (project, GENERAL))
        with self._explained():
            rows = self._db.execute(f"SELECT {_COLUMNS} FROM failures {where} ORDER BY updated DESC, id", values)
            yield from map(_entry, rows)

    def find(self, prefix: str) -> KnownFailure:
        """The one entry whose id starts like this."""
        prefix = plain(prefix).strip().lower()
        with self._explained():
            query = f"SELECT {_COLUMNS} FROM failures WHERE id >= ? AND id < ? LIMIT 2"
            rows = self._db.execute(query, (prefix, prefix + "~")).fetchall() if prefix else []
            if len(rows) == 1:
                return _entry(rows[0])
        problem = "several remembered failures have" if rows else "no remembered failure has"
        raise UsageError(f"{problem} an id that starts with {prefix!r}; copy one from `mulligan memory list`")

    def forget(self, entries: Iterable[KnownFailure]) -> None:
        with self._explained(), sqlite.transaction(self._db):
            for entry in entries:
                self._delete(entry.id)

    def _prepare(self) -> None:
        version = sqlite.format_of(self._db)
        if version > _FORMAT:
            raise UsageError(f"{self.path} was written by a newer Mulligan (format {version}); upgrade Mulligan")
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute("PRAGMA secure_delete = ON")  # what a person asks to forget must leave the file
        if version == 0:
            self._use_wal()
            sqlite.create_tables(self._db, _SCHEMA, _FORMAT)

    def _use_wal(self) -> None:
        # SQLite does not wait for a lock here, and several processes may be making the file at once.
        deadline = time.monotonic() + sqlite.BUSY_SECONDS
        while True:
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if sqlite.cause_of(error) != "busy" or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, json.JSONDecodeError) as error:
            cure = _CURES[sqlite.cause_of(error)]
            raise MechanismFailed("memory", f"cannot use the failure memory {self.path}: {error}; {cure}") from None

    def _get(self, id: str) -> KnownFailure | None:
        row = self._db.execute(f"SELECT {_COLUMNS} FROM failures WHERE id = ?", (id,)).fetchone()
        return _entry(row) if row else None

    def _nearest(self, bucket: str, message: str) -> KnownFailure | None:
        words = words_of(message)
        votes: Counter[int] = Counter()
        query = f"SELECT number FROM near WHERE key = ? ORDER BY number DESC LIMIT {_PER_KEY}"
        for key in index_keys(bucket, words):
            rows = self._db.execute(query, (key,)).fetchall()
            # A key that few entries have says more than one that many have.
            votes.update({number: 1 + _PER_KEY - len(rows) for (number,) in rows})
        numbers = ", ".join(str(number) for number, _ in votes.most_common(_COMPARED))
        rows = self._db.execute(f"SELECT {_COLUMNS} FROM failures WHERE number IN ({numbers})").fetchall()
        scored = [(nearness(words, words_of(entry.message)), entry) for entry in map(_entry, rows)]
        near = [(bool(e.fix), share, e.updated, e) for share, e in scored if share and e.project == bucket]
        return max(near)[-1] if near else None

    def _merge(self, entry: KnownFailure) -> bool:
        known = self._get(entry.id)
        if known:
            entry = _merged(known, entry)
            if entry._replace(updated=known.updated) == known:
                return False
            self._delete(entry.id)
        values = (entry.id, *entry[:5], json.dumps(entry.failed), entry.updated)
        row = self._db.execute(f"INSERT INTO failures (id, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)
        self._db.executemany("INSERT OR IGNORE INTO near VALUES (?, ?)", _index_rows(entry, row.lastrowid))
        return True

    def _delete(self, id: str) -> None:
        row = self._db.execute(f"SELECT number, {_COLUMNS} FROM failures WHERE id = ?", (id,)).fetchone()
        if row:
            self._db.executemany("DELETE FROM near WHERE key = ? AND number = ?", _index_rows(_entry(row[1:]), row[0]))
            self._db.execute("DELETE FROM failures WHERE id = ?", (id,))


def _buckets(project: str, general: bool) -> list[str]:
    return [plain(project), GENERAL] if general else [plain(project)]


def _safe(text: str) -> str:
    return clip(redact(plain(text)).strip(), _LONGEST_TEXT) if text else ""


def _cleaned(entry: KnownFailure) -> KnownFailure:
    signature, message, root_cause, fix = map(_safe, entry[1:5])
    failed = _latest(map(_safe, entry.failed))
    return KnownFailure(plain(entry.project), signature, message, root_cause, fix, failed, entry.updated)


def _merged(known: KnownFailure, other: KnownFailure) -> KnownFailure:
    """The later verified fix wins, and an approach that has since worked is no longer listed as failed."""
    earlier, later = (known, other) if known.updated <= other.updated else (other, known)
    fixed = later if later.fix or not earlier.fix else earlier
    failed = _latest(approach for approach in earlier.failed + later.failed if approach != fixed.fix)
    return fixed._replace(message=known.message or other.message, failed=failed, updated=later.updated)


def _latest(approaches: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, approaches)))[-_MOST_FAILED:]


def _index_rows(entry: KnownFailure, number: int | None) -> list[tuple[int, int | None]]:
    return [(key, number) for key in index_keys(entry.project, words_of(entry.message))]


def _entry(row: tuple[Any, ...]) -> KnownFailure:
    project, signature, message, root_cause, fix, failed, updated = row
    return KnownFailure(project, signature, message, root_cause, fix, tuple(json.loads(failed)), updated)
