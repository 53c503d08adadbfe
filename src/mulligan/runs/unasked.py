"""Guidance for a run that is not waiting for it: one that still works, or one that is resolved."""

from pathlib import Path

from msgspec.structs import replace

from mulligan.core.errors import UsageError
from mulligan.core.events import Resumed
from mulligan.core.spec import PROTOCOL, Spec, Stage
from mulligan.core.state import State
from mulligan.journal.runs import Journal
from mulligan.runs.start import home
from mulligan.supervisor import inbox
from mulligan.workspace.workspace import Workspace


def is_at_work(state: State) -> bool:
    workspace = Workspace(Path(state.spec.workspace), home(), checked=False)
    return state.status == "running" and state.spec.front_end.starts_the_agent and workspace.in_use()


def send(journal: Journal, state: State, guidance: str) -> bool:
    """False if the run has come to rest without it. A run looks once more after it lets go of its workspace."""
    inbox.post(journal, state.id, guidance)
    return is_at_work(state) or not inbox.take(journal, state.id)


def unheard(state: State) -> str:
    """What was sent too late for the last attempt of a run that has now come to rest."""
    if state.status != "resolved" and not state.gate:
        return ""
    with Journal(home()) as journal:
        return inbox.take(journal, state.id)


def follow_up(state: State, asked: Resumed) -> Spec:
    """A new run on the terms of the resolved one, with the guidance as its task."""
    old = state.spec.amended(asked.amendment) if asked.amendment else state.spec
    if where := old.front_end.agent_lives_in:
        raise UsageError(f"run {state.id} has no agent that Mulligan can start; carry on in {where}")
    policy = replace(
        old.policy,
        budget=replace(old.policy.budget, max_cost=asked.max_cost or old.policy.budget.max_cost),
        old_failures="ignore" if state.verified and state.verified.set_aside else old.policy.old_failures,
    )
    return Spec(
        task=asked.guidance,
        stages=(Stage(asked.guidance, old.checks(state.stage)),),
        agent=old.agent,
        workspace=old.workspace,
        policy=policy,
        usual_checks=old.usual_checks,
        hidden=old.hidden,
        protocol=PROTOCOL,
        earlier_tasks=(*old.earlier_tasks, old.task),
    )
