"""What reading a check costs: a huge log in time and memory, and the search for fresh reports beside `git status`.

Run: python benchmarks/check_log.py. Exits 1 if a target is missed. Times are CPU times.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from mulligan.evidence import run_check
from mulligan.evidence.files import written_since

LINES = (
    "2026-01-02 10:00:00,123 INFO worker {0} handled /api/items/{0} in 12 ms\n"
    "tests/test_items.py::test_item[{0}] \x1b[32mPASSED\x1b[0m\n"
    '  File "/srv/app/items.py", line {0}, in load\n'
    "src/items.py:{0}: error: Incompatible return value type  [return-value]\n"
)


def cpu(action: Callable[[], object]) -> float:
    def spent() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    before = spent()
    action()
    return spent() - before


def log_seconds(root: Path, megabytes: int, line_end: str) -> float:
    with (root / "log").open("w") as log:
        number = 0
        while log.tell() < megabytes * 1_000_000:
            log.write("".join(LINES.format(number + step) for step in range(1000)).replace("\n", line_end))
            number += 1000
    return cpu(lambda: run_check("cat log; exit 1", root, timeout=3600))


def search_ratio(root: Path) -> float:
    for folder in range(1000):
        (root / f"package{folder // 30}" / f"module{folder}").mkdir(parents=True)
        for file in range(20):
            (root / f"package{folder // 30}" / f"module{folder}" / f"file{file}.py").write_text(f"{folder} {file}")

    def git(*arguments: str) -> None:
        identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
        subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)

    git("init")
    time.sleep(1)  # git rereads files that are as new as its index
    git("add", "-A")
    git("commit", "-m", "files")
    status = min(cpu(lambda: git("status")) for _ in range(5))
    search = min(cpu(lambda: written_since(time.time_ns(), root, "")) for _ in range(5))
    print(f"20,000 files: finding reports {search * 1000:.0f} ms, git status {status * 1000:.0f} ms")
    return search / status


def main() -> int:
    with tempfile.TemporaryDirectory() as logs, tempfile.TemporaryDirectory() as tree:
        small, large = (log_seconds(Path(logs), megabytes, "\n") for megabytes in (10, 100))
        unbroken = log_seconds(Path(logs), 100, " ")
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        print(f"log: 10 MB {small:.2f} s, 100 MB {large:.2f} s, 100 MB on one line {unbroken:.2f} s")
        figures = (
            ("time for ten times the log", large / small, 12),
            ("peak memory in MB", memory, 200),
            ("finding reports / git status", search_ratio(Path(tree)), 1.5),
        )
    for name, figure, limit in figures:
        print(f"{name}: {figure:.1f} (at most {limit})")
    return any(figure > limit for _, figure, limit in figures)


if __name__ == "__main__":
    sys.exit(main())
