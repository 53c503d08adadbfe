"""Which run this process is inside, if any, and where the state folder is.

A run gives its agent two variables, but a CLI may strip them from its hooks and MCP servers. The process's ancestors
then tell: each command of a run has a keeper, whose command line names the folder in which the run has noted it. The
working folder is no evidence, since a person may be at work there too.

Every hook asks, so this loads nothing heavy.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

RUN_VARIABLE = "MULLIGAN_RUN"
HOME_VARIABLE = "MULLIGAN_HOME"
NOTES_OPTION = "--mulligan-notes="  # on a keeper's command line, before STATE_FOLDER/runs/ID/processes
_PROC = "/proc"


class EnclosingRun(NamedTuple):
    id: str
    home: str  # its state folder


def enclosing_run() -> EnclosingRun | None:
    """The innermost. A process that was given another state folder, as a project's own tests may do, is in none."""
    chosen = _chosen_home()
    if id := os.environ.get(RUN_VARIABLE):
        return EnclosingRun(id, chosen or next((run.home for run in _runs_above() if run.id == id), _usual_home()))
    its_own = (run for run in _runs_above() if not chosen or os.path.realpath(chosen) == os.path.realpath(run.home))
    return next(its_own, None)


def state_home() -> str:
    """The folder that holds the journal and the snapshots."""
    if chosen := _chosen_home():
        return chosen
    return run.home if (run := enclosing_run()) else _usual_home()


def _chosen_home() -> str:
    chosen = os.environ.get(HOME_VARIABLE)
    return os.path.abspath(os.path.expanduser(chosen)) if chosen else ""


def _usual_home() -> str:
    return os.path.join(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "mulligan")


@cache
def _runs_above() -> list[EnclosingRun]:
    found = []
    for pid, words in _ancestors() if os.path.isdir(f"{_PROC}/self") else _ancestors_without_proc():
        notes = next((word.removeprefix(NOTES_OPTION) for word in words if word.startswith(NOTES_OPTION)), "")
        home, in_runs, run = os.path.dirname(notes).rpartition("/runs/")
        if in_runs and os.path.exists(f"{notes}/{pid}.pid"):
            found.append(EnclosingRun(run, home))
    return found


def _ancestors() -> Iterator[tuple[int, list[str]]]:
    """The id and the command line of each, nearest first, as far as they can be seen."""
    pid = os.getppid()
    with suppress(OSError):
        while pid:
            with open(f"{_PROC}/{pid}/cmdline", "rb", buffering=0) as file:
                yield pid, os.fsdecode(file.read()).split("\0")
            with open(f"{_PROC}/{pid}/stat", "rb", buffering=0) as file:
                pid = int(file.read().rpartition(b")")[2].split()[1])


def _ancestors_without_proc() -> Iterator[tuple[int, list[str]]]:
    """psutil is slow to load, so PATH is asked first: the CLIs pass it on, and a run adds its own folder to it."""
    if "/runs/" not in os.environ.get("PATH", ""):
        return
    import psutil

    with suppress(psutil.Error):
        for parent in psutil.Process().parents():
            with suppress(psutil.AccessDenied):
                yield parent.pid, parent.cmdline()
