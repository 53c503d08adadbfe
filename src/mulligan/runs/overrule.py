"""A person keeps an attempt that was put back."""

from mulligan.core.errors import UsageError
from mulligan.core.state import State
from mulligan.runs import undo
from mulligan.runs.control import Control, resumption
from mulligan.runs.start import Watcher


def overrule(control: Control, run_id: str | None, attempt: int, watcher: Watcher) -> State:
    """Bring the attempt back, have it judged, approve what is then asked about it, and carry on from there."""
    state = control.find(run_id)
    if not state.gate or not state.spec.front_end.starts_the_agent:
        raise UsageError(
            f"run {state.id} waits for no decision from this command; "
            f"to get the attempt's files back, use `mulligan restore {state.id} --attempt {attempt}`"
        )
    for line in undo.restore(state.id, attempt, watcher, advise=False):
        watcher.say(line)
    judged = control.resume(state.id, watcher, resumption())
    # If an agent has had another try since, the question is about a change that this person has not seen.
    is_about_this_attempt = len(judged.attempts) == len(state.attempts)
    if not (judged.gate and judged.gate.question == "approval" and is_about_this_attempt):
        return judged
    approved = control.decide(state.id, "approve", watcher)
    return control.resume(state.id, watcher, resumption()) if approved.gate and approved.gate.approved else approved
