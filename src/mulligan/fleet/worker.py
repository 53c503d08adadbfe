"""A worker: it offers seats on the shared queue, and takes the steps of its own runs from a queue of its own."""

import asyncio
import contextlib
import logging
import os
import secrets
import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import count
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker

from mulligan.batch.board import Reporter, problem_of
from mulligan.core.errors import EnvironmentBlocked
from mulligan.fleet import steps
from mulligan.fleet.connection import connect, unreachable
from mulligan.fleet.messages import Done, Job, Seat, workflow_id
from mulligan.fleet.workflow import SEAT_HEARTBEAT, RunWorkflow
from mulligan.git import users_git
from mulligan.runs.start import home

_WAITING_STEPS = 10_000  # they wait here, with heartbeats, because a step that waits in the queue looks like a loss


class Settings(NamedTuple):
    address: str
    queue: str
    jobs: int
    patience: float
    remote: str  # if given, the only one that is used


class _Step:
    """A step under way. It outlasts the activity that began it, so that a retry waits for it and repeats nothing."""

    result: asyncio.Future[Done]

    def __init__(self, job: Job) -> None:
        self.identity = job.head, job.asked
        self.began = 0.0
        self.wanted_until = float("inf")

    def unwanted(self) -> bool:
        return time.monotonic() > self.wanted_until


class _Activities:
    def __init__(self, settings: Settings, name: str, say: Callable[[str], None]) -> None:
        self.queue = f"{settings.queue}@{name}"
        self.beat = min(settings.patience, SEAT_HEARTBEAT.total_seconds()) / 4
        self._settings, self._name, self._say = settings, name, say
        # A person's answer must not wait behind agents that work for an hour.
        self._effects, self._answers = ThreadPoolExecutor(settings.jobs), ThreadPoolExecutor(settings.jobs)
        self._steps: dict[str, _Step] = {}
        self._seats: dict[str, asyncio.Event] = {}
        self._ending = False

    @activity.defn
    async def seat(self, run: str, number: int) -> None:
        left = self._seats[run] = asyncio.Event()
        try:
            seat = Seat(number, self.queue, self._settings.patience)
            await activity.client().get_workflow_handle(workflow_id(run)).signal(RunWorkflow.seated, seat)
            while not left.is_set():
                activity.heartbeat()
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(left.wait(), self.beat)
        finally:
            if self._seats.get(run) is left:
                del self._seats[run]

    @activity.defn
    async def step(self, job: Job) -> Done:
        while (step := self._steps.get(job.run)) and (step.identity != (job.head, job.asked) or step.unwanted()):
            step.wanted_until = 0.0
            await self._wait_for(step)
        step = step or self._begin(job)
        await self._wait_for(step, wanted=True)
        done = step.result.result()
        if done.idle and (left := self._seats.get(job.run)):
            left.set()
        return done

    @activity.defn
    async def stop(self, run: str) -> None:
        steps.ask_to_stop(run)

    def end(self) -> None:
        self._ending = True

    async def _wait_for(self, step: _Step, *, wanted: bool = False) -> None:
        while True:
            if wanted:
                step.wanted_until = time.monotonic() + max(3 * self._settings.patience, 60)
            if (await asyncio.wait([step.result], timeout=self.beat))[0]:
                return
            activity.heartbeat(time.monotonic() - step.began if step.began else 0.0)

    def _begin(self, job: Job) -> _Step:
        step = self._steps[job.run] = _Step(job)
        pool = self._effects if job.asked.verb == "perform" else self._answers
        step.result = asyncio.get_running_loop().run_in_executor(pool, self._take, job, step)
        step.result.add_done_callback(lambda result: (self._steps.pop(job.run), result.exception()))
        return step

    def _take(self, job: Job, step: _Step) -> Done:
        def say(line: str) -> None:
            self._say(f"[{job.run}] {line}")

        def unwanted() -> bool:
            return self._ending or step.unwanted()

        step.began = time.monotonic()
        try:
            if not unwanted():
                reporter = Reporter(lambda news: say(news.line))
                return steps.do(job, self._settings.remote or job.remote, self._name, reporter, unwanted)
        except steps.Interrupted:
            say("the step was interrupted")
        except Exception as error:
            say(problem_of(error).problem)
        # Temporal stores a failure's text, so the cause stays in this log.
        raise ApplicationError(f"the step was not taken; see the log of worker {self._name}")


@contextlib.contextmanager
def _own_folder() -> Iterator[str]:
    """A state folder that no other worker has. One that is started again finds its name and its worktrees there."""
    for number in count(1):
        folder = home() / "workers" / str(number)
        try:
            home().mkdir(parents=True, exist_ok=True, mode=0o700)
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            lock = FileLock(folder / "lock").acquire(timeout=0)
        except Timeout:
            continue
        except OSError as error:
            raise EnvironmentBlocked(f"cannot use {folder}: {error.strerror}; set MULLIGAN_HOME to another") from None
        with lock:
            os.environ["MULLIGAN_HOME"] = str(folder)
            yield _name(folder / "name")
            return


def _name(path: Path) -> str:
    if not path.exists() or not path.read_text():
        path.write_text(secrets.token_hex(6))
    return path.read_text()


def serve(settings: Settings, say: Callable[[str], None]) -> None:
    """Until SIGINT or SIGTERM."""
    users_git("/").run("version")
    logging.getLogger("temporalio.activity").setLevel(logging.ERROR)  # a failed step has said why, in one line
    with _own_folder() as name:
        asyncio.run(_serve(settings, name, say))


async def _serve(settings: Settings, name: str, say: Callable[[str], None]) -> None:
    client = await connect(settings.address)
    for variable in [variable for variable in os.environ if variable.startswith("TEMPORAL_")]:
        del os.environ[variable]  # with these, an agent could answer its own gate
    activities = _Activities(settings, name, say)
    beat = timedelta(seconds=activities.beat)
    shared = Worker(
        client,
        task_queue=settings.queue,
        workflows=[RunWorkflow],
        activities=[activities.seat],
        max_concurrent_activities=settings.jobs,
        max_heartbeat_throttle_interval=beat,
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=3),
    )
    own = Worker(
        client,
        task_queue=activities.queue,
        activities=[activities.step, activities.stop],
        max_concurrent_activities=_WAITING_STEPS,
        max_heartbeat_throttle_interval=beat,
    )
    ending, loop = asyncio.Event(), asyncio.get_running_loop()

    def end(*_: object) -> None:
        activities.end()
        loop.call_soon_threadsafe(ending.set)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, end)
    try:
        async with shared, own:
            say(f"worker {name} takes up to {settings.jobs} runs from the queue {settings.queue} at {settings.address}")
            await ending.wait()
    except RuntimeError as error:
        raise unreachable(settings.address, error) from None
    finally:
        activities.end()
