"""Real probes of the means of recovery."""

import os
import re
import tempfile
import time
from collections.abc import Callable, Collection
from pathlib import Path

from mulligan import evidence
from mulligan.agents import launch
from mulligan.core.agent import AgentSpec
from mulligan.core.errors import EnvironmentBlocked, MechanismFailed
from mulligan.core.guard import Receipt
from mulligan.core.policy import Policy
from mulligan.core.policy.channels import Channel
from mulligan.journal.runs import Journal
from mulligan.knowledge import runners
from mulligan.redact import redact, unseal
from mulligan.workspace.workspace import Workspace


def healthy(*mechanisms: str, detail: str = "") -> tuple[Receipt, ...]:
    return tuple(Receipt(mechanism, True, detail, at=time.time()) for mechanism in mechanisms)


def probe(workspace: Workspace, journal: Journal, *, skip: Collection[str] = ()) -> tuple[Receipt, ...]:
    """A receipt each for the journal, snapshot, restore and verifier. The workspace is not touched."""
    probes = (
        (journal.probe, "wrote and read back", ("journal",)),
        (workspace.probe, "round trip on scratch files", ("snapshot", "restore")),
        (_probe_verifier, "a failing check was seen to fail", ("verifier",)),
    )
    wanted = [(test, detail, names) for test, detail, names in probes if not set(names).intersection(skip)]
    return tuple(receipt for test, detail, names in wanted for receipt in _receipts(test, detail, *names))


def probe_reach(policy: Policy, root: Path, agent: AgentSpec | None = None) -> tuple[Receipt, ...]:
    """A receipt each for the agent, its fallbacks and the channels. No model is called, and nothing is sent."""
    named = {name: policy.agents.get(name) or AgentSpec(preset=name) for name in (policy.agent, *policy.roles.fallback)}
    if agent is None and (policy.agent or policy.agent_cmd):
        agent = named[policy.agent] if policy.agent else AgentSpec(cmd=policy.agent_cmd)
    spares = [_cannot_start(named[name], root) for name in policy.roles.fallback]
    channels = [_cannot_send(channel, root) for channel in policy.channels]
    return (
        _one_of("agent", [_cannot_start(agent, root)] if agent else [], "its program is there"),
        _one_of("fallback", spares, "its program is there"),
        _one_of("channel", list(filter(None, channels)) or channels, "its token or program is there"),
    )


def require_reviewer(policy: Policy, root: Path) -> None:
    """No agent is paid for work that could not be reviewed."""
    if not policy.roles.reviewer:
        return
    reviewer = launch.reviewer_of(policy)
    problem = _cannot_start(reviewer, root).replace("the agent command", "its command")
    if problem := problem.replace("--agent-cmd", "a command") or _missing_script(reviewer.line, root):
        raise EnvironmentBlocked(f"the reviewer cannot start: {problem}")


def _missing_script(cmd: str, root: Path) -> str:
    """Only where the line is plainly an interpreter and its script."""
    plain = re.fullmatch(r"\s*([\w./-]+) +([\w./][\w./-]*\.\w+)(?: +[\w ./=-]*)?", cmd)
    if plain and runners.program_name(plain[1]) in runners.INTERPRETERS and not (root / plain[2]).exists():
        return f"{plain[2]} does not exist; give its path from {root}"
    return ""


def _one_of(mechanism: str, problems: list[str], detail: str) -> Receipt:
    """Healthy if any of its alternatives has no problem."""
    if not problems:
        return Receipt(mechanism, True, "none is set up", at=time.time(), configured=False)
    return Receipt(mechanism, not all(problems), redact(problems[0]) if all(problems) else detail, at=time.time())


def _cannot_start(agent: AgentSpec, root: Path) -> str:
    try:
        return launch.can_start(agent.rewritten(unseal), root, os.environ)
    except (EnvironmentBlocked, OSError) as error:
        return str(error)


def _cannot_send(channel: Channel, root: Path) -> str:
    if unset := [name for name in channel.secret_variables if not os.environ.get(name)]:
        return f"{unset[0]} is not set, and the {channel.kind} channel needs it; set it"
    problem = _cannot_start(AgentSpec(cmd=channel.cmd), root) if channel.cmd else ""
    return problem.replace("the agent command", "the channel's command")


def _probe_verifier() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        result = evidence.run_check("exit 7", Path(scratch), timeout=60)
    if result.exit_code != 7:
        raise MechanismFailed("verifier", f"`exit 7` gave {result.exit_code}: {result.output}", phantom=result.green)


def _receipts(test: Callable[[], None], detail: str, *mechanisms: str) -> tuple[Receipt, ...]:
    try:
        test()
    except MechanismFailed as error:
        return (Receipt(error.mechanism, False, redact(str(error)), error.phantom, at=time.time()),)
    except OSError as error:
        return (Receipt(mechanisms[0], False, redact(str(error)), at=time.time()),)
    return healthy(*mechanisms, detail=detail)
