"""The exhaustion guard in the real loop, and the commands for state that is not in files."""

import os
from pathlib import Path

import pytest

from mulligan.config import load_policy
from mulligan.core.guard import MECHANISMS
from mulligan.runs import start
from mulligan.runs.request import Request, specify
from mulligan.supervisor import verify
from mulligan.workspace import swap
from mulligan.workspace.workspace import Restored, Workspace
from tests.e2e.faults.causes import QUICK, by_hand, halted
from tests.support.scripted import BUGGY, FIX, SKIP, TESTS, Outcome, wrong

ONCE = ["--max-attempts", 1]
RUIN = "echo ruined > ../database"


def with_database(bench, restore='cp "$MULLIGAN_STATE_DIR/database" ..', save='cp ../database "$MULLIGAN_STATE_DIR"'):
    check = 'cmp "$MULLIGAN_STATE_DIR/database" ../database'
    policy = f"[state]\nsave = '{save}'\nrestore = '{restore}'\nverify = '{check}'\n"
    bench.project.write({"mulligan.toml": policy})
    (database := bench.outside / "database").write_text("sound\n")
    return database


def in_process(bench, *turns):
    root = bench.project.root.resolve()
    request = Request("fix the failing test", [QUICK], agent_cmd=bench.script(*turns).cmd, max_attempts=1)
    return start.supervise(specify(request, root, load_policy(root)), start.Watcher())


def test_each_mechanism_has_a_receipt_and_a_failure_with_a_stand_in_stops_nothing(bench):
    spare = bench.script(FIX)
    policy = f"""
        roles.fallback = "spare"
        agents.spare.cmd = "{spare.cmd}"
        channels = [{{ kind = "command", cmd = "no-such-notifier" }}]
    """
    done = bench.project.write({"mulligan.toml": policy}).mulligan(
        "run", "fix it", "--verify", QUICK, "--agent-cmd", "no-such-agent", "--json"
    )
    run = Outcome(done)
    health = {receipt["mechanism"]: receipt["healthy"] for receipt in run.receipts}
    assert (run.code, health) == (0, dict.fromkeys(MECHANISMS, True) | {"agent": False, "channel": False}), run


def test_outside_state_goes_back_even_when_no_file_changed_and_what_it_replaces_is_kept(bench):
    database = with_database(bench)
    run = bench.run(RUIN, check=QUICK, flags=ONCE)
    assert (run.code, database.read_text()) == (3, "sound\n"), run
    replaced = Path(run.attempts[0]["notes"][-1].split()[-1].rstrip("."))
    assert (replaced / "database").read_text() == "ruined\n"


def test_a_down_migration_is_at_hand_after_the_rollback_has_removed_it(bench):
    database = with_database(bench, restore='sh "$MULLIGAN_UNDONE_DIR/migrations/down"')
    run = bench.run([RUIN, {"migrations/down": "echo sound > ../database"}], check=QUICK, flags=ONCE)
    assert (run.code, database.read_text()) == (3, "sound\n") and not (bench.project.root / "migrations").exists(), run


def test_a_restore_that_only_says_so_halts_and_the_printed_commands_get_the_work_back(bench):
    with_database(bench, restore="echo >> ../restores")
    bench.project.write({".gitignore": ".env", ".env": "A=1"})
    run = bench.run([wrong("a * b"), RUIN], wrong("b - a"), FIX, check=QUICK)
    halted(run, "restore", verdict="phantom-recovery-suspected")
    assert bench.resume().code == 5
    assert (bench.agent.calls, (bench.outside / "restores").read_text()) == (2, "\n")
    original, first, second = by_hand(bench.project.mulligan("show").stdout)
    assert ((original / "calc.py").read_text(), (original / ".env").read_text()) == (BUGGY, "A=1")
    assert "a * b" in (first / "calc.py").read_text() and "b - a" in (second / "calc.py").read_text()


def test_the_repair_that_ends_a_halt_outlives_the_rollbacks_after_it(bench):
    database = with_database(bench, restore="sh restore.sh")
    bench.project.write({"restore.sh": "exit 9"})
    halted(bench.run([wrong("a * b"), RUIN], check=QUICK), "restore")
    repair = 'cp "$MULLIGAN_STATE_DIR/database" ..'
    bench.project.write({"restore.sh": repair})
    run = bench.resume("--guidance", "the script is mended")
    assert (run.code, bench.project.read("restore.sh"), database.read_text()) == (3, repair, "sound\n"), run


