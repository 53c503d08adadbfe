"""Mulligan's own cost per attempt on a large tree, against `git status`: python benchmarks/attempt_cost.py [FILES...]

The agent edits one file and the check is a `grep`, so nearly all the time is Mulligan's. The cost of an attempt is the
difference between a run of seven attempts and a run of one, over six. Each attempt is verified progress, but the last.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_MORE = 6


def _timed(command: list[str], root: Path, env: dict[str, str]) -> tuple[float, int]:
    started = time.perf_counter()
    code = subprocess.run(command, cwd=root, env=env, capture_output=True).returncode
    return time.perf_counter() - started, code


def _lay_out(root: Path, files: int) -> None:
    for number in range(files):
        folder = root / f"pkg{number // 2000}" / f"mod{number // 50}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"file{number}.py").write_text(f"VALUE = {number}\n" * 20)
    identity = "-c user.name=bench -c user.email=bench@example.com -c gc.auto=0"
    subprocess.run(
        f"git init -q && git add -A && git {identity} commit -qm all && git gc -q", shell=True, cwd=root, check=True
    )


def _run(root: Path, env: dict[str, str], attempts: int) -> float:
    (root / "errors.txt").write_text("".join(f"app.py:{line + 1}:1: error: wrong\n" for line in range(attempts)))
    agent = "tail -n +2 errors.txt > errors.new; mv errors.new errors.txt"
    command = [
        sys.executable,
        "-m",
        "mulligan",
        "run",
        "fix",
        "--agent-cmd",
        agent,
        "--verify",
        "! grep error errors.txt",
    ]
    seconds, code = _timed(command, root, env)
    if code:
        sys.exit(f"the run exited with {code}")
    return seconds


def main() -> None:
    print("| Files | `git status` | One attempt | Ratio | Peak memory |\n|---|---|---|---|---|")
    for files in map(int, sys.argv[1:] or ["20000", "200000"]):
        with tempfile.TemporaryDirectory() as scratch:
            root, env = Path(scratch, "project"), {**os.environ, "MULLIGAN_HOME": f"{scratch}/state"}
            _lay_out(root, files)
            _run(root, env, 1)  # takes the first, cold snapshot
            status = statistics.median(_timed(["git", "status"], root, env)[0] for _ in range(9))
            attempt = statistics.median((_run(root, env, 1 + _MORE) - _run(root, env, 1)) / _MORE for _ in range(3))
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (
                1 << (20 if sys.platform == "darwin" else 10)
            )
            times = f"{status * 1000:.0f} ms | {attempt * 1000:.0f} ms"
            print(f"| {files:,} | {times} | {attempt / status:.1f} | {peak:.0f} MB |")


if __name__ == "__main__":
    main()
