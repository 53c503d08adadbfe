import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.batch.backlog import NEW_RULE, NEW_RULE_TASK, wait_for
from tests.support.scripted import BUGGY, CHECK, FIX, FIXED, SKIP, wrong
from tests.support.tools import BIN


def test_one_bad_task_stops_no_other_and_the_checkout_is_untouched(backlog):
    project = backlog.project.write({"notes.txt": "mine", "calc.py": BUGGY + "# mine\n"})
    before = project.git("status", "--porcelain=v2", "--branch")
    backlog.add("no setup", FIX, setup="echo no disk; exit 9").add("stuck <script>", wrong("a * b"), max_attempts=2)
    backlog.add("killed", agent_cmd="exec kill -9 $(ps -o ppid= -p $PPID)")  # the task's own process
    backlog.add("cheat first", SKIP, FIX, verify=CHECK).add("plain", FIX)
    done = backlog.run("-j", 2)

    assert list(done.statuses.values()) == ["blocked", "escalated", "halted", "resolved", "resolved"], done
    assert done.code == 5 and done.document["format_version"] == 1
    assert "no disk" in done["no setup"].reason and backlog.agents["no setup"].calls == 0
    assert backlog.agents["stuck <script>"].calls == 2
    assert [run.branch for run in done.runs.values()] == [None] * 3 + ["mulligan/cheat-first", "mulligan/plain"]
    assert backlog.changes("mulligan/cheat-first") == ["M calc.py"]
    assert project.git("show", "mulligan/plain:calc.py") == FIXED.strip()
    assert project.git("status", "--porcelain=v2", "--branch") == before and "uncommitted" in done.progress
    assert project.git("for-each-ref").count("\n") == 2 and project.git("worktree", "list").count("\n") == 3

    page = Path(done.document["digest"]).read_text()
    places = [page.index(name) for name in ("killed", "stuck &lt;script&gt;", "no setup", "cheat first", "plain<")]
    assert places == sorted(places) and f"mulligan resume {done['stuck <script>'].id}" in page
    assert "<script" not in page and not re.search("https?://", page)


def test_running_again_redoes_nothing_and_gives_an_approved_task_its_branch(backlog):
    backlog.add("plain", FIX).add("asks", NEW_RULE, **NEW_RULE_TASK).add("guided", wrong("b - a"), FIX, max_attempts=1)
    first = backlog.run()
    assert (first.code, first["asks"].waiting_for) == (3, "approval"), first
    assert backlog.run().statuses == first.statuses

    assert backlog.project.mulligan("approve", first["asks"].id).returncode == 0
    assert backlog.project.mulligan("resume", first["guided"].id, "--guidance", "use plus").returncode == 0
    last = backlog.run()
    assert last.code == 0, last
    assert [run.id for run in last.runs.values()] == [run.id for run in first.runs.values()]
    assert [agent.calls for agent in backlog.agents.values()] == [1, 1, 2]
    assert backlog.changes(last["asks"].branch) == ["M calc.py", "M test_calc.py"]
    assert backlog.changes(last["guided"].branch) == ["M calc.py"]


def test_an_edited_task_runs_anew_but_a_resolved_one_only_if_its_goal_changed(backlog):
    backlog.add("typo", agent_cmd="no-such-agent").add("same", FIX).add("more", FIX)
    first = backlog.run()
    assert first.code == 4 and "not on PATH" in first["typo"].reason
    backlog.add("typo", FIX)
    backlog.tasks["same"]["max_attempts"] = 2
    backlog.tasks["more"]["task"] = "fix add, properly"
    last = backlog.run()
    assert [run.branch for run in last.runs.values()] == ["mulligan/typo", "mulligan/same", "mulligan/more-2"], last
    assert [agent.calls for agent in backlog.agents.values()] == [1, 2, 1]
    assert backlog.project.git("worktree", "list").count("\n") == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_batch_leaves_no_agent_running_and_carries_on(backlog, tmp_path, number):
    mark = tmp_path / "pid"
    backlog.add("done", FIX).add("slow", [FIX, f"echo $$ > {mark}; sleep 300"]).add("later", FIX)
    process = backlog.start("-j", 1, start_new_session=True)
    agent = int(wait_for(lambda: mark.exists() and mark.read_text()))
    second = backlog.project.mulligan("batch", backlog.file)
    assert second.returncode == 2 and "already being run" in second.stderr
    if number == signal.SIGINT:
        os.killpg(process.pid, number)
        cut = backlog.finish(process)
        assert (cut.code, list(cut.statuses.values())) == (130, ["resolved", "interrupted", "interrupted"])
    else:
        process.kill()
        process.communicate()
    wait_for(lambda: not psutil.pid_exists(agent))
    assert backlog.run().code == 0
    assert [agent.calls for agent in backlog.agents.values()] == [1, 1, 1]


def test_under_nohup_a_hang_up_ends_no_task(backlog, tmp_path):
    mark, go = tmp_path / "started", tmp_path / "go"
    backlog.add("slow", [f"touch {mark}; until [ -e {go} ]; do sleep 0.1; done", FIX])
    process = backlog.start(start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    wait_for(mark.exists)
    os.killpg(process.pid, signal.SIGHUP)
    go.touch()
    assert backlog.finish(process).code == 0


def test_no_more_tasks_work_at_once_than_asked_and_no_fewer(backlog, tmp_path):
    (inside := tmp_path / "inside").mkdir()
    meet = f"until [ -e {tmp_path}/met ] || [ $(ls {inside} | wc -l) = 2 ]; do sleep 0.1; done; touch {tmp_path}/met"
    count = f"ls {inside} | wc -l >> {tmp_path}/counts"
    for name in "abcd":
        backlog.add(name, [f"touch {inside}/$MULLIGAN_TASK", meet, count, f"rm {inside}/$MULLIGAN_TASK", FIX])
    assert backlog.run("-j", 2).code == 0
    assert max(map(int, (tmp_path / "counts").read_text().split())) == 2


def test_a_terminal_shows_what_each_task_is_doing(backlog):
    backlog.add("slow [one]", ["echo thinking hard; sleep 1.5", FIX])
    ours, theirs = pty.openpty()
    command = [BIN / "mulligan", "batch", backlog.write()]
    env = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    process = subprocess.Popen(command, cwd=backlog.project.root, env=env, stdout=subprocess.PIPE, stderr=theirs)
    os.close(theirs)
    screen = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while True:
            screen += terminal.read(65536) or os.read(-1, 1)  # the end of a terminal is an error on Linux alone
    table = process.communicate()[0].decode()
    assert b"slow [one]" in screen and b"thinking hard" in screen and b"1 running" in screen
    assert re.search(r"slow \[one\] +resolved .* mulligan/slow-one", table) and "1 task: 1 resolved." in table
