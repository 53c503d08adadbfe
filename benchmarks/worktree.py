"""How long until a worktree is ready, as a ratio to a plain `cp -R` of what it borrows, in the same run.

python benchmarks/worktree.py [--files 30000] [--repeats 7]

The project is synthetic: 200 tracked files, and a `node_modules` of small packages with linked commands.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from mulligan.batch import borrowing, isolation, orders, worktree

FILES_IN_A_PACKAGE = 30


def make_project(root: Path, files: int) -> None:
    for number in range(200):
        _write(root / f"src/part{number // 20}/module{number}.js", f"exports.value = {number};\n" * 40)
    _write(root / ".gitignore", "node_modules\n.env\n")
    for command in ("init -q", "add -A", "-c user.name=A -c user.email=a@example.com commit -qm start"):
        subprocess.run(["git", *command.split()], cwd=root, check=True)
    _write(root / ".env", "REGION=north\n")
    for number in range(files):
        package, file = divmod(number, FILES_IN_A_PACKAGE)
        _write(root / f"node_modules/package{package}/lib{file // 8}/file{file}.js", "exports.value = 1;\n" * 150)
    (root / "node_modules/.bin").mkdir()
    for package in range(0, files // FILES_IN_A_PACKAGE, 20):
        (root / f"node_modules/.bin/tool{package}").symlink_to(f"../package{package}/lib0/file0.js")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def seconds(work: Callable[[], object]) -> float:
    os.sync()  # or each would pay for writing out the other's files
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def ready(root: Path, home: Path, name: str) -> None:
    """All that `run --worktree` does before its baseline that a run in place does not."""
    order = replace(orders.starting_point(root, lambda _: None), run=name, name="task", batch="single")
    tree = order.worktree(home)
    worktree.add(order, home)
    assert borrowing.borrow(root, tree).paths == [".env", "node_modules"]
    isolation.refuse_linked_packages(tree, tree)
    isolation.refuse_path_dependencies(root, tree)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=30_000)
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="mulligan-worktree-")).resolve()
    root, copies, worktrees = folder / "project", [], []
    try:
        make_project(root, options.files)
        for number in map(str, range(options.repeats)):
            (folder / number).mkdir()
            command = ["cp", "-R", str(root / "node_modules"), str(root / ".env"), str(folder / number)]
            copies.append(seconds(partial(subprocess.run, command, check=True)))
            worktrees.append(seconds(partial(ready, root, folder / "state", number)))
    finally:
        shutil.rmtree(folder)
    ratios = [ours / plain for ours, plain in zip(worktrees, copies, strict=True)]
    print(f"plain copy {statistics.median(copies):.2f} s, worktree {statistics.median(worktrees):.2f} s")
    print(f"ratio {statistics.median(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}")


if __name__ == "__main__":
    main()
