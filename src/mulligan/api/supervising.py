"""Supervises a callable."""

import asyncio
import contextlib
import inspect
import threading
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from typing import Unpack

from mulligan.api.session import Options, Result, Session, begun, resumed

Agent = Callable[[str], str | None]
AsyncAgent = Callable[[str], Awaitable[str | None]]
_Opener = Callable[[threading.Event], AbstractContextManager[Session]]


def supervise(agent: Agent, task: str, **options: Unpack[Options]) -> Result:
    """Call `agent` with each prompt until the checks truly pass or the budget is spent.

    The agent edits the workspace and returns its final message. An exception from it is a failed attempt. A plain
    function cannot be interrupted, so the time cap is applied between its calls.
    """
    _require_plain(agent)
    with begun(task, _name_of(agent), options) as session:
        return _see_through(session, agent)


def resume(agent: Agent, id: str, *, guidance: str = "") -> Result:
    """Carry a run of `supervise` on after a person's decision or a crash. `guidance` grants three new strikes."""
    _require_plain(agent)
    with resumed(id, guidance) as session:
        return _see_through(session, agent)


async def supervise_async(agent: AsyncAgent, task: str, **options: Unpack[Options]) -> Result:
    """As `supervise`. The agent is cancelled when its time is up, and cancelling this call stops the run cleanly."""
    return await _in_a_thread(agent, lambda cancelled: begun(task, _name_of(agent), options, cancelled))


async def resume_async(agent: AsyncAgent, id: str, *, guidance: str = "") -> Result:
    """As `resume`."""
    return await _in_a_thread(agent, lambda cancelled: resumed(id, guidance, cancelled))


def _name_of(agent: object) -> str:
    return getattr(agent, "__name__", type(agent).__name__)


def _require_plain(agent: Agent) -> None:
    if inspect.iscoroutinefunction(agent):
        raise TypeError("the agent is a coroutine function; use supervise_async or resume_async")


def _see_through(session: Session, agent: Agent) -> Result:
    while (prompt := session.next_prompt()) is not None:
        try:
            said = agent(prompt)
        except TimeoutError as error:
            session.finished(str(error), ended="wall")
        except Exception as error:
            session.finished(f"{type(error).__name__}: {error}", failed=True)
        else:
            session.finished(str(said or ""))
    return session.result()


async def _in_a_thread(agent: AsyncAgent, opener: _Opener) -> Result:
    """The protocol blocks on checks and snapshots, so it gets a thread. The agent stays on the caller's loop."""
    loop, cancelled = asyncio.get_running_loop(), threading.Event()

    async def call(session: Session, prompt: str) -> str | None:
        run = session.run
        working = asyncio.ensure_future(agent(prompt))
        while not (await asyncio.wait([working], timeout=0.1))[0]:
            if run.stop_asked() or run.time_left <= 0 or run.elapsed > run.policy.budget.agent_timeout:
                working.cancel()
                await asyncio.wait([working])  # no snapshot is taken while it may still be writing
                raise TimeoutError("the agent was cancelled")
        return working.result()

    def work() -> Result:
        with opener(cancelled) as session:
            return _see_through(
                session, lambda prompt: asyncio.run_coroutine_threadsafe(call(session, prompt), loop).result()
            )

    thread = loop.run_in_executor(None, work)
    try:
        return await asyncio.shield(thread)
    except asyncio.CancelledError:
        cancelled.set()
        with contextlib.suppress(Exception):
            await thread
        raise
