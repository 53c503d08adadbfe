"""With an agent that sleeps 10 s, 32 tasks at -j 8 must take at most 1.25 times the ideal, and 320 no more per task.

python benchmarks/batch.py [--sleep SECONDS] [--tasks N ...]

It takes about eight minutes. With `--sleep 0` it shows the overhead alone, and judges nothing.
"""

import argparse
import json
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

JOBS = 8
FILES = 50
TARGET = 1.25


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(tasks: int, sleep: float) -> tuple[float, float]:
    """Seconds of wall time, and of CPU over all processes, for the whole command."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project")
        root.mkdir()
        for number in range(FILES):
            (root / f"module_{number}.py").write_text(f"NUMBER = {number}\n")
        identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "commit.gpgsign=false"]
        for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "start"]):
            subprocess.run(["git", *command], cwd=root, check=True)
        top = f'agent_cmd = "sleep {sleep:g}; echo $MULLIGAN_TASK > done.txt"\nverify = "test -e done.txt"\n'
        tables = (f'[[task]]\nname = "task-{number}"\ntask = "write done.txt"\n' for number in range(tasks))
        Path(folder, "tasks.toml").write_text(top + "".join(tables))

        wall, cpu = time.monotonic(), cpu_of_children()
        done = subprocess.run(
            [sys.executable, "-m", "mulligan", "batch", "../tasks.toml", "-j", str(JOBS), "--json"],
            cwd=root,
            env=os.environ | {"MULLIGAN_HOME": f"{folder}/state"},
            capture_output=True,
            text=True,
        )
        wall, cpu = time.monotonic() - wall, cpu_of_children() - cpu
    if done.returncode or len({run["branch"] for run in json.loads(done.stdout)["runs"]}) != tasks:
        sys.exit(f"not every task got its branch:\n{done.stderr[-2000:]}")
    return wall, cpu


def main() -> bool:
    parser = argparse.ArgumentParser()
    parser.add_argument("--sleep", type=float, default=10.0)
    parser.add_argument("--tasks", type=int, nargs="+", default=[32, 320])
    asked = parser.parse_args()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, -j {JOBS}, an agent that sleeps {asked.sleep:g} s")
    ratios = []
    for tasks in asked.tasks:
        wall, cpu = measure(tasks, asked.sleep)
        line = f"{tasks} tasks: {wall:.1f} s, {wall / tasks:.3f} s and {cpu / tasks:.3f} s of CPU per task"
        if ideal := math.ceil(tasks / JOBS) * asked.sleep:
            ratios.append(wall / ideal)
            line += f", {wall / ideal:.3f} times the ideal of {ideal:g} s"
        print(line, flush=True)
    return not ratios or max(ratios) == ratios[0] <= TARGET


if __name__ == "__main__":
    sys.exit(0 if main() else "a target was missed")
