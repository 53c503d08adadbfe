"""Runs a batch on this machine: a forked process for each task, so that one which dies takes no other with it."""

import contextlib
import gc
import importlib
import multiprocessing
import os
import signal
import tempfile
import threading
import time
from collections import deque
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from mulligan import evidence
from mulligan.batch import control as batch_control
from mulligan.batch import ledger, task, worktree
from mulligan.batch.board import Board, News, Reporter, problem_of
from mulligan.batch.ledger import Order
from mulligan.batch.orders import Assignment
from mulligan.core.errors import MulliganError
from mulligan.journal.runs import Journal
from mulligan.loops import claims_success
from mulligan.runs import control, unasked
from mulligan.runs.start import Watcher, home

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_TICK = 0.25
# Tasks that start together stay in step, and then queue for the CPU together while no agent is at work.
_STAGGER = 0.5 / (os.cpu_count() or 1)
_IMPORTED_ON_USE = (
    "workspace.restore workspace.health workspace.retention workspace.patch "
    "detect.source detect.tests evidence.preflight"
)


def run_all(assignments: list[Assignment], jobs: int, board: Board) -> None:
    waiting = deque(each for each in assignments if _has_work(each))
    if len(waiting) > 1:
        _warm_up()
    running: dict[Connection, tuple[Order, BaseProcess]] = {}
    next_start = 0.0
    try:
        while waiting or running:
            pause = next_start - time.monotonic() if waiting and len(running) < jobs else _TICK
            if pause > 0:
                _listen(running, board, pause)
            else:
                next_start = 0.0 if waiting[0].state else time.monotonic() + _STAGGER
                _fork(waiting.popleft(), running)
    finally:
        for _, child in running.values():
            child.terminate()
        while running:
            _listen(running, board, _TICK)


def _warm_up() -> None:
    """Modules and patterns that are loaded before forking cost no task anything."""
    for name in _IMPORTED_ON_USE.split():
        importlib.import_module(f"mulligan.{name}")
    with contextlib.suppress(OSError), tempfile.TemporaryDirectory() as scratch:  # each task will report its own
        evidence.run_check("exit 1", Path(scratch), timeout=60)
    claims_success("done")
    gc.freeze()  # or each child's collector would copy every page that it shares


def _has_work(assignment: Assignment) -> bool:
    state = assignment.state
    if state is None:
        return True
    return bool(state.agenda or state.gate) or (state.status == "resolved" and not assignment.order.branch)


def _fork(assignment: Assignment, running: dict[Connection, tuple[Order, BaseProcess]]) -> None:
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)  # until the child is listed here, and ready for them there
    try:
        child = context.Process(target=_work, args=(assignment, theirs, [ours, *running]))
        child.start()
        theirs.close()
        running[ours] = assignment.order, child
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)


def _listen(running: dict[Connection, tuple[Order, BaseProcess]], board: Board, seconds: float) -> None:
    for pipe in wait(list(running), seconds):
        assert isinstance(pipe, Connection)
        order, child = running[pipe]
        try:
            board.hear(order, pipe.recv())
        except (EOFError, OSError):
            child.join()
            pipe.close()
            del running[pipe]
            if child.exitcode:
                problem = f"its process died (exit code {child.exitcode}); run the batch again to carry on"
                board.hear(order, News(problem=problem, code=5))
            board.rested(order)
    board.tick()


def _work(assignment: Assignment, pipe: Connection, inherited: list[Connection]) -> None:
    for each in inherited:
        each.close()

    def send(news: News) -> None:
        with contextlib.suppress(OSError):
            pipe.send(news)

    def interrupt(*_: object) -> None:
        for number in _SIGNALS:  # the terminal and the parent may both say so, and the clean-up must not be cut short
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    def outlive_no_parent() -> None:
        pipe.poll(None)
        os.kill(os.getpid(), signal.SIGTERM)

    for number in _SIGNALS:
        is_ignored = signal.getsignal(number) is signal.SIG_IGN  # as under nohup
        if number == signal.SIGTERM or not is_ignored:  # SIGTERM is how the batch itself ends a task
            signal.signal(number, interrupt)
    threading.Thread(target=outlive_no_parent, daemon=True).start()
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
        _see_to(assignment, Reporter(send))
    except KeyboardInterrupt:
        pass
    except Exception as error:
        send(problem_of(error))
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)


def _see_to(assignment: Assignment, reporter: Reporter) -> None:
    if old := assignment.replaces:
        _retire(old, reporter)
    if assignment.state:
        state = task.carry_on(assignment.order, reporter, assignment.nudge)
    else:
        state = task.begin(assignment.order, assignment.spec, reporter)
    while late := unasked.unheard(state):
        reporter.say("guidance came after the last attempt, and is taken up now")
        is_a_follow_up = state.status == "resolved"  # which is no task of the batch, and has no line on its board
        state = batch_control.resume(state.id, Watcher() if is_a_follow_up else reporter, control.resumption(late))


def _retire(old: Order, reporter: Reporter) -> None:
    """End the run that a task had before it was edited. Its worktree stays if anyone has worked in it."""
    reporter.say(f"the task or its surroundings have changed, so a new run takes the place of {old.run}")
    with contextlib.suppress(MulliganError):
        control.stop(old.run, Reporter(lambda _: None))
        with Journal(home()) as journal:
            state = ledger.state_of(journal, old.run)
        if state and not state.attempts and not worktree.has_changes(old, home()):
            worktree.remove(old, home())
