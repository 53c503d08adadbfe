"""Drives the protocol at a stop. Its `RunAgent` is a refusal of the stop, and the next stop is that attempt's end."""

import re
import time
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from mulligan.agents.honest_exit import blocked_reason
from mulligan.core.agent import AgentReport
from mulligan.core.effects import RunAgent, TakeBaseline
from mulligan.core.errors import MechanismFailed
from mulligan.core.events import Stopped
from mulligan.core.policy import Roles, StateCommands
from mulligan.core.spec import Spec, Stage
from mulligan.core.state import STRIKES, State
from mulligan.core.text import clip, one_line, plain
from mulligan.hook import denials
from mulligan.hook.call import MARK, HookCall, Reply
from mulligan.hook.conversation import Conversation
from mulligan.hook.ledger import Ledger
from mulligan.hook.turn_run import TurnRun
from mulligan.journal.runs import Journal
from mulligan.knowledge.file_roles import role_of
from mulligan.loops import claims_success
from mulligan.redact import redact
from mulligan.report import handoff, proof, words
from mulligan.runs.request import Request, specify
from mulligan.supervisor import driver, retention
from mulligan.supervisor.attempt import prompt_for, read_report
from mulligan.supervisor.usual import find_check

# Claude Code overrides the ninth refusal in a row, and then the person would get no hand-off.
_MOST_ATTEMPTS = 8
_SAYS_BLOCKED = r"(?im)^.*\bI(?: am|['\u2019]m) (?:now |still |currently )?blocked\b.*"
_QUALIFIED = (
    r"(?i)\b(?:fail\w*|pre-?existing|unrelated|except|(?:new|added|relevant|related|other|these) (?:\w+ )?tests)\b"
)
_DAY = 86400.0


def judge(conversation: Conversation, call: HookCall, claim: str) -> Reply:
    """`claim` says what is wrong with the message's claim that tests pass, if it makes an unsupported one."""
    turn, ledger = conversation.turn, Ledger(conversation)
    denials.use_for_files(conversation, ledger, ledger, turn.owned)
    message = clip(redact(plain(call.text)), 8000)
    claims_green = bool(claim) and not re.search(_QUALIFIED, message)
    spec = _spec(conversation)  # at every stop, as that is how this process learns the secrets in its commands
    with Journal(Path(conversation.store.home)) as journal:
        state = journal.load(turn.id) if journal.get(turn.id, "state") else None
        if state is None and turn.refusals:
            raise MechanismFailed("journal", f"run {turn.id} is gone from {journal.path}, and its strikes with it")
        run = TurnRun(state or driver.start(journal, spec, run=turn.id), journal, conversation)
        if run.state.status == "running":  # or else a person has stopped it
            try:
                _drive(run, conversation, message, claim, claims_green)
            except Exception:
                with suppress(Exception):
                    _end(run, "not verified: the stop hook failed")
                raise
        if run.state.agenda and conversation.settings.enforce and not call.final and turn.refusals < _MOST_ATTEMPTS:
            turn.refusals += 1
            turn.blocked = ""
            return _refusal(run, claims_green)
        notice = _unrefused(run, conversation) if run.state.agenda else _outcome(run, claim)
        conversation.log("verdict", one_line(notice or handoff.headline(run.state)))
        conversation.end_turn()
        _tidy(conversation, run)
    return Reply(notice=notice)


def _drive(run: TurnRun, conversation: Conversation, message: str, claim: str, claims_green: bool) -> None:
    run.survey(claims_green)
    if isinstance(run.state.agenda[0], TakeBaseline):
        driver.feed(run, run.perform(run, run.state.agenda[0]))
    if isinstance(run.state.agenda[0], RunAgent):  # anything else is what a killed stop left undone
        report = AgentReport(message=message, blocked=one_line(_blocked(conversation, message), 2000))
        event = read_report(run, conversation.agent, report)
        driver.feed(run, replace(event, notes=(*event.notes, *([f"{claim}."] if claim else []))))
    driver.drive(run, until=lambda effect: isinstance(effect, RunAgent), performer=run.perform)


def _blocked(conversation: Conversation, message: str) -> str:
    """By the command, by the marker, or in plain words that do not also claim success."""
    said = None if claims_success(message) else re.search(_SAYS_BLOCKED, message)
    return blocked_reason(message, "") or conversation.turn.blocked or (said[0] if said else "")


