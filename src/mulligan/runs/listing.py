"""Runs at a glance."""

import contextlib
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from mulligan.config import state_home
from mulligan.core.errors import MulliganError
from mulligan.core.front_ends import FRONT_ENDS
from mulligan.core.outcomes import outcome_of
from mulligan.journal import stats
from mulligan.journal.runs import Journal, Summary
from mulligan.workspace.workspace import Workspace


class Turn(NamedTuple):
    """What there is to say of a turn of a conversation, beyond its summary."""

    outcome: str
    interventions: Counter[str]  # by kind


def listing(folder: str | None, limit: int) -> list[Summary]:
    """The runs of this folder, or of the nearest one above it that has any; with None, of every folder."""
    home = Path(state_home())
    if not (home / "journal.db").exists():
        return []
    with Journal(home) as journal:
        if folder is None:
            runs = journal.summaries(limit=limit)
        else:
            runs = next(filter(None, (journal.started_in(place, limit=limit) for place in _upwards(folder))), [])
    return [run._replace(status=_status(run, home)) for run in runs]


def turns_among(runs: list[Summary]) -> dict[str, Turn]:
    """By id. These are loaded."""
    if not (ids := [run.id for run in runs if FRONT_ENDS[run.front].in_conversation]):
        return {}
    with Journal(Path(state_home())) as journal:
        states = list(map(journal.load, ids))
    return {
        state.id: Turn(outcome_of(state), Counter(each.kind for past in state.attempts for each in past.interventions))
        for state in states
    }


def counters(folder: str | None) -> tuple[dict[stats.Group, Counter[str]], str | None]:
    """The counters of the nearest folder that has any, and that folder; failing that, those of every folder."""
    home = Path(state_home())
    if not (home / "journal.db").exists():
        return {}, None
    with Journal(home) as journal, journal.reading() as db:
        for place in _upwards(folder) if folder else []:
            if found := stats.read(db, place):
                return found, place
        return stats.read(db), None


def _upwards(folder: str) -> list[str]:
    return [folder, *map(str, Path(folder).parents)]


def _status(run: Summary, home: Path) -> str:
    if run.deadline and time.time() >= run.deadline:
        return "abandoned"
    if run.status != "running" or FRONT_ENDS[run.front].in_conversation:
        return run.status
    if FRONT_ENDS[run.front].in_batch and not Path(run.workspace).exists():  # its tree is on a worker
        return run.status
    with contextlib.suppress(MulliganError):
        if Workspace(Path(run.workspace), home).in_use():
            return "running"
    return "interrupted"
