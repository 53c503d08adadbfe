"""A second opinion on whether green work does what the task asks.

The reviewer can send the work back, twice in a stage, or put a question to the person. It changes nothing else in a
verdict, so it can neither clear a finding nor make anything green. With no opinion to be had, the person is asked.
"""

import hashlib
from collections import deque
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from mulligan.agents import launch, review_reply
from mulligan.config import checklist
from mulligan.core.agent import AgentReport
from mulligan.core.changes import Change
from mulligan.core.state import State
from mulligan.core.steps import Step
from mulligan.core.text import counted, one_line, some
from mulligan.core.verdict import Verdict
from mulligan.knowledge.agent_files import steers_agents
from mulligan.redact import redact
from mulligan.report import review_request
from mulligan.report.words import ending_of
from mulligan.supervisor.read_only import Adviser
from mulligan.supervisor.run import Run
from mulligan.supervisor.scripts import scripts_of

SEND_BACKS = 2  # in a stage
_MOST_UNMET = 30
_LAST_LINES = 5000  # of what it says


class _Opinion(Struct, frozen=True):
    unmet: tuple[str, ...] = ()
    failure: str = ""  # why there is no opinion
    cost: float | None = None
    step: float = 0.0  # the run's clock at the start of the step that paid for it


def second_opinion(run: Run, verdict: Verdict, *, can_send_back: bool) -> tuple[Verdict, float | None]:
    """Also gives what the review cost."""
    if run.state.spec.front_end.in_conversation or not _would_pass(run, verdict):
        return verdict, None
    if not run.policy.roles.reviewer:
        return _unchecked(run.state, verdict), None
    return _Review(run, verdict).conclude(can_send_back)


def _would_pass(run: Run, verdict: Verdict) -> bool:
    lacks_proof = run.policy.require_proof and not verdict.proven
    has_more_to_do = verdict.idle or verdict.unfinished or verdict.flaky_own or lacks_proof
    return verdict.green and not verdict.blocking and not has_more_to_do and bool(run.state.attempts)


def _requirements(state: State, first_stage: int) -> list[str]:
    """Of the stages from that one to this. What a plan lists outside its stages is due with the last of them."""
    spec = state.spec
    texts = [stage.task for stage in spec.stages[first_stage : state.stage + 1]]
    if spec.plan and state.stage == len(spec.stages) - 1:
        texts.append(spec.task)
    return [requirement for text in texts for requirement in checklist.requirements(text)]


def _unchecked(state: State, verdict: Verdict) -> Verdict:
    if not (number := len(_requirements(state, 0))):
        return verdict
    were = "was not checked by itself" if number == 1 else "were not checked one by one"
    line = f"The checklist's {counted(number, 'requirement')} {were}; --review does that."
    return replace(verdict, not_shown=(*verdict.not_shown, line))


