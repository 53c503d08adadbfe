"""What snapshots cost, as multiples of `git status` on the same tree in the same run.

    python benchmarks/snapshots.py [--files 20000 200000]

Times are medians of CPU time, child processes included. Each size is measured in a process of its own, so that the
peak memory is that size's alone. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from mulligan.workspace.workspace import Workspace

PER_FOLDER = 20
ROUNDS = 15
GROWTH = ("warm snapshot", "attempt")
ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(root: Path, *args: str) -> None:
    settings = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", *settings, *args], cwd=root, env=ENVIRONMENT, check=True, stdout=subprocess.DEVNULL)


def file_name(number: int) -> str:
    folder = number // PER_FOLDER
    return f"src/package_{folder // 25}/module_{folder % 25}/file_{number}.py"


def generate(root: Path, files: int) -> None:
    """A packed repository of source files of about 1 kB, with a `.env` and a `node_modules` too large to save."""
    rng = random.Random(0)
    root.mkdir()
    git(root, "init", "-q", "-b", "main")
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=root, env=ENVIRONMENT, stdin=subprocess.PIPE) as pack:
        assert pack.stdin
        pack.stdin.write(b"commit refs/heads/main\ncommitter Benchmark <benchmark@example.com> 0 +0000\ndata 0\n")
        for number in range(files):
            text = "".join(f"value_{line} = {rng.random()}\n" for line in range(32))
            pack.stdin.write(f"M 644 inline {file_name(number)}\ndata {len(text)}\n{text}\n".encode())
    git(root, "reset", "-q", "--hard")
    (root / ".gitignore").write_text(".env\nnode_modules/\n*.log\n")
    (root / ".env").write_text("DEBUG=1\n")
    for number in range(1000):
        (root / f"node_modules/package_{number // 10}").mkdir(parents=True, exist_ok=True)
        (root / f"node_modules/package_{number // 10}/{number}.js").write_text("module.exports = 1\n")
    time.sleep(2)  # or git would doubt its own index, and read every file
    git(root, "status")


def cpu(action: Callable[[], object]) -> float:
    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    before = used()
    action()
    return used() - before


def measure(root: Path, files: int) -> dict[str, float]:
    def opened() -> Workspace:  # anew each time, as in a hook: nothing is carried over in memory
        return Workspace(root, root.with_name("state"))

    def edit() -> None:
        for number in random.sample(range(files), 5):
            with (root / file_name(number)).open("a") as file:
                file.write(f"edited = {random.random()}\n")

    def attempt() -> None:
        workspace = opened()
        before = workspace.snapshot("run", first).id
        edit()
        after = workspace.snapshot("run", first).id
        change = workspace.change(before, after)
        assert len(change.paths) == 5
        assert all(change.base.read(path) != change.head.read(path) for path in change.paths)
        assert workspace.patch(before, after)
        workspace.snapshot("run", first)
        workspace.snapshot("run", first)

    def after_edits() -> None:
        edit()
        opened().snapshot("run", first)

    def rollback() -> None:
        assert opened().restore(first, owner="run", first=first).snapshot.id == first

    cold = cpu(lambda: opened().snapshot("run"))
    first = opened().snapshot("run").id
    actions: dict[str, Callable[[], object]] = {
        "git status": lambda: git(root, "status"),
        "warm snapshot": lambda: opened().snapshot("run", first),
        "warm snapshot of a new run": lambda: opened().snapshot("next run"),
        "snapshot after 5 edits": after_edits,
        "attempt": attempt,
        "rollback": rollback,
    }
    samples: dict[str, list[float]] = {name: [] for name in actions}
    for _ in range(ROUNDS if files <= 50_000 else 5):  # in turns, so that a change in the machine's load hits all alike
        git(root, "status")  # a rollback leaves git some files to read again
        for name, action in actions.items():
            samples[name].append(cpu(action))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return {**{name: statistics.median(times) for name, times in samples.items()}, "cold snapshot": cold, "MB": peak}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(options.measure, options.files[0])))
        return 0

    results = {}
    for files in sorted(options.files):
        with tempfile.TemporaryDirectory() as scratch:
            generate(root := Path(scratch, "project"), files)
            command = [sys.executable, __file__, "--measure", str(root), "--files", str(files)]
            results[files] = result = json.loads(subprocess.check_output(command))
        print(f"{files:,} files, peak memory {result['MB']:.0f} MB")
        for name in [name for name in result if name != "MB"]:
            print(f"  {name:28}{result[name] * 1000:9.0f} ms{result[name] / result['git status']:8.2f} x")

    few, many = min(results), max(results)
    small, large = results[few], results[many]
    targets: list[tuple[str, float, float]] = [
        ("warm snapshot / git status", small["warm snapshot"] / small["git status"], 2),
        ("attempt / git status", small["attempt"] / small["git status"], 15),
        ("peak memory, MB", small["MB"], 150),
    ]
    if many > few:  # the tenth above 1 is for noise
        targets += [(f"{name} per file, large / small", large[name] / small[name] * few / many, 1.1) for name in GROWTH]
    for name, value, limit in targets:
        print(f"{'ok  ' if value <= limit else 'MISS'} {name}: {value:.2f} (at most {limit})")
    return int(any(value > limit for _, value, limit in targets))


if __name__ == "__main__":
    sys.exit(main())
