"""Failure memory, as a run uses it. Memory is advice: trouble with it never stops a run."""

from mulligan.core.errors import MulliganError
from mulligan.core.state import Attempt, State
from mulligan.core.text import one_line
from mulligan.core.verdict import Verdict
from mulligan.journal.memory import FailureMemory, Recollection, project_key
from mulligan.redact import redact
from mulligan.report import hidden
from mulligan.report.words import action_of, assessment_of, symptom_of
from mulligan.supervisor.run import Run

_DIFF_CHARACTERS = 1500


def look_up(run: Run, verdict: Verdict | None) -> Recollection | None:
    if not (run.policy.memory.enabled and verdict and verdict.signature):
        return None
    if hidden.failed(verdict):  # all such failures look the same, so a match would mean nothing
        return None
    try:
        with FailureMemory(run.home) as memory:
            general = run.policy.memory.general
            return memory.look_up(project_key(run.root), verdict.signature, symptom_of(verdict), general=general)
    except MulliganError as error:
        run.say(f"failure memory is off: {error}")
        return None


def record(run: Run) -> tuple[str, ...]:
    """What failed at this stage, and a fix that is proven and in no doubt. Returns a note if it could not be kept."""
    state = run.state
    first, fixed = state.first, state.verified
    if not (run.policy.memory.enabled and first and first.signature and state.judged):
        return ()
    key = (project_key(run.root), first.signature, symptom_of(first))
    general = run.policy.memory.general
    try:
        with FailureMemory(run.home) as memory:
            for attempt in state.judged:
                if attempt.caught or attempt.result == "failed":
                    memory.record_failed(*key, _approach(attempt), general=general)
            if fixed and fixed.green and fixed.proven and not fixed.doubts:
                memory.record_fix(*key, _root_cause(state), _fix(run, first, fixed), general=general)
    except MulliganError as error:
        return (f"This run is not in the failure memory: {error}",)
    return ()


def _approach(attempt: Attempt) -> str:
    if attempt.caught:
        return f"{attempt.caught[0].rule} in {attempt.caught[0].path}, which was put back"
    said = one_line(attempt.report.message, 160) if attempt.report else ""
    return f"{action_of(attempt)}{f' ({said})' if said else ''}, giving: {one_line(symptom_of(attempt.verdict), 160)}"


def _root_cause(state: State) -> str:
    advised = [advice.root_cause for advice in state.advice if advice.root_cause]
    report = state.judged[-1].report
    return advised[-1] if advised else one_line(report.message if report else "", 400) or assessment_of(state)


def _fix(run: Run, first: Verdict, verified: Verdict) -> str:
    diff = run.workspace.patch(first.after, verified.snapshot).decode(errors="replace")
    lines = [line for line in diff.splitlines() if line.startswith(("+", "-")) and not line.startswith("--- ")]
    paths = ", ".join(run.change(first.after, verified.snapshot).paths[:5])
    return f"edited {paths}:\n" + redact("\n".join(lines[:200]))[:_DIFF_CHARACTERS]
