"""Delivery: what each channel is owed is written down first, tried within bounds, and kept until it has arrived."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Protocol, TypeVar

import msgspec
from msgspec import Struct

from mulligan.core.errors import MechanismFailed
from mulligan.core.guard import Receipt
from mulligan.core.policy.channels import Channel
from mulligan.core.state import State
from mulligan.redact import redact
from mulligan.report import words
from mulligan.report.channels import settings
from mulligan.report.channels.carrier import CRITICAL, Carrier, Notice, Undelivered

if TYPE_CHECKING:
    from mulligan.report.channels.forge import Forge, Thread

T = TypeVar("T")
_BACKOFF = (1.0, 3.0)  # between tries
_ONE_TRY = 30.0


class Storage(Protocol):
    """The journal."""

    def get(self, run: str, key: str) -> bytes | None: ...

    def put(self, run: str, key: str, data: bytes) -> None: ...


class Ledger(Struct, omit_defaults=True):
    owed: list[Notice] = []
    sent: list[str] = []
    place: int = 0  # the id of the run's comment
    ticket: str = ""  # the one that the comment may be showing
    failure: str = ""
    quiet_until: float = 0.0  # a rate limit outlasts the process that met it


class Outbox:
    """One channel of one run. It works without the journal too, or a halt could never be told."""

    def __init__(self, storage: Storage, state: State, number: int) -> None:
        self._storage = storage
        self._state = state
        self._key = f"channel-{number}"
        self.number = number
        self.channel = state.spec.policy.channels[number]
        self.name = settings.name_of(self.channel)
        self.ledger = Ledger()
        with contextlib.suppress(MechanismFailed, msgspec.DecodeError):
            self.ledger = msgspec.json.decode(storage.get(state.id, self._key) or b"{}", type=Ledger)

    @property
    def used(self) -> bool:
        return bool(self.ledger.sent or self.ledger.owed)

    @property
    def trouble(self) -> str:
        if not self.ledger.owed:
            return ""
        cause = self.ledger.failure or "it was interrupted"
        return f"not delivered to {self.name}: {cause}. `mulligan resume {self._state.id}` sends it again"

    def add(self, notice: Notice) -> None:
        """A newer outcome replaces an older one that never arrived. An alert is only replaced in a comment."""
        ledger = self.ledger
        if notice.id in ledger.sent or any(owed.id == notice.id for owed in ledger.owed):
            return
        alerts = [owed for owed in ledger.owed if owed.event == CRITICAL and not self.channel.comments]
        ledger.owed = [*alerts, notice]
        ledger.ticket = notice.ticket
        self._save()

    def flush(self, patience: float, say: Callable[[str], None]) -> None:
        """Send what is owed, within `patience` seconds."""
        deadline = time.monotonic() + patience
        ledger = self.ledger
        if not ledger.owed:
            return
        ledger.failure = ""
        for notice in list(ledger.owed):
            try:
                ledger.place = self._persist(partial(self._carrier().send, notice, ledger.place), deadline)
            except Undelivered as error:
                ledger.failure = redact(str(error))
                if error.wait is not None:  # whereas one notice that is refused for good must not hold up the next
                    break
            else:
                ledger.owed.remove(notice)
                ledger.sent.append(notice.id)
                self._save()
        self._save()
        say(self.trouble or f"told {self.name}")

    def read(self, look: "Callable[[Thread], T]", patience: float) -> T:
        """Look at the comments of this channel's issue, under the same limits as a delivery."""

        def once(deadline: float) -> T:
            with _forge(self.channel).thread(deadline) as thread:
                return look(thread)

        return self._persist(once, time.monotonic() + patience)

    def _persist(self, attempt: Callable[[float], T], deadline: float) -> T:
        quiet = self.ledger.quiet_until
        if quiet - time.time() >= deadline - time.monotonic():
            raise Undelivered(f"the server asked for no request before {words.timestamp(quiet)}", wait=0)
        time.sleep(max(quiet - time.time(), 0))
        pauses = iter(_BACKOFF)
        while True:
            try:
                return attempt(min(deadline, time.monotonic() + _ONE_TRY))
            except Undelivered as error:
                if error.wait is None:
                    raise
                if error.wait:
                    self.ledger.quiet_until = time.time() + error.wait
                    self._save()
                pause = max(next(pauses, float("inf")), error.wait)
                if time.monotonic() + pause >= deadline:
                    until = f"; it asks for no request before {words.timestamp(self.ledger.quiet_until)}"
                    raise Undelivered(f"{error}{until if error.wait else ''}", wait=error.wait) from None
                time.sleep(pause)

    def _carrier(self) -> Carrier:
        if self.channel.comments:
            return _forge(self.channel)
        if self.channel.kind == "webhook":
            from mulligan.report.channels.webhook import Webhook

            return Webhook(self.channel)
        from mulligan.report.channels.command import Command

        return Command(self.channel, self._state)

    def _save(self) -> None:
        with contextlib.suppress(MechanismFailed):
            self._storage.put(self._state.id, self._key, msgspec.json.encode(self.ledger))


def outboxes(storage: Storage, state: State) -> Iterator[Outbox]:
    return (Outbox(storage, state, number) for number in range(len(state.spec.policy.channels)))


def receipt_of(boxes: Sequence[Outbox]) -> tuple[Receipt, ...]:
    """The real outcome of all the deliveries so far."""
    troubles = [box.trouble for box in boxes if box.trouble]
    told = ", ".join(box.name for box in boxes if box.used)
    return (Receipt("channel", not troubles, "; ".join(troubles) or f"told {told}"),) if told else ()


def _forge(channel: Channel) -> "Forge":
    from mulligan.report.channels import gitea, github
    from mulligan.report.channels.forge import Forge

    return Forge(channel, github if channel.kind == "github" else gitea)
