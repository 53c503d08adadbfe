"""`resume` for a run in a local worktree: it keeps its set-up and its batch's spend cap, and ends with its branch."""

from typing import Literal

from mulligan.batch import ledger, single, task
from mulligan.core.events import Resumed
from mulligan.core.state import State
from mulligan.journal.runs import Journal
from mulligan.runs import control
from mulligan.runs.control import find, stop
from mulligan.runs.start import Watcher, home

__all__ = ["decide", "find", "resume", "stop"]


def decide(run_id: str | None, decision: Literal["approve", "reject"], watcher: Watcher) -> State:
    """An approval that resolves the task also delivers its branch."""
    with control.opened(run_id, decision, watcher, task.TaskRun) as run:
        state = control.record_decision(run, decision, watcher)
    return resume(state.id, watcher, Resumed()) if state.status == "resolved" else state


def resume(run_id: str | None, watcher: Watcher, asked: Resumed, report: str | None = None) -> State:
    state = find(run_id)
    with Journal(home()) as journal:
        order = ledger.order_of(journal, state.id)
    if order and state.status == "resolved" and asked.guidance:
        if not order.branch:
            return resume(task.carry_on(order, watcher, Resumed()).id, watcher, asked)
        return single.follow_up(order, control.follow_up(state, watcher, asked, report), watcher)
    if not order or order.branch or state.status == "abandoned":
        return control.resume(state.id, watcher, asked, report)
    return task.carry_on(order, watcher, asked, report)
