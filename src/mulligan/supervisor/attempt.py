"""Runs the agent once, behind its breaker, and reads what it did and said."""

import os
import re
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from mulligan import loops
from mulligan.agents import acp, launch
from mulligan.core.agent import AgentReport, AgentSpec, ProviderFault
from mulligan.core.effects import RunAgent
from mulligan.core.events import AgentFinished
from mulligan.core.guard import Receipt
from mulligan.core.interventions import Intervention
from mulligan.core.policy import Policy
from mulligan.core.state import STRIKES
from mulligan.core.steps import Step
from mulligan.core.text import one_line
from mulligan.journal.breakers import Breaker
from mulligan.redact import redact, unseal
from mulligan.report import guidance
from mulligan.report.files import INTERVENTIONS, patch_file, prompt_key
from mulligan.supervisor import remember
from mulligan.supervisor.drafts import DraftWatcher
from mulligan.supervisor.run import Run
from mulligan.supervisor.shortcuts import Shortcuts
from mulligan.supervisor.yours.lookout import Lookout

_CODES = {"ENV_BLOCKED": "env-blocked", "STAGE_STUCK": "stage-stuck", "LOOP_DETECTED": "loop"}
_CODE = re.compile(rf"(?:^\W*|(?i:blocker_code|status|reason)\W+|BLOCKED\W+)({'|'.join(_CODES)})\b")
_HANDBACK = re.compile(r"^\W*HANDOFF_TO_DEVELOPER\b|handoff_to_developer\W+true")
_OUT_OF_CONTEXT = re.compile(r"(?i)prompt is too long|context (window|length) (is |was )?(exceeded|full|exhausted)")
_ASKS = re.compile(
    r"(?i)\b(should (i|it|we)|which|do you (want|mean)|(can|could) you (clarify|confirm))\b[^?\n]*\?\s*$"
)


class _Candidate(NamedTuple):
    """An agent that may get the attempt."""

    name: str
    agent: AgentSpec
    is_last_try: bool = False
    is_fallback: bool = False


def agent_named(policy: Policy, name: str) -> AgentSpec:
    return policy.agents.get(name) or AgentSpec(preset=name)


def prompt_for(run: Run) -> str:
    """The open attempt's prompt, which the journal keeps word for word."""
    state = run.state
    recalled = remember.look_up(run, state.latest) or remember.look_up(run, state.first)
    prompt = redact(guidance.prompt(state, run.home, recalled))
    run.journal.put(state.id, prompt_key(state.attempts[-1].number), prompt.encode(errors="replace"))
    return prompt


def was_interrupted(run: Run) -> AgentFinished | None:
    """Marks the attempt as launched. If it already was, its process died, and what it left is judged as it stands."""
    state = run.state
    number = state.attempts[-1].number
    key = f"launched-{number}-{state.epoch}-{state.waits}"
    if not run.recall(key, bool):
        run.saves.hand_to("agent")
        run.keep(key, True)
        return None
    patch = patch_file(run.home, state.id, number)
    note = f"The attempt was interrupted. Every change since it began, whoever made it, is saved in {patch}."
    report = AgentReport(ended="interrupted", blocked=next(iter(_take_lines(run, "blocked")), ""))
    return AgentFinished(report, state.spec.agent.name, notes=(note,))


def run_attempt(run: Run, effect: RunAgent) -> AgentFinished:
    if interrupted := was_interrupted(run):
        return interrupted
    prompt = prompt_for(run)
    candidates = _candidates(run, effect)
    notes: list[str] = []
    receipts: list[Receipt] = []
    given_up: list[AgentReport] = []
    for candidate, following in zip(candidates, [*candidates[1:], None], strict=True):
        event = _offer(run, candidate, prompt, given_up, is_the_last=following is None)
        fault = event.report.fault
        if not (following and fault and fault.kind in ("launch", "auth")):
            receipts.append(_receipt(candidate, fault))
            break
        if not candidate.is_last_try:  # the run can do without that one
            receipts.append(_receipt(candidate, fault))
        given_up.append(event.report)
        notes.append(f"Fell back from {candidate.name} to {following.name}: {fault.message}.")
        run.say(notes[-1])
    calls = [*given_up, event.report]
    before_a_wait = run.state.attempts[-1].report  # its cost is counted already
    touched = _touched_by([before_a_wait, *calls] if before_a_wait else calls)
    report = replace(event.report, cost=_cost_of(calls), touched=touched)
    return replace(event, report=report, notes=(*notes, *event.notes), receipts=tuple(receipts))


