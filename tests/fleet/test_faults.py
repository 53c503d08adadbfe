import asyncio
import json
import os
import time
from base64 import b64decode
from pathlib import Path

from temporalio.worker import Replayer

from mulligan.core.events import AgentFinished
from mulligan.fleet.messages import CONVERTER
from mulligan.fleet.workflow import RunWorkflow
from mulligan.journal.runs import Journal
from tests.batch.backlog import NEW_RULE, NEW_RULE_TASK, Backlog, wait_for
from tests.support.scripted import BUGGY, CHECK, FIX, FIXED, SKIP, wrong

SECRET = "hunter2-hunter2"
HALF = BUGGY.replace("a - b", "a + b").replace("n * 2", "n * 5")
TWO_BUGS = {"calc.py": BUGGY.replace("n * 2", "n * 5"), ".gitignore": ".env\n"}


def fill(backlog, doomed):
    """`doomed` is the second turn of a task whose first made verified progress."""
    first = [{"calc.py": HALF, "kept.txt": "x"}, f"echo KEY={SECRET} >> .env; echo my own words"]
    last = ["grep -q 'a + b' calc.py && test -e installed && ! test -e half-done || exit", FIX]
    terms = {"task": "fix the failing tests", "verify": CHECK}
    backlog.add("moved", first, *doomed, last, **terms, setup="touch installed", max_attempts=2)
    backlog.add("asks", NEW_RULE, **NEW_RULE_TASK).add("cheats", SKIP, FIX, verify=CHECK)
    return backlog.add("stuck", wrong("a * b"), wrong("b - a"), wrong("a % b"), wrong("a / b"))


def outcomes(backlog, done):
    def tree(run):
        return run.branch and backlog.project.git("rev-parse", f"{run.branch}^{{tree}}")

    return {
        name: (run.status, run.reason, [(each["result"], each["strike"]) for each in run.attempts], tree(run))
        for name, run in done.runs.items()
    }


def test_a_killed_worker_and_a_restarted_server_change_no_outcome(backlog, cluster, remote, bench, tmp_path):
    bench.project.write(TWO_BUGS).commit()
    doomed = tmp_path / "doomed"
    fill(backlog, [f"touch half-done; sleep 3; echo $WORKER > {doomed}; sleep 300"])
    for _ in range(2):
        cluster.hire("--patience", "4s", "-j", 2, env={"SOME_TOKEN": SECRET})
    process = backlog.start()
    lost = cluster.workers[wait_for(lambda: doomed.exists() and doomed.read_text().strip())]
    lost.kill()
    gated = backlog.finish(process)
    assert (gated.code, gated["asks"].waiting_for, gated["moved"].status) == (3, "approval", "resolved"), gated

    cluster.server.kill()
    cluster.server.start()
    assert bench.project.mulligan("approve", gated["asks"].id).returncode == 0
    resumed = bench.project.mulligan("resume", gated["asks"].id, "--json")
    assert (resumed.returncode, json.loads(resumed.stdout)["status"]) == (0, "resolved"), resumed.stderr
    fleet = backlog.run()
    # The killed call is made again; any other that was under way on that worker may be too.
    assert backlog.agents["moved"].calls == 3 and len(fleet["moved"].attempts) == 2
    with Journal(Path(os.environ["MULLIGAN_HOME"])) as journal:
        *_, again = (event for event, _ in journal.entries(fleet["moved"].id) if isinstance(event, AgentFinished))
    assert again.took > again.report.seconds + 0.9  # the lost worker's time is spent all the same
    branches = remote.git("for-each-ref", "--format=%(refname:short) %(objectname)", "refs/heads").split("\n")
    assert branches == bench.project.git("branch", "--format=%(refname:short) %(objectname)", "-l", "mull*").split("\n")
    assert len(branches) == 3 and backlog.changes("mulligan/moved") == ["M calc.py", "A kept.txt"]

    here = fill(Backlog(bench), [])
    bench.project.mulligan("approve", here.run()["asks"].id)
    assert outcomes(backlog, fleet) == outcomes(here, here.run())

    histories = [cluster.server.ask(run.id, lambda handle: handle.fetch_history()) for run in fleet.runs.values()]
    replayer = Replayer(workflows=[RunWorkflow], data_converter=CONVERTER)
    for history in histories:
        asyncio.run(replayer.replay_workflow(history))
    stored = b"".join(event.SerializeToString() for history in histories for event in history.events)
    assert b"AgentFinished" in stored and b"test-skipped" in stored
    texts = (SECRET, "own words", "fix add", "unittest", "calc.py", "test_add", "AssertionError", "agent-1", "touch")
    assert [text for text in texts if text.encode() in stored] == []
    assert SECRET not in remote.git("log", "--all", "-p", "--text") + _patches_in(remote)


def _patches_in(remote):

    refs = remote.git("for-each-ref", "--format=%(refname)", "refs/mulligan").split()
    records = [json.loads(remote.git("show", f"{ref}:mulligan.json")) for ref in refs]
    parts = [part for each in records for key in ("kept", "attempts", "snapshots") for part in each[key].values()]
    text = b"".join(map(b64decode, parts)).decode()
    assert FIXED.split("\n")[1] in text
    return text


def test_a_worker_that_comes_back_judges_what_its_agent_left(backlog, cluster, tmp_path):
    backlog.add("a", [FIX, f"touch {tmp_path}/working; sleep 300"])
    worker = cluster.hire()
    process = backlog.start()
    wait_for((tmp_path / "working").exists)
    worker.process.terminate()
    assert worker.process.wait(60) == 0
    worker.start()
    done = backlog.finish(process)
    assert (done.code, backlog.agents["a"].calls, len(done["a"].attempts)) == (0, 1, 1), done


def test_a_server_that_is_down_in_mid_attempt_costs_nothing(backlog, cluster, tmp_path):
    backlog.add("a", [f"touch {tmp_path}/working; until test -e {tmp_path}/back; do sleep 0.3; done", FIX])
    cluster.hire()
    process = backlog.start()
    wait_for((tmp_path / "working").exists)
    cluster.server.kill()
    time.sleep(4)  # long enough for the SDK to warn of its retries, which must stay out of the JSON
    cluster.server.start()
    (tmp_path / "back").touch()
    assert (backlog.finish(process).code, backlog.agents["a"].calls) == (0, 1)


def test_a_step_that_is_tried_again_calls_no_agent_again(backlog, cluster, remote, tmp_path):
    """The remote refuses one push, so Temporal retries a step whose agent has already run."""
    hook = remote.root / "hooks" / "pre-receive"
    hook.write_text(f"#!/bin/sh\n! rm {tmp_path}/refuse 2> /dev/null\n")
    hook.chmod(0o755)
    backlog.add("a", [wrong("b - a"), f"touch {tmp_path}/refuse"], FIX)
    worker = cluster.hire()
    done = backlog.run()
    assert "git push failed" in worker.log
    assert (backlog.agents["a"].calls, [each["strike"] for each in done["a"].attempts]) == (2, [1, 0]), done


def test_a_task_that_kills_every_worker_is_not_handed_on_for_ever(backlog, cluster):
    agent = backlog.add("poison", "kill -9 $(cat $HOME/pid); sleep 300").agents["poison"]
    for _ in range(4):
        worker = cluster.hire("--patience", "2s")
        (worker.folder / "pid").write_text(str(worker.process.pid))
    done = backlog.run()
    assert (done.code, done["poison"].attempts) == (4, []) and "was lost" in done["poison"].reason, done
    assert agent.calls <= 3
