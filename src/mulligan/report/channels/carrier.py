"""What every channel has in common."""

from typing import Protocol

from msgspec import Struct

CRITICAL = "critical"


class Notice(Struct, frozen=True, omit_defaults=True):
    """One thing to tell, ready to send: it is kept in the journal until it has been."""

    id: str  # the same when an effect is performed again
    event: str  # CRITICAL, or the run's status
    payload: str = ""  # a JSON document, for a webhook or a command
    bodies: tuple[str, ...] = ()  # for a comment: the whole hand-off, then a short one for a server that refuses it
    ticket: str = ""  # what a reply must quote


class Undelivered(Exception):
    """The message names the cause and, where there is one, the cure.

    `wait` is None if trying again cannot help, else the seconds for which the server asks to be left alone.
    """

    def __init__(self, message: str, *, wait: float | None = None, status: int = 0) -> None:
        super().__init__(message)
        self.wait = wait
        self.status = status


class Carrier(Protocol):
    def send(self, notice: Notice, place: int, deadline: float) -> int:
        """Try once, and give up at `deadline` on the monotonic clock.

        `place` is what the last delivery for this run returned: the id of its comment, or 0.
        """
