"""The one loop: perform the effect under way, step with what came of it, commit, and go on."""

import secrets
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from mulligan.core import effects, machine
from mulligan.core.effects import Effect
from mulligan.core.errors import EnvironmentBlocked, MechanismFailed, UsageError
from mulligan.core.events import Event, Faulted, Obstructed, Resumed, Started, Stopped, Told, Waited
from mulligan.core.guard import Receipt
from mulligan.core.spec import Spec
from mulligan.core.state import State
from mulligan.journal.runs import Journal
from mulligan.redact import redact
from mulligan.supervisor import amend, attempt, baseline, consult, halt, inbox, interrupted, rollback, tell, verify
from mulligan.supervisor.run import Run, StopAsked

Performer = Callable[[Run, Any], Event]
Observer = Callable[[State, Event], None]


def _wait(run: Run, effect: effects.Wait) -> Event:
    while run.elapsed < effect.seconds and not run.raise_if_stopped():
        time.sleep(0.1)
    return Waited()


# Effect -> who performs it, and the mechanism to blame if the disk gives out under it.
PERFORMERS: dict[type, tuple[Performer, str]] = {
    effects.TakeBaseline: (baseline.take_baseline, "verifier"),
    effects.RunAgent: (attempt.run_attempt, "agent"),
    effects.Wait: (_wait, "journal"),
    effects.Verify: (verify.verify, "verifier"),
    effects.Rollback: (rollback.roll_back, "restore"),
    effects.Consult: (consult.consult, "agent"),
    effects.Amend: (amend.amend, "journal"),
    effects.Alert: (tell.alert, "channel"),
    effects.Finish: (tell.finish, "channel"),
}


def new_id() -> str:
    return secrets.token_hex(4)


def start(journal: Journal, spec: Spec, receipts: tuple[Receipt, ...] = (), run: str = "") -> State:
    event = Started(run or new_id(), spec, at=time.time(), receipts=receipts)
    state, asked = machine.step(None, event)
    journal.commit(state, event, asked)
    return state


def perform(run: Run, effect: Effect) -> Event:
    """Do one effect. A failure comes back as an event too."""
    performer, mechanism = PERFORMERS[type(effect)]
    final = isinstance(effect, effects.Finish)
    run.begin_step()
    try:
        if not final:
            run.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            run.raise_if_stopped()
        if not final and not isinstance(effect, effects.Verify):  # which does so with a snapshot that it needs anyway
            run.saves.hand_to("checks")
        event = performer(run, effect)
    except StopAsked:
        event = Told() if final else stopped(run)
    except Exception as error:
        if isinstance(error, UsageError) and not final and not run.state.attempts:
            raise
        if mechanism == "channel":
            event = halt.untold(run, error)
        elif isinstance(error, EnvironmentBlocked):
            event = Obstructed(redact(str(error)))
        else:
            event = halt.fault(run, error, mechanism)
    if final and isinstance(event, Told):
        with suppress(MechanismFailed):
            event = replace(event, notes=(*event.notes, *interrupted.notes(run)))
    return replace(event, took=run.elapsed)


def stopped(run: Run) -> Event:
    """Save the tree as the agent left it."""
    try:
        interrupted.leave(run)
        snapshot = run.snapshot()
        # Once an attempt is saved, the tree may be one from which a rollback has taken part of it.
        if (attempt := run.state.open_attempt) and not attempt.saved:
            run.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            verify.save_patch(run, snapshot)
    except (MechanismFailed, OSError) as error:
        if not machine.accepts(run.state, Faulted):  # a paused run needs nothing saved in order to end
            return Stopped()
        return halt.fault(run, error, "snapshot")
    return Stopped(snapshot)


def feed(run: Run, event: Event, observe: Observer | None = None) -> State:
    """Step and commit. If the journal cannot take the step, the run halts from where the journal still has it."""
    now = event.at or time.time()
    event = replace(event, at=now, receipts=tuple(replace(receipt, at=now) for receipt in event.receipts))
    state, asked = machine.step(run.state, event)
    try:
        run.journal.commit(state, event, asked)
    except MechanismFailed as error:
        if machine.accepts(run.state, Faulted):
            event = replace(halt.unrecorded(run, event, error), at=now, took=event.took)
            halted, (last_words,) = machine.step(run.state, event)
            run.advance(halted)
            state, _ = machine.step(run.state, replace(perform(run, last_words), at=now))
        elif not isinstance(event, Told):
            raise
    run.advance(state)
    if observe:
        observe(state, event)
    return state


def _hear_guidance(run: Run, observe: Observer | None) -> bool:
    """Whether any was waiting. It adds to what the person said before, and is deleted once the run has it."""
    try:
        waiting = inbox.waiting(run.journal, run.state.id)
        if waiting:
            run.say("a person has sent guidance, which this attempt gets")
            feed(run, Resumed("\n".join(filter(None, (run.state.guidance, *waiting.values())))), observe)
        for key in waiting:
            run.journal.delete(run.state.id, key)
    except MechanismFailed as error:
        if machine.accepts(run.state, Faulted):
            feed(run, halt.fault(run, error, "journal"), observe)
        return True
    return bool(waiting)


def drive(
    run: Run,
    observe: Observer | None = None,
    *,
    until: Callable[[Effect], bool] = lambda _: False,
    performer: Callable[[Run, Effect], Event] = perform,
) -> State:
    """Go on until the run rests, or its next effect is one that the front end does itself."""
    while run.state.agenda and not until(run.state.agenda[0]):
        if isinstance(run.state.agenda[0], effects.RunAgent) and _hear_guidance(run, observe):
            continue
        try:
            event = performer(run, run.state.agenda[0])
        except UsageError:
            if not run.state.attempts:
                run.journal.discard(run.state.id)
                shutil.rmtree(run.folder, ignore_errors=True)
            raise
        except KeyboardInterrupt:
            with suppress(MechanismFailed):
                run.beat()
            raise
        feed(run, event, observe)
    return run.state
