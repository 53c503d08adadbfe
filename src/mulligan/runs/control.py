"""What a person does with a run: decide, resume or stop it."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, Protocol

from msgspec.structs import replace

from mulligan import process
from mulligan.agents.honest_exit import blocked_reason
from mulligan.core import machine
from mulligan.core.agent import AgentReport
from mulligan.core.effects import RunAgent
from mulligan.core.errors import MechanismFailed, UsageError
from mulligan.core.events import AgentFinished, Decided, Expired, Faulted, Resumed
from mulligan.core.guard import Receipt
from mulligan.core.spec import Amendment, Spec
from mulligan.core.state import State
from mulligan.core.text import clip, plain
from mulligan.enclosing import enclosing_run
from mulligan.journal.runs import Journal
from mulligan.knowledge import test_ids
from mulligan.redact import redact
from mulligan.report.files import run_folder
from mulligan.runs import replies, unasked
from mulligan.runs.start import Watcher, home, supervise
from mulligan.supervisor import driver, halt, health, interrupted, tell
from mulligan.supervisor.attempt import read_report
from mulligan.supervisor.run import Run
from mulligan.workspace.workspace import Workspace

_STOP_PATIENCE = 60.0


class Control(Protocol):
    """This module is one. `batch.control` and `fleet.control` are the others, for runs that live elsewhere."""

    def find(self, run_id: str | None) -> State: ...

    def decide(self, run_id: str | None, decision: Literal["approve", "reject"], watcher: Watcher) -> State: ...

    def resume(self, run_id: str | None, watcher: Watcher, asked: Resumed, report: str | None = None) -> State: ...

    def stop(self, run_id: str | None, watcher: Watcher) -> State: ...


def resumption(
    guidance: str = "", *, senior: bool = False, max_cost: float | None = None, amendment: Amendment | None = None
) -> Resumed:
    """What a person asks for with `resume`, fit to be journaled."""
    return Resumed(redact(plain(guidance)).strip(), senior=senior, max_cost=max_cost, amendment=amendment)


def find(run_id: str | None) -> State:
    """The run with this id, or this folder's latest. A gate that has timed out is closed on the way."""
    if not os.path.exists(home() / "journal.db"):
        raise UsageError(
            f"there is no run {run_id!r}; see `mulligan list`"
            if run_id
            else "there is no run yet; start one with `mulligan run`"
        )
    with Journal(home()) as journal:
        return expire(journal, journal.find(run_id, "" if run_id else _current_folder()))


def _current_folder() -> str:
    try:
        return os.path.realpath(".")
    except FileNotFoundError:
        raise UsageError("the current folder no longer exists; give the run's id, from `mulligan list --all`") from None


def expire(journal: Journal, state: State) -> State:
    overdue = state.gate and not state.gate.approved and time.time() >= (state.deadline or 0)
    if overdue and not replies.may_be_answered(journal, state):
        event = Expired(at=time.time())
        state, asked = machine.step(state, event)
        with suppress(MechanismFailed):  # the next reader will come to the same end
            journal.commit(state, event, asked)
    return state


def refuse_an_agent(verb: str) -> None:
    """An agent must not answer for a person."""
    if enclosing_run():
        raise UsageError(
            f"`mulligan {verb}` is for a person, and is refused inside a supervised agent; "
            "to ask for one, run `mulligan blocked REASON`"
        )


@contextmanager
def opened(run_id: str | None, verb: str, watcher: Watcher, kind: Callable[..., Run] = Run) -> Iterator[Run]:
    """An existing run, with its workspace locked and nothing of its own still running."""
    state = find(run_id)
    with Journal(home()) as journal:
        refuse_an_agent(verb)
        if state.branch and not os.path.exists(state.spec.workspace):
            raise UsageError(
                f"run {state.id} left your checkout alone, so there is nothing to {verb}; its work is the branch "
                f"{state.branch}. For another run, give its id from `mulligan list`"
            )
        workspace = Workspace(Path(state.spec.workspace), home(), state.spec.policy.store)
        with workspace.lock():
            run = kind(journal.load(state.id), workspace, journal, watcher.say)
            run.ask = watcher.ask
            if ended := process.end_leftovers(run.notes):
                watcher.say(f"ended {ended} processes that the run had left behind")
            yield run


def decide(run_id: str | None, decision: Literal["approve", "reject"], watcher: Watcher, by: str = "") -> State:
    with opened(run_id, decision, watcher) as run:
        return record_decision(run, decision, watcher, by)


def record_decision(run: Run, decision: Literal["approve", "reject"], watcher: Watcher, by: str = "") -> State:
    state = run.state
    if not state.gate:
        raise UsageError(f"run {state.id} is {state.status} and waits for no decision; see `mulligan show {state.id}`")
    driver.drive(run, watcher.observe)
    tree = run.digest(run.change(state.baseline.after, run.snapshot())) if state.baseline else ""
    driver.feed(run, Decided(decision, tree, by), watcher.observe)
    return driver.drive(run, watcher.observe)


def resume(run_id: str | None, watcher: Watcher, asked: Resumed, report: str | None = None) -> State:
    state = find(run_id)
    if state.status == "resolved" and asked.guidance:
        return supervise(follow_up(state, watcher, asked, report), watcher)
    if state.status in ("resolved", "abandoned") and not state.agenda:
        if asked.guidance or asked.senior or asked.amendment or report is not None:
            watcher.say(f"run {state.id} has ended, so there is nothing to act on; start a new one with `mulligan run`")
        return replies.redeliver(state, watcher)
    if where := state.spec.front_end.agent_lives_in:
        replies.redeliver(state, watcher)
        raise UsageError(f"run {state.id} has no agent that Mulligan can start; carry on in {where}")
    with opened(state.id, "resume", watcher) as run:
        wake(run, watcher, asked, report)
        return driver.drive(run, watcher.observe)


