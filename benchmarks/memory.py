"""A look-up among 100,000 remembered failures must cost at most twice that among 1,000.

python benchmarks/memory.py
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from mulligan.journal.memory import FailureMemory, KnownFailure

SIZES = (1000, 100_000)
LOOK_UPS = 500
ROUNDS = 7
# Few shapes, few modules and one project, so that most of a message is shared with thousands of others.
SHAPES = (
    "tests/test_{module}.py::test_{name} AssertionError: assert {value} == expected in {function}",
    "tests/test_{module}.py::test_{name} TypeError: {function}() missing required positional argument: {value}",
    "tests/test_{module}.py::test_{name} AttributeError: object from {function} has no attribute {value}",
)


def message(number: int) -> str:
    chance = random.Random(number)
    parts = {part: f"{part}{chance.randrange(kinds)}" for part, kinds in (("module", 50), ("function", 2000))}
    return chance.choice(SHAPES).format(name=f"case{number}", value=f"value{chance.randrange(5000)}", **parts)


def cost(memory: FailureMemory, size: int, kind: str) -> tuple[float, float]:
    """Microseconds of CPU for one look-up, and the share that found the right fix."""
    numbers = random.Random(0).sample(range(size), LOOK_UPS)
    asked = {
        "exact": [(str(number), message(number)) for number in numbers],
        "near": [("unknown", f"{message(number)} again") for number in numbers],
        "miss": [("unknown", message(number + 10**6)) for number in numbers],
    }[kind]
    start = time.process_time()
    found = [memory.look_up("project", signature, text) for signature, text in asked]
    spent = time.process_time() - start
    right = sum(bool(match and match.fix == f"fix {number}") for match, number in zip(found, numbers, strict=True))
    return spent / LOOK_UPS * 1e6, right / LOOK_UPS


def main() -> bool:
    met = True
    with (
        tempfile.TemporaryDirectory() as folder,
        FailureMemory(Path(folder, "small")) as small,
        FailureMemory(Path(folder, "large")) as large,
    ):
        memories = list(zip((small, large), SIZES, strict=True))
        for memory, size in memories:
            memory.add(
                KnownFailure("project", str(number), message(number), fix=f"fix {number}") for number in range(size)
            )
        for kind in "exact", "near", "miss":
            rounds = [[cost(memory, size, kind) for memory, size in memories] for _ in range(ROUNDS)]
            (few, _), (many, right) = map(min, zip(*rounds, strict=True))
            found = "" if kind == "miss" else f", {right:.1%} found"
            print(
                f"{kind}: {few:.0f} us among {SIZES[0]}, {many:.0f} us among {SIZES[1]} ({many / few:.2f} times){found}"
            )
            met &= many / few <= 2
    return met


if __name__ == "__main__":
    sys.exit(0 if main() else "a target was missed")
