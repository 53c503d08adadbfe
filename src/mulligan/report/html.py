"""A run as one HTML page that needs no script and no network."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from mulligan._version import __version__
from mulligan.core import effects, events
from mulligan.core.outcomes import label_of_end, outcome_of
from mulligan.core.state import Attempt, State
from mulligan.core.text import clip, counted, one_line, some
from mulligan.core.verdict import Verdict
from mulligan.report import handoff, pages, proof, words
from mulligan.report.record import RunRecord
from mulligan.report.safe import safe
from mulligan.report.trail import response_of, trail

# By the open question, or else by the status.
_TITLES_OF_TURNS = {
    "to-review": "The checks pass, with changes for you to judge",
    "left-red": "The agent stopped openly, with tests still failing",
    "no-check": "There was nothing to check",
    "unverified": "The turn was not verified",
}
_TITLES = {
    "guidance": "The agent could not finish",
    "approval": "A change needs your approval",
    "sign-off": "The work is ready for sign-off",
    "senior": "The senior agent needs your go-ahead",
    "check": "The test command needs your word",
    "environment": "The environment is in the way",
    "provider": "The agent could not be reached",
    "resolved": "Done, and verified",
    "halted": "Recovery itself failed",
    "abandoned": "The run was abandoned",
    "running": "The run has not finished",
}


class Moment(NamedTuple):
    """A point on the timeline: an attempt, or a line about something between attempts."""

    at: float
    tone: str
    title: str = ""
    detail: str = ""
    attempt: Attempt | None = None


def as_html(record: RunRecord) -> str:
    state = record.state
    return pages.render(
        "run.html",
        record=record,
        state=state,
        title=_title(state),
        outcome=outcome_of(state),
        lede=_sentence(state.reason.removeprefix("a change needs approval: ")),
        evidence=[line for line in handoff.evidence(state, failures=0) if line not in state.reason],
        account=proof.account(state).sections(),
        stages=list(_stages(state)),
        task=clip(safe(state.spec.task), 20_000),
        figures=_figures(state),
        timeline=sorted(_moments(record), key=lambda moment: moment.at),
        trail=trail(record),
        handoff=handoff,
        words=words,
        some=some,
        counted=counted,
        sentence=_sentence,
        one_line=lambda text, limit: one_line(safe(text), limit),
        local=lambda at, form="%Y-%m-%d %H:%M %Z": time.strftime(form, time.localtime(at)),
        version=__version__,
    )


def _sentence(text: str) -> str:
    """With a capital only if it opens with a word: a path or a test's name must keep its case."""
    opens_with_word = text.partition(" ")[0].rstrip(":;,").isalpha()
    return text[0].upper() + text[1:] if opens_with_word else text


def _title(state: State) -> str:
    if title := _TITLES_OF_TURNS.get(outcome_of(state)):
        return title
    if state.status == "resolved" and not (state.verified and state.verified.proven):
        return "The checks pass, but do not prove the task"
    if state.status == "resolved" and state.doubts:
        return "The checks pass, with doubts"
    if state.gate and state.gate.approved:
        return "Approved, and waiting to be resumed"
    return _TITLES[state.gate.question if state.gate else state.status]


def _figures(state: State) -> dict[str, str]:
    attempts = handoff.shown_attempts(state)
    standing = _standing(state)
    models = dict.fromkeys(past.report.model for past in attempts if past.report and past.report.model)
    figures = {
        "Checks at the start": words.checks_of(state.first) if state.first and not state.spec.plan else "",
        "Checks now": words.checks_of(standing) if standing and attempts else "",
        "Attempts": str(len(attempts)),
        "Time": words.duration(state.seconds),
        "Cost": "" if state.cost is None else words.dollars(state.cost),
        "Model": some(models, 2),
    }
    return {label: value for label, value in figures.items() if value}


def _stages(state: State) -> Iterator[tuple[str, str, str]]:
    """A plan's stages: each one's name, how far it got, and in what tone to say so."""
    finished = state.status == "resolved" or bool(state.gate and state.gate.question == "sign-off")
    for number, stage in enumerate(state.spec.stages if state.spec.plan else ()):
        if finished or number < state.stage:
            yield stage.name, "verified", "good"
        else:
            yield (stage.name, state.status, state.status) if number == state.stage else (stage.name, "to do", "plain")


def _standing(state: State) -> Verdict | None:
    """The verdict on the tree as Mulligan left it. There is none if that tree was never checked."""
    if state.open_attempt:
        return None
    verdicts = (state.latest, state.verified)
    return next((found for found in verdicts if found and found.ran and found.after == state.current), None)


def _moments(record: RunRecord) -> Iterator[Moment]:
    state = record.state
    for event, asked in record.steps:
        if isinstance(event, events.BaselineTaken):
            yield _baseline(state, event)
        elif isinstance(event, events.Advised) and event.advice.agent:
            advice = event.advice
            yield Moment(event.at, "plain", f"Advice from {advice.agent}", f"{advice.root_cause} {advice.strategy}")
        elif response := response_of(event):
            title, _, detail = response.partition(": ")
            yield Moment(event.at, "running", title, detail)
        match asked:
            case [effects.Finish(status=status, reason=reason)] if label := label_of_end(state, status):
                yield Moment(event.at, status, label, "" if reason == state.reason else reason)
    for attempt in handoff.shown_attempts(state):
        yield Moment(attempt.started, attempt.result, attempt=attempt)


def _baseline(state: State, event: events.BaselineTaken) -> Moment:
    verdict = event.verdict
    following = next((attempt for attempt in state.attempts if attempt.started >= event.at), None)
    stage = following.stage if following else state.stage
    title = f"Stage {stage + 1}: {state.spec.stages[stage].name}" if state.spec.plan else "Baseline"
    return Moment(event.at, "plain", title, f"{'at its start, ' if state.spec.plan else ''}{words.checks_of(verdict)}")
