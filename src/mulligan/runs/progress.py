"""Each step of a run, as lines for a person who is watching."""

from collections.abc import Iterator

from mulligan.core import effects, events, machine
from mulligan.core.events import Event
from mulligan.core.state import STRIKES, State
from mulligan.core.text import counted, one_line, some
from mulligan.report import hidden, words

_DOING = {
    "baseline": "running the baseline",
    "attempt": "the agent is working",
    "wait": "waiting for the provider",
    "verify": "verifying",
    "rollback": "rolling back",
    "consult": "asking for advice",
    "amend": "amending the plan",
    "alert": "telling the channels",
}


def doing(state: State) -> str:
    phase = machine.phase_of(state)
    return _DOING.get(phase, phase) + (f" ({one_line(state.task.name, 40)})" if state.spec.plan else "")


def figures(state: State, since: float) -> str:
    """Where the run stands, `since` seconds after its last step."""
    cap = "" if state.max_cost is None else f" of {words.dollars(state.max_cost)}"
    parts = [
        f"stage {state.stage + 1}/{len(state.spec.stages)}" if state.spec.plan else "",
        f"attempt {len(state.attempts)}/{state.max_attempts}" if state.attempts else "",
        f"strikes {state.strikes}/{STRIKES}" if state.strikes else "",
        words.duration(state.seconds + since),
        "" if state.cost is None else words.dollars(state.cost) + cap,
    ]
    return " | ".join(filter(None, parts))


def lines(state: State, event: Event) -> Iterator[str]:
    yield from _what_happened(state, event)
    head = state.agenda[0] if state.agenda else None
    if isinstance(head, effects.TakeBaseline):
        stage = f" for stage {state.stage + 1}, {state.task.name}" if state.spec.plan else ""
        yield f"BASELINE{stage}: running {', '.join(state.spec.checks(state.stage))}"
    elif isinstance(head, effects.RunAgent):
        attempt = state.attempts[-1]
        if attempt.strategy:
            yield f"ADAPT: {attempt.strategy}"
        role = "" if attempt.role == "developer" else f" ({attempt.role})"
        yield f"{'RETRY' if state.judged else 'RUN'}: attempt {attempt.number} of at most {state.max_attempts}{role}"
    elif isinstance(head, effects.Wait):
        yield f"WAIT {words.duration(head.seconds)}, at no strike: {head.why}"
    elif isinstance(head, effects.Finish) and head.status == "escalated":
        yield "ESCALATE"


def _what_happened(state: State, event: Event) -> Iterator[str]:
    if isinstance(event, events.BaselineTaken):
        verdict = event.verdict
        yield f"baseline: {words.tally_line(verdict.tally) or ('green' if verdict.green else 'red')}"
        yield from verdict.notes
    elif isinstance(event, events.Verified):
        yield from _verdict(state, event)
    elif isinstance(event, events.RolledBack):
        yield f"saved, rolled back and verified {counted(len(event.paths), 'path')}: {some(event.paths, 20)}"
        yield from event.notes
    elif isinstance(event, events.Advised):
        yield from event.notes
    elif isinstance(event, events.Amended):
        yield "amendment recorded in the plan" if event.written else f"amendment not recorded: {event.detail}"


def _verdict(state: State, event: events.Verified) -> Iterator[str]:
    verdict = event.verdict
    yield from (f"PAUSE: {words.finding_line(finding)}" for finding in verdict.blocking[:10])
    if hidden.failed(verdict):
        yield hidden.FAILURE.message
    attempt = state.judged[-1] if state.judged else None
    if attempt is None or attempt.verdict is not verdict:
        return
    cost = "" if attempt.cost is None else f" ({words.dollars(attempt.cost)})"
    yield f"attempt {attempt.number}: {words.result_of(attempt)}{cost}"
    if attempt.diagnosis:
        yield f"DIAGNOSE: {words.assessment_of(state)}"
