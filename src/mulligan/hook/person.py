"""Commands that are a person's to run."""

import os
from pathlib import Path

from mulligan.config import state_home
from mulligan.core.errors import UsageError
from mulligan.hook.agents import NAMES, agent_named
from mulligan.journal.runs import Journal
from mulligan.runs import control


def refuse_an_agent(verb: str) -> None:
    """The hooks deny the command itself. This is for a script that runs it."""
    for agent in map(agent_named, NAMES):
        if os.environ.get(agent.SHELL_VARIABLE):
            raise UsageError(
                f"`mulligan {verb}` is for a person, and {agent.TITLE} started this shell; use a terminal of your own"
            )
    with Journal(Path(state_home())) as journal:
        control.refuse_an_agent(journal, verb)