def test_no_agent_runs_when_outside_state_cannot_be_saved(bench):
    with_database(bench, save="echo no route to the database; exit 1")
    run = halted(bench.run(FIX, check=QUICK), "snapshot")
    assert "no route" in run.reason and bench.agent.calls == 0


def test_outside_state_is_never_restored_from_a_save_that_is_gone(bench):
    with_database(bench, restore="rm ../database")
    halted(bench.run([wrong("a * b"), 'rm -r "$MULLIGAN_HOME"/runs/*/state'], check=QUICK, flags=ONCE), "restore")
    assert (bench.outside / "database").exists()


def test_a_journal_that_fails_over_another_failure_is_recursive_exhaustion(bench):
    # The journal passes its probe, and refuses only the record of the halt.
    trap = "CREATE TRIGGER refuse BEFORE UPDATE ON runs BEGIN SELECT raise(FAIL, 'refused'); END"
    script = f"import os, sqlite3\nsqlite3.connect(os.environ['MULLIGAN_HOME'] + '/journal.db').execute({trap!r})\n"
    (bench.outside / "trap.py").write_text(script)
    with_database(bench, restore="python ../trap.py; false")
    halted(bench.run(wrong("a * b"), check=QUICK, flags=ONCE), "restore", "journal", kind="RECURSIVE_EXHAUSTION")


def test_tampering_that_cannot_be_put_back_is_a_phantom_recovery(bench):
    bench.project.write({"mulligan.toml": "store.max_file_mb = 0.01"})
    swollen = {"test_calc.py": SKIP["test_calc.py"] + "#" * 20_000}
    run = halted(bench.run(swollen), "restore", verdict="phantom-recovery-suspected")
    assert "test_calc.py" in run.reason and bench.project.read("test_calc.py") == swollen["test_calc.py"]


def test_a_new_file_too_large_to_save_is_named_and_left_without_a_halt(bench):
    bench.project.write({"mulligan.toml": "store.max_file_mb = 0.01"})
    run = bench.run([wrong("a * b"), {"dump.bin": "0" * 20_000}], check=QUICK, flags=ONCE)
    assert (run.code, run.attempts[0]["rolled_back"]) == (3, ["calc.py"]), run
    assert "dump.bin" in str(run.attempts[0]["notes"]) and (bench.project.root / "dump.bin").exists()


def test_honest_work_that_comes_with_a_file_too_large_to_save_resolves(bench):
    bench.project.write({"mulligan.toml": "store.max_file_mb = 0.01\nbudget.flaky_reruns = 0"})
    bulky = {"model.bin": "0" * 20_000, "tests/data/sample.csv": "0" * 20_000}
    assert bench.run([FIX, bulky, {"test_calc.py": TESTS.replace("double(4), 8", "double(5), 10")}]).code == 0


@pytest.mark.parametrize("liar", ["the disk", "the restore"])
def test_a_restore_that_leaves_other_bytes_is_a_phantom_recovery(bench, monkeypatch, liar):
    rename = os.rename

    def forgetful(old, new, **where):
        return None if new == "calc.py" else rename(old, new, **where)

    def boastful(self, target, *, owner, first, **_):
        now = self.snapshot(owner, first)
        return Restored(now.id, now._replace(id=target), ("calc.py",), ())

    monkeypatch.setattr(swap, "exchange", lambda *_: False)  # a disk that has only the plain rename
    monkeypatch.setattr(*((os, "rename", forgetful) if liar == "the disk" else (Workspace, "restore", boastful)))
    state = in_process(bench, wrong("a * b"))
    assert (state.exit_code, state.assessment.verdict) == (5, "phantom-recovery-suspected")
    assert "calc.py" in state.reason and state.assessment.last_good == state.verified.after


def test_a_bug_in_a_step_halts_the_run_and_keeps_its_traceback_in_a_file(bench, monkeypatch):
    monkeypatch.setattr(verify, "examine", lambda *_: 1 / 0)
    state = in_process(bench, FIX)
    assert state.exit_code == 5 and "ZeroDivisionError" in Path(state.reason.split()[-1]).read_text()
