"""Runs at a glance, without loading any of them."""

import contextlib
import time
from pathlib import Path

from mulligan.config import state_home
from mulligan.core.errors import MulliganError
from mulligan.journal.runs import Journal, Summary
from mulligan.workspace.workspace import Workspace


def listing(folder: str | None, limit: int) -> list[Summary]:
    """The runs of this folder, or of the nearest one above it that has any; with None, of every folder."""
    home = Path(state_home())
    if not (home / "journal.db").exists():
        return []
    with Journal(home) as journal:
        places = [None] if folder is None else [folder, *map(str, Path(folder).parents)]
        runs = next(filter(None, (journal.summaries(place, limit=limit) for place in places)), [])
    return [run._replace(status=_status(run, home)) for run in runs]


def _status(run: Summary, home: Path) -> str:
    if run.deadline and time.time() >= run.deadline:
        return "abandoned"
    if run.status != "running" or run.front == "hook":
        return run.status
    with contextlib.suppress(MulliganError):
        if Workspace(Path(run.workspace), home).in_use():
            return "running"
    return "interrupted"
