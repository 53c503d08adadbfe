"""A run as JSON. These keys are a public format."""

from pathlib import Path
from typing import Any

import msgspec

from mulligan.core.outcomes import outcome_of
from mulligan.core.spec import FORMAT_VERSION
from mulligan.core.state import Attempt, State
from mulligan.report import handoff, proof, words
from mulligan.report.options import options
from mulligan.report.record import RunRecord
from mulligan.report.safe import safe_data
from mulligan.report.trail import trail


def as_json(state: State, home: Path) -> dict[str, Any]:
    resolved, account = state.status == "resolved", proof.account(state)
    result = {
        "format_version": FORMAT_VERSION,
        "id": state.id,
        "status": state.status,
        "outcome": outcome_of(state),
        "reason": state.reason,
        "missing": [{"what": each.what, "command": each.command or None} for each in state.missing],
        "branch": state.branch or None,
        "task": state.spec.task,
        "checks": list(state.spec.checks(state.stage)),
        "stage": state.task.name or None,
        "proven": bool(resolved and state.verified and state.verified.proven),
        "shown": account.shown,
        "not_shown": account.not_shown,
        "doubts": [msgspec.structs.asdict(doubt) for doubt in account.doubts],
        "last_words": account.last_words or None,
        "hidden_failures": list(state.latest.hidden_failures) if state.latest else [],
        "questions": list(state.open_questions) if state.gate and state.gate.question == "approval" else [],
        "waiting_for": state.gate.question if state.gate else None,
        "seconds": round(state.seconds, 3),
        "cost": state.cost,
        "attempts": [_attempt(state, attempt, home) for attempt in handoff.shown_attempts(state)],
        "notes": handoff.notes(state),
        "options": [option._asdict() for option in options(state)],
        "receipts": [msgspec.structs.asdict(receipt) for receipt in state.receipts],
        "guard": _guard(state),
    }
    return dict(safe_data(result))


def whole_json(record: RunRecord) -> dict[str, Any]:
    """The result, with each attempt's guidance and diff, and the audit trail."""
    result = as_json(record.state, record.home)
    for attempt in result["attempts"]:
        diff = record.diffs.get(attempt["number"])
        attempt.update(guidance=record.prompts.get(attempt["number"]), diff=diff.text if diff else None)
    return result | {"trail": [entry._asdict() for entry in trail(record)]}


def _guard(state: State) -> dict[str, Any] | None:
    if state.assessment is None:
        return None
    return {key: getattr(state.assessment, key) for key in ("verdict", "classification", "last_good", "digest")}


def _attempt(state: State, attempt: Attempt, home: Path) -> dict[str, Any]:
    verdict, report = attempt.verdict, attempt.report
    return {
        "number": attempt.number,
        "stage": state.spec.stages[attempt.stage].name or None,
        "role": attempt.role,
        "agent": attempt.agent,
        "model": report.model or None if report else None,
        "result": attempt.result,
        "grade": attempt.grade,
        "strike": attempt.strike,
        "strategy": attempt.strategy or None,
        "command": verdict.command or None if verdict else None,
        "symptom": words.symptom_of(verdict),
        "hypothesis": words.hypothesis_of(attempt),
        "action": words.action_of(attempt),
        "diagnosis": msgspec.structs.asdict(attempt.diagnosis) if attempt.diagnosis else None,
        "next_strategy": attempt.next_strategy or None,
        "findings": [finding._asdict() for finding in attempt.findings],
        "tests": msgspec.structs.asdict(verdict.tally) if verdict and verdict.ran else None,
        "gained": list(verdict.gained) if verdict else [],
        "lost": list(verdict.lost) if verdict else [],
        "repeat_of": verdict.repeat_of if verdict else None,
        "put_back": list(attempt.put_back),
        "given_back": list(verdict.given_back) if verdict else [],
        "rolled_back": list(attempt.rolled_back),
        "patch": handoff.kept_patch(state, attempt, home),
        "cost": attempt.cost,
        "tokens_in": report.tokens_in if report else None,
        "tokens_out": report.tokens_out if report else None,
        "notes": list(attempt.notes),
        "interventions": [each._asdict() for each in attempt.interventions],
    }
