"""The protocol: pause, diagnose, adapt, retry, escalate.

A run has an agenda of effects. The first is under way and names the phase; once a run rests, its status does. The
table gives, for each phase, the events that it takes, the function that answers each, and the phases that can follow.
Any other move raises. The table is also where the diagram in the docs comes from.

Why it always stops: the only cycles pass through `attempt`, which spends the attempt cap; `wait`, which spends the
allowance for providers; `rollback` to `verify`, at most three times an attempt; `amend`, twice; or a resting phase,
which only a person leaves. Why green means green: the only ways into `resolved` are a verdict, and an approval that is
bound to the tree of one.
"""

from collections.abc import Callable
from typing import Any

from mulligan.core import advance, decide, effects, gate, guard
from mulligan.core import events as on
from mulligan.core.effects import Effect
from mulligan.core.events import Event
from mulligan.core.state import State

Handler = Callable[[State, Any], State]

_WORK: dict[type, str] = {
    effects.TakeBaseline: "baseline",
    effects.RunAgent: "attempt",
    effects.Wait: "wait",
    effects.Verify: "verify",
    effects.Rollback: "rollback",
    effects.Consult: "consult",
    effects.Amend: "amend",
    effects.Alert: "alert",
}
WORKING = tuple(_WORK.values())
PAUSED = ("escalated", "blocked")
ENDED = ("resolved", "abandoned", "halted")

_ONWARD = "attempt rollback consult escalated"  # another try or, at a cap, the way to a person

TRANSITIONS: dict[tuple[str, type], tuple[Handler, str]] = {
    ("baseline", on.BaselineTaken): (advance.on_baseline, f"verify blocked {_ONWARD}"),
    ("attempt", on.AgentFinished): (advance.on_agent, "verify wait blocked"),
    ("wait", on.Waited): (advance.on_waited, _ONWARD),
    ("verify", on.Verified): (decide.on_verdict, f"resolved baseline alert blocked {_ONWARD}"),
    ("alert", on.Told): (advance.on_told, f"baseline blocked {_ONWARD}"),
    ("rollback", on.RolledBack): (advance.on_rollback, f"verify abandoned {_ONWARD}"),
    ("consult", on.Advised): (advance.on_advice, f"amend blocked {_ONWARD}"),
    ("amend", on.Amended): (advance.on_amendment, f"amend blocked {_ONWARD}"),
    ("escalated", on.Resumed): (gate.on_resume, f"baseline verify resolved abandoned {_ONWARD}"),
    ("escalated", on.Decided): (gate.on_decision, "escalated rollback resolved abandoned"),
    ("blocked", on.Decided): (gate.on_decision, "blocked rollback abandoned"),
    ("blocked", on.Resumed): (gate.on_resume, f"abandoned escalated {' '.join(WORKING)}"),
    ("halted", on.Resumed): (gate.on_resume_after_halt, f"halted escalated {' '.join(WORKING)}"),
}
# The moves that a whole group of phases shares.
for _phase in WORKING:
    TRANSITIONS[_phase, on.Faulted] = (advance.on_fault, "halted")
    TRANSITIONS[_phase, on.Obstructed] = (advance.on_obstruction, "blocked")
    TRANSITIONS[_phase, on.Resumed] = (gate.on_resume_in_flight, _phase)
for _phase in PAUSED:
    TRANSITIONS[_phase, on.Expired] = (gate.expire, f"{_phase} abandoned")
for _phase in (*WORKING, *PAUSED):
    TRANSITIONS[_phase, on.Stopped] = (gate.on_stop, "abandoned")
for _phase in (*PAUSED, *ENDED):
    TRANSITIONS[_phase, on.Told] = (advance.on_told, _phase)
for _phase in (*WORKING, *PAUSED, *ENDED):
    TRANSITIONS[_phase, on.Moved] = (gate.on_move, _phase if _phase == "resolved" else f"{_phase} abandoned")


class IllegalMove(Exception):
    """The event does not belong to the phase: a bug in a front end."""


def phase_of(state: State) -> str:
    if not state.agenda or isinstance(state.agenda[0], effects.Finish):
        return state.status
    return _WORK[type(state.agenda[0])]


def accepts(state: State, kind: type) -> bool:
    return (phase_of(state), kind) in TRANSITIONS


def step(state: State | None, event: Event) -> tuple[State, tuple[Effect, ...]]:
    """The next state, and the effect to perform now if there is one. Pure. `state` is None only for `Started`."""
    if state is None:
        if not isinstance(event, on.Started):
            raise IllegalMove(f"a run cannot begin with {type(event).__name__}")
        state = advance.start(event)
        return state, state.agenda
    phase = phase_of(state)
    if not accepts(state, type(event)):
        raise IllegalMove(f"{type(event).__name__} in phase {phase}")
    handler, reachable = TRANSITIONS[phase, type(event)]
    before = state.but(
        updated=event.at,
        seconds=state.seconds + max(event.took, 0.0),
        receipts=guard.latest((*state.receipts, *event.receipts)),
    )
    after = handler(before, event)
    replanned = after.agenda is not before.agenda  # by identity: a step that is planned again must begin again
    if replanned and after.agenda:
        after = advance.begin(after, event.at)
    if phase_of(after) not in reachable.split():
        raise IllegalMove(f"{type(event).__name__} led from {phase} to {phase_of(after)}")
    return after, after.agenda[:1]
