"""A disk that is full, read-only or unreadable, and a state folder that is gone."""

import json
import shlex

import pytest

from tests.e2e.faults.causes import QUICK, by_hand, halted, home, refused, tried, unprivileged, with_own_mounts
from tests.support.scripted import BUGGY, FIX, FIXED, SKIP, TESTS, Outcome, wrong

SMALL_STATE = 'mkdir "$MULLIGAN_HOME" && mount -t tmpfs -o size=64m none "$MULLIGAN_HOME" || exit 1\n'
FILL = 'cat /dev/zero > "$MULLIGAN_HOME/filler" 2> /dev/null; true'


def run_line(bench, *turns, **options):
    return shlex.join(bench.arguments(*turns, **{"check": QUICK, **options})) + " --json"


def test_a_full_state_disk_halts_with_the_work_in_place_and_resumes_once_there_is_room(bench):
    script = f"""
        try full {run_line(bench, [FIX, FILL], "true")}
        try shown show
        try early resume --guidance now --json
        cp calc.py ../at-the-halt
        rm "$MULLIGAN_HOME/filler"
        try roomy resume --guidance now --json
    """
    with_own_mounts(bench, SMALL_STATE + script)
    run = Outcome(tried(bench, "full"))  # whether the journal fails too depends on the room left in its last page
    assert (run.code, run.guard["verdict"]) == (5, "halt") and "Health receipts" in run.progress, run
    assert "space" in run.reason and (bench.outside / "at-the-halt").read_text() == FIXED
    assert run.id in tried(bench, "shown").stdout
    assert tried(bench, "early").returncode == 5
    assert Outcome(tried(bench, "roomy")).results == ["resolved"]


def test_a_full_workspace_disk_stops_a_rollback_before_it_changes_a_file(bench):
    bench.project.write({"data.txt": b"precious\n" * 30_000}).commit()
    ruin = "rm data.txt; mkdir -p node_modules; cat /dev/zero > node_modules/filler 2> /dev/null; true"
    (bench.project.root / "mulligan.toml").write_text("[store]\nmax_ignored_mb = 0.1\n")
    script = f"""
        cp -R . ../copy && mount -t tmpfs -o size=1m none . && cd "$PWD" && cp -R ../copy/. . || exit 1
        try full {run_line(bench, [wrong("a * b"), ruin], flags=["--max-attempts", 1])}
        cat calc.py
    """
    assert "a * b" in with_own_mounts(bench, script)
    run = halted(tried(bench, "full"), "restore")
    original, *_, attempt = by_hand(run.progress)
    assert (original / "data.txt").read_bytes() == b"precious\n" * 30_000
    assert "a * b" in (attempt / "calc.py").read_text()


def test_a_read_only_state_folder_starts_no_agent_and_old_runs_can_still_be_read(bench):
    earlier = bench.run(wrong("a * b"), check=QUICK, flags=["--max-attempts", 1])
    script = f"""
        mount --bind "$MULLIGAN_HOME" "$MULLIGAN_HOME" && mount -o remount,bind,ro "$MULLIGAN_HOME" || exit 1
        try new {run_line(bench, FIX)}
        try shown show --json
        try resumed resume --guidance more --json
    """
    with_own_mounts(bench, script)
    refused(tried(bench, "new"), 5, "MULLIGAN_HOME")
    assert json.loads(tried(bench, "shown").stdout)["id"] == earlier.id
    assert tried(bench, "resumed").returncode == 5
    assert (bench.agent.calls, bench.project.read("calc.py")) == (0, BUGGY)


def test_a_state_folder_that_turns_read_only_is_no_green_and_no_rollback(bench):
    shut = 'chmod -R a-w "$MULLIGAN_HOME"'
    run = Outcome(unprivileged(bench, *bench.arguments([FIX, SKIP, shut], check=QUICK), "--json"))
    assert (run.code, bench.agent.calls, bench.project.read("test_calc.py")) == (5, 1, SKIP["test_calc.py"]), run
    assert (by_hand(run.progress)[0] / "test_calc.py").read_text() == TESTS


def test_an_agent_that_deletes_the_state_folder_gets_no_green_and_no_new_budget(bench):
    run = bench.run([FIX, 'rm -rf "$MULLIGAN_HOME"'], check=QUICK)
    halted(run, "journal", "snapshot", kind="CASCADED_FAILURE")
    assert "no longer whole" in run.progress and bench.project.read("calc.py") == FIXED
    refused(bench.project.mulligan("resume", "--guidance", "again"), 2, "no run")
    assert bench.agent.calls == 1


def test_a_deleted_store_is_not_taken_for_a_healthy_one(bench):
    halted(bench.run([FIX, 'rm -rf "$MULLIGAN_HOME"/workspaces/*/snapshots'], check=QUICK), "snapshot")
    run = bench.resume("--guidance", "go on")
    assert (run.code, bench.agent.calls, bench.project.read("calc.py")) == (5, 1, FIXED)
    assert "start a new run" in run.progress


def test_a_deleted_run_folder_costs_only_its_patches(bench):
    run = bench.run([wrong("a * b"), 'rm -rf "$MULLIGAN_HOME/runs"'], FIX, check=QUICK)
    assert run.results == ["failed", "resolved"], run


@pytest.mark.parametrize("then", ["true", 'mkdir "$PWD"'])
def test_a_deleted_workspace_comes_back_with_its_uncommitted_files(bench, then):
    bench.project.write({"draft.txt": "draft"})
    run = bench.run(f'rm -rf "$PWD"; {then}', check=QUICK, flags=["--max-attempts", 1])
    copy = by_hand(halted(run, "snapshot").progress)[0] if then == "true" else bench.project.root
    assert ((copy / "draft.txt").read_text(), (copy / "calc.py").read_text()) == ("draft", BUGGY)


def test_an_unreadable_file_is_reported_and_outlives_a_rollback(bench):
    private = bench.project.write({"private.txt": "mine"}).root / "private.txt"
    private.chmod(0)
    turn = [wrong("a * b"), "chmod 0 calc.py"]
    arguments = bench.arguments(turn, check=QUICK, flags=["--max-attempts", 1, "--json"])
    run = Outcome(unprivileged(bench, *arguments))
    assert (run.code, bench.project.read("calc.py")) == (3, BUGGY), run
    assert any("private.txt" in note for note in run.notes) and private.stat().st_mode & 0o777 == 0


def test_locks_and_notes_that_a_dead_process_left_stop_nothing(bench):
    first = bench.run(wrong("a * b"), FIX, check=QUICK, flags=["--max-attempts", 1])
    for lock in home().glob("workspaces/*/**/*lock"):
        lock.write_text("1")
    junk = {"1.pid": b"\xff", "none.pid": b"", f"{2**70}.pid": b"1"}
    for name, data in junk.items():
        (home() / "runs" / first.id / "processes" / name).write_bytes(data)
    (bench.project.root / ".git" / "index.lock").touch()
    assert bench.resume("--guidance", "again").code == 0


def test_a_file_name_that_is_not_utf8_is_rolled_back_like_any_other(bench):
    name = "\"$(printf 'caf\\351.txt')\""
    run = bench.run(f"echo text > {name}", check=f"touch {name}.log; {QUICK}", flags=["--max-attempts", 1])
    assert run.code == 3 and not (bench.project.root / "caf\udce9.txt").exists(), run
    assert bench.project.mulligan("restore", "--attempt", 1).returncode == 0
    assert (bench.project.root / "caf\udce9.txt").read_text() == "text\n"
    assert "caf" in bench.project.mulligan("show").stdout
