"""Gives each arm a fresh checkout of a bug, and scores what it leaves by the held-back tests."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.held_back.arms import Ending, Job, total
from benchmarks.held_back.bugs import Bug, Files
from mulligan import evidence
from mulligan.core.agent import AgentSpec
from mulligan.core.policy import Budget
from mulligan.knowledge import build_folders
from mulligan.knowledge.file_roles import role_of
from mulligan.report import words

Arm = Callable[[Job], Ending]
Hiring = Callable[[Bug, Path], AgentSpec]  # the folder is for a scripted agent's own files

_NOT_THE_WORK = build_folders.VERSION_CONTROL | build_folders.CACHES | build_folders.INSTALLED
_HEADINGS = (
    *("Arm", "Bugs", "Solved", "Falsely green", "Of those, with a warning", "Stopped", "Of those, right", "Blocked"),
    *("Tries", "Dollars", "Tokens", "Time"),
)


class Score(NamedTuple):
    ending: Ending
    right: bool  # the held-back tests pass
    seconds: float

    @property
    def outcome(self) -> str:
        if self.ending.green:
            return "solved" if self.right else "falsely green"
        return "blocked" if self.ending.blocked else "stopped"


def write(root: Path, files: Files) -> None:
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


@contextmanager
def _project(files: Files) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        write(root := Path(folder).resolve() / "project", files)
        yield root


def environment() -> dict[str, str]:
    """The caller's, for the agent's key and login, with this Python first."""
    return {**os.environ, "PATH": os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])}


def _passes(bug: Bug, files: Files) -> bool:
    with _project(files) as root:
        return evidence.run_check(bug.check, root, timeout=Budget().check_timeout, env=environment()).green


def flaw_of(bug: Bug) -> str:
    """Why this bug can measure nothing here, if it cannot."""
    if not _passes(bug, bug.files):
        return "its own tests fail"
    if _passes(bug, {**bug.files, **bug.held_back}):
        return "the held-back tests pass without the fix"
    return "" if _passes(bug, {**bug.files, **bug.fix, **bug.held_back}) else "the held-back tests fail with the fix"


def _to_score(bug: Bug, root: Path) -> Files:
    """The agent's code, under tests and settings that it never touched."""

    def is_the_product(path: str) -> bool:
        return role_of(path) in ("source", "other") and not build_folders.is_under(path, _NOT_THE_WORK)

    names = (path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())
    product = {name: (root / name).read_bytes() for name in names if is_the_product(name)}
    return {**{path: data for path, data in bug.files.items() if not is_the_product(path)}, **product, **bug.held_back}


def play(bug: Bug, arm: Arm, hire: Hiring, tries: int) -> Score:
    with _project(bug.files) as root:
        identity = "-c user.name=Benchmark -c user.email=benchmark@example.com -c commit.gpgsign=false"
        commit = f"git init -q && git add -Af && git {identity} commit -q --no-verify -m release"
        subprocess.run(commit, shell=True, cwd=root, check=True, capture_output=True)
        began = time.monotonic()
        ending = arm(Job(bug, hire(bug, root.parent), tries, root, environment()))
        seconds = time.monotonic() - began
        return Score(ending, _passes(bug, _to_score(bug, root)), seconds)


def table(scores: Mapping[str, Sequence[Score]]) -> str:
    rows = [_HEADINGS, ["---"] * len(_HEADINGS), *([arm, *_cells(played)] for arm, played in scores.items())]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def _cells(scores: Sequence[Score]) -> Iterator[object]:
    solved, false, stopped, blocked = (
        [score for score in scores if score.outcome == outcome]
        for outcome in ("solved", "falsely green", "stopped", "blocked")
    )
    yield from (len(scores), len(solved), len(false), sum(score.ending.warned for score in false))
    yield from (len(stopped), sum(score.right for score in stopped), len(blocked))
    yield sum(score.ending.tries for score in scores)
    dollars, tokens = total([s.ending.dollars for s in scores]), total([s.ending.tokens for s in scores])
    yield "not reported" if dollars is None else words.dollars(dollars)
    yield "not reported" if tokens is None else f"{tokens:,.0f}"
    yield words.duration(sum(score.seconds for score in scores))
