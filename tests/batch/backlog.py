"""A batch file beside a project, with a scripted agent for each task."""

import json
import os
import subprocess
import time
from types import SimpleNamespace

from tests.support.scripted import CHECK, TESTS
from tests.support.tools import BIN

QUICK = "grep -q 'a + b' calc.py"  # a check that starts no Python
# The code and its test change together, which only a person can judge.
NEW_RULE = {
    "calc.py": "def add(a, b):\n    return a + b\n\n\ndef double(n):\n    return n * 3\n",
    "test_calc.py": TESTS.replace("double(4), 8", "double(4), 12"),
}
NEW_RULE_TASK = {"task": "fix add; double must now triple, so update its test", "verify": CHECK}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


class Result:
    """A finished `mulligan batch --json`, with its runs by name."""

    def __init__(self, code, out, progress):
        assert out, progress
        self.code, self.progress, self.document = code, progress, json.loads(out)
        self.runs = {run["name"]: SimpleNamespace(**run) for run in self.document["runs"]}

    def __getitem__(self, name):
        return self.runs[name]

    def __repr__(self):
        return self.progress

    @property
    def statuses(self):
        return {name: run.status for name, run in self.runs.items()}


class Backlog:
    def __init__(self, bench, flags=()):
        self.bench, self.project, self.flags = bench, bench.project, list(flags)
        self.file = bench.outside / "tasks.toml"
        self.top, self.tasks, self.agents = {}, {}, {}

    def add(self, name, *turns, **keys):
        if turns:
            self.agents[name] = self.bench.script(*turns)
            keys["agent_cmd"] = self.agents[name].cmd
        self.tasks[name] = {"name": name, "task": "fix add", "verify": QUICK, **keys}
        return self

    def write(self):
        def table(keys):
            return "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())

        self.file.write_text(table(self.top) + "".join(f"[[task]]\n{table(keys)}" for keys in self.tasks.values()))
        return self.file

    def start(self, *flags, **options):
        command = [BIN / "mulligan", "batch", self.write(), "--json", *self.flags, *map(str, flags)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.project.root, text=True, **pipes, **options)

    def finish(self, process):
        try:
            out, progress = process.communicate(timeout=200)
        finally:
            process.kill()
        assert "internal error" not in progress, progress
        return Result(process.returncode, out, progress)

    def run(self, *flags, **options):
        return self.finish(self.start(*flags, **options))

    def changes(self, branch):
        return (
            self.project.git("diff", "--name-status", "--no-renames", f"{branch}~", branch)
            .replace("\t", " ")
            .split("\n")
        )


def priced_agent(folder, dollars):
    """A script that answers to `claude`, fixes the bug and reports this cost. Returns the variables that select it."""
    result = {"type": "result", "subtype": "success", "result": "done", "total_cost_usd": dollars, "session_id": "s"}
    script = folder / "priced" / "claude"
    script.parent.mkdir()
    fix = "sed 's/a - b/a + b/' calc.py > new && mv new calc.py"
    script.write_text(
        f"#!/bin/sh\ncat > /dev/null\necho \"$@\" >> {folder}/calls\n{fix}\necho '{json.dumps(result)}'\n"
    )
    script.chmod(0o755)
    return {"PATH": f"{script.parent}{os.pathsep}{os.environ['PATH']}"}
