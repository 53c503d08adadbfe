"""All that an agent may hear of the hidden checks, and a run's record with the rest taken out."""

from typing import TypeVar

from msgspec.structs import replace

from mulligan.core.checks import Blocker, Failure
from mulligan.core.events import BaselineTaken, Event, Started, Verified
from mulligan.core.state import State
from mulligan.core.verdict import Verdict

# The same whatever failed, since even a signature that changes would tell the agent that it is getting warm.
SIGNATURE = "hidden-check"
FAILURE = Failure("", "a hidden check failed", signature=SIGNATURE)
BLOCKER = Blocker("tool", "", "a hidden check cannot run here", "Repair what `mulligan show` says that it lacks.")
FLAKY_TEST = "a hidden test"
_WITHHELD = "The details are withheld where the agent could read them; run `mulligan show` on a terminal."

_Known = TypeVar("_Known", Verdict, Verdict | None)


def failed(verdict: Verdict) -> bool:
    return verdict.signature == SIGNATURE


def withheld_from(state: State) -> State:
    return state.but(
        spec=replace(state.spec, hidden=()),
        attempts=tuple(replace(attempt, verdict=_without(attempt.verdict)) for attempt in state.attempts),
        first=_without(state.first),
        baseline=_without(state.baseline),
        verified=_without(state.verified),
        latest=_without(state.latest),
    )


def withheld_from_event(event: Event) -> Event:
    if isinstance(event, Started):
        return replace(event, spec=replace(event.spec, hidden=()))
    if isinstance(event, BaselineTaken | Verified):
        return replace(event, verdict=_without(event.verdict))
    return event


def _without(verdict: _Known) -> _Known:
    return replace(verdict, hidden_failures=(_WITHHELD,)) if verdict and verdict.hidden_failures else verdict
