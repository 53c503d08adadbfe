"""A run as a recovery record in YAML, stage by stage of the protocol. These keys are a public format."""

from typing import Any

from mulligan.core import effects
from mulligan.core.spec import FORMAT_VERSION
from mulligan.core.state import Attempt, Diagnosis, State
from mulligan.report import handoff, words
from mulligan.report.record import RunRecord
from mulligan.report.safe import safe_data
from mulligan.report.trail import response_of, trail

_OUTCOMES = {"resolved": "success", "progress": "partial", "unfinished": "partial", "approval": "partial"}


def as_yaml(record: RunRecord) -> str:
    import yaml

    class Dumper(yaml.SafeDumper):
        def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
            return super().represent_scalar(tag, value, "|" if "\n" in value else style)

    document = {"format_version": FORMAT_VERSION, "recovery_session": _session(record)}
    return yaml.dump(safe_data(document), Dumper=Dumper, sort_keys=False, allow_unicode=True, width=120)


def detection_id(state: State, attempt: Attempt) -> str:
    return f"{state.id}/detection/{attempt.number}"


def setbacks(state: State) -> list[Attempt]:
    """The attempts in which Mulligan detected something that it had to act on."""
    return [
        past for past in state.attempts if past.verdict and (past.caught or past.result not in ("open", "resolved"))
    ]


def _session(record: RunRecord) -> dict[str, Any]:
    state = record.state
    attempts = handoff.shown_attempts(state)
    first = next(iter(setbacks(state)), None)
    return {
        "id": state.id,
        "detection_id": first and detection_id(state, first),
        "task_id": f"{state.id}/task",
        "task": state.spec.task,
        "initiated_at": words.timestamp(state.started),
        "completed_at": None if state.status == "running" else words.timestamp(rested(record)),
        "duration_seconds": round(state.seconds),
        "cost": state.cost,
        "stages": {
            "pause": {
                "timestamp": first and words.timestamp(first.ended),
                "snapshot_path": first and handoff.kept_patch(state, first, record.home),
            },
            "diagnose": {"iterations": [_diagnosis(past, past.diagnosis) for past in attempts if past.diagnosis]},
            "adapt": {
                "iterations": [
                    {"attempt": past.number, "strategy": past.strategy, "guidance": record.prompts.get(past.number)}
                    for past in attempts
                    if past.strategy
                ]
            },
            "retry": {"attempts": [_retry(past) for past in attempts]},
            "escalate": _escalation(record),
        },
        "outcome": {"status": state.status, "resolution": state.reason or None, "lessons_learned": _lessons(state)},
        "receipts": [
            {"mechanism": r.mechanism, "condition": handoff.condition_of(r).lower(), "detail": r.detail}
            for r in state.receipts
        ],
        "audit_trail": [
            {"timestamp": words.timestamp(entry.at), "label": entry.label, "text": entry.text}
            for entry in trail(record)
        ],
    }


def rested(record: RunRecord) -> float:
    """When the run last ended or paused. An undo or a late delivery does not move that."""
    finishes = (event.at for event, asked in reversed(record.steps) if asked and isinstance(asked[0], effects.Finish))
    return next(finishes, record.state.updated)


def _diagnosis(attempt: Attempt, diagnosis: Diagnosis) -> dict[str, Any]:
    return {
        "attempt": attempt.number,
        "root_cause": words.reasons_of(diagnosis),
        "category": diagnosis.cause.replace("-", "_"),
        "confidence": diagnosis.confidence,
    }


def _retry(attempt: Attempt) -> dict[str, Any]:
    return {
        "attempt": attempt.number,
        "outcome": None if attempt.result == "open" else _OUTCOMES.get(attempt.result, "failure"),
        "notes": f"{words.action_of(attempt)}; {words.result_of(attempt)}",
    }


def _escalation(record: RunRecord) -> dict[str, Any]:
    finishes = (effect for _, asked in record.steps for effect in asked if isinstance(effect, effects.Finish))
    reasons = [finish.reason for finish in finishes if finish.status == "escalated"]
    responses = [response for event, _ in record.steps if (response := response_of(event))]
    return {
        "triggered": bool(reasons),
        "reason": reasons[-1] if reasons else None,
        "human_response": "\n".join(responses) or None,
    }


def _lessons(state: State) -> list[str]:
    """Only what this run showed: each rule that fired, and what came of each strategy."""
    lessons = [
        f"{finding.rule}: {finding.advice or finding.message}" for past in state.attempts for finding in past.caught
    ]
    lessons += [
        f"Under {past.strategy}, attempt {past.number} {words.outcome_of(past)}."
        for past in state.attempts
        if past.strategy and past.verdict
    ]
    return list(dict.fromkeys(lessons))