class _Review:
    """Of the stage's work. The reviewer is blind to ignored files, and to what the agent wrote for agents to read."""

    def __init__(self, run: Run, verdict: Verdict) -> None:
        state = run.state
        assert state.first
        self._run, self._verdict = run, verdict
        self._agent = launch.reviewer_of(run.policy)
        self._reviewer = Adviser(run, "The reviewer", self._agent)
        work = run.change(state.first.after, verdict.after)
        paths = sorted(set(work.paths).intersection(run.workspace.changed(state.first.after, verdict.after)))
        self._withheld = list(filter(steers_agents, paths))
        self._diff = review_request.diff_of(Change(work.base, work.head, [p for p in paths if not steers_agents(p)]))
        self._requirements = _requirements(state, state.stage)
        self._prompt = review_request.prompt(state, self._requirements, self._diff, self._withheld)
        digest = hashlib.sha256(self._prompt.encode())
        for path in paths:  # the prompt may hold only a part of each
            digest.update(hashlib.sha256(work.head.read(path) or b"").digest())
        self._key = f"review-{digest.hexdigest()[:24]}"

    def conclude(self, can_send_back: bool) -> tuple[Verdict, float | None]:
        run, state = self._run, self._run.state
        follows_an_approval = not can_send_back and not state.unapproved and state.latest == state.baseline
        if follows_an_approval and run.recall(f"{self._key}-asked", bool):
            return self._saying(not_shown=["The work was accepted without the reviewer's agreement."]), None
        opinion = self._opinion()
        cost = opinion.cost if opinion.step == state.seconds else None
        self._verdict = replace(self._verdict, notes=(*self._verdict.notes, *self._reviewer.notes))
        if not (opinion.unmet or opinion.failure):
            return self._agreed(), cost
        sent_back = sum(bool(past.verdict and past.verdict.unmet) for past in state.judged)
        an_attempt_is_left = len(state.attempts) < state.max_attempts and not self._reviewer.budget_is_spent
        if opinion.unmet and can_send_back and sent_back < SEND_BACKS and an_attempt_is_left:
            return replace(self._verdict, unmet=opinion.unmet), cost
        run.keep(f"{self._key}-asked", True)
        return self._asking(opinion), cost

    def _opinion(self) -> _Opinion:
        """One that was had is not paid for again."""
        run = self._run
        if known := run.recall(self._key, _Opinion):
            return known
        if self._reviewer.budget_is_spent:
            return _Opinion(failure="was not asked, as the run's budget is spent")
        run.say("asking the reviewer")
        said: deque[str] = deque(maxlen=_LAST_LINES)

        def on_step(step: Step) -> None:
            if step.kind == "say":  # a CLI that wanted the answer in a tool call has the model speak once more
                said.append(step.text)

        also_kept_back = {run.plan_path, *scripts_of(self._agent.line)}  # a plan's notes quote the agent
        with self._reviewer.at_work(lambda path: steers_agents(path) or path in also_kept_back):
            report = self._reviewer.ask(self._prompt, launch.Review(review_reply.SCHEMA, said.append), on_step)
        paid = _Opinion(cost=self._reviewer.cost, step=run.state.seconds)
        finished = report.ended == "exit" and not report.exit_code
        unmet = review_reply.unmet_in("\n".join(said), self._prompt) if finished else None
        if unmet is None:
            return replace(paid, failure=_failure(report, finished))
        lines = dict.fromkeys(one_line(redact(": ".join(filter(None, entry))), 800) for entry in unmet)
        opinion = replace(paid, unmet=tuple(lines)[:_MOST_UNMET])
        run.keep(self._key, opinion)
        return opinion

    def _agreed(self) -> Verdict:
        number = len(self._requirements)
        given = f", given the checklist's {counted(number, 'requirement')}," if number else ""
        unseen = [f"The reviewer was not shown the change to {some(self._withheld)}."] if self._withheld else []
        unseen += [] if self._diff.is_whole else ["The diff was too large to give to the reviewer whole."]
        return self._saying([f"A reviewer read the change and{given} found nothing unmet."], unseen)

    def _saying(self, shown: Sequence[str] = (), not_shown: Sequence[str] = ()) -> Verdict:
        verdict = self._verdict
        return replace(verdict, shown=(*verdict.shown, *shown), not_shown=(*verdict.not_shown, *not_shown))

    def _asking(self, opinion: _Opinion) -> Verdict:
        state = self._run.state
        stage = f" of stage {state.stage + 1}" if state.spec.plan else ""
        if opinion.failure:
            question = f"the work{stage} passes, but has had no review: the reviewer {opinion.failure}"
            verdict = self._saying(not_shown=["No review was had."])
        else:
            unmet = f"{counted(len(opinion.unmet), 'requirement')}{stage} unmet"
            question = "\n  ".join([f"the reviewer finds {unmet}", *opinion.unmet])
            verdict = self._saying(not_shown=[f"The reviewer found {unmet}."])
        return replace(verdict, questions=(*verdict.questions, question), reviewer_asks=question)


def _failure(report: AgentReport, finished: bool) -> str:
    if report.fault:
        return f"could not answer ({report.fault.message})"
    return "gave no readable reply" if finished else ending_of(report)
