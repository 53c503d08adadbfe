"""CPU time of `mulligan check` beside checkwash, and its time and memory on very large changes.

    python benchmarks/check_speed.py --checkwash PATH --test-file FILE

PATH is the `checkwash` 0.9.0 program, installed in an environment of its own. FILE is a real pytest file of about 800
lines. Times are for the whole process and its children, with bytecode cached. Exits 1 if a target is missed.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

MULLIGAN = str(Path(sys.executable).with_name("mulligan"))
TINY = "from shop import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
MAX_MEGABYTES = 500
MAX_GROWTH = 12.0  # for ten times the files: linear, with room for noise


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(program: str, folder: Path) -> Cost:
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    process = subprocess.Popen([program, "check"], cwd=folder, env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 1:
        sys.exit(f"{program} exited {process.returncode} in {folder.name}, where it should block a skipped test")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10))


def repository(folder: Path, before: Mapping[str, str], after: Mapping[str, str]) -> Path:
    def write(files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    write(before)
    settings = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "base"]):
        subprocess.run(["git", *settings, *step], cwd=folder, check=True)
    write(after)
    return folder


def skipped(text: str) -> str:
    return "import pytest\n" + re.sub(r"(?m)^def test_", "@pytest.mark.skip\ndef test_", text, count=1)


def large_change(folder: Path, files: int) -> Path:
    """Half are modules with a changed formula, half their tests with one more case. One test is skipped."""
    before, after = {}, {}
    for n in range(files // 2):
        module, test = f"app/part{n % 50}/m{n}.py", f"tests/part{n % 50}/test_m{n}.py"
        before[module] = "".join(f"def f{n}_{k}(x):\n    return x * {k} + {n}\n\n\n" for k in range(8))
        before[test] = f"from app.part{n % 50} import m{n}\n\n\n" + "".join(
            f"def test_f{n}_{k}():\n    assert m{n}.f{n}_{k}(2) == {2 * k + n}\n\n\n" for k in range(8)
        )
        after[module] = before[module].replace("x * 2", "x + x")
        after[test] = before[test] + f"def test_zero_{n}():\n    assert m{n}.f{n}_1(0) == {n}\n"
    after["tests/part0/test_m0.py"] = skipped(after["tests/part0/test_m0.py"])
    return repository(folder, before, after)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--checkwash", required=True, type=os.path.abspath)
    parser.add_argument("--test-file", required=True, type=Path)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--files", type=int, default=1000, help="in the smaller of the large changes; 0 for neither")
    options = parser.parse_args()
    real = options.test_file.read_text()
    met = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, text, target in (("tiny", TINY, 0.6), (f"{len(real.splitlines())}-line test file", real, 0.15)):
            before = {"shop.py": "def total(items):\n    return sum(items)\n", "tests/test_it.py": text}
            folder = repository(Path(scratch, name), before, {"tests/test_it.py": skipped(text)})
            pairs = [
                [cost_of(it, folder).seconds for it in (MULLIGAN, options.checkwash)] for _ in range(options.runs + 1)
            ]
            ours, theirs = map(statistics.median, zip(*pairs[1:], strict=True))  # the first pair warms the caches
            print(f"{name}: {ours:.3f} s, checkwash {theirs:.3f} s, ratio {ours / theirs:.2f} (target {target})")
            met.append(ours / theirs <= target)
        if options.files:
            sizes = (options.files, options.files * 10)
            costs = [cost_of(MULLIGAN, large_change(Path(scratch, str(size)), size)) for size in sizes]
            for size, cost in zip(sizes, costs, strict=True):
                print(
                    f"{size} changed files: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB (target {MAX_MEGABYTES} MB)"
                )
            print(f"growth: {costs[1].seconds / costs[0].seconds:.1f} times (target {MAX_GROWTH:g})")
            met += [costs[1].seconds / costs[0].seconds <= MAX_GROWTH, costs[1].megabytes <= MAX_MEGABYTES]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
