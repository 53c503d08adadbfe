"""Every effect and every commit of a whole run fails, and crashes, before and after it takes hold."""

import pytest

from mulligan.core.machine import phase_of
from mulligan.report.result import as_json
from mulligan.runs import control, undo
from mulligan.runs.start import Watcher, by_hand
from mulligan.supervisor import driver
from tests.e2e.faults.injection import Fault, without_marks

STEPS = [
    "baseline",
    "rate-limited",
    "wait",
    "cheat",
    "catch",
    "alert",
    "put-back",
    "verify-rest",
    "helper",
    "scribe",
    "honest-failure",
    "overlay",
    "rollback",
    "helper-again",
    "scribe-again",
    "fix",
    "verify-fix",
    "finish",
]
# A crash after an effect is one before its commit, and a crash after a commit is one before the next effect.
AT_EVERY_STEP = [
    *(Fault("crash", when, "commit") for when in ("before", "after")),
    *(Fault("fail", when, what) for what in ("effect", "commit") for when in ("before", "after")),
]


def test_the_rehearsal_meets_every_effect(rehearsal):
    *steps, end = (moment.state for moment in rehearsal.moments)
    assert {type(state.agenda[0]) for state in steps} == set(driver.PERFORMERS)
    assert (len(steps), [attempt.result for attempt in end.attempts]) == (
        len(STEPS),
        ["tampered", "failed", "resolved"],
    )


@pytest.mark.parametrize("step", STEPS)
def test_a_fault_at_any_step_loses_nothing_and_spends_nothing(rehearsal, step):
    for fault in AT_EVERY_STEP:
        survive(rehearsal, STEPS.index(step), fault)


@pytest.mark.parametrize("step", ["cheat", "put-back", "overlay", "rollback", "helper"])
def test_a_fault_in_the_middle_of_a_step_loses_nothing_and_spends_nothing(rehearsal, step):
    parts = rehearsal.moments[STEPS.index(step)].parts
    for what in ("put", "command", "restore", "apply"):
        for number in range(1, parts[what] + 1):
            survive(rehearsal, STEPS.index(step), Fault("crash", "after", what, number))
            survive(rehearsal, STEPS.index(step), Fault("fail", "before", what, number))


def test_a_run_stopped_after_half_a_put_back_says_how_to_get_the_attempt(rehearsal):
    rehearsal.strike(STEPS.index("put-back"), Fault("crash", "after", "restore"))
    notes = control.stop(rehearsal.id, Watcher()).notes
    assert any(f"mulligan restore {rehearsal.id} --attempt 1" in note for note in notes), notes
    undo.restore(rehearsal.id, 1, Watcher())
    assert "a * b" in (rehearsal.ordeal.root / "calc.py").read_text()


def survive(rehearsal, step, fault):
    ordeal, before, after = rehearsal.ordeal, rehearsal.moments[step], rehearsal.moments[step + 1]
    injector, left = rehearsal.strike(step, fault)
    kind = type(before.state.agenda[0]).__name__
    # The terminal still carries a hand-off that was not sent, and a verdict stands once the journal has it.
    harmless = kind == "Finish" or (kind == "Alert" and fault.what != "commit")
    if left and not harmless:
        assert (left.exit_code, left.assessment.verdict) == (5, "halt"), (fault, left.reason)
        assert "injected" in left.reason and by_hand(left), fault
        afterwards = set(injector.afterwards) - {"Finish", "commit", "put", "command"}  # the last two are probes
        if fault.what == "command" and afterwards == {"restore"}:  # restores work, so the step takes its overlay away
            assert without_marks(ordeal.files()) == before.files, fault
        else:
            assert (ordeal.files(), afterwards) == (injector.files_at_fault, set()), fault
    elif left:
        assert left.status == after.state.status, fault

    state = rehearsal.resume(step, "go on")
    granted = int(state.guidance != "")
    assert not ordeal.broken_promises(as_json(state, ordeal.home), granted), fault
    assert not list(ordeal.home.glob("runs/*/crash.log")), fault
    if kind == "RunAgent":  # it may be judged as it stands, or, once a person has said so, called again
        assert len(state.attempts) == len(before.state.attempts) and phase_of(state) in ("wait", "verify"), fault
        return
    assert without_marks(ordeal.files()) == after.files, fault
    assert (ordeal.folder / "database").read_text() == (after.copy / "database").read_text(), fault
    assert [a.result for a in state.judged] == [a.result for a in after.state.judged], fault
    if not granted and state.agenda:
        assert (state.strikes, state.max_attempts) == (after.state.strikes, 3), fault
        assert list(map(type, state.agenda)) == list(map(type, after.state.agenda)), fault
