"""The protocol as a party to a conversation between agents."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Protocol, Self, Unpack

from mulligan.api.messages import (
    AgentStuck,
    EscalationRequest,
    LazinessDetected,
    Message,
    RecoveryComplete,
    RecoveryGuidance,
    RetryComplete,
)
from mulligan.api.session import Options, Session, begun
from mulligan.core.errors import UsageError
from mulligan.core.findings import Finding
from mulligan.core.text import one_line
from mulligan.redact import redact

Reply = RecoveryGuidance | EscalationRequest | RecoveryComplete


class Conversable(Protocol):
    def receive(self, message: Message, sender: "Coordinator", /) -> object: ...


class Coordinator:
    """A context manager. Enter it before the agent starts, since that is when the baseline is taken.

    Guidance goes to the agent. How the run ended goes to everyone who sent a message, and an escalation to `human` too.
    The agent must have stopped writing when a message arrives, because the tree is then judged.
    """

    def __init__(self, task: str, *, human: Conversable | None = None, **options: Unpack[Options]) -> None:
        self._task = task
        self._options = options
        self._human = human
        self._agent: Conversable | None = None
        self._heard: list[Conversable] = []
        self._session: Session | None = None
        self._stack = ExitStack()
        self._last: Reply | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._session = stack.enter_context(begun(self._task, "conversation", self._options))
            self._last = self._advance(self._session)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._session = None
        self._stack.close()

    def initiate_chat(self, recipient: Conversable, message: Message | None = None) -> None:
        """Make `recipient` the agent, and send it `message` or else its present guidance."""
        self._agent = recipient
        if message is None:
            self._route(self.generate_reply([]))
        else:
            self.send(message, recipient)

    def send(self, message: Message, recipient: Conversable) -> None:
        recipient.receive(message, self)

    def receive(self, message: Message, sender: Conversable) -> None:
        """Act on a message, and send the reply to whoever it is for."""
        if not any(sender is known for known in self._heard):
            self._heard.append(sender)
        if isinstance(message, RetryComplete) and self._agent is None:
            self._agent = sender
        self._route(self.generate_reply([message]), sender)

    def generate_reply(self, messages: Sequence[Message]) -> Reply:
        """End the attempt with the last of these messages, judge the tree, and return what comes next, unsent."""
        session, last = self._session, self._last
        if session is None or last is None:
            raise UsageError(
                "the coordinator has no baseline; use it in a `with` block, entered before the agent works"
            )
        if not messages or not isinstance(last, RecoveryGuidance):
            return last
        match messages[-1]:
            case RetryComplete(report):
                session.finished(report)
            case AgentStuck(reason):
                session.finished(reason, ended="stopped", signals=("loop",))
            case LazinessDetected(pattern, details, path, severity):
                finding = Finding(one_line(pattern), severity, path, 0, one_line(redact(details), 500))
                session.finished("", ended="stopped", reported=finding)
            case other:
                raise UsageError(
                    f"a coordinator does not receive {type(other).__name__}; send it what an agent or detector would"
                )
        self._last = self._advance(session)
        return self._last

    def _advance(self, session: Session) -> Reply:
        prompt = session.next_prompt()
        state = session.run.state
        if prompt is not None:
            return RecoveryGuidance(state.attempts[-1].number, state.attempts[-1].strategy, prompt)
        result = session.result(agent_reads_it=True)
        return RecoveryComplete(result, state.seconds) if state.status == "resolved" else EscalationRequest(result)

    def _route(self, reply: Reply, sender: Conversable | None = None) -> None:
        if isinstance(reply, RecoveryGuidance):
            parties = [self._agent or sender]
        else:
            parties = [*self._heard, self._agent, self._human if isinstance(reply, EscalationRequest) else None]
        for party in {id(party): party for party in parties if party is not None}.values():
            self.send(reply, party)
