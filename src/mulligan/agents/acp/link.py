"""Joins the SDK, which needs an event loop, to the thread that runs the agent's process and owns the run's journal."""

import asyncio
import json
import os
import queue
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from mulligan.agents.transcripts.fields import Record

T = TypeVar("T")
_PAUSE = 0.01  # seconds


class Link:
    """The SDK's `Transport`. The async methods are for the loop's thread, and the others for the caller's."""

    def __init__(self, loop: asyncio.AbstractEventLoop, pipe: asyncio.WriteTransport, agents_end: int) -> None:
        self.agents_end = agents_end  # its standard input
        self._loop, self._pipe = loop, pipe
        self._incoming: asyncio.Queue[Record | None] = asyncio.Queue()
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()

    async def send(self, message: Record) -> None:
        if self._pipe.is_closing():
            raise ConnectionError("the agent's input is closed")
        self._pipe.write(f"{json.dumps(message)}\n".encode())

    async def receive(self) -> Record | None:
        return await self._incoming.get()

    async def close(self) -> None:
        if not self._pipe.is_closing():
            self._pipe.abort()

    async def in_the_caller(self, job: Callable[[], T]) -> T:
        """Has the caller's thread do this, the next time that it serves."""
        result: Future[T] = Future()
        self._jobs.put((job, result))
        return await asyncio.wrap_future(result)

    def start(self, work: Coroutine[Any, Any, None]) -> Future[None]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def deliver(self, message: Record | None) -> None:
        """None says that the agent has gone."""
        self._loop.call_soon_threadsafe(self._incoming.put_nowait, message)

    def serve(self) -> None:
        for _ in range(self._jobs.qsize()):
            job, result = self._jobs.get()
            if result.set_running_or_notify_cancel():
                result.set_result(job())

    def see_out(self, work: Future[None]) -> None:
        """Once the agent has gone, whatever waits for it fails at once. What it last said is still acted on."""
        self.deliver(None)
        while not wait([work], _PAUSE).done:
            self.serve()
        work.result()


@contextmanager
def linked() -> Iterator[Link]:
    """The loop has a thread of its own, since the caller's may be running another."""
    runner, is_over = asyncio.Runner(loop_factory=asyncio.new_event_loop), asyncio.Event()
    loop = runner.get_loop()

    def keep_the_loop() -> None:
        with runner:  # which cancels all that is left
            runner.run(is_over.wait())

    with ExitStack() as stack:
        agents_end, own_end = os.pipe()
        stack.callback(os.close, agents_end)
        file = stack.enter_context(open(own_end, "wb", buffering=0))
        thread = threading.Thread(target=keep_the_loop, name="acp", daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(loop.call_soon_threadsafe, is_over.set)
        pipe, _ = asyncio.run_coroutine_threadsafe(loop.connect_write_pipe(asyncio.Protocol, file), loop).result()
        link = Link(loop, pipe, agents_end)
        stack.callback(lambda: link.start(link.close()).result())
        yield link