def _candidates(run: Run, effect: RunAgent) -> list[_Candidate]:
    """In order. Each gives way to the next if it cannot start or has no access."""
    state, policy, roles = run.state, run.policy, run.policy.roles
    if effect.role != "developer" and roles.senior:
        return [_Candidate(roles.senior, agent_named(policy, roles.senior))]
    usual = [
        _Candidate(state.spec.agent.name, state.spec.agent),
        *(_Candidate(name, agent_named(policy, name), is_fallback=True) for name in roles.fallback),
    ]
    one_strike_is_left = state.strikes == STRIKES - 1
    if roles.last_try and one_strike_is_left:
        return [_Candidate(roles.last_try, agent_named(policy, roles.last_try), is_last_try=True), *usual]
    return usual


def _receipt(candidate: _Candidate, fault: ProviderFault | None) -> Receipt:
    mechanism = "fallback" if candidate.is_fallback else "agent"
    if fault:
        return Receipt(mechanism, False, fault.message, recovering=candidate.is_fallback)
    return Receipt(mechanism, True, f"{candidate.name} ran")


def _cost_of(reports: list[AgentReport]) -> float | None:
    known = [report.cost for report in reports if report.cost is not None]
    return sum(known) if known else None


def _touched_by(reports: list[AgentReport]) -> tuple[str, ...] | None:
    """What was written before a fault is the attempt's work too, and must not pass for someone else's."""
    if any(report.touched is None for report in reports):
        return None
    return tuple(sorted({path for report in reports for path in report.touched or ()}))


def _offer(
    run: Run, candidate: _Candidate, prompt: str, given_up: list[AgentReport], *, is_the_last: bool
) -> AgentFinished:
    """Calls the agent if its breaker allows. `given_up` holds the reports of the candidates before it."""
    state, name = run.state, candidate.name
    in_batch = state.spec.front_end.in_batch
    breaker = Breaker(run.journal, candidate.agent.name, run.policy.roles.cool_down, state.id if in_batch else "")
    is_open = not breaker.admits(time.time())
    must_try = is_the_last and not in_batch  # a person who starts one run means to try
    if is_open and not must_try:
        fault = ProviderFault("launch", f"the breaker of {name} is open after three failures in a row")
        return AgentFinished(AgentReport(fault=fault), name)
    if in_batch and (until := breaker.held_until()) > time.time():
        fault = ProviderFault("rate_limit", "another task met this provider's rate limit", until)
        earlier = _conversation(run, candidate) or AgentReport()
        return AgentFinished(AgentReport(fault=fault, conversation=earlier.conversation, totals=earlier.totals), name)
    if candidate.is_last_try:
        run.say(f"the last try goes to {name}")
    event = _call(run, candidate, prompt, breaker, given_up)
    if is_open:
        note = f"The breaker of {name} is open; with no other agent left, it was called anyway."
        return replace(event, notes=(note, *event.notes))
    return event


def _call(run: Run, candidate: _Candidate, prompt: str, breaker: Breaker, given_up: list[AgentReport]) -> AgentFinished:
    name, agent = candidate.name, candidate.agent
    watcher, drafts, lookout = loops.Watcher(run.policy.loops), DraftWatcher(run), Lookout(run)
    shortcuts = Shortcuts(run)
    alarms: list[str] = []
    nudges: dict[str, str] = {}  # a headless agent cannot be spoken to, so these go into its next prompt

    def on_step(step: Step) -> None:
        drafts.see(step)
        lookout.see(step)
        for alarm in watcher.see(step):
            run.say(f"{alarm.rule}: {alarm.message}")
            nudges[alarm.rule] = one_line(redact(alarm.message), 400)
            if alarm.level == "stop":
                alarms.append(f"The agent was stopped in a loop. {one_line(redact(alarm.message), 400)}")

    def has_had_enough() -> bool:
        lookout.look_if_it_is_time()
        return bool(alarms)

    attempt = run.state.attempts[-1]
    is_first_call = attempt.report is None and not given_up
    before = attempt.before if is_first_call or agent.has_a_stream else run.snapshot()
    previous, spent = _conversation(run, candidate), _cost_of(given_up) or 0.0
    report = call_agent(
        run, agent, prompt, previous, spent=spent, on_step=on_step, enough=has_had_enough, screen=shortcuts.screen
    )
    if report.fault and not agent.has_a_stream and run.change(before, run.snapshot()).paths:
        report = replace(
            report, fault=None
        )  # a command has only words to show for a fault, and its work outweighs them
    if said := _take_lines(run, "blocked"):
        report = replace(report, blocked=said[0])
    if run.state.max_cost is not None and report.cost is None and not report.fault:
        run.say(f"{name} reported no cost, so the spend cap cannot bind it; the other caps do")
    _tell_the_breaker(run, name, report, breaker)
    unsupported = watcher.claims(report.message) if agent.has_a_stream else []
    claims = [one_line(redact(claim.message)) for claim in unsupported]
    event = read_report(run, name, report, prompt)
    signals = (*event.signals, *(("loop",) if alarms else ()))
    notes = (*event.notes, *(alarms[:1] or nudges.values()), *claims[:1])
    return replace(event, signals=signals, notes=notes, interventions=(*shortcuts.refused, *_interventions(run)))


