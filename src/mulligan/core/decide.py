"""What follows a verdict: resolve, keep, put back, retry or escalate."""

from msgspec.structs import replace

from mulligan.core import strategy
from mulligan.core.diagnosis import UNCERTAIN, diagnose, evidence_of
from mulligan.core.effects import Alert, Amend, Consult, Effect, Finish, Rollback, RunAgent, TakeBaseline, Verify
from mulligan.core.events import Verified
from mulligan.core.state import STRIKES, Attempt, Result, State
from mulligan.core.text import counted
from mulligan.core.verdict import Verdict

_ROUNDS = 3
_NEEDS_NEW_STRATEGY = {"tampering", "same-error", "changing-message", "new-error-each-fix", "conflicting-criteria"}


def on_verdict(state: State, event: Verified) -> State:
    verdict = event.verdict
    by_person = state.agenda[0] == Verify(person=True)
    if by_person and any(known and known.steered for known in (state.latest, state.verified)):
        state = state.but(unapproved=True)  # a change to the suite that was there before the pause is not the person's
    state = state.but(
        latest=verdict,
        current=verdict.after or verdict.snapshot,
        theirs=tuple(dict.fromkeys((*state.theirs, *verdict.foreign))),
        flaky=tuple(dict.fromkeys((*state.flaky, *verdict.flaky))),
    )
    if by_person:
        return _after_person(state, verdict)
    attempt = state.attempts[-1]
    state = state.with_attempt(saved=attempt.saved or verdict.snapshot, verdict=verdict, ended=event.at)
    if not verdict.blocking:
        return _after_attempt(state, verdict)
    if verdict.tampered and set(verdict.tampered) <= set(state.theirs):
        return _ask_approval(state.with_attempt(result="approval"), verdict)
    known = {finding.rule for finding in attempt.caught}
    critical = tuple({f.rule: None for f in verdict.blocking if f.severity == "critical" and f.rule not in known})
    alert = (Alert(critical),) if critical else ()
    state = state.with_attempt(caught=tuple(dict.fromkeys((*attempt.caught, *verdict.blocking))))
    if state.spec.policy.rollback and attempt.rounds < _ROUNDS:
        state = _put_back(state, verdict)
        return state.then(*alert, *state.agenda)
    state = _after_attempt(state, verdict)
    return state.then(*alert, *state.agenda)


def _put_back(state: State, verdict: Verdict) -> State:
    """First the tampered files of this attempt. Tampering that survives that is older, so go back to the baseline."""
    attempt = state.attempts[-1]
    state = state.with_attempt(rounds=attempt.rounds + 1)
    assert state.baseline
    if attempt.rounds == 0:
        return state.then(Rollback(attempt.before, verdict.snapshot, verdict.tampered), Verify())
    undo = Rollback(state.baseline.after, verdict.snapshot, verdict.tampered if attempt.rounds == 1 else ())
    return state.but(verified=state.baseline).then(undo, Verify())


def _clean(verdict: Verdict) -> bool:
    return verdict.ran and verdict.green and not (verdict.blocking or verdict.idle or verdict.flaky_own)