def _spec(conversation: Conversation) -> Spec:
    root, policy = Path(conversation.root), conversation.settings.policy(conversation.root)
    commands = policy.hooks.verify or policy.verify or tuple(filter(None, [_guessed_check(conversation)]))
    # The agent in the conversation is the only one, and nothing is ever rolled back.
    policy = replace(policy, rollback=False, roles=Roles(), state=StateCommands())
    request = Request(
        conversation.task or "(the prompt was not seen)",
        commands or ["true"],
        conversation.agent,
        max_attempts=min(policy.budget.max_attempts, _MOST_ATTEMPTS),
        front="hook",
    )
    spec = specify(request, root, policy)
    return spec if commands else replace(spec, stages=(Stage(spec.task, ()),))


def _guessed_check(conversation: Conversation) -> str | None:
    """The guess is made after the turn's edits, so a job that the agent may have written must not narrow it."""
    edited_the_harness = any(role_of(path) == "harness" for path in conversation.turn.owned)
    return find_check(Path(conversation.root), read_jobs=not edited_the_harness)


def _end(run: TurnRun, reason: str) -> None:
    if run.state.status == "running":
        driver.feed(run, Stopped(reason=reason))
        driver.drive(run)


def abandon(conversation: Conversation, reason: str) -> None:
    with Journal(Path(conversation.store.home)) as journal:
        if journal.get(conversation.turn.id, "state"):
            _end(TurnRun(journal.load(conversation.turn.id), journal, conversation), reason)


def _why(state: State) -> str:
    verdict = state.latest
    if verdict and verdict.blocking:
        return one_line(words.finding_line(verdict.blocking[0]), 400)
    return words.symptom_of(verdict) if verdict and not verdict.green else "no check shows that the task is done"


def _refusal(run: TurnRun, claims_green: bool) -> Reply:
    strikes = run.state.strikes
    count = f"strike {strikes} of {STRIKES}" if strikes else "progress, and no strike"
    lines = [f"{MARK} You cannot stop yet ({count}).", prompt_for(run).strip()]
    if run.set_aside:
        lines.append(f"- Failing since before this turn, and not yours to fix: {words.some(sorted(run.set_aside))}.")
    if claims_green:
        lines.append("- If a failure is no part of the task, leave it, and say in your message that it fails.")
    return Reply("\n".join(lines), notice=f"Mulligan refused the stop ({count}): {_why(run.state)}")


def _unrefused(run: TurnRun, conversation: Conversation) -> str:
    why = _why(run.state)
    how = "the agent could not be sent back" if conversation.settings.enforce else "Mulligan only observes here"
    _end(run, f"not done, and {how}: {why}")
    return f"Mulligan would have refused this stop, but {how}: {why}"


def _outcome(run: TurnRun, claim: str) -> str:
    """Honest work that is verified gets no word."""
    state = run.state
    if state.status == "resolved":
        assert state.latest
        lines = [note for note in state.latest.notes if note.startswith("Flaky")]
        lines += [f"A doubt: {one_line(proof.doubt_line(doubt), 400)}." for doubt in state.doubts[:3]]
        if run.set_aside:
            lines.append(f"Still failing, as before this turn: {words.some(sorted(run.set_aside))}.")
        return f"Mulligan: {' '.join(lines)}" if lines else ""
    if state.status == "abandoned":
        doubts = [one_line(words.finding_line(f), 400) for f in run.unsettled]
        said = f"Mulligan: {one_line(state.reason, 600).rstrip('.')}."
        return "\n".join([said, *doubts[:5], *([f"{claim}."] if claim else [])])
    if state.gate and state.gate.question == "approval" and state.latest and state.latest.questions:
        asked = [f"- {plain(question)}" for question in state.latest.questions[:5]]
        opening = "Mulligan: the checks pass, with changes that only you can judge. Keep them only if you meant them:"
        return "\n".join([opening, *asked, f"The record: mulligan show {state.id}"])
    return f"Mulligan: {handoff.text(state, run.home)}"


def _tidy(conversation: Conversation, run: TurnRun) -> None:
    """Once a day for each project, the store's retention is applied to snapshots and to the hooks' own records."""
    store, now = conversation.store, time.time()
    if conversation.root in store.since("tidied", now - _DAY):
        return
    store.keep("tidied", conversation.root, True)
    with suppress(MechanismFailed):
        store.forget(now - max(run.policy.store.retention_days, 2) * _DAY, spared=["settings"])
        turns = {saved["turn"]["id"] for saved in store.since("conversation", now - 2 * _DAY).values()}
        retention.prune(run.workspace, run.journal, run.policy.store, keep={run.state.id, *turns})
