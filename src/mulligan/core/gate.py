"""What a person can do with a run that is paused or has ended."""

from msgspec.structs import replace

from mulligan.core import decide
from mulligan.core.effects import Finish, RunAgent, TakeBaseline, Verify
from mulligan.core.errors import UsageError
from mulligan.core.events import Decided, Expired, Moved, Resumed, Stopped
from mulligan.core.state import STRIKES, Attempt, State

_BOUND_TO_THE_TREE = ("approval", "sign-off")


def expire(state: State, event: Expired | Decided | Resumed) -> State:
    """An unanswered gate is abandoned, never approved."""
    at = event.at if isinstance(event, Expired) else event.answered or event.at
    if state.gate and state.deadline and not state.gate.approved and at >= state.deadline:
        hours = state.spec.policy.budget.gate_timeout / 3600
        return state.then(Finish("abandoned", f"nobody answered within {hours:g} hours ({state.reason})"))
    return state


def on_decision(state: State, event: Decided) -> State:
    if (expired := expire(state, event)) is not state:
        return expired
    assert state.gate
    untouched = state.latest is not None and event.tree == state.latest.tree
    by = f" by {event.by}" if event.by else ""
    if event.decision == "reject":
        undo = decide.rollback(state) if untouched and state.gate.question == "approval" else ()
        return state.then(*undo, Finish("abandoned", f"rejected{by} ({state.reason})"))
    if state.gate.question == "guidance":
        raise UsageError(
            f"run {state.id} has no change that waits for approval; "
            f'use `mulligan resume {state.id} --guidance "..."` or `mulligan reject {state.id}`'
        )
    if state.gate.question in _BOUND_TO_THE_TREE and not untouched:
        raise UsageError(
            f"the files have changed since run {state.id} asked for approval; "
            f"run `mulligan resume {state.id}` to have them judged again"
        )
    return state.but(gate=replace(state.gate, approved=True)).noting((f"Approved{by}: {state.reason}",))


def on_resume(state: State, event: Resumed) -> State:
    if (expired := expire(state, event)) is not state:
        return expired
    assert state.gate
    question, approved = state.gate.question, state.gate.approved
    if event.senior and not (question == "senior" and approved):
        return _ask_for_senior(state)
    news = event.guidance or event.changed or event.pasted or event.max_cost or approved
    if not news and state.status != "blocked":
        return state
    state = _grant(state, event)
    if state.first is None or (state.status == "blocked" and not state.judged and question == "environment"):
        return state.but(first=None).then(TakeBaseline())
    if event.pasted:
        return _take_report(state, event)
    if approved and question == "senior":
        return state.but(senior_used=True, strikes=0, max_attempts=_room(state)).then(RunAgent("senior"))
    if approved and question in _BOUND_TO_THE_TREE and not event.changed:
        assert state.latest
        if question == "sign-off":
            return decide.resolve(state, state.latest)
        return state.but(unapproved=False).then(TakeBaseline(accepted=True))
    if state.parked:
        return state.then(*state.parked)
    return state.then(Verify(person=True) if event.changed or question == "environment" else RunAgent())


def on_resume_after_halt(state: State, event: Resumed) -> State:
    """Only a person's word restarts a halted run, and only once the probes pass again."""
    if not event.guidance or not all(receipt.healthy for receipt in event.receipts):
        return state
    return _grant(state, event).but(assessment=None).then(*state.parked)


def on_resume_in_flight(state: State, event: Resumed) -> State:
    """After a crash the step under way is done again, with whatever the person adds."""
    return _grant(state, event) if event.guidance or event.max_cost else state


def on_stop(state: State, event: Stopped) -> State:
    if attempt := state.open_attempt:
        state = state.with_attempt(result="stopped", saved=attempt.saved or event.snapshot, ended=event.at)
    state = state.but(current=event.snapshot or state.current)
    return state.then(Finish("abandoned", event.reason or "stopped by a person"))


def on_move(state: State, event: Moved) -> State:
    if event.attempt is not None:
        state = state.noting((f"Attempt {event.attempt} was brought back by a person.",))
        # A paused run must see the tree as changed, and judge the attempt as the agent's.
        return state.but(unapproved=True) if state.gate else state.but(current=event.snapshot)
    state = state.but(current=event.snapshot).noting(("The run was undone: the tree is as it was before.",))
    if state.open_attempt:
        state = state.with_attempt(result="stopped", ended=event.at)
    over = state.status in ("resolved", "abandoned")
    return state if over else state.then(Finish("abandoned", "undone by a person"))


def _room(state: State) -> int:
    return max(state.max_attempts, len(state.attempts) + STRIKES)


def _grant(state: State, event: Resumed) -> State:
    state = state.but(epoch=state.epoch + 1, waits=0, waited=0.0, max_cost=event.max_cost or state.max_cost)
    if not event.guidance:
        return state
    fresh_time = state.seconds + state.spec.policy.budget.max_time
    return state.but(guidance=event.guidance, strikes=0, max_attempts=_room(state), max_time=fresh_time)


def _ask_for_senior(state: State) -> State:
    if not state.spec.policy.roles.senior:
        raise UsageError("this run has no senior agent; set `senior` under [roles] before a run starts")
    if state.senior_used:
        raise UsageError(f'the senior agent has had this stage; use `mulligan resume {state.id} --guidance "..."`')
    if not state.judged:
        raise UsageError(f"no attempt has failed yet; use `mulligan resume {state.id}`")
    return state.then(Finish("escalated", "calling the senior agent needs your confirmation", "senior"))


def _take_report(state: State, event: Resumed) -> State:
    assert event.pasted
    if not state.open_attempt:
        attempt = Attempt(number=len(state.attempts) + 1, stage=state.stage, before=state.current, started=event.at)
        state = state.but(attempts=(*state.attempts, attempt), max_attempts=state.max_attempts + 1)
    pasted = event.pasted
    return state.with_attempt(role="pasted", agent="pasted", report=pasted.report, signals=pasted.signals).then(
        Verify()
    )
