"""All that passes through Temporal, and so all that its history holds: ids, digests, numbers and digested events."""

import dataclasses
from typing import Any, Literal

import msgspec
from msgspec import Struct
from temporalio.api.common.v1 import Payload
from temporalio.converter import (
    BinaryNullPayloadConverter,
    CompositePayloadConverter,
    DataConverter,
    EncodingPayloadConverter,
)

from mulligan.core.events import Event

WORKFLOW = "MulliganRun"
STANDING = "standing"  # the key of the workflow's memo
Verb = Literal["perform", "approve", "reject", "resume", "stop", "expire", "deliver", "give-up"]


class _Message(Struct, frozen=True, omit_defaults=True):
    pass


class Ticket(_Message, frozen=True):
    """Starts a workflow."""

    remote: str  # a git URL, without credentials
    head: str  # the commit there that holds the run's record
    events: tuple[Event, ...]  # those of the record
    cap: float | None = None  # on what the whole batch spends


class Seat(_Message, frozen=True):
    """A worker's offer to take a run."""

    number: int
    queue: str  # which only that worker polls
    patience: float  # seconds of silence after which it counts as lost


class Answer(_Message, frozen=True):
    """A person's word. Any text of theirs is in the commit `words`."""

    verb: Verb
    token: str = ""  # by which they know that it was acted on
    gate: float = 0.0  # when the gate that they saw was opened
    words: str = ""
    senior: bool = False
    max_cost: float | None = None
    cap: float | None = None


class Job(_Message, frozen=True):
    """One step for a worker to take, from the record at `head`, which has `seen` events."""

    run: str
    remote: str
    head: str
    seen: int
    phase: str
    asked: Answer
    cap: float | None = None
    stop: bool = False
    lost: float = 0.0  # seconds that lost workers spent on it


class Done(_Message, frozen=True):
    head: str
    events: tuple[Event, ...]
    idle: bool = False  # nothing more is to be done until a person speaks


class Standing(_Message, frozen=True):
    """Where a run is. It is in the workflow's memo, so that it can be read while no worker is up."""

    head: str
    phase: str = "queued"  # the protocol's, or `queued`, `delivering` or `resting`
    attempts: int = 0
    answered: tuple[str, ...] = ()


class _Json(EncodingPayloadConverter):
    @property
    def encoding(self) -> str:
        return "json/plain"

    def to_payload(self, value: Any) -> Payload:
        return Payload(metadata={"encoding": self.encoding.encode()}, data=msgspec.json.encode(value))

    def from_payload(self, payload: Payload, type_hint: type | None = None) -> Any:
        return msgspec.json.decode(payload.data, type=type_hint or Any)


class _Payloads(CompositePayloadConverter):
    def __init__(self) -> None:
        super().__init__(BinaryNullPayloadConverter(), _Json())


CONVERTER = dataclasses.replace(DataConverter.default, payload_converter_class=_Payloads)


def workflow_id(run: str) -> str:
    return f"mulligan-{run}"