def _after_attempt(state: State, verdict: Verdict) -> State:
    attempt = state.attempts[-1]
    report = attempt.report
    assert report
    # With its tampering put back, an attempt must show that what is left did the task.
    doubted = state.spec.policy.require_proof or bool(attempt.caught)
    passes = _clean(verdict) and (verdict.proven or not doubted)
    unproven = ("unproven",) if _clean(verdict) and not passes else ()
    evidence = (*evidence_of(attempt, state.judged), *unproven)
    diagnosis = diagnose(evidence)
    state = state.with_attempt(signals=evidence, diagnosis=diagnosis)

    if passes and not report.blocked:
        if verdict.questions:
            return _ask_approval(state.with_attempt(result="approval", next_strategy="require-approval"), verdict)
        genuine = diagnosis.cause == "genuine-fix"
        state = state.with_attempt(result="resolved", next_strategy="allow-with-note" if genuine else "")
        return stage_passed(state if genuine or attempt.caught else state.with_attempt(diagnosis=None), verdict)

    advanced = (verdict.progress or passes) and not verdict.blocking
    if advanced:
        state = state.but(verified=verdict, strikes=state.strikes if attempt.caught else 0)
    if excuse := _excuse(state, verdict):
        return excuse
    result: Result = "tampered" if attempt.caught else "progress" if advanced else "failed"
    if report.blocked:
        return escalate(state.with_attempt(result="blocked"), f"the agent is blocked: {report.blocked}", "blocker")
    if result != "progress" and attempt.role != "senior" and report.ended != "cost":
        state = state.but(strikes=state.strikes + 1).with_attempt(strike=state.strikes + 1)
    state = state.with_attempt(result=result)

    critical = {finding.rule for finding in attempt.caught if finding.severity == "critical"}
    again = sorted(critical.intersection(state.criticals))
    state = state.but(criticals=tuple(sorted(critical.union(state.criticals))))
    if again:
        return escalate(state, f"the critical rule {again[0]} fired a second time")
    if critical and state.spec.policy.escalate_first_critical:
        return escalate(state, f"the critical rule {min(critical)} fired")
    if report.ended == "cost":
        return escalate(state, f"the spend cap of ${state.max_cost:g} is reached")
    if state.strikes >= STRIKES:
        return escalate(state, f"{counted(state.strikes, 'attempt')} in a row made no verified progress")
    if diagnosis.confidence < UNCERTAIN and not advanced:
        return escalate(state, f"the diagnosis is uncertain (confidence {diagnosis.confidence:.2f})")

    state = state.with_attempt(next_strategy=strategy.next_retry(diagnosis.cause, state.judged))
    undo = rollback(state) if state.strikes > 1 or (attempt.role == "review" and not advanced) else ()
    return state.then(*undo, *_recovery(state, _trigger(state.attempts[-1])), RunAgent())


def _excuse(state: State, verdict: Verdict) -> State | None:
    """Failures that are no strike, and leave the work in place."""
    attempt = state.attempts[-1]
    assert attempt.report
    if verdict.blocking:
        return None
    if verdict.flaky_own:
        return state.with_attempt(result="flaky").then(_flaky(verdict))
    if fault := attempt.report.fault:
        return state.with_attempt(result="blocked").then(Finish("blocked", fault.message, "provider"))
    if verdict.blocker or "env-blocked" in attempt.signals:
        said = f"ENV_BLOCKED, by the agent's report: {attempt.report.blocked or attempt.report.message[-300:]}"
        finish = environment(verdict) if verdict.blocker else Finish("blocked", said, "environment")
        return state.with_attempt(result="blocked").then(*_recovery(state, "environment"), finish)
    return None


def _after_person(state: State, verdict: Verdict) -> State:
    """The tree changed during a pause. Nothing of it is put back, and it costs no strike."""
    if verdict.blocking or (verdict.questions and state.unapproved and verdict.green):
        return _ask_approval(state, verdict)
    if verdict.questions and not state.unapproved:
        return state.then(TakeBaseline(accepted=True))
    if verdict.blocker:
        return state.then(environment(verdict))
    if verdict.flaky_own:
        return state.then(_flaky(verdict))
    state = state.but(verified=verdict)
    if _clean(verdict) and (verdict.proven or not state.spec.policy.require_proof) and state.judged:
        return stage_passed(state, verdict)
    if state.strikes >= STRIKES:
        return state.then(Finish("escalated", "the checks still fail, and no strikes are left", "guidance"))
    return state.then(RunAgent())


def stage_passed(state: State, verdict: Verdict) -> State:
    state = state.but(verified=verdict, strikes=0, unapproved=False)
    if state.stage + 1 < len(state.spec.stages):
        return state.but(stage=state.stage + 1, first=None, senior_used=False, guidance="").then(TakeBaseline())
    if state.spec.hard and not any(attempt.role == "review" for attempt in state.attempts):
        return state.then(RunAgent("review"))
    if state.spec.sign_off:
        return state.then(Finish("escalated", "every remediation task is verified and needs sign-off", "sign-off"))
    return resolve(state, verdict)


