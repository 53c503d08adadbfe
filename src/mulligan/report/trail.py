"""The audit trail: what was observed and concluded, in order, each entry under one of six labels."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from mulligan.core import effects, events, guard
from mulligan.core.agent import AgentReport
from mulligan.core.diagnosis import UNCERTAIN
from mulligan.core.effects import Effect
from mulligan.core.events import Event
from mulligan.core.outcomes import label_of_end
from mulligan.core.state import State
from mulligan.core.text import counted, one_line, some
from mulligan.core.verdict import Verdict
from mulligan.report import words
from mulligan.report.record import RunRecord
from mulligan.report.safe import safe

Label = Literal["goal", "progress", "extraction", "reasoning", "exception", "synthesis"]
Lines = Iterator[tuple[Label, str]]


class TrailLine(NamedTuple):
    at: float
    label: Label
    text: str


def trail(record: RunRecord) -> list[TrailLine]:
    state = record.state
    return [
        TrailLine(event.at, label, one_line(safe(text), 500))
        for event, asked in record.steps
        for label, text in (*_observed(event, state), *_concluded(event, state), *_begun(event, asked, state))
    ]


def response_of(event: Event) -> str:
    """What a person answered, if this event is an answer."""
    if isinstance(event, events.Decided):
        return f"{event.by or 'A person'} {'approved' if event.decision == 'approve' else 'rejected'} it"
    if isinstance(event, events.Resumed) and event.guidance:
        return f"{event.by or 'A person'} gave guidance: {event.guidance}"
    if isinstance(event, events.Resumed) and (event.pasted or event.changed):
        return f"{event.by or 'A person'} {'pasted a report' if event.pasted else 'changed the files'} and resumed"
    return ""


def _observed(event: Event, state: State) -> Lines:
    """What the event itself says."""
    if response := response_of(event):
        yield "progress", response
    match event:
        case events.Started():
            yield "goal", state.spec.task
        case events.BaselineTaken(verdict=verdict):
            yield from _checks("Baseline", verdict)
        case events.AgentFinished(report=report):
            yield _how_the_agent_ended(report)
        case events.Verified(verdict=verdict):
            yield from _what_was_verified(verdict)
        case events.RolledBack(paths=paths):
            yield "progress", f"Saved and put back {counted(len(paths), 'path')}: {some(paths)}"
        case events.Advised(advice=advice):
            yield "reasoning", f"Advice from {advice.agent or 'Mulligan'}: {advice.root_cause} {advice.strategy}"
        case events.Amended(written=True):
            yield "progress", "The plan was amended"
        case events.Amended(detail=detail):
            yield "exception", f"No amendment: {detail}"
        case events.Told(notes=notes):
            yield from (("exception", note) for note in notes)
        case events.Obstructed(reason=reason):
            yield "exception", reason
        case events.Faulted(receipts=receipts):
            yield from (("exception", complaint) for complaint in guard.complaints(receipts))
        case events.Moved(attempt=number):
            yield "progress", f"A person brought attempt {number} back" if number else "A person undid the run"


def _how_the_agent_ended(report: AgentReport) -> tuple[Label, str]:
    if report.fault:
        return "exception", f"The agent got no fair try ({report.fault.kind}): {report.fault.message}"
    if report.blocked:
        return "exception", f"The agent says that it is blocked: {report.blocked}"
    return "progress", f"The agent {words.ending_of(report)}"


def _what_was_verified(verdict: Verdict) -> Lines:
    for finding in verdict.findings[:10]:
        label: Label = "exception" if finding.blocks else "extraction"
        yield label, words.finding_line(finding)
    if verdict.ran:
        yield from _checks("Checks", verdict)
    if verdict.flaky:
        yield "exception", f"Passed and failed on the same tree: {some(verdict.flaky)}"


def _checks(title: str, verdict: Verdict) -> Lines:
    """The tally, and the first failure."""
    yield "extraction", f"{title}: {words.checks_of(verdict)}"
    if verdict.failures:
        yield "extraction", words.failure_line(verdict.failures[0])


def _concluded(event: Event, state: State) -> Lines:
    """What was made of the attempt that ended with this event."""
    for attempt in state.attempts:
        if attempt.result == "open" or attempt.ended != event.at:
            continue
        yield "synthesis", f"Attempt {attempt.number} {words.outcome_of(attempt)}"
        if diagnosis := attempt.diagnosis:
            label: Label = "exception" if diagnosis.confidence < UNCERTAIN else "reasoning"
            yield label, f"Diagnosis: {words.diagnosis_line(diagnosis)}"
        if attempt.next_strategy:
            yield "reasoning", f"Next strategy: {attempt.next_strategy}"


def _begun(event: Event, asked: Sequence[Effect], state: State) -> Lines:
    """What this event set going."""
    for earlier, attempt in pairwise((None, *state.attempts)):
        if attempt is None or attempt.started != event.at:
            continue
        opens_a_stage = earlier is None or earlier.stage != attempt.stage
        if state.spec.plan and opens_a_stage:
            stage = state.spec.stages[attempt.stage]
            yield "goal", f"Stage {attempt.stage + 1}, {stage.name}: {stage.task}"
        under = f", under {attempt.strategy}" if attempt.strategy else ""
        yield "progress", f"Attempt {attempt.number} begins{under}"
    match asked:
        case [effects.Wait(seconds=seconds)]:
            yield "progress", f"Waiting {words.duration(seconds)}, at no strike"
        case [effects.Finish(status=status, reason=reason)] if label := label_of_end(state, status):
            yield "synthesis", f"{label}: {reason}"
