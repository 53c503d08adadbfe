"""Gives an agent real bugs, in a plain retry loop and under `mulligan run`, and scores both by held-back tests."""

import argparse
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.held_back import arms, scoring, scripted
from benchmarks.held_back.bugs import RELEASED, Bug
from mulligan.agents.launch import PRESETS, can_start
from mulligan.core.agent import AgentSpec


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.held_back", description=__doc__)
    agent = parser.add_mutually_exclusive_group(required=True)
    agent.add_argument("--agent", choices=PRESETS, default="", help="it runs with your own login, and spends money")
    agent.add_argument("--agent-cmd", metavar="CMD", default="", help="a shell command that reads a prompt")
    agent.add_argument("--scripted", choices=scripted.EDITS, help="an agent that needs no key")
    parser.add_argument("--agent-args", metavar="ARGS", default="", help="for --agent, as --agent-args='--model opus'")
    parser.add_argument("--review", metavar="AGENT", help="add an arm in which this agent reviews")
    parser.add_argument("--tries", type=int, default=3, metavar="N", help="for each bug in each arm; by default 3")
    names = [released.package for released in RELEASED]
    parser.add_argument("--bug", action="append", choices=names, help="may be repeated; by default all")
    return parser


def compare(bugs: Sequence[Bug], hire: scoring.Hiring, tries: int, review: str | None = None) -> str:
    """Prints a line for each bug and arm as it ends, and gives the table. No agent is paid until every bug is sound."""
    for bug in bugs:
        if flaw := scoring.flaw_of(bug):
            raise SystemExit(f"{bug.name} cannot be used here: {flaw}; leave it out by naming the others with --bug")
    compared: dict[str, scoring.Arm] = {"plain loop": arms.plain_loop, "mulligan run": arms.supervised}
    if review:
        compared["mulligan run --review"] = partial(arms.supervised, flags=["--review", review])
    scores: dict[str, list[scoring.Score]] = {name: [] for name in compared}
    for bug in bugs:
        for name, arm in compared.items():
            scores[name].append(score := scoring.play(bug, arm, hire, tries))
            print(f"{bug.name:19}{name:23}{score.outcome:15}{score.ending.detail}", flush=True)
    return scoring.table(scores)


def main() -> None:
    parser = _parser()
    asked = parser.parse_args()
    if asked.tries < 1:
        parser.error("--tries must be at least 1")
    if asked.agent_args and not asked.agent:
        parser.error("--agent-args is for --agent")
    agent = AgentSpec(asked.agent, tuple(shlex.split(asked.agent_args)), asked.agent_cmd)
    if not asked.scripted and (problem := can_start(agent, Path.cwd(), scoring.environment())):
        parser.error(problem)
    hire = partial(scripted.hire, asked.scripted) if asked.scripted else lambda bug, folder: agent
    bugs = [released.fetch() for released in RELEASED if not asked.bug or released.package in asked.bug]
    table = compare(bugs, hire, asked.tries, asked.review)
    who = f"scripted ({asked.scripted}), so this says nothing about any model" if asked.scripted else agent.name
    print(f"\nThe agent is {who}. Tries for each bug: at most {asked.tries}.\n\n{table}")


if __name__ == "__main__":
    main()
