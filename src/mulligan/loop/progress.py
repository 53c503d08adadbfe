"""Each step of a run, as lines for a person who is watching."""

from collections.abc import Iterator

from mulligan.core import effects, events
from mulligan.core.events import Event
from mulligan.core.state import State
from mulligan.core.text import counted
from mulligan.report import words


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
        yield f"saved, rolled back and verified {counted(len(event.paths), 'path')}: {words.some(event.paths, 20)}"
        yield from event.notes
    elif isinstance(event, events.Advised):
        yield from event.notes
    elif isinstance(event, events.Amended):
        yield "amendment recorded in the plan" if event.written else f"amendment not recorded: {event.detail}"


def _verdict(state: State, event: events.Verified) -> Iterator[str]:
    verdict = event.verdict
    yield from (f"PAUSE: {words.finding_line(finding)}" for finding in verdict.blocking[:10])
    attempt = state.judged[-1] if state.judged else None
    if attempt is None or attempt.verdict is not verdict:
        return
    yield f"attempt {attempt.number}: {words.result_of(attempt)}"
    if attempt.diagnosis:
        yield f"DIAGNOSE: {words.assessment_of(state)}"
