"""Runs in this process, which spares each test the start of a command, and runs that are only a state."""

import os
import re
import sqlite3
import time
import zlib
from pathlib import Path

from mulligan.config import load_policy
from mulligan.config.parse import parse_policy
from mulligan.core.agent import AgentSpec
from mulligan.core.spec import Spec, Stage
from mulligan.core.state import Gate, State
from mulligan.journal.runs import Journal
from mulligan.report.channels import notices
from mulligan.report.channels.outbox import Outbox
from mulligan.runs import control
from mulligan.runs.request import Request, specify
from mulligan.runs.start import Watcher, home, supervise
from tests.e2e.run.test_honest_work import DELIBERATE
from tests.support.scripted import CHECK, FIX

STUCK = "mulligan blocked 'the schema is missing'"


class Listener(Watcher):
    def __init__(self):
        self.said = ""

    def say(self, line):
        self.said += f"{line}\n"


def start(bench, config, *turns, task="fix the failing test"):
    bench.project.write({"mulligan.toml": config})
    bench.agent = bench.script(*turns)
    root = bench.project.root
    request = Request(task, [CHECK], agent_cmd=bench.agent.cmd)
    return supervise(specify(request, root, load_policy(root)), Watcher())


def await_approval(bench, config):
    bench.project.write(FIX)
    state = start(bench, config, DELIBERATE, task="make double() return a string")
    assert state.gate and state.gate.question == "approval", state.reason
    return state


def resume(state, **asked):
    """The run afterwards, and what the terminal was told."""
    listener = Listener()
    return control.resume(state.id, listener, control.resumption(**asked)), listener.said


def offered(body, verb):
    """The reply that a person would copy from the comment."""
    return re.findall(rf"(?m)^- `(/mulligan {verb} [\w-]+)`", body)[-1]


def paused(config, task="fix it", reason="no progress", run="0a1b2c3d", workspace="/nowhere"):
    policy = parse_policy(config.encode(), "mulligan.toml")
    stages = (Stage(task, ("true",)),)
    spec = Spec(task=task, stages=stages, agent=AgentSpec(cmd="true"), workspace=str(workspace), policy=policy)
    return State(id=run, spec=spec, status="escalated", reason=reason, gate=Gate("guidance", time.time()), started=1.0)


def deliver(state, patience=60, diff="", remember=True):
    """Tell the run's first channel, and give what went wrong."""
    with Journal(home()) as journal:
        if not remember:
            journal.put(state.id, "channel-0", b"{}")
        box = Outbox(journal, state, 0)
        box.add(notices.comment(state, home(), diff=diff) if box.channel.comments else notices.document(state, home()))
        box.flush(patience, lambda _: None)
        return box.trouble


def everything_stored():
    """The journal, unpacked, and the runs' folders. A patch is the saved work itself, byte for byte."""
    folder = Path(os.environ["MULLIGAN_HOME"])
    db = sqlite3.connect(folder / "journal.db")
    parts = [zlib.decompress(data) for (data,) in db.execute("SELECT data FROM blobs")]
    parts += [repr(row).encode() for table in ("runs", "events") for row in db.execute(f"SELECT * FROM {table}")]
    db.close()
    parts += [path.read_bytes() for path in (folder / "runs").rglob("*") if path.is_file() and path.suffix != ".patch"]
    return b"\n".join(parts).decode(errors="replace")
