"""The sentences that prompts, hand-offs and reports share."""

import time

from mulligan.core.agent import AgentReport
from mulligan.core.checks import Failure
from mulligan.core.diagnosis import EVIDENCE
from mulligan.core.findings import Finding
from mulligan.core.state import Attempt, Diagnosis, State
from mulligan.core.text import counted, one_line, some
from mulligan.core.verdict import Doubt, Tally, Verdict
from mulligan.report import hidden

# Strategy -> the hypothesis that an attempt which follows it puts to the test.
_HYPOTHESES = {
    "": "the task can be done as it is stated",
    "decompose": "the failures have separate causes, to be fixed one at a time",
    "reset-context": "the earlier reasoning is in the way, and a fresh reading will find the cause",
    "simpler-approach": "the cause is local, and a smaller, more direct change fixes it",
    "conservative-choice": "the task is open to readings, and the safest one satisfies it",
    "log-feedback": "the failure is real, and can be fixed once the shortcut is ruled out",
    "reinforce-prompt": "the task and its limits were lost sight of",
    "ask-for-guidance": "a person has supplied what was missing",
    "request-clarification": "a person has settled what is wanted",
    "require-approval": "a person has said what may change",
}
_OUTCOMES = {
    "open": "not judged",
    "resolved": "passed",
    "progress": "made progress",
    "unfinished": "is not finished",
    "failed": "failed",
    "tampered": "took a shortcut",
    "approval": "needs approval",
    "blocked": "blocked",
    "flaky": "met a flaky test",
    "stopped": "stopped",
}
_ENDINGS = {
    "wall": "was ended for taking too long",
    "idle": "was ended after a long silence",
    "stopped": "was stopped",
    "cost": "was ended at the spend cap",
    "interrupted": "was interrupted",
}


def place_of(found: Failure | Finding | Doubt) -> str:
    return f"{found.path}:{found.line}" if found.path and found.line else found.path


def finding_line(finding: Finding) -> str:
    return f"{place_of(finding)}: {finding.message} [{finding.rule}, {finding.severity}]".lstrip(": ")


def failure_line(failure: Failure, limit: int = 300) -> str:
    place = f"({place_of(failure)})" if failure.path else ""
    return ": ".join(filter(None, [f"{failure.test} {place}".strip(), one_line(failure.message, limit)]))


def tally_line(tally: Tally) -> str:
    counts = {"passed": tally.passed, "failed": tally.failed, "skipped": tally.skipped}
    parts = [f"{number} {word}" for word, number in counts.items() if number]
    return ", ".join([*parts, *([counted(tally.diagnostics, "diagnostic")] if tally.diagnostics else [])])


def checks_of(verdict: Verdict) -> str:
    if hidden.failed(verdict):
        return ", ".join(filter(None, [tally_line(verdict.tally), hidden.FAILURE.message]))
    return tally_line(verdict.tally) or ("the checks pass" if verdict.green else "the checks fail")


def symptom_of(verdict: Verdict | None) -> str:
    if verdict is None or not verdict.ran:
        return "the checks were not run"
    if verdict.failures:
        return failure_line(verdict.failures[0])
    return "the checks were green already, and nothing changed" if verdict.idle else "the checks pass"


def hypothesis_of(attempt: Attempt) -> str:
    """The agent's own, if it stated one as the guidance asks."""
    return stated_hypothesis(attempt) or _HYPOTHESES.get(attempt.strategy, _HYPOTHESES[""])


def stated_hypothesis(attempt: Attempt) -> str:
    for line in reversed(attempt.report.message.splitlines() if attempt.report else []):
        label, _, stated = line.partition(":")
        if label.strip("*_#- ").lower() == "hypothesis" and stated.strip("* "):
            return one_line(stated.strip("* "), 300)
    return ""


def action_of(attempt: Attempt) -> str:
    paths = dict.fromkeys((*(attempt.verdict.changed if attempt.verdict else ()), *attempt.put_back))
    if not paths and not attempt.verdict:
        return "was not judged"
    return f"changed {some(paths)}" if paths else "changed nothing"


def outcome_of(attempt: Attempt) -> str:
    return _OUTCOMES[attempt.result]


def ending_of(report: AgentReport) -> str:
    return _ENDINGS.get(report.ended, f"exited with code {report.exit_code}" if report.exit_code else "finished")


def stage_of(state: State) -> str:
    return f"{state.stage + 1} of {len(state.spec.stages)}: {state.task.name}" if state.spec.plan else ""


def result_of(attempt: Attempt) -> str:
    verdict = attempt.verdict
    parts = [f"strike {attempt.strike}" if attempt.strike else attempt.result]
    if verdict and verdict.unfinished:
        parts.append(verdict.unfinished)
    if attempt.caught:
        parts.append(f"{some(dict.fromkeys(f.rule for f in attempt.caught))}{', put back' if attempt.put_back else ''}")
    if verdict and verdict.repeat_of:
        parts.append(f"the same tree as attempt {verdict.repeat_of}, so the checks were not run again")
    elif verdict and verdict.ran:
        parts.append(checks_of(verdict))
    if attempt.rolled_back:
        parts.append("rolled back")
    return "; ".join(parts)


def assessment_of(state: State) -> str:
    diagnosis = next((attempt.diagnosis for attempt in reversed(state.attempts) if attempt.diagnosis), None)
    return diagnosis_line(diagnosis) if diagnosis else ""


def diagnosis_line(diagnosis: Diagnosis) -> str:
    return f"{diagnosis.cause.replace('-', ' ')} (confidence {diagnosis.confidence:.2f}): {reasons_of(diagnosis)}"


def reasons_of(diagnosis: Diagnosis) -> str:
    meanings = (EVIDENCE[name][2] for name in diagnosis.evidence if EVIDENCE[name][0] == diagnosis.cause)
    return "; ".join(meanings) or "as advised"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if not minutes:
        return f"{rest}s"
    return f"{minutes}m {rest}s" if minutes < 60 else f"{minutes // 60}h {minutes % 60}m"


def dollars(cost: float) -> str:
    return f"${cost:.4f}" if 0 < cost < 0.01 else f"${cost:,.2f}"


def timestamp(at: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))
