"""What the channels are told: a JSON document, or the text of the run's comment."""

import hashlib
import json
from pathlib import Path

from mulligan.core.findings import Finding
from mulligan.core.spec import FORMAT_VERSION
from mulligan.core.state import State
from mulligan.report import handoff, words
from mulligan.report.channels import answers
from mulligan.report.channels.carrier import CRITICAL, Notice
from mulligan.report.channels.inert import unaddressed
from mulligan.report.markdown import markdown
from mulligan.report.markup import block, span
from mulligan.report.result import as_json
from mulligan.report.safe import safe, safe_data

_BODY = 65_000  # GitHub takes 65,536 characters; Gitea states no limit
_SHORT_BODY = 4_000
_DIFF = 24_000


def document(state: State, home: Path, rules: tuple[str, ...] = ()) -> Notice:
    """With `rules`, an alert that these critical rules have fired."""
    state = _without_delivery(state)
    name, event = _identity(state, rules), CRITICAL if rules else state.status
    payload = {
        "format_version": FORMAT_VERSION,
        "delivery": name,
        "event": event,
        "text": _summary(state, rules),
        "markdown": markdown(state, home, limit=_BODY),
        "findings": [finding._asdict() for finding in _critical(state, rules)],
        "run": as_json(state, home),
    }
    return Notice(name, event, payload=json.dumps(safe_data(payload)))


def comment(state: State, home: Path, rules: tuple[str, ...] = (), diff: str = "") -> Notice:
    """`diff` is the change that waits for approval."""
    state = _without_delivery(state)
    bodies = (_body(state, home, rules, _change(state, diff), _BODY), _body(state, home, rules, "", _SHORT_BODY))
    name = _digest(_identity(state, rules), *state.notes, state.gate)
    return Notice(name, CRITICAL if rules else state.status, bodies=bodies, ticket=answers.ticket_of(state))


def _body(state: State, home: Path, rules: tuple[str, ...], change: str, limit: int) -> str:
    # The key keeps apart two runs with one id, and keeps the marker from being guessed before it is posted.
    marker = f"<!-- mulligan {state.id} {_digest(state.id, state.started)} -->"
    alerts = [f"**Critical finding:** {span(words.finding_line(found), 300)}" for found in _critical(state, rules)[:3]]
    above = [marker, *map(unaddressed, alerts)]
    below = [unaddressed(change), answers.instructions(state)]
    room = limit - sum(len(part) + 2 for part in (*above, *below))
    return "\n\n".join(filter(None, [*above, markdown(state, home, limit=room).rstrip(), *below]))


def _change(state: State, diff: str) -> str:
    if not diff:
        return ""
    diff = safe(diff)
    shown = diff[:_DIFF]
    while len(block(shown)) > _DIFF + 100:  # a long run of backticks needs two fences as long
        shown = shown[: len(shown) // 2]
    rest = f"\n\nThe diff is cut; read all of it before approving: `mulligan report {state.id}`." * (shown != diff)
    return f"### The change\n\n{block(shown, 'diff')}{rest}"


def _summary(state: State, rules: tuple[str, ...]) -> str:
    """Only Mulligan's own words, since every chat service has its own markup for calling a whole room."""
    what = f"has a critical finding: {', '.join(rules)}" if rules else f"is {state.status}"
    asked = f" Decision needed: {decision}." if (decision := handoff.decision(state)) else ""
    return f"Mulligan run {state.id} {what}.{asked} Details: mulligan show {state.id}"


def _critical(state: State, rules: tuple[str, ...]) -> list[Finding]:
    found = state.attempts[-1].findings if state.attempts else ()
    return [finding for finding in found if finding.rule in rules and finding.blocks]


def _identity(state: State, rules: tuple[str, ...]) -> str:
    """Made of what a crash and a resume leave as it was."""
    if rules:
        return _digest(state.id, state.started, len(state.attempts), rules)
    opened = state.gate.opened if state.gate else state.epoch
    return _digest(state.id, state.started, len(state.attempts), state.status, state.reason, opened)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _without_delivery(state: State) -> State:
    """A notice that arrives must not say that it did not."""
    return state.but(receipts=tuple(receipt for receipt in state.receipts if receipt.mechanism != "channel"))
