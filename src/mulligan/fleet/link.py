"""A person's machine and one run on the fleet: start it, answer it, follow it, and bring its record home."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Callable

from filelock import FileLock
from msgspec.structs import replace
from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from mulligan.batch import branch, ledger
from mulligan.batch.ledger import Order
from mulligan.core.errors import EnvironmentBlocked, UsageError
from mulligan.core.events import Started
from mulligan.core.spec import Spec
from mulligan.core.state import State
from mulligan.fleet import record
from mulligan.fleet.connection import unreachable
from mulligan.fleet.digests import digested
from mulligan.fleet.messages import STANDING, WORKFLOW, Answer, Standing, Ticket, workflow_id
from mulligan.fleet.record import Remote, RunParcel, Words
from mulligan.journal.runs import Journal
from mulligan.runs.start import home

_OUTAGE = 600.0  # seconds for which a server that has gone away is waited for
_REFUSED = (RPCStatusCode.PERMISSION_DENIED, RPCStatusCode.UNAUTHENTICATED, RPCStatusCode.INVALID_ARGUMENT)
_PHASES = {"queued": "waiting for a worker", "attempt": "the agent is at work", "delivering": "pushing the branch"}


class Link:
    def __init__(self, client: Client, order: Order, say: Callable[[str], None]) -> None:
        assert order.fleet
        self._client, self._order, self._fleet, self._say = client, order, order.fleet, say
        self._handle = client.get_workflow_handle(workflow_id(order.run))
        self._remote = Remote(order.repository, order.fleet.remote)
        self.standing: Standing | None = None  # None if Temporal knows no such run
        self.open = False
        self.failed = False  # its workflow was ended by something other than the protocol

    async def look(self, patience: float = 0.0) -> Standing | None:
        deadline = time.monotonic() + patience
        while True:
            try:
                described = await self._handle.describe()
                break
            except RPCError as error:
                if error.status == RPCStatusCode.NOT_FOUND:
                    return None
                if error.status in _REFUSED or time.monotonic() > deadline:
                    raise unreachable(self._fleet.address, error) from None
                await asyncio.sleep(1)
        self.open = described.status == WorkflowExecutionStatus.RUNNING
        self.failed = not self.open and described.status != WorkflowExecutionStatus.COMPLETED
        self.standing = await described.memo_value(STANDING, type_hint=Standing)
        return self.standing

    async def submit(self, spec: Spec) -> None:
        order = self._order
        first = RunParcel(replace(order, repository=""), (Started(order.run, spec, at=time.time()),))
        head = await asyncio.to_thread(self._send, first, order.base)
        await self._start(head, first)

    async def revive(self) -> None:
        """A new workflow, from where the failed one had got to."""
        assert self.standing
        await self._start(self.standing.head, await asyncio.to_thread(self._remote.read, self.standing.head, RunParcel))

    async def _start(self, head: str, saved: RunParcel) -> None:
        try:
            with contextlib.suppress(WorkflowAlreadyStartedError):
                await self._client.start_workflow(
                    WORKFLOW,
                    Ticket(self._fleet.url, head, digested(saved.events), self._order.cap),
                    id=self._handle.id,
                    task_queue=self._fleet.queue,
                    id_reuse_policy=WorkflowIDReusePolicy.ALLOW_DUPLICATE_FAILED_ONLY,
                    memo={STANDING: Standing(head)},
                )
        except RPCError as error:
            raise unreachable(self._fleet.address, error) from None
        await self.look(_OUTAGE)

    def _send(self, value: RunParcel | Words, parent: str = "") -> str:
        commit = self._remote.write(value, [parent])
        self._remote.push(f"{commit}:{record.ref(self._order, f'asked-{commit[:12]}')}")
        return commit

    async def answer(self, state: State, answer: Answer, words: Words | None = None) -> str:
        """For the gate that `state` shows, and no later one. Returns the token to follow."""
        sent = await asyncio.to_thread(self._send, words) if words and words != Words() else ""
        gate = state.gate.opened if state.gate else 0.0
        answer = replace(answer, token=secrets.token_hex(6), gate=gate, words=sent, cap=self._order.cap)
        try:
            await self._handle.signal("answer", answer)
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:  # it has just ended, as following it will show
                raise unreachable(self._fleet.address, error) from None
        return answer.token

    async def follow(self, token: str = "", interval: float = 0.3) -> State:
        """Until the run rests, having acted on the answer with this token."""
        told = ""
        while standing := await self.look(_OUTAGE):
            if not self.open or (standing.phase == "resting" and (not token or token in standing.answered)):
                break
            if (line := _line(standing)) != told:
                self._say(told := line)
            await asyncio.sleep(interval)
        state = await self.bring_home(token)
        if self._order.branch:
            self._say(f"the verified work is on the branch {self._order.branch}")
        if self.failed:
            raise EnvironmentBlocked(
                f"the workflow {self._handle.id} failed or was ended from outside; see the workers' logs, "
                "then run the batch again to carry on from its last step"
            )
        return state

    async def bring_home(self, token: str = "") -> State:
        """Raises if the answer with this token was refused."""
        assert self.standing
        return await asyncio.to_thread(self._bring_home, self.standing.head, token)

    def _bring_home(self, head: str, token: str) -> State:
        saved: RunParcel = self._remote.read(head, RunParcel)
        # A batch and a person's command may both be following this run.
        with Journal(home()) as journal, FileLock(ledger.batch_folder(home(), self._order.batch) / "home.lock"):
            self._order = ledger.order_of(journal, self._order.run) or self._order
            state = record.take_in(saved, journal)
            if saved.result and not self._order.branch:
                wanted = replace(self._order, name=saved.order.branch[len("mulligan/") :])
                name = branch.create_here(wanted, saved.result)
                self._order = replace(self._order, branch=name)
            ledger.keep_order(
                journal, replace(self._order, closed=self._order.closed or not (self.open or self.failed))
            )
        if token and saved.refusal[0] == token:
            raise UsageError(saved.refusal[1])
        return state


def _line(standing: Standing) -> str:
    if standing.phase == "resting":
        return "waiting for a worker to take the answer"
    attempt = f"attempt {standing.attempts}: " if standing.attempts else ""
    return attempt + _PHASES.get(standing.phase, standing.phase)
