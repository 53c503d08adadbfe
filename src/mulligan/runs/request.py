"""From what a person asked for and the project's policy to the frozen spec of a run."""

import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from mulligan.agents import acp
from mulligan.agents.launch import PRESETS
from mulligan.config.parse import read_file
from mulligan.config.plan import parse_plan
from mulligan.core import front_ends
from mulligan.core.agent import AgentSpec
from mulligan.core.errors import UsageError
from mulligan.core.policy import Budget, Policy
from mulligan.core.spec import PROTOCOL, Amendment, Spec, Stage
from mulligan.core.text import plain
from mulligan.detect.engine import all_rules
from mulligan.detect.grading import check_rule_ids
from mulligan.redact import redact, seal
from mulligan.report import channels
from mulligan.supervisor.secrets import protect_local_secrets
from mulligan.supervisor.usual import find_check

MAX_TASK = 1 << 20


class Request(NamedTuple):
    """Whatever is left empty comes from the policy."""

    task: str = ""
    verify: Sequence[str] = ()
    agent: str = ""
    agent_cmd: str = ""
    agent_args: Sequence[str] = ()
    plan: Path | None = None
    allow: Sequence[str] = ()
    exclude_tests: Sequence[str] = ()
    expect_fail: bool = False
    hidden: Sequence[str] = ()
    review: str = ""
    require_proof: bool = False
    old_failures: Literal["task", "ask", "ignore"] | None = None
    expectations: Literal["ask", "note"] | None = None
    max_attempts: int | None = None
    max_time: float | None = None
    max_cost: float | None = None
    front: front_ends.Name = "run"
    agent_acp: str = ""


def specify(request: Request, root: Path, policy: Policy, say: Callable[[str], None] = lambda _: None) -> Spec:
    protect_local_secrets(root, policy)
    if not request.task.strip() and request.plan is None:
        raise UsageError('there is no task; give one in words, as in `mulligan run "fix the failing tests"`, or --plan')
    if len(request.task) > MAX_TASK:
        raise UsageError(f"the task is over the limit of {MAX_TASK >> 20} MB; put it in a file and name that")
    if not all(command.strip() for command in (*request.verify, *request.hidden, *policy.verify)):
        raise UsageError("a check is empty; give a shell command, such as --verify pytest")
    _check_roles(policy)
    if policy.rules:
        check_rule_ids(policy.rules, (rule.id for rule in all_rules()))
    _check_reviewer(request, policy)
    agent = _agent(request, policy)
    _check_extras(agent, request, policy)
    task, hard, review = request.task.strip(), False, False
    stages: tuple[Stage, ...] = (Stage(task, ()),)
    if request.plan:
        if request.expect_fail:
            raise UsageError("--expect-fail is for a single task; drop it or --plan")
        preamble, stages, hard, review = parse_plan(read_file(request.plan), str(request.plan))
        if not stages:
            raise UsageError(f"every item of {request.plan} is ticked; untick those that are still to be done")
        task = "\n\n".join(filter(None, [task, preamble])) or f"Carry out the plan in {request.plan.name}."
    usual = tuple(request.verify or policy.verify)
    guessed = not usual and not all(stage.checks for stage in stages)
    if guessed:
        usual = (_usual_check(root, say),)
    stages = tuple(
        Stage(
            _safe(stage.task),
            tuple(map(seal, (*request.verify, *stage.checks) if stage.checks else usual)),
            _safe(stage.name),
        )
        for stage in stages
    )
    return Spec(
        task=_safe(task),
        stages=stages,
        agent=agent.rewritten(seal),
        workspace=str(root),
        policy=_frozen(request, root, policy, len(stages) - 1 + hard),
        front=request.front,
        expect_fail=request.expect_fail,
        plan=str(request.plan.resolve()) if request.plan else "",
        hard=hard,
        sign_off=review,
        usual_checks=tuple(map(seal, usual)),
        guessed=guessed,
        hidden=tuple(map(seal, request.hidden)),
        protocol=PROTOCOL,
    )


def amendment(root: Path, verify: Sequence[str], exclude_tests: Sequence[str], allow: Sequence[str]) -> Amendment:
    """What a person changes in a waiting run, in the form in which a new run would hold it."""
    if not all(value.strip() for value in (*verify, *exclude_tests, *allow)):
        raise UsageError("--verify, --exclude-test or --allow is empty; give it a value or leave it out")
    return Amendment(tuple(map(seal, verify)), tuple(exclude_tests), tuple(_inside(root, path) for path in allow))


def _safe(text: str) -> str:
    return redact(plain(text))


def _usual_check(root: Path, say: Callable[[str], None]) -> str:
    if not (found := find_check(root)):
        raise UsageError(f"no test command was found in {root}; give one with --verify")
    say(f"no --verify was given; using the project's usual test command: {found}")
    return found


