"""What follows the result of each effect other than a verdict, and the budget that every new step must fit."""

from msgspec.structs import replace

from mulligan.core import decide, guard
from mulligan.core.effects import Amend, Finish, RunAgent, TakeBaseline, Verify, Wait
from mulligan.core.events import (
    Advised,
    AgentFinished,
    Amended,
    BaselineTaken,
    Faulted,
    Obstructed,
    RolledBack,
    Started,
    Told,
    Waited,
)
from mulligan.core.state import Attempt, Gate, State
from mulligan.core.text import counted
from mulligan.core.verdict import Verdict

_FIRST_WAIT = 2.0
_LONGEST_BACKOFF = 900.0


def start(event: Started) -> State:
    budget = event.spec.policy.budget
    return State(
        id=event.id,
        spec=event.spec,
        agenda=(TakeBaseline(),),
        started=event.at,
        updated=event.at,
        receipts=event.receipts,
        max_attempts=budget.max_attempts,
        max_time=budget.max_time,
        max_cost=budget.max_cost,
    )


def begin(state: State, at: float) -> State:
    """Make the head of the agenda the step under way. No agent starts except through here."""
    head = state.agenda[0]
    if isinstance(head, Finish):
        cap_ran_out_in_mid_attempt = head.question == "guidance" and state.open_attempt  # waiting for the provider
        if cap_ran_out_in_mid_attempt:
            state = state.but(attempts=state.attempts[:-1], unapproved=True)
        gate = Gate(head.question, at) if head.question else None
        parked = state.parked if head.status in ("blocked", "halted") else ()
        return state.but(status=head.status, reason=head.reason, gate=gate, parked=parked)
    state = state.but(status="running", reason="", gate=None, parked=())
    if not isinstance(head, RunAgent):
        return state
    if cap := _cap_reached(state):
        return begin(decide.escalate(state, cap), at)
    if state.open_attempt:
        return state
    last = state.judged[-1] if state.judged else None
    attempt = Attempt(
        number=len(state.attempts) + 1,
        stage=state.stage,
        role=head.role,
        strategy=last.next_strategy if last else "",
        before=state.current,
        started=at,
    )
    return state.but(attempts=(*state.attempts, attempt))


def _cap_reached(state: State) -> str:
    if not state.open_attempt and len(state.attempts) >= state.max_attempts:
        return f"the cap of {counted(state.max_attempts, 'attempt')} is reached"
    if state.time_left <= 0:
        return f"the time cap of {state.spec.policy.budget.max_time:g} s is reached"
    if state.max_cost is not None and (state.cost or 0.0) >= state.max_cost:
        return f"the spend cap of ${state.max_cost:g} is reached"
    return ""


def _next(state: State) -> State:
    return state.then(*state.agenda[1:])


def on_baseline(state: State, event: BaselineTaken) -> State:
    verdict = event.verdict
    if state.agenda[0] == TakeBaseline(again=True):
        return _on_baseline_again(state, verdict)
    accepted = state.agenda[0] == TakeBaseline(accepted=True)
    state = state.but(baseline=verdict, verified=verdict, latest=verdict, current=verdict.after)
    if accepted:
        return state.then(Verify(person=True))
    state = state.but(first=verdict, origin=state.origin if state.attempts else verdict.snapshot)
    if verdict.blocker:
        return state.then(decide.environment(verdict))
    if command := verdict.unusable_check:
        return state.then(Finish("escalated", f"no test loads under `{command}`, which was only a guess", "check"))
    return state.then(RunAgent())


def _on_baseline_again(state: State, verdict: Verdict) -> State:
    """The trees stay as they were. Results of the old checks cannot be compared with the new, so they all go."""
    assert state.first and state.verified
    if verdict.blocker:
        return state.but(parked=state.agenda).then(decide.environment(verdict))
    first, verified = (
        replace(verdict, snapshot=old.snapshot, after=old.after) for old in (state.first, state.verified)
    )
    return state.but(baseline=verdict, first=first, verified=verified).then(Verify(person=True))


def on_agent(state: State, event: AgentFinished) -> State:
    report, attempt = event.report, state.attempts[-1]
    cost = attempt.cost if report.cost is None else (attempt.cost or 0.0) + report.cost
    notes = tuple(dict.fromkeys((*attempt.notes, *event.notes)))
    state = state.spending(report.cost).with_attempt(agent=event.agent, report=report, cost=cost, notes=notes)
    state = state.with_attempt(interventions=(*attempt.interventions, *event.interventions))
    fault = report.fault
    if not fault or fault.kind == "permission":  # an agent that was denied one tool may have done the work anyway
        return state.but(waits=0).with_attempt(signals=event.signals).then(Verify())
    backoff = min(_FIRST_WAIT * 2 ** min(state.waits, 20), _LONGEST_BACKOFF)
    until_the_provider_said = (fault.retry_at or 0.0) - event.at + 1
    seconds = max(backoff, until_the_provider_said)
    allowance = min(state.spec.policy.budget.provider_wait - state.waited, state.time_left)
    passes_with_time = fault.kind in ("rate_limit", "overload")
    if passes_with_time and seconds < allowance:
        state = state.but(waits=state.waits + 1, waited=state.waited + seconds)
        return state.then(Wait(seconds, fault.message), *state.agenda)
    return state.but(parked=state.agenda).then(Finish("blocked", fault.message, "provider"))


def on_waited(state: State, event: Waited) -> State:
    return _next(state)


def on_rollback(state: State, event: RolledBack) -> State:
    state = state.but(current=event.snapshot)
    if not state.attempts:
        return _next(state)
    last = state.attempts[-1]
    if state.open_attempt:  # its tampering is taken out, and the rest is still to be judged
        state = state.with_attempt(put_back=tuple(dict.fromkeys((*last.put_back, *event.paths))))
    else:
        state = state.with_attempt(rolled_back=tuple(dict.fromkeys((*last.rolled_back, *event.paths))))
    return _next(state.with_attempt(notes=(*last.notes, *event.notes)))


def on_advice(state: State, event: Advised) -> State:
    advice = replace(event.advice, attempt=len(state.attempts))
    state = state.spending(advice.cost).but(advice=(*state.advice, advice)).noting(event.notes)
    if advice.cause and advice.trigger != "escalation" and state.attempts:
        state = decide.rediagnose(state, advice.cause)
    return _next(state)


def on_amendment(state: State, event: Amended) -> State:
    state = state.spending(event.cost).but(current=event.snapshot or state.current)
    if event.written:
        return _next(state)
    first_try = state.agenda[0] == Amend()
    if first_try:
        return state.then(Amend(again=True), *state.agenda[1:])
    reason = f"SCRIBE_FAILED: the amendment could not be recorded in {state.spec.plan}: {event.detail}"
    return state.then(Finish("escalated", reason, "guidance"))


def on_told(state: State, event: Told) -> State:
    missing = state.missing if event.missing is None else event.missing
    return _next(state.noting(event.notes).but(missing=missing, branch=event.branch or state.branch))


def on_obstruction(state: State, event: Obstructed) -> State:
    return state.but(parked=state.agenda).then(Finish("blocked", f"ENV_BLOCKED: {event.reason}", "environment"))


def on_fault(state: State, event: Faulted) -> State:
    """Recovery is never itself recovered: whatever was planned is dropped."""
    assessment = guard.assess(state.receipts, state.verified.after if state.verified else "")
    broken = "; ".join(guard.complaints(event.receipts))
    return state.but(assessment=assessment, parked=state.agenda).then(Finish("halted", broken))
