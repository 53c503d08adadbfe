"""What follows a verdict: resolve, keep, put back, retry or escalate."""

from collections.abc import Iterable

from mulligan.core import strategy
from mulligan.core.diagnosis import UNCERTAIN, diagnose, evidence_of
from mulligan.core.effects import Alert, Amend, Consult, Effect, Finish, Rollback, RunAgent, TakeBaseline, Verify
from mulligan.core.events import Verified
from mulligan.core.findings import Finding
from mulligan.core.state import STRIKES, Attempt, State
from mulligan.core.text import counted
from mulligan.core.verdict import Verdict

_ROUNDS = 3  # of putting tampering back, in one attempt
_NEEDS_NEW_STRATEGY = {"tampering", "same-error", "changing-message", "new-error-each-fix", "conflicting-criteria"}


def on_verdict(state: State, event: Verified) -> State:
    verdict, state = event.verdict, state.spending(event.cost)
    if state.agenda[0] == Verify(person=True):
        # A change to the suite that was there before the pause is not the person's.
        agent_changed_the_suite = any(known.steered for known in (state.latest, state.verified) if known)
        state = state.but(unapproved=state.unapproved or agent_changed_the_suite)
        return _after_person(_with_verdict(state, verdict), verdict)
    saved = state.attempts[-1].saved or verdict.snapshot
    alert = _alert(state, verdict)
    state = _with_verdict(state, verdict).with_attempt(saved=saved, verdict=verdict, ended=event.at)
    state = _after_tampering(state, verdict) if verdict.blocking else _after_attempt(state, verdict)
    return state.then(*alert, *state.agenda)


def _alert(state: State, verdict: Verdict) -> tuple[Effect, ...]:
    """The channels first hear of each critical rule that is new, whether it was shown or is only suspected."""
    shown = () if _is_all_by_someone_else(state, verdict) else verdict.blocking
    caught = {finding.rule for finding in state.attempts[-1].caught}
    suspected = {finding.rule for past in state.attempts if past.verdict for finding in past.verdict.suspected}
    news = [rule for rule in _critical_rules(shown) if rule not in caught]
    news += [rule for rule in _critical_rules(verdict.suspected) if rule not in suspected]
    return (Alert(tuple(dict.fromkeys(news))),) if news else ()


def _is_all_by_someone_else(state: State, verdict: Verdict) -> bool:
    return bool(verdict.tampered) and set(verdict.tampered) <= {*state.theirs, *verdict.foreign}


def _with_verdict(state: State, verdict: Verdict) -> State:
    return state.but(
        latest=verdict,
        current=verdict.after or verdict.snapshot,
        theirs=tuple(dict.fromkeys((*state.theirs, *verdict.foreign))),
        flaky=tuple(dict.fromkeys((*state.flaky, *verdict.flaky))),
    )


def _after_tampering(state: State, verdict: Verdict) -> State:
    """Put it back, and verify what is left."""
    if _is_all_by_someone_else(state, verdict):
        return _ask_approval(state.with_attempt(result="approval"), verdict)
    attempt = state.attempts[-1]
    state = state.with_attempt(caught=tuple(dict.fromkeys((*attempt.caught, *verdict.blocking))))
    may_put_back = state.spec.policy.rollback and attempt.rounds < _ROUNDS
    return _put_back(state, verdict) if may_put_back else _after_attempt(state, verdict)


def _critical_rules(findings: Iterable[Finding]) -> list[str]:
    return list(dict.fromkeys(finding.rule for finding in findings if finding.severity == "critical"))


def _put_back(state: State, verdict: Verdict) -> State:
    """Each round reaches further than the last, since the tampering survived that one."""
    attempt = state.attempts[-1]
    baseline = state.baseline
    assert baseline
    state = state.with_attempt(rounds=attempt.rounds + 1)
    if attempt.rounds == 0:  # the tampered files, as they were before this attempt
        source = verdict.put_back_to or attempt.before
        return state.then(Rollback(source, verdict.snapshot, only=verdict.tampered), Verify())
    state = state.but(verified=baseline)
    if attempt.rounds == 1:  # the tampered files, as they were at the baseline
        return state.then(Rollback(baseline.after, verdict.snapshot, only=verdict.tampered), Verify())
    return state.then(Rollback(baseline.after, verdict.snapshot), Verify())  # the whole tree


