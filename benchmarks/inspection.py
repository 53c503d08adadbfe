"""What the detector costs, in CPU time and memory.

python benchmarks/inspection.py
"""

import resource
import statistics
import subprocess
import sys
import time

from mulligan.core.changes import MemoryTree, edited
from mulligan.detect.engine import inspect_change

MOST_STARTS, MOST_MEGABYTES = 9, 500
MOST_GROWTH = 12  # for ten times the files
ONE_EDIT = """
import sys
from mulligan.core.changes import MemoryTree, edited
from mulligan.detect.engine import inspect_change
before = sys.stdin.buffer.read()
after = before.replace(*(word.encode() for word in sys.argv[1:]), 1)
assert inspect_change(edited(MemoryTree({"tests/test_a.py": before}), {"tests/test_a.py": after}))
"""
EDITS = {
    "a test skipped": ("def test_100(", "import pytest\n@pytest.mark.skip\ndef test_100("),
    "a value rewritten": ("== 300", "== 301"),
    "a test deleted": (
        'def test_100(shop):\n    order = shop.order(100, note="gift")\n    assert price_0(order) == 300\n',
        "",
    ),
}


def tests(module: int, count: int) -> bytes:
    lines = 'def test_{0}(shop):\n    order = shop.order({0}, note="gift")\n    assert price_{1}(order) == {2}\n\n\n'
    return "".join(lines.format(number, module, number * 3) for number in range(count)).encode()


def process_time(*arguments: str) -> float:
    times = []
    for _ in range(15):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, *arguments], input=tests(0, 200), check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return statistics.median(times)


def large_change(files: int) -> float:
    """Half source and half tests. The test files are, in turn, edited, skipped, moved and cut short."""
    before: dict[str, bytes | None] = {}
    after: dict[str, bytes | None] = {}
    for number in range(files // 2):
        source, path, text = f"src/shop_{number}.py", f"tests/test_{number}.py", tests(number, 10)
        before |= {source: b"def price_%d(order):\n    return order.weight * 3\n" % number, path: text}
        after[source] = b"def price_%d(order):\n    return order.weight * 4\n" % number
        edits: list[dict[str, bytes | None]] = [
            {path: text.replace(b"== 6", b"== 8")},
            {path: b"@pytest.mark.skip\n" + text},
            {path: None, f"tests/unit/test_{number}.py": text},
            {path: tests(number, 9)},
        ]
        after |= edits[number % 4]
    start = time.process_time()
    inspect_change(edited(MemoryTree(before), after))
    return time.process_time() - start


def main() -> int:
    bare = process_time("-c", "pass")
    starts = {name: process_time("-c", ONE_EDIT, *edit) / bare for name, edit in EDITS.items()}
    for name, ratio in starts.items():
        print(f"{name} in 1,000 lines, in a new process: {ratio:.1f} times `python -c pass`")
    small, large = large_change(1000), large_change(10_000)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"1,000 files: {small:.1f} s; 10,000 files: {large:.1f} s ({large / small:.1f} times), {megabytes:.0f} MB")
    return int(max(starts.values()) > MOST_STARTS or large / small > MOST_GROWTH or megabytes > MOST_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
