"""One run as a Temporal workflow. The protocol decides each step; this only finds a worker for it, and waits.

A run first takes a seat: an activity on the shared queue that lasts while the run works, and so fills one of its
worker's places. The steps then go to that worker's own queue, since it has the tree. Temporal may try a step many
times, but the protocol hears its result once, so no retry is a strike.
"""

import asyncio
import contextlib
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError
from temporalio.exceptions import TimeoutError as TimedOut

with workflow.unsafe.imports_passed_through():
    from msgspec.structs import replace

    from mulligan.core import machine
    from mulligan.core.events import Event
    from mulligan.core.state import State
    from mulligan.fleet.messages import STANDING, WORKFLOW, Answer, Done, Job, Seat, Standing, Ticket

MOST_LOSSES = 3  # of workers, on one step
SEAT_HEARTBEAT = timedelta(seconds=60)
_UNBOUNDED = timedelta(days=3650)  # the run's own budget is what ends a step
_RETRIES = RetryPolicy(maximum_attempts=8, maximum_interval=timedelta(seconds=60))
_ONCE = RetryPolicy(maximum_attempts=1)
_REMEMBERED_ANSWERS = 20


@workflow.defn(name=WORKFLOW)
class RunWorkflow:
    @workflow.init
    def __init__(self, ticket: Ticket) -> None:
        self._state: State = machine.step(None, ticket.events[0])[0]
        self._seen = 1
        self._take(ticket.events[1:])
        self._remote, self._cap = ticket.remote, ticket.cap
        self._standing = Standing(ticket.head)
        self._answers: list[Answer] = []
        self._seat: Seat | None = None
        self._seats = 0
        self._holding: asyncio.Future[Any] | None = None

    @workflow.run
    async def run(self, ticket: Ticket) -> str:
        while True:
            while self._state.agenda:
                await self._do(Answer("perform"))
            if self._state.status == "resolved":
                await self._do(Answer("deliver"))
            self._post(phase="resting")
            if self._state.status in ("resolved", "abandoned") or not (answer := await self._wait_for_a_person()):
                return self._state.status
            gate = self._state.gate
            if answer.verb in ("stop", "expire") or answer.gate == (gate.opened if gate else 0.0):
                self._cap = answer.cap if answer.verb == "resume" else self._cap
                await self._do(answer)
            answered = (*self._standing.answered, answer.token)[-_REMEMBERED_ANSWERS:]
            self._standing = replace(self._standing, answered=answered)

    @workflow.signal
    def answer(self, answer: Answer) -> None:
        self._answers.append(answer)

    @workflow.signal
    def seated(self, seat: Seat) -> None:
        if seat.number == self._seats:
            self._seat = seat

    @property
    def _stop_asked(self) -> bool:
        return any(answer.verb == "stop" for answer in self._answers)

    def _take(self, events: tuple[Event, ...]) -> None:
        for event in events:
            self._state, _ = machine.step(self._state, event)
        self._seen += len(events)

    def _post(self, phase: str) -> None:
        self._standing = replace(self._standing, phase=phase, attempts=len(self._state.attempts))
        workflow.upsert_memo({STANDING: self._standing})

    async def _wait_for_a_person(self) -> Answer | None:
        """None if a halted run is never taken up again."""
        state, now = self._state, workflow.time()
        deadline = state.deadline or now + state.spec.policy.budget.gate_timeout
        timeout = None if state.gate and state.gate.approved else max(deadline - now, 0.001)
        with contextlib.suppress(TimeoutError):
            await workflow.wait_condition(lambda: bool(self._answers), timeout=timeout)
        if self._answers:
            return self._answers.pop(0)
        return Answer("expire") if state.gate else None

    async def _do(self, asked: Answer) -> None:
        lost = 0.0
        for losses in range(MOST_LOSSES + 2):
            if losses == MOST_LOSSES and asked.verb == "perform":
                asked = Answer("give-up")
            seat = self._seat or await self._find_a_seat()
            phase = machine.phase_of(self._state)
            self._post("delivering" if asked.verb == "deliver" else phase)
            head = self._standing.head
            job = Job(self._state.id, self._remote, head, self._seen, phase, asked, self._cap, self._stop_asked, lost)
            try:
                done = await self._step(job, seat)
            except ActivityError as error:
                if workflow.cancellation_reason() is not None:
                    raise
                lost += _seconds_spent(error)
                self._leave_the_seat()
                self._seat = None
            else:
                self._standing = replace(self._standing, head=done.head)
                self._take(done.events)
                if done.idle:
                    self._leave_the_seat()
                return
        raise ApplicationError("no worker could take the step", non_retryable=True)

    async def _step(self, job: Job, seat: Seat) -> Done:
        patience = timedelta(seconds=seat.patience)
        step: asyncio.Future[Done] = workflow.start_activity(
            "step",
            job,
            result_type=Done,
            task_queue=seat.queue,
            schedule_to_start_timeout=patience,
            heartbeat_timeout=patience,
            start_to_close_timeout=_UNBOUNDED,
            retry_policy=_RETRIES,
        )
        await workflow.wait_condition(lambda: step.done() or (self._stop_asked and not job.stop))
        if not step.done():
            with contextlib.suppress(ActivityError):
                await workflow.execute_activity(
                    "stop", job.run, task_queue=seat.queue, schedule_to_close_timeout=patience, retry_policy=_ONCE
                )
        return await step

    async def _find_a_seat(self) -> Seat:
        self._post("queued")
        while self._seat is None:
            self._seats += 1
            self._holding = holding = workflow.start_activity(
                "seat",
                args=[self._state.id, self._seats],
                heartbeat_timeout=SEAT_HEARTBEAT,
                start_to_close_timeout=_UNBOUNDED,
                retry_policy=_ONCE,
            )
            holding.add_done_callback(lambda ended: ended.cancelled() or ended.exception())  # how it ends is no news
            await workflow.wait_condition(lambda: self._seat is not None or not self._holding or self._holding.done())
            if self._seat is None:
                await workflow.sleep(1)
        return self._seat

    def _leave_the_seat(self) -> None:
        if self._holding:
            self._holding.cancel()
            self._holding = None


def _seconds_spent(error: BaseException | None) -> float:
    """By the lost worker's last heartbeat."""
    while error and not (isinstance(error, TimedOut) and error.last_heartbeat_details):
        error = error.__cause__
    return float(error.last_heartbeat_details[0]) if isinstance(error, TimedOut) else 0.0