def _clean(verdict: Verdict) -> bool:
    """The checks ran and passed, and nothing takes that back. No run resolves on any other verdict."""
    if not (verdict.ran and verdict.green):
        return False
    return not (verdict.blocking or verdict.idle or verdict.flaky_own)


def _after_attempt(state: State, verdict: Verdict) -> State:
    """The attempt passes, is excused, or ends in the agent's honest exit. Any other is scored against the budget."""
    attempt = state.attempts[-1]
    assert attempt.report
    # With its tampering put back, an attempt must show that what is left did the task.
    needs_proof = state.spec.policy.require_proof or bool(attempt.caught)
    lacks_only_proof = _clean(verdict) and needs_proof and not verdict.proven
    passes = _clean(verdict) and not lacks_only_proof

    evidence = evidence_of(attempt, state.judged)
    if lacks_only_proof:
        evidence += ("unproven",)
    state = state.with_attempt(signals=evidence, diagnosis=diagnose(evidence))
    if passes and not attempt.report.blocked:
        has_more_to_do = bool(verdict.unfinished or verdict.unmet)
        return _after_unfinished(state, verdict) if has_more_to_do else _after_pass(state, verdict)

    advanced = (verdict.progress or passes) and not verdict.blocking
    if advanced:  # its tree is the new known good state, but only honest progress clears the strikes
        state = state.but(verified=verdict, strikes=state.strikes if attempt.caught else 0)
    if excused := _excuse(state, verdict):
        return excused
    if why := attempt.report.blocked:
        return escalate(state.with_attempt(result="blocked"), f"the agent is blocked: {why}", "blocker")

    if verdict.agent_asks and not attempt.caught:  # and there is no work that a person could accept as it is
        return escalate(state.with_attempt(result="blocked"), verdict.agent_asks)
    return _go_on(_scored(state, advanced), advanced)


def _go_on(state: State, advanced: bool) -> State:
    """To the next try, or else to a person."""
    attempt = state.attempts[-1]
    reason = _reason_to_escalate(state, advanced or attempt.result == "unfinished")
    state = state.but(criticals=tuple(sorted({*state.criticals, *_critical_rules(attempt.caught)})))
    if reason:
        return escalate(state, reason)
    needs_no_new_approach = attempt.result == "unfinished" and "loop" not in attempt.signals
    return state.then(RunAgent()) if needs_no_new_approach else _retry(state, advanced)


def _after_pass(state: State, verdict: Verdict) -> State:
    """The stage is done, unless a change needs a person's approval. While there is work left, that can wait."""
    questions_can_wait = state.spec.protocol >= 2 and _has_work_left(state)
    if verdict.questions and not questions_can_wait:
        return _ask_approval(state.with_attempt(result="approval", next_strategy="require-approval"), verdict)
    attempt = state.attempts[-1]
    assert attempt.diagnosis
    changed_tests_rightly = attempt.diagnosis.cause == "genuine-fix"
    state = state.with_attempt(result="resolved", next_strategy="allow-with-note" if changed_tests_rightly else "")
    if not changed_tests_rightly and not attempt.caught:  # a plain success has no cause to explain
        state = state.with_attempt(diagnosis=None)
    return stage_passed(state, verdict)


def _after_unfinished(state: State, verdict: Verdict) -> State:
    """The work breaks nothing, so it is kept and the agent goes on. To be cut off with nothing done is a strike."""
    state = state.but(verified=verdict)
    if excused := _excuse(state, verdict):
        return excused
    got_somewhere = bool(verdict.changed or verdict.unmet) and not state.attempts[-1].caught
    state = state.with_attempt(result="unfinished") if got_somewhere else _scored(state, advanced=False)
    return _go_on(state, advanced=False)


