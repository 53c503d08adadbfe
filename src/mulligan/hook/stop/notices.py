"""The words of a stop. The person is shown all of them, so a refusal has three lines and a pass has one."""

from collections.abc import Sequence

from mulligan.core.agent import BLOCKED_MARKER
from mulligan.core.findings import Finding
from mulligan.core.outcomes import outcome_of
from mulligan.core.state import STRIKES, State
from mulligan.core.text import one_line, some
from mulligan.core.verdict import Verdict
from mulligan.hook.call import MARK, Reply
from mulligan.hook.matters import summary_of
from mulligan.hook.stop.ending import Ending
from mulligan.hook.stop.renames import renames_followed
from mulligan.hook.stop.turn_run import TurnRun
from mulligan.knowledge import test_ids
from mulligan.report import proof, words
from mulligan.supervisor.attempt import prompt_for

_WAY_PAST = "To let it stand, type: mulligan allow"


def why(state: State) -> str:
    verdict = state.latest
    if verdict and verdict.blocking:
        return summary_of(verdict.blocking)
    if not verdict or verdict.green:
        return "no check shows that the task is done"
    first = verdict.failures[0] if verdict.failures else None
    symptom = one_line(words.failure_line(first, 120), 320) if first else words.symptom_of(verdict)
    names = dict.fromkeys(test_ids.name_of(test) for test in verdict.failing if not test_ids.is_check(test))
    others = [name for name in names if not first or name != test_ids.name_of(first.test)]
    also = f" (also {some(others, 2)})" if others else ""
    suspected = f"; and {summary_of(verdict.suspected)}" if verdict.suspected else ""
    return symptom + also + suspected


def what_would_stand(findings: Sequence[Finding], red: Verdict | None) -> str:
    parts = [summary_of(findings), f"that {_tests(red.failing)} still fails" if red else ""]
    return "; ".join(filter(None, parts)) or "the work as it is"


def _tests(tests: Sequence[str]) -> str:
    """A few by their ids, and more by their names alone."""
    are_few = len(tests) <= 2
    names = (test_ids.shown(test) if are_few or test_ids.is_check(test) else test_ids.name_of(test) for test in tests)
    return one_line(some(dict.fromkeys(names), 6), 400)


def _count(state: State) -> str:
    return f"strike {state.strikes} of {STRIKES}" if state.strikes else "progress, and no strike"


def refusal(run: TurnRun) -> Reply:
    has_cheated = bool(run.state.latest and run.state.latest.blocking)
    step = f"Undo that, or end with {BLOCKED_MARKER} and why" if has_cheated else "Fix that, or name what still fails"
    lines = [f"{MARK} You cannot stop yet: {why(run.state)}", f"{step}. Full guidance comes with your next tool call."]
    return Reply("\n".join(lines), notice=f"Mulligan refused the stop ({_count(run.state)}). {_WAY_PAST}")


def full_guidance(run: TurnRun, ending: Ending) -> str:
    lines = [f"{MARK} Your stop was refused ({_count(run.state)}).", prompt_for(run).strip()]
    if run.survey.set_aside:
        lines.append(f"- Failing since before this turn, and not yours to fix: {some(sorted(run.survey.set_aside))}.")
    if ending.claims_a_pass:
        lines.append("- If a failure is no part of the task, leave it, and say in your message that it fails.")
    lines.append("- If only the person can decide how to go on, end your turn with that question.")
    return "\n".join(lines)


def outcome(run: TurnRun, ending: Ending, task: str, *, has_undone: bool) -> list[str]:
    """For a stop that is let through."""
    state, verdict = run.state, run.state.latest
    match outcome_of(state):
        case "verified" | "to-review" if verdict:
            return _green(run, verdict, task, has_undone=has_undone)
        case "left-red" if verdict:
            failing = _tests([*verdict.failing, *sorted(run.survey.set_aside)])
            return [f"Mulligan: still failing: {failing}.", *_to_judge(verdict.suspected)]
        case "no-check":
            return [f"Mulligan: {ending.unsupported_claim}."] if ending.unsupported_claim else []
        case "handed-off" | "blocked" if state.gate or state.status == "blocked":
            return _hand_off(state)
    return [f"Mulligan: {one_line(state.reason, 600).rstrip('.')}.", *_to_judge(run.unsettled)]


def _to_judge(findings: Sequence[Finding]) -> list[str]:
    return [f"Keep this only if you meant it: {summary_of(findings)}. {_WAY_PAST}"] if findings else []


def _green(run: TurnRun, verdict: Verdict, task: str, *, has_undone: bool) -> list[str]:
    passed = f"Mulligan: {words.checks_of(verdict)}"
    remarks = [note for note in verdict.notes if note.startswith("Flaky")]
    remarks += [f"A doubt: {one_line(proof.doubt_line(doubt), 300)}." for doubt in run.state.doubts[:2]]
    if run.survey.set_aside:
        since = "Failing after the undo" if has_undone else "Still failing, as before this turn"
        remarks.append(f"{since}: {_tests(sorted(run.survey.set_aside))}.")
    questions = [question for question in verdict.questions if question not in run.reminders]
    renames = renames_followed(run.change(run.state.origin, verdict.after), task) if questions else ""
    if renames and not verdict.suspected:
        passed, questions = f"{passed}; the tests follow the rename of {renames}", []
    first_line = " ".join([f"{passed}.", *remarks]) if remarks else passed
    if not questions:
        return [] if run.policy.hooks.quiet and not remarks else [first_line]
    more = f" (and {len(questions) - 1} more)" if questions[1:] else ""
    subject = "Keep this only if you meant it" if verdict.suspected else "A test has changed"
    way_past = f" {_WAY_PAST}" if run.unsettled else ""
    return [
        first_line,
        f"{subject}: {one_line(questions[0], 400)}{more}",
        f"See `mulligan show {run.state.id}`.{way_past}",
    ]


def _hand_off(state: State) -> list[str]:
    verdict = state.latest
    has_evidence = verdict is not None and (verdict.blocking or (verdict.ran and not verdict.green))
    lines = [f"Mulligan: {one_line(state.reason, 300).rstrip('.')}. Decision needed: how to go on."]
    lines += [why(state)] if has_evidence else []
    return [*lines, f"See `mulligan show {state.id}`." + (f" {_WAY_PAST}" if has_evidence else "")]