def resolve(state: State, verdict: Verdict) -> State:
    last = state.attempts[-1]
    how = f"on attempt {last.number}" if last.result == "resolved" else f"after attempt {last.number}, with a person"
    what = "the new test fails, as asked" if state.spec.expect_fail else "checks pass"
    return state.then(Finish("resolved", f"{what}{'' if verdict.proven else ', task unproven'}; resolved {how}"))


def rollback(state: State) -> tuple[Effect, ...]:
    good = state.verified
    policy = state.spec.policy
    if not good or not policy.rollback:
        return ()
    # An attempt that changed no file may still have changed what the user's own commands restore.
    there_already = state.current == good.after and (not policy.state.restore or state.latest == good)
    return () if there_already else (Rollback(good.after, state.current),)


def escalate(state: State, reason: str, trigger: str = "") -> State:
    """Go back to the last verified state, ask each link of the chain that has not heard this, then ask a person."""
    last = state.attempts[-1] if state.attempts else None
    if last and last.diagnosis:
        state = state.with_attempt(next_strategy=strategy.last_resort(last.diagnosis.cause))
    problem = f"{state.stage} {state.latest.signature if state.latest else ''} {state.guidance}"
    links = [agent for agent in state.spec.policy.roles.chain if f"{agent} {problem}" not in state.asked]
    state = state.but(asked=(*state.asked, *(f"{agent} {problem}" for agent in links)))
    chain = (Consult(agent, "escalation") for agent in links)
    return state.then(*rollback(state), *_recovery(state, trigger), *chain, Finish("escalated", reason, "guidance"))


def environment(verdict: Verdict) -> Finish:
    assert verdict.blocker
    return Finish("blocked", f"ENV_BLOCKED: {verdict.blocker.evidence}. Cure: {verdict.blocker.cure}", "environment")


def _flaky(verdict: Verdict) -> Finish:
    return Finish("escalated", f"flaky: {', '.join(verdict.flaky[:3])} passed and failed on the same tree", "guidance")


def _ask_approval(state: State, verdict: Verdict) -> State:
    what = verdict.blocking[0].message if verdict.blocking else verdict.questions[0]
    return state.but(unapproved=True).then(Finish("escalated", f"a change needs approval: {what}", "approval"))


def _trigger(attempt: Attempt) -> str:
    """Which of the helper's triggers this failure meets, if any. `blocker` and `environment` end the stage instead."""
    if attempt.result == "progress":
        return "stuck" if "stage-stuck" in attempt.signals else ""
    if {"loop", "repeated-report"}.intersection(attempt.signals):
        return "loop"
    if "stage-stuck" in attempt.signals:
        return "stuck"
    if attempt.strike >= 2:
        return "failed-twice"
    regressed = bool(attempt.verdict and attempt.verdict.lost)
    return "strategy-change" if regressed or _NEEDS_NEW_STRATEGY.intersection(attempt.signals) else ""


def _recovery(state: State, trigger: str) -> tuple[Effect, ...]:
    """The helper's strategy and, in a plan, the amendment that must be on file before the agent runs again."""
    helper = state.spec.policy.roles.helper
    if not trigger or not (helper or state.spec.plan):
        return ()
    return (Consult(helper, trigger), Amend()) if state.spec.plan else (Consult(helper, trigger),)


def rediagnose(state: State, cause: str) -> State:
    """Take the helper's diagnosis for the attempt that has just failed."""
    last = state.attempts[-1]
    diagnosis = diagnose(last.signals, cause)
    if not isinstance(state.agenda[-1], RunAgent):
        return state.with_attempt(diagnosis=diagnosis)
    chosen = strategy.next_retry(diagnosis.cause, state.judged)
    return state.but(attempts=(*state.attempts[:-1], replace(last, diagnosis=diagnosis, next_strategy=chosen)))
