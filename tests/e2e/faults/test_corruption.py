"""A damaged journal or store never gives back a budget, closes a breaker or passes for empty."""

import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from mulligan.core.errors import MulliganError
from mulligan.journal.breakers import Breaker
from mulligan.journal.runs import Journal
from tests.e2e.faults.causes import QUICK, by_hand, halted, home, refused
from tests.support.scripted import BUGGY, FIX, wrong

DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: random.Random(1).randbytes(len(data)),
}


def test_a_ruined_journal_is_refused_with_its_cure_and_the_cure_works(bench):
    bench.run(wrong("a * b"), FIX, check=QUICK, flags=["--max-attempts", 1])
    journal = home() / "journal.db"
    whole = journal.read_bytes()
    commands = (["resume", "--guidance", "again", "--json"], ["list"], bench.arguments(FIX, check=QUICK))
    for damage, command in zip(DAMAGE.values(), commands, strict=True):
        journal.write_bytes(damage(whole))
        refused(bench.project.mulligan(*command), 5, "corrupt", "move it aside")
    assert bench.agent.calls == 0
    journal.rename(home() / "aside.db")
    (home() / "journal.db-wal").write_bytes(whole)
    assert bench.run(FIX, check=QUICK).code == 0


@pytest.mark.parametrize("ruin", [": >", "head -c 100000 /dev/urandom >"])
def test_an_agent_that_ruins_the_journal_gets_no_more_attempts_by_it(bench, ruin):
    turn = [wrong("a * b"), f'{ruin} "$MULLIGAN_HOME/journal.db"; {ruin} "$MULLIGAN_HOME/journal.db-wal"']
    run = bench.run(turn, check=QUICK, flags=["--max-attempts", 2])
    assert run.code == 5 and bench.agent.calls <= 2 and "a bug in Mulligan" not in run.progress, run
    assert (by_hand(run.progress)[0] / "calc.py").read_text() == BUGGY


def test_no_flipped_byte_changes_a_budget_or_a_breaker_unnoticed(rehearsal, tmp_path):
    rehearsal.ordeal.return_to(rehearsal.moments[-3].copy)
    with Journal(rehearsal.ordeal.home) as journal:
        for _ in range(3):
            Breaker(journal, "flaky agent", 600).record(False, 1000.0)
    whole = (rehearsal.ordeal.home / "journal.db").read_bytes()

    def read(data):
        (tmp_path / "journal.db").write_bytes(data)
        with Journal(tmp_path) as journal:
            journal.probe()  # as `run` and `resume` do
            journal.audit()
            journal.summaries(), journal.holdings(0.0), journal.entries(rehearsal.id)
            admitted = Breaker(journal, "flaky agent", 600).admits(1001.0)
            return journal.find(rehearsal.id, ""), journal.get(rehearsal.id, "launched-3-0-0"), admitted

    truth, noticed = read(whole), 0
    assert truth[1:] == (b"true", False)
    near = [
        at + offset for word in (b"flaky agent", b"launched-3") for at in find_all(whole, word) for offset in range(24)
    ]
    for at in [*near, *random.Random(0).sample([at for at, byte in enumerate(whole) if byte], 120)]:
        try:
            assert read(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]) == truth, at
        except MulliganError:
            noticed += 1
    assert noticed > len(near) / 2


def find_all(data, word):
    return [at for at in range(len(data) - 24) if data.startswith(word, at)]


def test_a_log_lost_with_a_killed_run_takes_no_attempt_with_it(tmp_path):
    with Journal(tmp_path / "live") as journal:
        journal.put("run", "launched", b"true")
        (tmp_path / "copy").mkdir()
        shutil.copy(journal.path, tmp_path / "copy")
    with Journal(tmp_path / "copy") as journal:
        assert journal.get("run", "launched") == b"true"


def test_eight_writers_that_all_find_no_journal_make_one_and_lose_nothing(tmp_path):
    def write(writer):
        with Journal(tmp_path) as journal:
            journal.probe()
            for number in range(5):
                journal.put(writer, str(number), b"kept")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, "abcdefgh"))
    with Journal(tmp_path) as journal:
        assert {journal.get(writer, str(number)) for writer in "abcdefgh" for number in range(5)} == {b"kept"}


def test_a_journal_that_another_process_keeps_locked_is_named_as_that(tmp_path, monkeypatch):
    monkeypatch.setattr("mulligan.sqlite.BUSY_SECONDS", 0.05)
    with Journal(tmp_path) as journal, closing(sqlite3.connect(journal.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(MulliganError, match="another process"):
            journal.probe()


def test_a_corrupt_store_halts_before_any_file_is_replaced(bench):
    ruin = 'for object in "$MULLIGAN_HOME"/workspaces/*/snapshots/git/objects/??/*; do echo junk > "$object"; done'
    run = bench.run([wrong("a * b"), {"work.txt": "work"}, ruin], check=QUICK, flags=["--max-attempts", 1])
    halted(run, "snapshot")
    assert "a * b" in bench.project.read("calc.py") and bench.project.read("work.txt") == "work"
    refused(bench.project.mulligan("undo", "--force"), 2, "no longer in the store")


def test_a_corrupt_failure_memory_stops_nothing(bench):
    home().mkdir()
    (home() / "memory.db").write_bytes(b"junk" * 1000)
    run = bench.run(FIX, check=QUICK)
    assert run.code == 0 and "memory" in str(run.notes), run
