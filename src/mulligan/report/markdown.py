"""A run as Markdown: the hand-off for an issue comment, and the whole record."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from mulligan.core.outcomes import outcome_of
from mulligan.core.state import Attempt, State
from mulligan.core.text import clip
from mulligan.report import handoff, proof, words
from mulligan.report.markup import block, span
from mulligan.report.options import options
from mulligan.report.record import RunRecord
from mulligan.report.safe import safe
from mulligan.report.trail import trail


def markdown(state: State, home: Path, *, limit: int | None = None) -> str:
    """The hand-off. To fit `limit` characters it loses detail, and last of all the decision and the commands."""
    text = ""
    for parts in _shorter_and_shorter(state):
        text = for_a_forge(joined(parts), home)
        if limit is None or len(text) <= limit:
            return text
    return text[:limit]


def for_a_forge(text: str, home: Path) -> str:
    """Bots read a comment's source, code and all, for their own name."""
    return re.sub(r"@(?=\w)", "@\u200b", text.replace(f"{home}/", "$MULLIGAN_HOME/"))


def whole_markdown(record: RunRecord) -> str:
    """The hand-off with the change, each attempt's diff and guidance, and the audit trail."""
    state, change = record.state, record.change

    def in_full(attempt: Attempt) -> Iterator[str]:
        yield from _attempt(state, attempt)
        if attempt.report and attempt.report.message.strip():
            yield from ("The agent's last words, which prove nothing:", block(attempt.report.message))
        if diff := record.diffs.get(attempt.number):
            yield from (f"{diff.caption}:", block(diff.text, "diff")) if diff.files else ()
        if prompt := record.prompts.get(attempt.number):
            yield from ("The exact guidance given:", block(prompt))

    entries = (f"{words.timestamp(entry.at)}  {entry.label:11}{entry.text}" for entry in trail(record))
    return joined(
        [
            *_opening(state, 2000),
            *section("Task", [block(clip(safe(state.spec.task), 20_000))]),
            _facts(state),
            *_account(state),
            *(section(change.caption, [block(change.text, "diff")]) if change and change.files else ()),
            *_attempts(state, in_full),
            *_findings(state),
            *section("To get the work back by hand", [record.by_hand and block(record.by_hand, "sh")]),
            *section("Audit trail", [block("\n".join(entries))]),
            *_closing(state),
        ]
    )


def _shorter_and_shorter(state: State) -> Iterator[list[str]]:
    opening, closing = list(_opening(state, 600)), list(_closing(state))
    context = [f"**Task:** {span(state.spec.task, 1000)}", _facts(state)]
    account, findings = list(_account(state)), list(_findings(state))
    cut = f"Cut to fit; `mulligan report {state.id}` has the rest."
    attempts = _attempts(state, lambda attempt: _attempt(state, attempt))
    yield [*opening, *context, *account, *attempts, *findings, *closing]
    brief = listed(f"Attempt {past.number}: {span(words.result_of(past))}" for past in handoff.shown_attempts(state))
    yield [*opening, *context, *account, *section("Attempts", [brief]), *findings, cut, *closing]
    yield [*opening, *context, *section("Attempts", [brief]), cut, *closing]
    yield [*opening, *context, cut, *closing]
    yield [*_opening(state, 120), cut, _commands(state)]
    # Nothing below is foreign, so it is safe to cut anywhere.
    yield [*_opening(state, 0), listed(f"`{option.command}`" for option in options(state))]


def _opening(state: State, room: int) -> Iterator[str]:
    yield f"## Mulligan {handoff.name_of(state).lower()} {state.id} {outcome_of(state)}"
    if room:
        yield span(state.reason, room)
        yield listed(span(line, room) for line in handoff.leading_facts(state))
    if asked := handoff.decision(state):
        yield f"**Decision needed:** {asked}."


def _facts(state: State) -> str:
    facts = {
        "Stage": span(words.stage_of(state)),
        "Checks": ", ".join(span(check) for check in state.spec.checks(state.stage)[:10]),
        "Agent": span(state.spec.agent.name, 100),
        "Original error": span(words.symptom_of(state.first)) if state.first and state.first.failures else "",
        "Assessment": words.assessment_of(state) if state.status != "resolved" else "",
        "Spent": handoff.spent(state),
    }
    return listed(f"**{label}:** {value}" for label, value in facts.items() if value)


def _attempts(state: State, describe: Callable[[Attempt], Iterator[str]]) -> Iterator[str]:
    for attempt in handoff.shown_attempts(state):
        yield from describe(attempt)


def _attempt(state: State, attempt: Attempt) -> Iterator[str]:
    stage = f", {span(state.spec.stages[attempt.stage].name, 80)}, {attempt.grade}" if state.spec.plan else ""
    yield f"### Attempt {attempt.number}{stage}: {words.outcome_of(attempt)}"
    facts = [("result", words.result_of(attempt)), *handoff.facts_of(attempt)]
    yield listed(f"{label.capitalize()}: {span(value, 600)}" for label, value in facts)


def _account(state: State) -> Iterator[str]:
    for title, entries in proof.account(state).sections().items():
        yield from section(title, [listed(span(entry, 600) for entry in entries)])


def _findings(state: State) -> Iterator[str]:
    yield from section("Evidence", [listed(span(line, 600) for line in handoff.evidence(state))])
    yield from section("Notes", [listed(span(note, 600) for note in handoff.notes(state)[:30])])
    receipts = "\n".join(handoff.health(state))
    yield from section("Health receipts", [receipts and block(receipts)])


def _closing(state: State) -> Iterator[str]:
    advice = handoff.recommendation(state)
    yield from section("What to do", [span(advice, 700) if handoff.advised(state) else advice, _commands(state)])


def _commands(state: State) -> str:
    lines = [f"# {option.what}\n{option.command}" for option in options(state)]
    return block("\n".join(lines), "sh") if lines else ""


def section(title: str, parts: list[str]) -> list[str]:
    return [f"### {title}", *parts] if any(parts) else []


def listed(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items if item)


def joined(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"
