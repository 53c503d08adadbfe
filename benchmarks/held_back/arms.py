"""The ways to drive an agent that are compared. Each gets the same task, check and number of tries."""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.held_back.bugs import Bug
from mulligan import process
from mulligan.agents.launch import run_agent
from mulligan.core.agent import AgentReport, AgentSpec
from mulligan.core.policy import Budget

_OUTPUT = 6000  # characters of a failing check that the plain loop passes on
_BLOCKED = 4  # Mulligan's exit code


class Job(NamedTuple):
    bug: Bug
    agent: AgentSpec
    tries: int
    root: Path  # the project; its parent is for whatever else an arm must keep
    env: Mapping[str, str]


class Ending(NamedTuple):
    """What an arm itself says. Unknown costs are None."""

    green: bool
    blocked: bool  # by the provider or the environment, so the agent had no fair try
    warned: bool  # green, but called unproven or doubted
    tries: int
    dollars: float | None
    tokens: float | None
    detail: str


def total(figures: Sequence[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return sum(known) if known else None


def plain_loop(job: Job) -> Ending:
    """Call the agent, run the check, and hand its output back until it exits 0."""
    budget, check = Budget(), job.bug.check
    task = prompt = f"{job.bug.task}\n\nWhen you finish, `{check}` must pass."
    reports: list[AgentReport] = []
    green, fault = False, None
    while len(reports) < job.tries and not (green or fault):
        report = run_agent(
            job.agent,
            prompt,
            job.root,
            env=job.env,
            scratch=job.root.parent / "agent",
            previous=reports[-1] if reports else None,
            timeout=budget.agent_timeout,
            idle=budget.idle_timeout,
        )
        reports.append(report)
        # As in a supervised run, an agent that was denied one tool may have done the work anyway.
        fault = report.fault if report.fault and report.fault.kind != "permission" else None
        done = process.run(check, job.root, env=job.env, timeout=budget.check_timeout)
        green = not fault and done.ended == "exit" and done.exit_code == 0
        prompt = f"{task} It fails:\n\n{done.output[-_OUTPUT:]}"
    tokens = total([count for report in reports for count in (report.tokens_in, report.tokens_out)])
    detail = fault.message if fault else "the check passes" if green else "the check fails"
    return Ending(green, bool(fault), False, len(reports), total([report.cost for report in reports]), tokens, detail)


def supervised(job: Job, flags: Sequence[str] = ()) -> Ending:
    """`mulligan run`, with nobody there to answer a question."""
    agent = ["--agent", job.agent.preset] if job.agent.preset else ["--agent-cmd", job.agent.cmd]
    terms = ["--verify", job.bug.check, "--max-attempts", str(job.tries), *flags, "--json", "--", *job.agent.args]
    # Without -P, Mulligan would import the project's modules in place of its own dependencies.
    command = [sys.executable, "-P", "-m", "mulligan", "run", job.bug.task, *agent, *terms]
    env = {**job.env, "MULLIGAN_HOME": str(job.root.parent / "state")}
    done = subprocess.run(command, cwd=job.root, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if not done.stdout:
        raise SystemExit(done.stderr)
    result, green = json.loads(done.stdout), done.returncode == 0
    attempts = result["attempts"]
    tokens = total([attempt[key] for attempt in attempts for key in ("tokens_in", "tokens_out")])
    warned = green and (not result["proven"] or bool(result["doubts"]))
    blocked = done.returncode == _BLOCKED
    return Ending(green, blocked, warned, len(attempts), result.get("cost"), tokens, result["reason"])
