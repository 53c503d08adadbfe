"""`show`, `approve`, `reject`, `resume` and `stop` for a run on a fleet: a `runs.control.Control`."""

import asyncio
import os
import sys
import time
from collections.abc import Awaitable, Callable
from typing import Literal

from mulligan.batch import ledger
from mulligan.core import machine
from mulligan.core.errors import EnvironmentBlocked, UsageError
from mulligan.core.events import Decided, Resumed
from mulligan.core.state import State
from mulligan.core.text import plain
from mulligan.fleet.connection import connect
from mulligan.fleet.link import Link
from mulligan.fleet.messages import Answer
from mulligan.fleet.record import Words
from mulligan.journal.runs import Journal
from mulligan.redact import redact
from mulligan.runs.control import refuse_an_agent
from mulligan.runs.start import Watcher, home

_PATIENCE = 300.0  # for a worker to act on a decision


def _reach(run_id: str | None, verb: str, watcher: Watcher, act: Callable[[Link, State], Awaitable[State]]) -> State:
    """`act` gets the run as the fleet has it now, unless the run is over."""
    with Journal(home()) as journal:
        state = journal.find(run_id, os.getcwd())
        order = ledger.order_of(journal, state.id)
        if verb != "show":
            refuse_an_agent(verb)

    async def reach() -> State:
        assert order and order.fleet
        link = Link(await connect(order.fleet.address), order, watcher.say)
        if not await link.look():
            raise EnvironmentBlocked(
                f"Temporal at {order.fleet.address} knows no run {state.id}; check TEMPORAL_NAMESPACE, "
                "or run the batch again to start the task anew"
            )
        if link.failed and verb != "show":
            await link.revive()
        return await act(link, await link.bring_home())

    return state if order is None or order.branch or order.closed else asyncio.run(reach())


def find(run_id: str | None) -> State:
    async def act(link: Link, state: State) -> State:
        return state

    try:
        return _reach(run_id, "show", Watcher(), act)
    except EnvironmentBlocked as error:
        print(f"mulligan: this is the run as it was last seen; {redact(str(error))}", file=sys.stderr)
        with Journal(home()) as journal:
            return journal.find(run_id, os.getcwd())


def decide(run_id: str | None, decision: Literal["approve", "reject"], watcher: Watcher) -> State:
    def require_a_gate(state: State) -> None:
        if not state.gate:
            raise UsageError(
                f"run {state.id} is {state.status} and waits for no decision; see `mulligan show {state.id}`"
            )

    with Journal(home()) as journal:
        shown = journal.find(run_id, os.getcwd())
        order = ledger.order_of(journal, shown.id)
    if order and (order.branch or order.closed):
        require_a_gate(shown)

    async def act(link: Link, state: State) -> State:
        require_a_gate(state)
        if decision == "approve" and shown.gate and state.gate and shown.gate.opened != state.gate.opened:
            raise UsageError(f"run {state.id} has since asked something else; see `mulligan show {state.id}` first")
        if not state.agenda:  # whatever the protocol would refuse is refused here, with no worker
            machine.step(state, Decided(decision, state.latest.tree if state.latest else "", at=time.time()))
        return await _acted_on(link, state, Answer(decision))

    return _reach(run_id, decision, watcher, act)


def resume(run_id: str | None, watcher: Watcher, asked: Resumed, report: str | None = None) -> State:
    words = Words(asked.guidance, report and redact(plain(report)), asked.amendment)

    async def act(link: Link, state: State) -> State:
        news = words != Words() or asked.senior or asked.max_cost
        if news and state.status == "running":
            raise UsageError(
                f"run {state.id} is at work on the fleet; wait until it asks, or `mulligan stop {state.id}`"
            )
        if asked.guidance and state.status == "resolved":
            raise UsageError(f"run {state.id} is resolved, and a fleet takes no follow-up; add a task to the batch")
        token = ""
        if link.open and state.status != "running" and machine.accepts(state.then(), Resumed):
            token = await link.answer(state, Answer("resume", senior=asked.senior, max_cost=asked.max_cost), words)
        return await link.follow(token)

    return _reach(run_id, "resume", watcher, act)


def stop(run_id: str | None, watcher: Watcher) -> State:
    async def act(link: Link, state: State) -> State:
        return state if state.status in machine.ENDED else await _acted_on(link, state, Answer("stop"))

    return _reach(run_id, "stop", watcher, act)


async def _acted_on(link: Link, state: State, answer: Answer) -> State:
    token = await link.answer(state, answer)
    try:
        return await asyncio.wait_for(link.follow(token), _PATIENCE)
    except TimeoutError:
        raise EnvironmentBlocked(
            f"no worker has acted on run {state.id} yet; Temporal keeps your answer until `mulligan worker` takes it"
        ) from None
