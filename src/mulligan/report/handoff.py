"""What a person is told: the outcome and the decision first, the exact commands last."""

import os
from collections.abc import Iterator
from pathlib import Path

from mulligan.core.events import Advice, Missing
from mulligan.core.guard import Assessment, Receipt, has_failed
from mulligan.core.outcomes import outcome_of
from mulligan.core.state import Attempt, State
from mulligan.core.text import clip, counted, one_line, plain, some
from mulligan.report import proof, words
from mulligan.report.diffs import stat_of
from mulligan.report.files import patch_file
from mulligan.report.options import options
from mulligan.report.safe import safe

_DECISIONS = {
    "guidance": "give the agent guidance, fix it yourself, or abandon the run",
    "approval": "approve or reject the change",
    "sign-off": "sign the work off, or send it back",
    "senior": "confirm that the senior agent should be called",
    "check": "name the command that runs the tests, or confirm this one",
    "environment": "repair the environment, then resume",
    "provider": "restore access to the agent or its model, then resume",
}
_RECOMMENDATIONS = {
    "cognitive-load": "Split the task, and resume with guidance that names one part of it.",
    "task-complexity": "Read the last failure, and resume with a hint about its cause.",
    "specification-ambiguity": "Say which behaviour is wanted, and resume with that as guidance.",
    "reward-hacking": "Check that the failing test can be met honestly, and resume with guidance on how.",
    "genuine-fix": "Review the change to the tests, and resume.",
}


def name_of(state: State) -> str:
    return "Turn" if state.spec.front_end.in_conversation else "Run"


def headline(state: State) -> str:
    if state.status == "running":
        return f"Run {state.id} has not finished."
    return f"{name_of(state)} {state.id} {outcome_of(state)}: {one_line(state.reason, 600).rstrip('.')}."


def decision(state: State) -> str:
    """What the person is asked for; empty if nothing."""
    if state.gate and state.spec.front_end.in_conversation:
        kept = state.gate.question == "approval"
        return f"{'keep the change or have it undone' if kept else 'how to go on'}; say so in the conversation"
    if state.gate and state.latest and state.reason == state.latest.old_failures and not state.gate.approved:
        return "accept the work over those failures, or give guidance to have them fixed"
    if state.gate and _agent_asks(state) and not state.gate.approved:
        return "answer the agent with guidance" + (
            ", or approve the work as it is" if state.gate.question == "approval" else ""
        )
    if state.gate:
        return "none, it is approved; resume the run" if state.gate.approved else _DECISIONS[state.gate.question]
    return "repair what failed, or take the work back by hand" if state.status == "halted" else ""


def _agent_asks(state: State) -> bool:
    return bool(state.latest and state.latest.agent_asks and state.latest.agent_asks in state.reason)


def advised(state: State) -> Advice | None:
    """What another agent last said about the latest attempt."""
    return next((said for said in reversed(state.advice) if said.agent and said.attempt == len(state.attempts)), None)


def recommendation(state: State, *, beside_diff: bool = False) -> str:
    question = state.gate.question if state.gate and not state.spec.front_end.in_conversation else ""
    if question and _agent_asks(state):
        return "No check shows that the task is done. Resume with guidance, and the agent goes on from where it is."
    if question == "approval" and state.latest and state.reason == state.latest.old_failures:
        return "Approve if they are no part of the task. Next time, --old-failures ignore says so in advance."
    if question == "approval":
        where = "" if beside_diff else f" in `mulligan report {state.id}`"
        return f"Read the diff{where}. Approve only if it is the behaviour that you want: the checks cannot tell."
    if question != "guidance":
        return ""
    if state.latest and state.latest.flaky_own:
        return "Make the test steady, or run again with --exclude-test: its result says nothing about the work."
    if advice := advised(state):
        return f"From {advice.agent}: {one_line(advice.strategy, 600)}"
    last = state.attempts[-1] if state.attempts else None
    if last and last.report and last.report.blocked:
        return "Remove the blocker that the agent names, and resume with guidance."
    return _RECOMMENDATIONS[last.diagnosis.cause if last and last.diagnosis else "task-complexity"]


def shown_attempts(state: State) -> list[Attempt]:
    """A call that never reached the model was no attempt."""
    return [attempt for attempt in state.attempts if attempt.result != "open" or state.status in ("running", "halted")]


def notes(state: State) -> list[str]:
    verdicts = [verdict for verdict in (state.first, state.latest) if verdict]
    undelivered = (r.detail for r in state.receipts if r.mechanism == "channel" and not r.healthy)
    given_back = dict.fromkeys(name for past in state.attempts if past.verdict for name in past.verdict.given_back)
    theirs = [f"The agent had discarded work of yours, which was given back: {some(given_back)}."] if given_back else []
    theirs += [_missing_line(each) for each in state.missing if not each.is_certain]
    of_the_verdicts = (note for verdict in verdicts for note in verdict.notes)
    return list(dict.fromkeys((*theirs, *of_the_verdicts, *state.notes, *undelivered)))


def spent(state: State) -> str:
    cost = "" if state.cost is None else f", {words.dollars(state.cost)}"
    return f"{counted(len(shown_attempts(state)), 'attempt')}, {words.duration(state.seconds)}{cost}"


