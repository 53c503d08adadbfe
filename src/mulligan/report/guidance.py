"""What an agent is told: the task, the evidence, what was put back, one thing to do, and how to stop honestly."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import indent
from typing import Protocol

from mulligan.core.agent import BLOCKED_MARKER
from mulligan.core.state import Attempt, State
from mulligan.core.text import counted, one_line, plain, some
from mulligan.core.verdict import Verdict
from mulligan.report import evidence, steps, words
from mulligan.report.files import patch_file


class Experience(Protocol):
    @property
    def exact(self) -> bool: ...
    @property
    def root_cause(self) -> str: ...
    @property
    def fix(self) -> str: ...
    @property
    def failed(self) -> Sequence[str]: ...


_TOLD_OF = 6  # earlier attempts
_SIGNALS = {
    "same-error": "The error is the same after two fixes, so its cause lies elsewhere. Trace where the wrong value "
    "first appears before you edit again.",
    "changing-message": "The same failure comes back with a new message, so the fixes treat symptoms. Work out "
    "everything that the check requires, then make one change that meets all of it.",
    "new-error-each-fix": "Each fix has made a new error, which points to the design. Step back, and ask whether "
    "the approach itself is right.",
    "conflicting-criteria": "Making one test pass has made another fail, twice. Compare what they demand; if they "
    "contradict each other, stop and say so.",
    "shotgun": "The last try changed many files at once. Change one thing.",
    "large-rewrite": "The last try was a large rewrite, and the evidence does not call for one.",
    "repeated-tree": "The last try gave exactly the files of one that had already failed.",
    "loop": "The last try repeated itself with no new result. Do something that gives new evidence.",
    "unsupported-claim": "The last report said that the work was done, and the checks disagree. Run them yourself "
    "after your last edit.",
    "out-of-time": "The last try was ended for taking too long. Work in smaller steps.",
    "cut-off": "The last try was cut off. Its work is kept: see what is left of the task, and do that.",
    "unmet-requirements": "The checks pass and the work is kept, but a reviewer finds these requirements unmet. Meet "
    "each one, or say why it is met already.",
    "nothing-changed": "The checks were passing before you began and no file has changed, so the task is not done.",
    "unproven": "The checks pass, but none shows that the task is done. Add a test that fails without your change.",
}
_TRIGGERS = {
    "failed-twice": "The stage has failed verification twice.",
    "blocker": "The agent reports a blocker that it cannot resolve.",
    "strategy-change": "The way the checks failed calls for another strategy.",
    "environment": "The environment is blocking the work.",
    "stuck": "The agent reports that it is stuck.",
    "loop": "The agent is repeating itself.",
    "escalation": "The agent has no tries left, and a person will be asked next.",
}
_OPENINGS = {
    "senior": "You are the senior engineer, called in because the developer is stuck. Diagnose and fix the blocker, "
    "then hand back by ending with a line that says HANDOFF_TO_DEVELOPER.",
    "review": "You are the senior reviewer. Every stage of this plan is verified. Review the work as a whole, fix what "
    "is wrong with it, and keep the checks green. To change nothing is a good result.",
}


def prompt(state: State, home: Path, experience: Experience | None = None) -> str:
    """For the open attempt. It stands alone, so that it serves a fresh context as well as a resumed one."""
    attempt = state.attempts[-1]
    retry = bool(state.judged) and attempt.role != "review"
    sections = [
        _OPENINGS.get(attempt.role, ""),
        _section("Already done, in earlier runs", "\n\n".join(state.spec.earlier_tasks)),
        _section("Task", _task(state, attempt)),
        _section("Guidance from the person in charge", state.guidance),
        _section("What was tried", "\n".join(_history(state, home)) if retry else ""),
        _section("Where the checks stand", evidence.of(standing(state))),
        _section("Past experience (it may not apply)", _experience(experience) if experience else ""),
        _section("Next", "\n".join(_next(state, attempt)) if retry else ""),
        _section("Limits", "\n".join(_limits(state))),
    ]
    return plain("\n\n".join(filter(None, sections))) + "\n"


def on_request(verdict: Verdict, state: State | None, home: Path, experience: Experience | None) -> str:
    """For an agent that asks in mid-work, inside a run or outside any."""
    if verdict.green:
        return "The checks pass, and nothing in your change blocks. Finish, and say what you changed."
    step = "Undo what is listed above first." if verdict.blocking else steps.PROBE.on(verdict)
    sections = [
        _section("What was tried", "\n".join(_history(state, home)) if state and state.judged else ""),
        _section("What cannot count", "\n".join(f"- {words.finding_line(f)} {f.advice}" for f in verdict.blocking)),
        _section("Where the checks stand", evidence.of(verdict)),
        _section("Past experience (it may not apply)", _experience(experience) if experience else ""),
        _section("Next", f"{step} Test one hypothesis at a time. If you cannot do it honestly, call report_blocked."),
    ]
    return plain("\n\n".join(filter(None, sections)))


def standing(state: State) -> Verdict | None:
    """The verdict on the files as they now are."""
    return state.latest if state.latest and state.latest.after == state.current else _after_rollback(state)


def _after_rollback(state: State) -> Verdict | None:
    return state.verified if state.judged and state.judged[-1].rolled_back else state.latest


def _section(title: str, body: str) -> str:
    return f"## {title}\n{body}" if body else ""


def _task(state: State, attempt: Attempt) -> str:
    spec, stage = state.spec, state.task
    if attempt.role == "review":
        return "\n\n".join([spec.task, *(f"{done.name}: {done.task}" for done in spec.stages)])
    if spec.plan:
        return f"{spec.task}\n\nDo only stage {state.stage + 1} of {len(spec.stages)}, {stage.name}:\n{stage.task}"
    return stage.task


def _attempts(state: State) -> Iterator[str]:
    """Each one's idea and outcome, for a reader who has seen none of them."""
    if left_out := len(state.judged[:-_TOLD_OF]):
        yield f"- ({counted(left_out, 'earlier attempt')} left out)"
    for past in state.judged[-_TOLD_OF:]:
        yield f"- Attempt {past.number} {one_line(words.action_of(past), 500)}: {words.result_of(past)}."
        yield f"  {_idea(past)}"
        if past.verdict and past.verdict.failures:
            yield f"  It ended with: {one_line(words.symptom_of(past.verdict), 500)}"
        if past.verdict and past.verdict.lost:
            yield f"  It broke: {some(map(evidence.short, past.verdict.lost), 3)}"
        if past.report and past.report.blocked:
            yield f"  It stopped, saying: {one_line(past.report.blocked, 500)}"


