"""What a run is called. The protocol's statuses mislead for a turn of a conversation, which waits for nobody."""

from mulligan.core.state import State

TURN_OUTCOMES = ("verified", "to-review", "left-red", "no-check", "unverified", "blocked", "handed-off")
NOTHING_TO_CHECK = "nothing changed that a check reads"  # the reason with which such a turn ends


def label_of_end(state: State, status: str) -> str:
    """For one of the rests that a run came to. Empty for a question that a turn passed straight on to the person."""
    if not state.spec.front_end.in_conversation:
        return status.capitalize()
    return outcome_of(state).capitalize() if status == state.status else ""


def outcome_of(state: State) -> str:
    """Any other run goes by its status."""
    if not state.spec.front_end.in_conversation or state.status in ("running", "halted"):
        return state.status
    if state.status == "resolved":
        return "verified"
    if state.reason == NOTHING_TO_CHECK:
        return "no-check"
    last = state.attempts[-1] if state.attempts else None
    if last and last.result == "approval":
        return "to-review"
    if last and last.report and last.report.blocked and last.result == "blocked":
        return "blocked"
    if last and last.verdict and last.verdict.agent_asks:
        return "left-red"
    was_handed_off = state.status == "escalated" or bool(last and last.result in ("failed", "tampered", "progress"))
    return "handed-off" if was_handed_off else "unverified"