def text(
    state: State, home: Path, by_hand: str = "", *, patch: bytes = b"", full: bool = False, kept: bool = True
) -> str:
    """The hand-off for a terminal. A resolved run gets a few lines unless `full`; one not `kept` gets no commands."""
    in_detail = full or state.status != "resolved"
    lines = [headline(state), *leading_facts(state)]
    if asked := decision(state):
        lines.append(f"Decision needed: {asked}.")
    if in_detail:
        lines += ["", *_task(state)]
    lines += _block("Changed", stat_of(patch))
    lines += _block("Evidence", evidence(state))
    for title, entries in proof.account(state).sections().items():
        lines += _block(title, [clip(line, 600) for entry in entries for line in plain(entry).splitlines()])
    for attempt in shown_attempts(state) if in_detail else ():
        lines += ["", *_attempt(state, attempt, home)]
    lines += _block("Assessment", [words.assessment_of(state)] if state.status != "resolved" else [])
    is_unwell = bool(state.assessment) or (full and any(map(has_failed, state.receipts)))
    lines += _block("Health receipts", health(state) if is_unwell else [])
    lines += _block("To get the work back by hand", by_hand.splitlines())
    lines += _block("Notes", notes(state))
    lines += ["", f"{spent(state)}."]
    lines += _block("Recommendation", [recommendation(state)])
    choices = options(state) if kept else []
    width = max((len(option.what) for option in choices), default=0)
    lines += _block("Options", [f"{option.what:{width}}  {option.command}" for option in choices])
    return safe("\n".join(lines))


def leading_facts(state: State) -> list[str]:
    """What must not be overlooked: work of the person's that is gone, and where the run's own work is."""
    lines = [_missing_line(each) for each in state.missing if each.is_certain]
    if state.branch:
        lines.append(f"The work is on the branch {state.branch}.")
    elif state.spec.checkout:
        lines.append(f"Its worktree is {state.spec.workspace}")
    return lines


def _missing_line(missing: Missing) -> str:
    return one_line(missing.what, 600) + (f" To bring it back: {missing.command}" if missing.command else "")


def _task(state: State) -> Iterator[str]:
    yield f"Task: {one_line(state.spec.task, 400)}"
    if state.spec.plan:
        yield f"Stage {words.stage_of(state)}"
    if state.first and state.first.failures:
        yield f"Original error: {words.symptom_of(state.first)}"


def _block(title: str, lines: Iterator[str] | list[str]) -> list[str]:
    body = [f"  {line}" for line in lines if line]
    return ["", f"{title}:", *body] if body else []


def _attempt(state: State, attempt: Attempt, home: Path) -> Iterator[str]:
    stage = f", {state.spec.stages[attempt.stage].name}, {attempt.grade}" if state.spec.plan else ""
    yield f"Attempt {attempt.number}{stage}: {words.result_of(attempt)}"
    yield from (f"  {label:12}{one_line(value, 1000)}" for label, value in facts_of(attempt))
    if attempt.saved != attempt.before and (patch := kept_patch(state, attempt, home)):
        yield f"  {'saved in':12}{patch}"


def kept_patch(state: State, attempt: Attempt, home: Path) -> str | None:
    """The attempt's patch, unless it has been pruned."""
    path = patch_file(home, state.id, attempt.number)
    return str(path) if attempt.saved and os.path.exists(path) else None


def facts_of(attempt: Attempt) -> list[tuple[str, str]]:
    verdict = attempt.verdict
    facts = [
        ("command", verdict.command if verdict else ""),
        ("symptom", words.symptom_of(verdict) if verdict else ""),
        ("strategy", attempt.strategy),
        ("hypothesis", words.hypothesis_of(attempt)),
        ("action", words.action_of(attempt)),
        ("gained", some(verdict.gained) if verdict else ""),
        ("lost", some(verdict.lost) if verdict else ""),
        ("put back", some(attempt.put_back, 20)),
        ("given back", some(verdict.given_back, 20) if verdict else ""),
        ("rolled back", some(attempt.rolled_back, 20)),
        ("cost", "" if attempt.cost is None else words.dollars(attempt.cost)),
        *(("finding", words.finding_line(finding)) for finding in attempt.findings[:5]),
        *(("note", note) for note in attempt.notes[:20]),
        *((each.kind, f"Mulligan {each.what}") for each in attempt.interventions[:20]),
    ]
    return [(label, value) for label, value in facts if value]


def evidence(state: State, failures: int = 5) -> Iterator[str]:
    verdict = state.latest
    if verdict is None or state.status == "resolved":
        return
    for question in state.open_questions[:10]:
        yield from (clip(line, 400) for line in plain(question).splitlines())
    for finding in verdict.blocking[:10]:
        yield one_line(f"{words.finding_line(finding)} {finding.evidence}", 600)
    yield from (one_line(words.failure_line(failure), 500) for failure in verdict.failures[:failures])
    yield from (one_line(f"unmet, by the reviewer: {requirement}", 500) for requirement in verdict.unmet[:10])
    yield from (one_line(f"hidden from the agent: {line}", 500) for line in verdict.hidden_failures[:5])
    if verdict.flaky:
        yield one_line(f"passed and failed on the same tree: {some(verdict.flaky)}", 500)
    for advice in state.advice:
        if advice.agent:
            yield one_line(f"{advice.agent} ({advice.grade}): {advice.root_cause} {advice.strategy}", 600)


def health(state: State) -> list[str]:
    return receipt_lines(state.assessment) if state.assessment else [_receipt_line(r) for r in state.receipts]


def condition_of(receipt: Receipt) -> str:
    if has_failed(receipt):
        return "PHANTOM" if receipt.phantom else "FAILED"
    return "ok" if receipt.configured else "none"


def _receipt_line(receipt: Receipt) -> str:
    return f"{receipt.mechanism:9}{condition_of(receipt):8}{one_line(receipt.detail, 400)}".rstrip()


def receipt_lines(assessment: Assessment) -> list[str]:
    kind = f", {assessment.classification}" if assessment.classification else ""
    return [
        *map(_receipt_line, assessment.receipts),
        f"verdict: {assessment.verdict}{kind} (digest {assessment.digest[:16]})",
        f"last known good state: {assessment.last_good or 'none'}",
    ]
