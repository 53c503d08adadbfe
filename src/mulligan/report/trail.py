"""The audit trail: what was observed and concluded, in order, each entry under one of six labels."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from mulligan.core import effects, events
from mulligan.core.diagnosis import UNCERTAIN
from mulligan.core.effects import Effect
from mulligan.core.events import Event
from mulligan.core.state import State
from mulligan.core.text import counted, one_line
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
    if response := response_of(event):
        yield "progress", response
    match event:
        case events.Started():
            yield "goal", state.spec.task
        case events.BaselineTaken(verdict=verdict):
            yield "extraction", f"Baseline: {words.checks_of(verdict)}"
            yield from (("extraction", words.failure_line(failure)) for failure in verdict.failures[:1])
        case events.AgentFinished(report=report):
            if report.fault:
                yield "exception", f"The agent got no fair try ({report.fault.kind}): {report.fault.message}"
            elif report.blocked:
                yield "exception", f"The agent says that it is blocked: {report.blocked}"
            else:
                yield "progress", f"The agent {words.ending_of(report)}"
        case events.Verified(verdict=verdict):
            for finding in verdict.findings[:10]:
                yield "exception" if finding.blocks else "extraction", words.finding_line(finding)
            if verdict.ran:
                yield "extraction", f"Checks: {words.checks_of(verdict)}"
                yield from (("extraction", words.failure_line(failure)) for failure in verdict.failures[:1])
            if verdict.flaky:
                yield "exception", f"Passed and failed on the same tree: {words.some(verdict.flaky)}"
        case events.RolledBack(paths=paths):
            yield "progress", f"Saved and put back {counted(len(paths), 'path')}: {words.some(paths)}"
        case events.Advised(advice=advice):
            yield "reasoning", f"Advice from {advice.agent or 'Mulligan'}: {advice.root_cause} {advice.strategy}"
        case events.Amended(written=written, detail=detail):
            yield ("progress", "The plan was amended") if written else ("exception", f"No amendment: {detail}")
        case events.Told(notes=notes):
            yield from (("exception", note) for note in notes)
        case events.Obstructed(reason=reason):
            yield "exception", reason
        case events.Faulted(receipts=receipts):
            broken = (receipt for receipt in receipts if receipt.phantom or not receipt.healthy)
            yield from (("exception", f"{receipt.mechanism} failed: {receipt.detail}") for receipt in broken)
        case events.Moved(attempt=number):
            yield "progress", f"A person brought attempt {number} back" if number else "A person undid the run"


def _concluded(event: Event, state: State) -> Lines:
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
    for earlier, attempt in pairwise((None, *state.attempts)):
        if attempt is None or attempt.started != event.at:
            continue
        if state.spec.plan and (earlier is None or earlier.stage != attempt.stage):
            stage = state.spec.stages[attempt.stage]
            yield "goal", f"Stage {attempt.stage + 1}, {stage.name}: {stage.task}"
        yield "progress", f"Attempt {attempt.number} begins{attempt.strategy and f', under {attempt.strategy}'}"
    match asked:
        case [effects.Wait(seconds=seconds)]:
            yield "progress", f"Waiting {words.duration(seconds)}, at no strike"
        case [effects.Finish(status=status, reason=reason)]:
            yield "synthesis", f"{status.capitalize()}: {reason}"
