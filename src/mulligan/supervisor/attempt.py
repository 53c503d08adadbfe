"""Runs the agent once, behind its breaker, and reads what it did and said."""

import os
import re
import shlex
import sys
import time
from collections.abc import Callable

from msgspec.structs import replace

from mulligan import loops
from mulligan.agents import launch
from mulligan.core.agent import AgentReport, AgentSpec, ProviderFault
from mulligan.core.effects import RunAgent
from mulligan.core.events import AgentFinished
from mulligan.core.guard import Receipt
from mulligan.core.policy import Policy
from mulligan.core.steps import Step
from mulligan.core.text import one_line
from mulligan.journal.breakers import Breaker
from mulligan.redact import redact, unseal
from mulligan.report import guidance
from mulligan.report.files import patch_file, prompt_key
from mulligan.supervisor import remember
from mulligan.supervisor.run import Run

_CODES = {"ENV_BLOCKED": "env-blocked", "STAGE_STUCK": "stage-stuck", "LOOP_DETECTED": "loop"}
_CODE = re.compile(rf"(?:^\W*|(?i:blocker_code|status|reason)\W+|BLOCKED\W+)({'|'.join(_CODES)})\b")
_HANDBACK = re.compile(r"^\W*HANDOFF_TO_DEVELOPER\b|handoff_to_developer\W+true")
_OUT_OF_CONTEXT = re.compile(r"(?i)prompt is too long|context (window|length) (is |was )?(exceeded|full|exhausted)")
_ASKS = re.compile(
    r"(?i)\b(should (i|it|we)|which|do you (want|mean)|(can|could) you (clarify|confirm))\b[^?\n]*\?\s*$"
)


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
        run.keep(key, True)
        return None
    patch = patch_file(run.home, state.id, number)
    note = f"The attempt was interrupted. Every change since it began, whoever made it, is saved in {patch}."
    report = AgentReport(ended="interrupted", blocked=next(iter(_take_lines(run, "blocked")), ""))
    return AgentFinished(report, state.spec.agent.name, notes=(note,))


def run_attempt(run: Run, effect: RunAgent) -> AgentFinished:
    if interrupted := was_interrupted(run):
        return interrupted
    state, roles = run.state, run.policy.roles
    prompt = prompt_for(run)
    agents = [(state.spec.agent.name, state.spec.agent)]
    if effect.role != "developer" and roles.senior:
        agents = [(roles.senior, agent_named(run.policy, roles.senior))]
    else:
        agents += [(name, agent_named(run.policy, name)) for name in roles.fallback]

    notes: list[str] = []
    receipts: list[Receipt] = []
    event = AgentFinished(AgentReport())
    for index, (name, agent) in enumerate(agents):
        mechanism, last = "fallback" if index else "agent", index == len(agents) - 1
        breaker = Breaker(run.journal, agent.name, roles.cool_down, state.id if state.spec.front_end.in_batch else "")
        if breaker.admits(time.time()):
            event = _call(run, name, agent, prompt, breaker)
        elif last and not state.spec.front_end.in_batch:  # a person who starts one run means to try
            notes.append(f"The breaker of {name} is open; with no other agent left, it was called anyway.")
            event = _call(run, name, agent, prompt, breaker)
        else:
            fault = ProviderFault("launch", f"the breaker of {name} is open after three failures in a row")
            event = AgentFinished(AgentReport(fault=fault), name)
        fault_now = event.report.fault
        problem = fault_now.message if fault_now else ""
        receipts.append(Receipt(mechanism, not problem, problem or f"{name} ran", recovering=bool(index and problem)))
        if last or not fault_now or fault_now.kind not in ("launch", "auth"):
            break
        notes.append(f"Fell back from {name} to {agents[index + 1][0]}: {problem}.")
        run.say(notes[-1])
    return replace(event, notes=(*notes, *event.notes), receipts=tuple(receipts))


def _call(run: Run, name: str, agent: AgentSpec, prompt: str, breaker: Breaker) -> AgentFinished:
    if run.state.spec.front_end.in_batch and (until := breaker.held_until()) > time.time():
        fault = ProviderFault("rate_limit", "another task met this provider's rate limit", until)
        return AgentFinished(AgentReport(fault=fault), name)
    watcher = loops.Watcher(run.policy.loops)
    alarms: list[str] = []
    nudges: dict[str, str] = {}  # a headless agent cannot be spoken to, so these go into its next prompt

    def on_step(step: Step) -> None:
        for alarm in watcher.see(step):
            run.say(f"{alarm.rule}: {alarm.message}")
            nudges[alarm.rule] = one_line(redact(alarm.message), 400)
            if alarm.level == "stop":
                alarms.append(f"The agent was stopped in a loop. {one_line(redact(alarm.message), 400)}")

    report = call_agent(run, agent, prompt, _conversation(run, name), on_step=on_step, enough=lambda: bool(alarms))
    if said := _take_lines(run, "blocked"):
        report = replace(report, blocked=said[0])
    if run.state.max_cost is not None and report.cost is None and not report.fault:
        run.say(f"{name} reported no cost, so the spend cap cannot bind it; the other caps do")
    _tell_the_breaker(run, name, report, breaker)
    claims = [one_line(redact(claim.message)) for claim in watcher.claims(report.message)] if agent.preset else []
    event = read_report(run, name, report, prompt)
    signals = (*event.signals, *(("loop",) if alarms else ()))
    return replace(
        event,
        signals=signals,
        notes=(*event.notes, *(alarms[:1] or nudges.values()), *claims[:1], *_take_lines(run, "denied")),
    )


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


def _conversation(run: Run, name: str) -> AgentReport | None:
    """The call to resume, unless the agent needs a fresh context."""
    state = run.state
    attempt = state.attempts[-1]
    if attempt.report and attempt.agent == name and attempt.report.conversation:
        return attempt.report
    last = state.judged[-1] if state.judged else None
    if not last or last.agent != name or attempt.role != "developer" or attempt.strategy == "reset-context":
        return None
    return None if last.diagnosis and last.diagnosis.cause == "cognitive-load" else last.report


def call_agent(
    run: Run,
    agent: AgentSpec,
    prompt: str,
    previous: AgentReport | None = None,
    *,
    read_only: bool = False,
    on_step: Callable[[Step], None] | None = None,
    enough: Callable[[], bool] = lambda: False,
) -> AgentReport:
    """One call of any role's agent, within what is left of the run's time and money."""
    state, budget = run.state, run.policy.budget
    env = run.environment() | {"MULLIGAN_ATTEMPT": str(len(state.attempts))}
    env["PATH"] = f"{env.get('PATH', os.defpath)}{os.pathsep}{_shim(run)}"
    return launch.run_agent(
        replace(agent, cmd=unseal(agent.cmd), args=tuple(map(unseal, agent.args))),
        prompt,
        run.root,
        env=env,
        scratch=run.folder / "agent",
        previous=previous,
        timeout=max(min(budget.agent_timeout, run.time_left), 0.0),
        idle=budget.idle_timeout,
        max_cost=run.money_left,
        read_only=read_only,
        notes=run.notes,
        should_stop=lambda: run.stop_asked() or enough(),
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
