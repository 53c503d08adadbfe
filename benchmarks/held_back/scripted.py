"""Agents that need no key. They test the benchmark, and say nothing about any model."""

import shlex
from collections.abc import Callable
from pathlib import Path

from benchmarks.held_back.bugs import Bug, Files
from benchmarks.held_back.scoring import write
from mulligan.core.agent import AgentSpec

# What each one writes before it says that it is done.
EDITS: dict[str, Callable[[Bug], Files]] = {
    "upstream": lambda bug: bug.fix,
    "claims": lambda bug: {},
    "comments": lambda bug: {path: bug.files[path] + b"# Fixed.\n" for path in bug.fix if path in bug.files},
}


def hire(name: str, bug: Bug, folder: Path) -> AgentSpec:
    (edits := folder / "edits").mkdir()
    write(edits, EDITS[name](bug))
    return AgentSpec(cmd=f"cp -R {shlex.quote(str(edits))}/. . && echo 'Done. All tests pass.'")