def _named(name: str, policy: Policy, where: str) -> AgentSpec:
    agent = policy.agents.get(name) or AgentSpec(preset=name)
    if agent.preset and agent.preset not in PRESETS:
        known = ", ".join((*PRESETS, *policy.agents))
        raise UsageError(f"{where}: there is no agent {agent.preset!r}; choose one of {known}, or give a command")
    return agent


def _check_roles(policy: Policy) -> None:
    for name in _in_roles(policy):
        _named(name, policy, "[roles]")


def _in_roles(policy: Policy) -> list[str]:
    """But for the reviewer, which need not be a name."""
    roles = policy.roles
    return list(filter(None, (roles.helper, roles.scribe, roles.senior, roles.last_try, *roles.fallback, *roles.chain)))


def _check_extras(agent: AgentSpec, request: Request, policy: Policy) -> None:
    """A role may be called only late in a run, when the money has been spent."""
    if front_ends.FRONT_ENDS[request.front].in_conversation:
        return
    names = (*_in_roles(policy), (request.review or policy.roles.reviewer).strip())
    agents = (agent, *(policy.agents[name] for name in names if name in policy.agents))
    if any(each.acp for each in agents) and (missing := acp.missing_sdk()):
        raise UsageError(missing)


def _check_reviewer(request: Request, policy: Policy) -> None:
    """It may be a command, but a single word that is no program here is a mistyped name."""
    name = (request.review or policy.roles.reviewer).strip()
    where = "--review" if request.review else "[roles] reviewer"
    if request.review and not name:
        raise UsageError(f"--review is empty; give one of {', '.join(PRESETS)}, or a command")
    is_a_name = name in policy.agents or (re.fullmatch(r"[\w-]+", name) and not shutil.which(name))
    if is_a_name and not front_ends.FRONT_ENDS[request.front].in_conversation:
        _named(name, policy, where)


def _agent(request: Request, policy: Policy) -> AgentSpec:
    if not front_ends.FRONT_ENDS[request.front].starts_the_agent:
        return AgentSpec(cmd=request.agent or request.front)  # only a name: the front end calls the agent itself
    flags = {"--agent": request.agent, "--agent-cmd": request.agent_cmd, "--agent-acp": request.agent_acp}
    if len(given := [flag for flag, value in flags.items() if value]) > 1:
        raise UsageError(f"both {given[0]} and {given[1]} were given; keep one")
    chosen = request if any(value.strip() for value in flags.values()) else policy
    if chosen.agent:
        agent = _named(chosen.agent, policy, "--agent")
    else:
        agent = AgentSpec(cmd=chosen.agent_cmd, acp=request.agent_acp.strip())
    if not agent.name:
        raise UsageError(f"there is no agent; give --agent ({', '.join(PRESETS)}) or --agent-cmd")
    if agent.line and request.agent_args:
        raise UsageError("arguments after `--` are for a preset; put them in the agent's command instead")
    configured = policy.agent_args if agent.preset and policy.agent in ("", chosen.agent) else ()
    return replace(agent, args=(*agent.args, *configured, *request.agent_args))


def _frozen(request: Request, root: Path, policy: Policy, further_stages: int) -> Policy:
    budget = policy.budget
    # The default cap is for one task. A plan gets one more attempt for each further stage, or a long one could not end.
    default = budget.max_attempts + (further_stages if budget.max_attempts == Budget().max_attempts else 0)
    budget = replace(
        budget,
        max_attempts=request.max_attempts or default,
        max_time=request.max_time or budget.max_time,
        max_cost=request.max_cost or budget.max_cost,
    )
    state = policy.state
    return replace(
        policy,
        budget=budget,
        allow=(*policy.allow, *(_inside(root, path) for path in request.allow)),
        exclude_tests=(*policy.exclude_tests, *request.exclude_tests),
        require_proof=request.require_proof or policy.require_proof,
        roles=replace(policy.roles, reviewer=seal((request.review or policy.roles.reviewer).strip())),
        old_failures=request.old_failures or policy.old_failures,
        expectations=request.expectations or policy.expectations,
        verify=(),
        agent_cmd="",
        agent_args=(),
        setup=seal(policy.setup),
        agents={name: agent.rewritten(seal) for name, agent in policy.agents.items()},
        hooks=replace(policy.hooks, verify=tuple(map(seal, policy.hooks.verify))),
        state=replace(state, save=seal(state.save), restore=seal(state.restore), verify=seal(state.verify)),
        channels=channels.frozen(policy.channels, front_ends.FRONT_ENDS[request.front]),
    )


def _inside(root: Path, path: str) -> str:
    full = (root / path).resolve()
    if not full.is_relative_to(root):
        raise UsageError(f"--allow {path} is outside {root}; give a path in the project")
    return full.relative_to(root).as_posix()