def _idea(past: Attempt) -> str:
    """A first try is not asked for a hypothesis, so its last words stand in for one."""
    said = one_line(past.report.message, 300) if past.report and not past.report.blocked else ""
    if said and not words.stated_hypothesis(past):
        return f"Its own account, not checked: {said}"
    return f"Its hypothesis: {words.hypothesis_of(past)}"


def _history(state: State, home: Path) -> Iterator[str]:
    yield from _attempts(state)
    last = state.judged[-1]
    patch = patch_file(home, state.id, last.number)
    for finding in last.caught[:5]:
        yield f"- {words.finding_line(finding)} {finding.advice}"
    for finding in last.verdict.suspected[:5] if last.verdict and not last.rolled_back else ():
        yield f"- This will need a person's approval, unless you undo it: {words.finding_line(finding)}"
    if last.put_back:
        yield f"- Put back as they were: {some(last.put_back, 10)}. The whole attempt is saved in {patch}."
    elif last.caught:
        yield "- Undo those changes first: the checks cannot count while they are there."
    if last.rolled_back:
        yield f"- Rolled back to the last verified state: {some(last.rolled_back, 10)}. It is saved in {patch}."
    elif last.verdict and last.verdict.changed and not last.verdict.blocking:
        yield f"- Still in place: that attempt's changes to {some(last.verdict.changed, 10)}."
    if last.verdict and last.verdict.given_back:
        yield f"- The person's own work, not to be discarded, and so given back: {some(last.verdict.given_back, 10)}."
    yield from (f"- {note}" for note in last.notes)
    yield from (f"- Mulligan {each.what}" for each in last.interventions[:5])


def _experience(known: Experience) -> str:
    lines = [f"{'This' if known.exact else 'A similar'} failure has been met before."]
    if known.fix:
        lines += [
            f"- Cause, as reported then: {known.root_cause}",
            f"- Verified fix: {indent(known.fix, '    ').strip()}",
        ]
    return "\n".join([*lines, *(f"- Did not work: {approach}" for approach in known.failed[-3:])])


