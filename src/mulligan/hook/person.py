"""Whether it is a person who speaks, and not an agent or a program that one started."""

import os
from collections.abc import Mapping

import psutil

from mulligan.core.errors import UsageError
from mulligan.hook.agents import NAMES, agent_named
from mulligan.hook.agents.entries import PROGRAM
from mulligan.hook.call import typed_message
from mulligan.hook.store import Store
from mulligan.knowledge.runners import SHELLS


def refuse_an_agent(verb: str) -> None:
    """The hooks deny the command itself. This is for a script that runs it."""
    if title := _agent_that_set(os.environ):
        can_be_typed = bool(typed_message(f"mulligan {verb}"))
        other_way = f"send `mulligan {verb}` as a message in the conversation, or " if can_be_typed else ""
        raise UsageError(
            f"`mulligan {verb}` is for a person, and {title} started this shell; {other_way}use a terminal of your own"
        )
    from mulligan.runs import control

    control.refuse_an_agent(verb)


def _agent_that_set(environment: Mapping[str, str]) -> str:
    return next((agent.TITLE for agent in map(agent_named, NAMES) if environment.get(agent.SHELL_VARIABLE)), "")


def was_started_by_an_agent(store: Store, agent: str) -> bool:
    """Of the CLI that runs this hook: it descends from another that has taken a prompt, or has an agent's variables.

    That CLI is noted too, so that it will be known as an ancestor.
    """
    try:
        client = _client()
        store.keep("client", _name_of(client), True)
        if any(store.recall("client", _name_of(ancestor)) for ancestor in client.parents()):
            return True
        sets_them_for_its_hooks = os.environ.get(agent_named(agent).PID_VARIABLE) == str(client.pid)
        return bool(_agent_that_set(client.environ() if sets_them_for_its_hooks else _others_variables(agent)))
    except psutil.Error:  # in a sandbox that hides other processes
        return bool(_agent_that_set(_others_variables(agent)))


def _others_variables(agent: str) -> dict[str, str]:
    """This hook's, without the one that its own CLI may have set."""
    cli = agent_named(agent)
    return {name: value for name, value in os.environ.items() if not (cli.PID_VARIABLE and name == cli.SHELL_VARIABLE)}


def _client() -> psutil.Process:
    """Past the shell that it started for the hook, and past any fork of itself."""
    client = psutil.Process(os.getppid())
    is_the_hooks_shell = client.name() in SHELLS and any(f"{PROGRAM} " in word for word in client.cmdline())
    client = (client.parent() or client) if is_the_hooks_shell else client
    while (parent := client.parent()) and parent.name() == client.name() and parent.cmdline() == client.cmdline():
        client = parent
    return client


def _name_of(process: psutil.Process) -> str:
    return f"{process.pid} {process.create_time():.0f}"
