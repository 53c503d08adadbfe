"""Counters over all runs, kept up to date as each comes to rest, so that reading them never loads a run."""

import json
import posixpath
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from mulligan.core.outcomes import outcome_of
from mulligan.core.spec import Spec
from mulligan.core.state import Attempt, State
from mulligan.core.text import one_line, plain

# `counted` holds what each run has added, to be taken out again when a paused run goes on and rests once more.
SCHEMA = """
CREATE TABLE counters (
    workspace TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL, measure TEXT NOT NULL, value REAL NOT NULL,
    PRIMARY KEY (workspace, kind, name, measure)
) WITHOUT ROWID;
CREATE TABLE counted (run TEXT PRIMARY KEY, workspace TEXT NOT NULL, counts TEXT NOT NULL)
"""
EVERYWHERE = ""
_HABITS = ("loop", "repeated-report", "repeated-tree", "unsupported-claim")
_LAUNCHERS = ("sh", "bash", "zsh", "env", "python", "python3", "node", "npx", "uv", "uvx", "run")

Group = tuple[str, str]  # ("total", ""), ("agent", name) or ("strategy", name)
Measures = Iterator[tuple[str, float]]


def record(db: sqlite3.Connection, state: State) -> None:
    """Call inside the transaction that commits `state`."""
    if state.status == "running":
        return
    forget(db, state.id)
    totals: dict[tuple[str, str, str], float] = defaultdict(float)
    for (kind, name), measures in _contributions(state):
        for measure, value in measures:
            totals[kind, name, measure] += value
    counts = [(*key, value) for key, value in totals.items() if value]
    workspace = plain(state.spec.checkout or state.spec.workspace)
    _add(db, workspace, counts)
    db.execute("INSERT INTO counted VALUES (?, ?, ?)", (state.id, workspace, json.dumps(counts)))


def forget(db: sqlite3.Connection, run: str) -> None:
    if row := db.execute("SELECT workspace, counts FROM counted WHERE run = ?", (run,)).fetchone():
        _add(db, row[0], [(kind, name, measure, -value) for kind, name, measure, value in json.loads(row[1])])
        db.execute("DELETE FROM counted WHERE run = ?", (run,))


def read(db: sqlite3.Connection, workspace: str = EVERYWHERE) -> dict[Group, Counter[str]]:
    found: dict[Group, Counter[str]] = defaultdict(Counter)
    # Sums of floats that cancel leave dust.
    query = "SELECT kind, name, measure, value FROM counters WHERE workspace = ? AND value > 1e-9"
    for kind, name, measure, value in db.execute(query, (plain(workspace),)):
        found[kind, name][measure] = value
    return dict(found)


def _add(db: sqlite3.Connection, workspace: str, counts: list[tuple[str, str, str, float]]) -> None:
    db.executemany(
        "INSERT INTO counters VALUES (?, ?, ?, ?, ?) "
        "ON CONFLICT (workspace, kind, name, measure) DO UPDATE SET value = value + excluded.value",
        [(scope, *count) for scope in (workspace, EVERYWHERE) for count in counts],
    )


def _contributions(state: State) -> Iterator[tuple[Group, Measures]]:
    attempts = [attempt for attempt in state.attempts if attempt.result != "open"]
    yield ("total", ""), _of_run(state, attempts)
    yield ("agent", _agent_name(state.spec)), _of_run(state, attempts)
    for earlier, attempt in pairwise(attempts):
        if attempt.strategy and attempt.verdict:
            yield ("strategy", attempt.strategy), _of_retry(earlier, attempt)


def _of_run(state: State, attempts: list[Attempt]) -> Measures:
    yield from (("runs", 1), (f"status:{state.status}", 1), ("attempts", len(attempts)))
    if state.spec.front_end.in_conversation:
        yield from (("turns", 1), (f"turn-status:{state.status}", 1), (f"outcome:{outcome_of(state)}", 1))
    for each in (each for attempt in state.attempts for each in attempt.interventions):
        yield f"{each.kind}:{each.rule}", 1
    yield from _cost(state.cost)
    setbacks = [attempt for attempt in attempts if _is_setback(attempt)]
    for attempt in attempts:
        yield from _patterns(attempt)
    yield from ((f"cause:{attempt.diagnosis.cause}", 1) for attempt in setbacks if attempt.diagnosis)
    if setbacks:
        yield "setbacks", 1
    if setbacks and state.status == "resolved":
        yield "recovered", 1
        # The attempts' own time: a night spent waiting for a person says nothing about the guidance.
        yield "recovery_seconds", sum(_seconds(later) for later in attempts if later.number > setbacks[0].number)


def _of_retry(earlier: Attempt, attempt: Attempt) -> Measures:
    yield from (("attempts", 1), (f"result:{attempt.result}", 1), ("seconds", _seconds(attempt)))
    yield from _cost(attempt.cost)
    yield from _patterns(attempt)
    if earlier.diagnosis:
        yield f"cause:{earlier.diagnosis.cause}", 1


def _is_setback(attempt: Attempt) -> bool:
    gave_up = bool(attempt.report and attempt.report.blocked)
    return attempt.result in ("failed", "tampered", "progress") or bool(attempt.caught) or gave_up


def _patterns(attempt: Attempt) -> Measures:
    rules = {finding.rule for finding in (*attempt.caught, *(attempt.verdict.blocking if attempt.verdict else ()))}
    habits = set(_HABITS).intersection(attempt.signals)
    if not attempt.verdict:  # nothing held its claim against the checks
        habits.discard("unsupported-claim")
    yield from ((f"pattern:{name}", 1) for name in rules | habits)


def _cost(cost: float | None) -> Measures:
    if cost is not None:
        yield from (("cost", cost), ("priced", 1))


def _seconds(attempt: Attempt) -> float:
    return max(attempt.ended - attempt.started, 0.0)


def _agent_name(spec: Spec) -> str:
    """A command goes by its program, since its arguments and folders differ from run to run."""
    configured = (name for name, agent in spec.policy.agents.items() if agent == spec.agent)
    words = (posixpath.basename(word.strip("'\"")) for word in spec.agent.line.split() if "=" not in word)
    programs = (word for word in words if word and word not in _LAUNCHERS and not word.startswith("-"))
    name = one_line(next(configured, "") or spec.agent.preset or next(programs, "") or spec.front, 40)
    return f"{name} (hooks)" if spec.front_end.in_conversation else name