def _interventions(run: Run) -> Iterator[Intervention]:
    """The hooks leave a line for each: its kind, its rule and its sentence."""
    for line in _take_lines(run, INTERVENTIONS):
        with suppress(msgspec.ValidationError):  # the agent can write to that folder too
            yield msgspec.convert(line.split(" ", 2), Intervention)


def _tell_the_breaker(run: Run, name: str, report: AgentReport, breaker: Breaker) -> None:
    fault = report.fault
    if fault and fault.kind == "rate_limit" and fault.retry_at:
        breaker.hold(fault.retry_at)
    passes_by_itself = fault is not None and fault.kind in ("rate_limit", "overload")
    if passes_by_itself and not run.policy.roles.fallback:  # with no other agent to turn to, the run just waits
        return
    crashed = report.exit_code != 0 and report.ended in ("exit", "idle") and not report.blocked
    if breaker.record(not (fault or crashed), time.time()):
        run.say(f"the breaker of {name} is open: it has failed three times in a row")


def _take_lines(run: Run, name: str) -> list[str]:
    """What `mulligan blocked` or the hooks left in the run's folder during the call."""
    path = run.folder / name
    if not path.exists():
        return []
    with path.open(errors="replace") as file:
        lines = file.read(1 << 16).splitlines()
    path.unlink()
    return list(dict.fromkeys(one_line(redact(line), 2000) for line in lines if line.strip()))[:10]


def _conversation(run: Run, candidate: _Candidate) -> AgentReport | None:
    """The call to resume, unless the agent needs a fresh context."""
    state = run.state
    attempt = state.attempts[-1]
    if attempt.report:  # the provider broke off an earlier call of this very attempt
        return attempt.report if attempt.agent == candidate.name else None
    last = state.judged[-1] if state.judged else None
    if not last or last.agent != candidate.name or attempt.role != "developer" or candidate.is_last_try:
        return None
    remembers_undone_edits = bool(last.rolled_back or last.put_back)
    was_overloaded = last.diagnosis is not None and last.diagnosis.cause == "cognitive-load"
    return None if remembers_undone_edits or was_overloaded or attempt.strategy == "reset-context" else last.report


def call_agent(
    run: Run,
    agent: AgentSpec,
    prompt: str,
    previous: AgentReport | None = None,
    *,
    read_only: bool = False,
    review: launch.Review | None = None,
    spent: float = 0.0,
    on_step: Callable[[Step], None] | None = None,
    enough: Callable[[], bool] = lambda: False,
    screen: acp.Screen = lambda _: "",
) -> AgentReport:
    """One call of any role's agent, within what is left of the run's time and money.

    `spent` is what earlier calls of the step under way have cost, which the run has not yet counted.
    """
    state, budget, money_left = run.state, run.policy.budget, run.money_left
    env = run.environment() | {"MULLIGAN_ATTEMPT": str(len(state.attempts))}
    env["PATH"] = f"{env.get('PATH', os.defpath)}{os.pathsep}{_shim(run)}"
    return launch.run_agent(
        agent.rewritten(unseal),
        prompt,
        run.root,
        env=env,
        scratch=run.folder / "agent",
        previous=previous,
        timeout=max(min(budget.agent_timeout, run.time_left), 0.0),
        idle=budget.idle_timeout,
        max_cost=None if money_left is None else money_left - spent,
        read_only=read_only,
        review=review,
        notes=run.notes,
        should_stop=lambda: run.stop_asked() or enough(),
        screen=screen,
        on_progress=lambda line: run.say(f"| {line}"),
        on_step=on_step,
    )


def _shim(run: Run) -> str:
    """A folder with a `mulligan` in it, so that the honest exit works however Mulligan was started."""
    path = run.folder / "bin" / "mulligan"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m mulligan "$@"\n')
    path.chmod(0o700)
    return str(path.parent)


def read_report(run: Run, name: str, report: AgentReport, prompt: str = "") -> AgentFinished:
    """The agent's words, as evidence for the diagnosis."""
    echoed = set(prompt.splitlines())
    lines = [line for line in f"{report.blocked}\n{report.message}".splitlines() if line not in echoed]
    words = "\n".join(lines).strip()
    codes = {_CODES[found[1]] for line in lines if (found := _CODE.search(line))}
    earlier = run.state.judged[-1].report if run.state.judged else None
    shown = {
        "unsupported-claim": loops.claims_success(words),
        "repeated-report": bool(words and earlier and loops.near_identical(earlier.message, report.message)),
        "context-exhausted": bool(report.exit_code and _OUT_OF_CONTEXT.search(words[-500:])),
        "missing-edge-cases": bool(_ASKS.search(words[-500:])),
    }
    notes = ("The senior agent handed back to the developer.",) if any(map(_HANDBACK.search, lines)) else ()
    return AgentFinished(report, name, (*sorted(codes), *(signal for signal in shown if shown[signal])), notes)
