import os
import sqlite3
import stat
from contextlib import closing

import pytest

from mulligan import sqlite

TABLES = ["CREATE TABLE notes (text TEXT)"]


def created(path):
    sqlite.touch_private(path)
    db = sqlite.connect(path)
    sqlite.create_tables(db, TABLES, 3)
    return db


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state" / "notes.db"


@pytest.fixture
def db(path):
    with closing(created(path)) as db:
        yield db


def cause_of(action):
    with pytest.raises((sqlite3.Error, OSError)) as caught:
        action()
    return sqlite.cause_of(caught.value)


def test_the_file_and_its_folder_are_the_users_alone(db, path):
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path.parent, path)] == [0o700, 0o600]


@pytest.mark.parametrize("folder", ["a?mode=ro", "50%25 #1", "caf\u00e9", os.fsdecode(b"caf\xe9")])
def test_any_name_leads_to_that_very_file(tmp_path, folder):
    created(tmp_path / folder / "notes.db").close()
    assert os.listdir(tmp_path) == [folder]
    assert (tmp_path / folder / "notes.db").read_bytes().startswith(b"SQLite format 3")


def test_the_second_to_create_the_tables_finds_what_the_first_wrote(db, path):
    db.execute("INSERT INTO notes VALUES ('kept')")
    with closing(created(path)) as second:
        assert sqlite.format_of(second) == 3
        assert second.execute("SELECT * FROM notes").fetchall() == [("kept",)]


def test_an_interrupted_transaction_writes_nothing(db):
    with pytest.raises(KeyboardInterrupt), sqlite.transaction(db):
        db.execute("INSERT INTO notes VALUES ('half')")
        raise KeyboardInterrupt
    assert not db.in_transaction and not db.execute("SELECT * FROM notes").fetchall()


def test_a_transaction_keeps_others_out_before_its_first_write(db, path, monkeypatch):
    monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0)
    with closing(sqlite.connect(path)) as other, sqlite.transaction(db):
        assert cause_of(lambda: other.execute("DELETE FROM notes")) == "busy"


def test_a_missing_file_is_not_made_anew(tmp_path):
    assert cause_of(lambda: sqlite.connect(tmp_path / "gone.db")) == "machine"
    assert not os.listdir(tmp_path)


def test_an_immutable_file_is_read_and_never_written(db, path):
    with closing(sqlite.connect(path, immutable=True)) as reader:
        assert sqlite.format_of(reader) == 3
        assert cause_of(lambda: reader.execute("DELETE FROM notes")) == "machine"


def test_a_file_of_other_bytes_is_damaged(tmp_path):
    (tmp_path / "junk.db").write_bytes(b"junk" * 100)
    with closing(sqlite.connect(tmp_path / "junk.db")) as db:
        assert cause_of(lambda: sqlite.format_of(db)) == "damage"