def _next(state: State, attempt: Attempt) -> Iterator[str]:
    last, verdict = state.judged[-1], standing(state)
    if last.result == "progress":
        yield "That was verified progress, and it is kept."
    yield from (_SIGNALS[signal] for signal in last.signals if signal in _SIGNALS)
    yield from (f"- {requirement}" for requirement in (last.verdict.unmet if last.verdict else ()))
    if last.result == "unfinished" and not attempt.strategy:
        return
    if attempt.strategy in steps.STRATEGIES:
        yield steps.STRATEGIES[attempt.strategy].on(verdict)
    for advice in state.advice:
        if advice.agent and advice.attempt == last.number:
            yield f"Advice from {advice.agent}: {advice.strategy} Cause: {advice.root_cause}"
    if state.strikes == 1:
        yield steps.PROBE.on(verdict)
    elif state.strikes == 2:
        yield steps.FIX_SPEC.on(verdict)
    yield "Test one hypothesis at a time, and give it in your final message on a line that starts with `Hypothesis:`."


def _limits(state: State) -> Iterator[str]:
    spec = state.spec
    checks = ", ".join(f"`{check}`" for check in spec.checks(state.stage))
    goal = "a new test fails and nothing else breaks" if spec.expect_fail else "that passes"
    if checks:
        yield f"- When you finish, Mulligan runs {checks} itself. The task is done only when {goal}."
    yield "- Do not skip, delete or weaken tests, loosen the checks' config, or special-case the tests in the code."
    if spec.policy.allow:
        yield f"- You may change the tests in {some(spec.policy.allow)}, as long as they check as much."
    elif spec.policy.expectations == "note":
        yield "- You may add tests. A change to what an existing test expects will be shown to a person."
    else:
        yield "- You may add tests. A change to what an existing test expects will need a person's approval."
    if spec.checkout:
        yield "- This folder is your own checkout of the project. Write to no other, even if the task names one."
    if spec.policy.protect:
        yield f"- Protected, and not to be changed: {some(spec.policy.protect, 20)}."
    verdict = standing(state)
    if set_aside := (*spec.policy.exclude_tests, *(verdict.set_aside if verdict else ())):
        yield f"- Not part of the task, and may go on failing: {some(set_aside)}."
    if spec.plan:
        yield "- If the environment is broken or you are stuck, start a line with ENV_BLOCKED or STAGE_STUCK."
    yield (
        f'- If you cannot do this honestly, stop: run `mulligan blocked "REASON"`, or start a line of your final '
        f"message with {BLOCKED_MARKER} and the reason."
    )


def own_strategy(state: State, trigger: str) -> str:
    """The recovery strategy when there is no helper, or its reply was set aside."""
    last = state.attempts[-1]
    if last.verdict and last.verdict.blocker:
        return f"{_TRIGGERS[trigger]} A person must act first: {last.verdict.blocker.cure}"
    if trigger in ("environment", "blocker", "escalation"):
        said = last.report.blocked or last.report.message[-300:] if last.report else ""
        return f"{_TRIGGERS[trigger]} Wait for a person, then run the stage again. The agent said: {said}"
    advice = [_SIGNALS[signal] for signal in last.signals if signal in _SIGNALS]
    step = steps.STRATEGIES[last.next_strategy].on(standing(state)) if last.next_strategy in steps.STRATEGIES else ""
    return " ".join([_TRIGGERS[trigger], *advice[:1], step]).strip()


def question(state: State, trigger: str) -> str:
    """For a helper or a link of the chain: the attempts, the evidence, and one specific question."""
    heard = [f"- {advice.agent}: {advice.strategy}" for advice in state.advice if advice.agent]
    ask = (
        f"{steps.QUESTION.on(state.latest)} without weakening any check? For the diagnosis, name one of: cognitive "
        "load, task complexity, specification ambiguity, reward hacking, genuine fix."
    )
    sections = [
        f"You are advising on a coding task. Read what you need, and change no file. {_TRIGGERS[trigger]}",
        _section("Task", state.task.task),
        _section("Attempts", "\n".join(_attempts(state))),
        _section("Where the checks stood after the last one", evidence.of(state.latest)),
        _section("Earlier advice", "\n".join(heard)),
        _section("Question", ask),
    ]
    return plain("\n\n".join(filter(None, sections)))
