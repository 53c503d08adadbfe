"""Agents that will not behave, a clock that jumps, and runs that are killed at the worst moment."""

import itertools
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from mulligan.config import load_policy
from mulligan.runs import control, start
from mulligan.runs.request import Request, specify
from tests.e2e.faults.causes import QUICK, clean
from tests.support.scripted import BUGGY, CHECK, FIX, TESTS, Outcome, wrong
from tests.support.tools import BIN, REPOSITORY

REWORDED = {"test_calc.py": TESTS.replace("double(4), 8", "double(5), 10")}
NO_RERUNS = {"mulligan.toml": "budget.flaky_reruns = 0"}


def is_alive(pid_file):
    try:
        return psutil.Process(int(pid_file.read_text())).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def launched(bench, arguments, sign):
    """A run, once this file outside the project has been written."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen([BIN / "mulligan", *arguments, "--json"], cwd=bench.project.root, **pipes)
    while not ((bench.outside / sign).exists() and (bench.outside / sign).read_text()):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    return process


def with_the_original_tests_laid_over(bench, then):
    """Arguments for a check that does this, once, when it finds the fix under the original tests."""
    laid = f"{QUICK} && grep -q 'double(4)' test_calc.py && [ ! -e ../laid ]"
    bench.project.write(NO_RERUNS)
    return bench.arguments([FIX, REWORDED], check=f"if {laid}; then echo $$ > ../laid; {then}; fi; {CHECK}")


def test_a_flood_of_output_is_cut_off_and_neither_shown_nor_stored_whole(bench):
    flood = "seq 100000; head -c 50000000 /dev/zero | tr '\\0' x >&2"
    run = bench.run([FIX, flood], check=QUICK)
    assert run.code == 0 and len(run.progress.splitlines()) < 220 + 10 * run.seconds
    assert max(map(len, run.progress.splitlines())) < 1100
    assert (start.home() / "journal.db").stat().st_size < 1 << 20


def test_an_endless_agent_that_ignores_sigterm_is_ended_with_its_daemons_before_the_verdict(bench):
    bench.project.write({"mulligan.toml": "budget.idle_timeout = 2"})
    daemon = "(setsid sh -c 'echo $$ > ../daemon; exec sleep 600' > /dev/null 2>&1 &)"
    turn = [FIX, "trap '' TERM", daemon, "until [ -s ../daemon ]; do echo; sleep 0.1; done", "sleep 600"]
    gone = "! { [ -e ../daemon ] && kill -0 $(cat ../daemon); }"
    assert bench.run(turn, check=f"{gone} && {QUICK}").results == ["resolved"]


def test_resume_ends_an_agent_whose_keeper_was_killed_with_the_run(bench):
    arguments = bench.arguments([FIX, "trap '' TERM; echo $$ > ../agent; sleep 600"], check=QUICK)
    process = launched(bench, arguments, "agent")
    process.send_signal(signal.SIGSTOP)
    for keeper in psutil.Process(process.pid).children():
        keeper.kill()
    process.kill()
    process.wait()
    assert is_alive(bench.outside / "agent")
    run = bench.resume()
    assert (run.results, bench.agent.calls, is_alive(bench.outside / "agent")) == (["resolved"], 1, False), run


def test_a_check_killed_under_the_original_tests_is_no_green_and_the_agents_tests_return(bench):
    arguments = with_the_original_tests_laid_over(bench, "rm ../laid; kill -9 $$")  # each time
    run = Outcome(bench.project.mulligan(*arguments, "--json"))
    assert run.code != 0 and bench.project.read("test_calc.py") == REWORDED["test_calc.py"], run


def test_sigterm_under_the_original_tests_gives_the_agents_back_at_once(bench):
    process = launched(bench, with_the_original_tests_laid_over(bench, "sleep 600"), "laid")
    process.terminate()
    out, err = process.communicate()
    assert (process.returncode, json.loads(out)["status"]) == (130, "interrupted"), err
    assert bench.project.read("test_calc.py") == REWORDED["test_calc.py"] and not is_alive(bench.outside / "laid")


@pytest.fixture
def killed_under_the_original_tests(bench):
    process = launched(bench, with_the_original_tests_laid_over(bench, "sleep 600"), "laid")
    process.kill()
    process.communicate()
    assert bench.project.read("test_calc.py") == TESTS


@pytest.mark.usefixtures("killed_under_the_original_tests")
def test_a_persons_edit_on_top_of_the_original_tests_is_saved_and_named(bench):
    bench.project.write({"test_calc.py": TESTS + "# mine\n", "mine.txt": "mine"})
    run = bench.resume()
    assert (run.code, bench.project.read("test_calc.py")) == (0, REWORDED["test_calc.py"]), run
    patch = next(word.rstrip(".") for note in run.notes for word in note.split() if ".patch" in word)
    assert "+# mine" in Path(patch).read_text() and bench.project.read("mine.txt") == "mine"


@pytest.mark.usefixtures("killed_under_the_original_tests")
@pytest.mark.parametrize("since", [{}, {"test_calc.py": TESTS + "# a week of work\n"}])
def test_ending_a_dead_run_takes_back_only_what_it_wrote_itself(bench, since):
    bench.project.write(since)
    assert bench.project.mulligan("stop").returncode == 0
    assert bench.project.read("test_calc.py") == (since or REWORDED)["test_calc.py"]
    assert "double(5)" in "".join(patch.read_text() for patch in start.home().glob("runs/*/*.patch"))


def test_a_new_run_does_not_rewind_the_work_done_since_a_helper_was_killed(bench):
    helper = 'roles.helper = "h"\nagents.h.cmd = "echo $$ > ../helper; sleep 600"'
    bench.project.write({"mulligan.toml": helper})
    process = launched(bench, bench.arguments(wrong("a * b"), check=QUICK), "helper")
    process.kill()
    process.communicate()
    head = bench.project.write({"week.txt": "work"}).commit().git("rev-parse", "HEAD")
    assert bench.run(FIX, check=QUICK).code == 0
    assert (bench.project.read("week.txt"), bench.project.git("rev-parse", "HEAD")) == ("work", head)


@pytest.mark.parametrize("name", ["KILL", "INT"])
def test_a_short_campaign_of_real_signals_breaks_no_promise(name):
    command = [sys.executable, "-m", "benchmarks.kill_campaign", "--kills", "8", "--signal", name]
    done = clean(subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True))
    assert done.returncode == 0 and "    8 kills" in done.stdout, done.stdout


@pytest.mark.parametrize("jump", [1e6, -1e6])
def test_a_clock_that_jumps_neither_spends_nor_refills_the_budget(bench, monkeypatch, jump):
    now, readings, root = time.time(), itertools.count(), bench.project.root.resolve()
    monkeypatch.setattr(time, "time", lambda: now + jump * next(readings))
    agent = bench.script(wrong("a * b"))
    request = Request("fix the failing test", [QUICK], agent_cmd=agent.cmd, max_time=3600)
    state = start.supervise(specify(request, root, load_policy(root)), start.Watcher())
    assert (state.status, agent.calls, bench.project.read("calc.py")) == ("escalated", 3, BUGGY)
    assert 0 < state.seconds < 3600
    # A gate that seems to have timed out is abandoned, never approved.
    assert control.resume(state.id, start.Watcher(), control.resumption()).status == (
        "abandoned" if jump > 0 else "escalated"
    )


def test_text_from_a_task_a_test_or_a_log_cannot_steer_the_terminal(bench):
    nasty = "\x1b]0;title\x07\x1b[2J\x9b31m\r\u202e\x08[bold]"
    tests = TESTS + f"\n\nsetattr(CalcTest, {'test_' + nasty!r}, lambda self: self.fail({nasty!r}))\n"
    bench.project.write({"test_calc.py": tests, "said": nasty.encode()})
    turn = [{f"odd{nasty}\n::error::forged.txt": "x"}, "cat said; cat said >&2"]
    flags = ["--max-attempts", 1, "--old-failures", "task"]
    arguments = bench.arguments(turn, task=f"fix {nasty}\n::error::forged", flags=flags)
    for command in (arguments, ["show"], ["list"], ["restore", "--attempt", 1], ["undo", "--dry-run"]):
        done = subprocess.run([BIN / "mulligan", *map(str, command)], cwd=bench.project.root, capture_output=True)
        shown = (done.stdout + done.stderr).decode()
        assert "[bold]" in shown and not set(shown) & set("\x1b\x07\x9b\r\u202e\x08"), command
        assert not any(line.lstrip().startswith("::") for line in shown.splitlines()), command