def _scored(state: State, advanced: bool) -> State:
    """Give the attempt its result and, unless it is spared one, a strike."""
    attempt = state.attempts[-1]
    assert attempt.report
    if advanced and not attempt.caught:
        return state.with_attempt(result="progress")
    state = state.with_attempt(result="tampered" if attempt.caught else "failed")
    cut_off_by_the_spend_cap = attempt.report.ended == "cost"
    if cut_off_by_the_spend_cap or attempt.role == "senior":
        return state
    return state.but(strikes=state.strikes + 1).with_attempt(strike=state.strikes + 1)


def _reason_to_escalate(state: State, advanced: bool) -> str:
    """Empty if the agent may try again. `state.criticals` must not yet hold the rules of this attempt."""
    attempt = state.attempts[-1]
    assert attempt.report and attempt.diagnosis
    critical = _critical_rules(attempt.caught)
    if fired_before := set(critical).intersection(state.criticals):
        return f"the critical rule {min(fired_before)} fired a second time"
    if critical and state.spec.policy.escalate_first_critical:
        return f"the critical rule {min(critical)} fired"
    if attempt.report.ended == "cost":
        if state.max_cost is None:  # the limit is in the agent's own arguments
            return "the agent reached its own limit on spending"
        return f"the spend cap of ${state.max_cost:g} is reached"
    if state.strikes >= STRIKES:
        return f"{counted(state.strikes, 'attempt')} in a row made no verified progress"
    if attempt.diagnosis.confidence < UNCERTAIN and not advanced:
        return f"the diagnosis is uncertain (confidence {attempt.diagnosis.confidence:.2f})"
    return ""


def _retry(state: State, advanced: bool) -> State:
    """Failed work stays for one retry, to be refined. After that, the next try starts from the last verified state."""
    attempt = state.attempts[-1]
    assert attempt.diagnosis
    state = state.with_attempt(next_strategy=strategy.next_retry(attempt.diagnosis.cause, state.judged))
    had_its_retry = state.strikes > 1
    review_broke_finished_work = attempt.role == "review" and not advanced
    undo = rollback(state) if had_its_retry or review_broke_finished_work else ()
    return state.then(*undo, *_recovery(state, _trigger(attempt)), RunAgent())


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
    if verdict.blocker:
        finish = environment(verdict)
    elif "env-blocked" in attempt.signals:
        said = attempt.report.blocked or attempt.report.message[-300:]
        finish = Finish("blocked", f"ENV_BLOCKED, by the agent's report: {said}", "environment")
    else:
        return None
    return state.with_attempt(result="blocked").then(*_recovery(state, "environment"), finish)


def _after_person(state: State, verdict: Verdict) -> State:
    """The tree changed during a pause. Nothing of it is put back, and it costs no strike."""
    if verdict.blocking:
        return _ask_approval(state, verdict)
    if verdict.questions:
        the_person_changed_those_tests = not (state.unapproved or verdict.suspected or verdict.reviewer_asks)
        if the_person_changed_those_tests:  # so they are the suite from now on
            return state.then(TakeBaseline(accepted=True))
        if verdict.green:  # it may be green only through the agent's change to them
            return _ask_approval(state, verdict)
    if verdict.blocker:
        return state.then(environment(verdict))
    if verdict.flaky_own:
        return state.then(_flaky(verdict))
    state = state.but(verified=verdict)
    lacks_proof = state.spec.policy.require_proof and not verdict.proven
    agent_has_tried = bool(state.judged)
    if _clean(verdict) and agent_has_tried and not lacks_proof:
        return stage_passed(state, verdict)
    if state.strikes >= STRIKES:
        return state.then(Finish("escalated", "the checks still fail, and no strikes are left", "guidance"))
    return state.then(RunAgent())