def follow_up(state: State, watcher: Watcher, asked: Resumed, report: str | None) -> Spec:
    """The run that guidance starts after this resolved one."""
    refuse_an_agent("resume")
    if asked.senior or report is not None:
        raise UsageError(f"run {state.id} is resolved, so guidance starts a new run; leave out --senior and --report")
    spec = unasked.follow_up(state, asked)
    watcher.say(f"run {state.id} is resolved, so the guidance is the task of a follow-up")
    return spec


def reaches_it_at_work(state: State, asked: Resumed) -> bool:
    """Sends guidance that comes alone to a run that another process is driving, if this is one."""
    if not asked.guidance or asked != Resumed(asked.guidance) or not unasked.is_at_work(state):
        return False
    with Journal(home()) as journal:
        refuse_an_agent("resume")
        return unasked.send(journal, state, asked.guidance)


def wake(run: Run, watcher: Watcher, asked: Resumed, report: str | None = None) -> None:
    """Tell the protocol what has happened since the run stopped. Driving it on is the caller's to do."""
    if run.state.status != "running":
        driver.drive(run, watcher.observe)  # a crash may have come before the channels were told
    if asked.amendment:
        _refuse_a_bad_amendment(run, asked.amendment, comes_alone=report is None and not asked.senior)
    asked = replies.take(run, watcher, asked, pasted=report is not None)
    state = run.state
    if not machine.accepts(state, Resumed) or (state.status == "halted" and not asked.guidance):
        return
    pasted = None if report is None else _pasted(run, report)
    if state.gate:
        changed = bool(state.current and run.change(state.current, run.snapshot()).paths)
        driver.feed(run, replace(asked, changed=changed, pasted=pasted), watcher.observe)
        tell.going_on(run)
        return
    receipts = _recover(run)
    broken = tuple(replace(receipt, recovering=True) for receipt in receipts if not receipt.healthy)
    if broken and state.status == "running":
        driver.feed(run, Faulted(receipts=(*receipts, *broken)), watcher.observe)
        return
    for receipt in broken:
        watcher.say(f"the run stays halted: {receipt.mechanism} still fails: {receipt.detail}")
    driver.feed(run, replace(asked, receipts=receipts, took=run.time_lost()), watcher.observe)
    if pasted and run.state.agenda and isinstance(run.state.agenda[0], RunAgent):
        driver.feed(run, pasted, watcher.observe)


def _refuse_a_bad_amendment(run: Run, amendment: Amendment, *, comes_alone: bool) -> None:
    state = run.state
    if not state.gate:
        raise UsageError(f"run {state.id} is {state.status}; only a run that waits for you can be given new terms")
    if not comes_alone:
        raise UsageError("new terms cannot go with --report or --senior; resume with the terms first")
    verdicts = [verdict for verdict in (state.first, state.latest) if verdict and verdict.ran]
    if amendment.verify or not verdicts:  # there is no telling yet which tests there are
        return
    known = {test for verdict in verdicts for check in run.results(verdict).checks for test in check.tests}
    for pattern in amendment.exclude_tests:
        if not any(test_ids.is_picked_by(test, pattern) for test in known):
            example = f"; give an id such as {verdicts[-1].failing[0]!r}" if verdicts[-1].failing and known else ""
            raise UsageError(f"the excluded test {pattern!r} matches no test that ran{example}")


def _pasted(run: Run, text: str) -> AgentFinished:
    if not text.strip():
        raise UsageError("the report is empty; give the text that the agent ended with")
    message = clip(redact(plain(text)), 8000)
    return read_report(run, "pasted", AgentReport(message=message, blocked=blocked_reason(message, "")))


def _recover(run: Run) -> tuple[Receipt, ...]:
    """Probe the means of recovery and, if they all work, finish what the interruption left half done."""
    receipts = health.probe(run.workspace, run.journal)
    if not all(receipt.healthy for receipt in receipts):
        return receipts
    try:
        run.journal.audit()
        (run.folder / "stop").unlink(missing_ok=True)
        if lost := halt.lost_snapshots(run):
            return (*receipts, *lost)
        interrupted.take_up(run)
    except (MechanismFailed, OSError) as error:
        return (*receipts, halt.receipt_of(run, error, "restore"))
    # An agent that is still broken will say so when it is called, and only a delivery can clear a channel.
    reach = health.probe_reach(run.policy, run.root, run.state.spec.agent)
    return (*receipts, *(receipt for receipt in reach if receipt.healthy and receipt.mechanism != "channel"))


def stop(run_id: str | None, watcher: Watcher) -> State:
    state = find(run_id)
    workspace = Workspace(Path(state.spec.workspace), home(), checked=False)
    if state.status == "running" and workspace.in_use():
        _ask_to_stop(run_folder(home(), state.id))
        deadline = time.monotonic() + _STOP_PATIENCE
        while workspace.in_use() and time.monotonic() < deadline:
            time.sleep(0.05)
        state = find(state.id)
    if state.status in machine.ENDED:
        return state
    with opened(state.id, "stop", watcher) as run:
        driver.feed(run, driver.stopped(run), watcher.observe)
        return driver.drive(run, watcher.observe)


def _ask_to_stop(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        (folder / "stop").touch()
    except OSError as error:
        cure = "end the run with Ctrl-C or SIGTERM, which loses nothing"
        raise MechanismFailed("journal", f"cannot write to {folder}: {error.strerror}; {cure}") from None
