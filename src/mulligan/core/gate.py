"""What a person can do with a run that is paused or has ended."""

from msgspec.structs import replace

from mulligan.core import decide
from mulligan.core.effects import Effect, Finish, Rollback, RunAgent, TakeBaseline, Verify
from mulligan.core.errors import UsageError
from mulligan.core.events import AgentFinished, Decided, Expired, Moved, Resumed, Stopped
from mulligan.core.state import STRIKES, Attempt, Gate, State

_BOUND_TO_THE_TREE = ("approval", "sign-off")  # questions whose answer is void once a file changes


def expire(state: State, event: Expired | Decided | Resumed) -> State:
    """An unanswered gate is abandoned, never approved."""
    if not _too_late(state, event):
        return state
    hours = state.spec.policy.budget.gate_timeout / 3600
    return state.then(Finish("abandoned", f"nobody answered within {hours:g} hours ({state.reason})"))


def _too_late(state: State, event: Expired | Decided | Resumed) -> bool:
    if not state.gate or not state.deadline or state.gate.approved:
        return False
    if not isinstance(event, Expired) and event.answered:  # a reply counts from when it was written
        return event.answered >= state.deadline
    return event.at >= state.deadline


def on_decision(state: State, event: Decided) -> State:
    if _too_late(state, event):
        return expire(state, event)
    assert state.gate
    untouched = state.latest is not None and event.tree == state.latest.tree
    by = f" by {event.by}" if event.by else ""
    if event.decision == "reject":
        undo = _undoing_what_was_asked_about(state) if untouched and state.gate.question == "approval" else ()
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
    gate = replace(state.gate, approved=True)
    if gate.question == "approval" and state.latest:
        accepted = state.old_failures_accepted or bool(state.latest.old_failures)
        state = state.but(questions=(), unquestioned="", old_failures_accepted=accepted)
    state = state.but(gate=gate).noting((f"Approved{by}: {state.reason}",))
    return decide.after_approval(state) or state


def _undoing_what_was_asked_about(state: State) -> tuple[Effect, ...]:
    if state.unquestioned and state.spec.policy.rollback:
        return (Rollback(state.unquestioned, state.current),)
    return decide.rollback(state)


def on_resume(state: State, event: Resumed) -> State:
    """An escalated run goes on only with something new. A blocked one always tries, as the obstacle may be gone."""
    if _too_late(state, event):
        return expire(state, event)
    assert state.gate
    senior_confirmed = state.gate.question == "senior" and state.gate.approved
    if event.senior and not senior_confirmed:
        return _ask_for_senior(state)
    something_new = any(
        (event.guidance, event.changed, event.pasted, event.max_cost, event.amendment, state.gate.approved)
    )
    if something_new or state.status == "blocked":
        return _carry_on(_grant(state, event), state.gate, event)
    return state


def _carry_on(state: State, gate: Gate, event: Resumed) -> State:
    """The first step after a pause."""
    environment_was_broken = gate.question == "environment"
    baseline_is_suspect = state.status == "blocked" and environment_was_broken and not state.judged
    if state.first is None or baseline_is_suspect or gate.question == "check":
        return state.but(first=None).then(TakeBaseline())
    if event.amendment:  # the work so far is judged by the new terms, and is still the agent's
        step = TakeBaseline(again=True) if event.amendment.verify else Verify(person=True)
        return state.but(unapproved=True).then(step)
    if event.pasted:
        return _take_report(state, event.pasted, event.at)
    if gate.approved and gate.question == "senior":
        return state.but(senior_used=True, strikes=0, max_attempts=_room(state)).then(RunAgent("senior"))

    this_tree_is_approved = gate.approved and not event.changed
    if this_tree_is_approved and gate.question == "sign-off":
        assert state.latest
        return decide.resolve(state, state.latest)
    if this_tree_is_approved and gate.question == "approval":
        return state.but(unapproved=False).then(TakeBaseline(accepted=True))

    if state.parked:
        return state.then(*state.parked)
    checks_may_pass_now = event.changed or environment_was_broken
    return state.then(Verify(person=True) if checks_may_pass_now else RunAgent())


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
    """An attempt cap that leaves room for a full set of strikes."""
    return max(state.max_attempts, len(state.attempts) + STRIKES)


def _grant(state: State, event: Resumed) -> State:
    """Any resume renews the wait for providers. Guidance or new terms renew the strikes, attempts and time."""
    state = state.but(epoch=state.epoch + 1, waits=0, waited=0.0, max_cost=event.max_cost or state.max_cost)
    if event.amendment:
        state = state.but(spec=state.spec.amended(event.amendment))
    elif not event.guidance:
        return state
    fresh_time = state.seconds + state.spec.policy.budget.max_time
    guidance = event.guidance or state.guidance
    return state.but(guidance=guidance, strikes=0, max_attempts=_room(state), max_time=fresh_time)


def _ask_for_senior(state: State) -> State:
    if not state.spec.policy.roles.senior:
        raise UsageError("this run has no senior agent; set `senior` under [roles] before a run starts")
    if state.senior_used:
        raise UsageError(f'the senior agent has had this stage; use `mulligan resume {state.id} --guidance "..."`')
    if not state.judged:
        raise UsageError(f"no attempt has failed yet; use `mulligan resume {state.id}`")
    return state.then(Finish("escalated", "calling the senior agent needs your confirmation", "senior"))


def _take_report(state: State, pasted: AgentFinished, at: float) -> State:
    """Work done outside the run is verified like any attempt, and does not use up one of the agent's."""
    if not state.open_attempt:
        attempt = Attempt(number=len(state.attempts) + 1, stage=state.stage, before=state.current, started=at)
        state = state.but(attempts=(*state.attempts, attempt), max_attempts=state.max_attempts + 1)
    state = state.with_attempt(role="pasted", agent="pasted", report=pasted.report, signals=pasted.signals)
    return state.then(Verify())