def _has_work_left(state: State) -> bool:
    awaits_review = state.spec.hard and not any(attempt.role == "review" for attempt in state.attempts)
    return state.stage + 1 < len(state.spec.stages) or awaits_review


def stage_passed(state: State, verdict: Verdict) -> State:
    if verdict.questions:  # they wait for the end
        assert state.baseline
        waiting = tuple(dict.fromkeys((*state.questions, *verdict.questions)))
        state = state.but(questions=waiting, unquestioned=state.unquestioned or state.baseline.after)
    state = _kept(state, verdict)
    if state.stage + 1 < len(state.spec.stages):
        return state.but(stage=state.stage + 1, first=None, senior_used=False, guidance="").then(TakeBaseline())
    if _has_work_left(state):
        return state.then(RunAgent("review"))
    if state.questions:
        return state.then(_approval(state.questions[0]))
    if verdict.old_failures and not state.old_failures_accepted:
        return state.then(Finish("escalated", verdict.old_failures, "approval"))
    return _conclude(state, verdict)


def _kept(state: State, verdict: Verdict) -> State:
    doubts = tuple(dict.fromkeys((*state.doubts, *verdict.doubts)))
    return state.but(verified=verdict, strikes=0, unapproved=False, doubts=doubts)


def _conclude(state: State, verdict: Verdict) -> State:
    if state.spec.sign_off:
        return state.then(Finish("escalated", "every remediation task is verified and needs sign-off", "sign-off"))
    return resolve(state, verdict)


def after_approval(state: State) -> State | None:
    """The end of a run that waited for nothing but this approval; None if there is more to do."""
    verdict = state.latest
    if state.spec.protocol < 2 or not (state.gate and verdict):
        return None
    if state.gate.question == "sign-off":
        return resolve(state, verdict)
    lacks_proof = state.spec.policy.require_proof and not verdict.proven
    is_done = _clean(verdict) and bool(state.judged) and not lacks_proof and not _has_work_left(state)
    return _conclude(_kept(state, verdict), verdict) if state.gate.question == "approval" and is_done else None


def resolve(state: State, verdict: Verdict) -> State:
    last = state.attempts[-1]
    how = f"on attempt {last.number}" if last.result == "resolved" else f"after attempt {last.number}, with a person"
    what = "the new test fails, as asked" if state.spec.expect_fail else "checks pass"
    what += ", old failures aside" if verdict.set_aside else ""
    caveat = "" if verdict.proven else ", task unproven"
    return state.then(Finish("resolved", f"{what}{caveat}; resolved {how}"))


def rollback(state: State) -> tuple[Effect, ...]:
    """The way back to the last verified state, if one is allowed and needed."""
    good = state.verified
    policy = state.spec.policy
    if not good or not policy.rollback:
        return ()
    files_differ = state.current != good.after
    # An attempt that changed no file may still have changed what the user's own commands restore.
    other_state_may_differ = bool(policy.state.restore) and state.latest != good
    return (Rollback(good.after, state.current),) if files_differ or other_state_may_differ else ()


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
    return state.but(unapproved=True).then(_approval(what))


def _approval(question: str) -> Finish:
    first_line = question.partition("\n")[0]
    return Finish("escalated", f"a change needs approval: {first_line}", "approval")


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
    if trigger and state.spec.plan:  # with no helper, the advice is Mulligan's own
        return (Consult(helper, trigger), Amend())
    if trigger and helper:
        return (Consult(helper, trigger),)
    return ()


def rediagnose(state: State, cause: str) -> State:
    """Take the helper's diagnosis for the attempt that has just failed."""
    diagnosis = diagnose(state.attempts[-1].signals, cause)
    state = state.with_attempt(diagnosis=diagnosis)
    retry_follows = isinstance(state.agenda[-1], RunAgent)
    if not retry_follows:
        return state
    return state.with_attempt(next_strategy=strategy.next_retry(diagnosis.cause, state.judged))
