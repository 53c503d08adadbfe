"""Each agent CLI's hook wire and settings file."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from mulligan.core.errors import UsageError
from mulligan.hook.call import HookCall, Kind, Reply, Table

if TYPE_CHECKING:
    from pathlib import Path

NAMES = ("claude", "codex", "gemini", "opencode", "copilot")


class Agent(Protocol):
    TITLE: str
    EVENTS: dict[str, Kind]
    SHELL_VARIABLE: str  # set in every command that the agent runs
    PID_VARIABLE: str  # names the CLI's process to its hooks, if they get SHELL_VARIABLE too
    SWITCH_FILE: str  # another file that can switch the hooks off, from the folder of the user's settings file

    def read(self, payload: Table) -> HookCall | None:
        """None for an event that is not ours."""

    def write(self, call: HookCall, reply: Reply) -> Table: ...

    def settings_file(self, root: "Path | None") -> "Path":
        """The project's or, with no root, the user's."""

    def installed(self, settings: str, program: str) -> str:
        """The file's text with the hooks in it. Empty text is no file. Raises ValueError if it cannot be read."""

    def uninstalled(self, settings: str) -> str: ...

    def obstacles(self, file: "Path", root: "Path") -> list[str]:
        """What a person must still do before the hooks in this file fire."""


def sender(name: str, payload: Table) -> str:
    """The CLI that sent an event to this agent's hook. Copilot CLI also runs a project's hooks for Claude Code."""
    is_copilots = "COPILOT_PROJECT_DIR" in os.environ and "timestamp" in payload  # Claude Code's events have none
    return "copilot" if name == "claude" and is_copilots else name


def agent_named(name: str) -> Agent:
    if name not in NAMES:
        raise UsageError(f"there is no agent {name!r}; choose one of {', '.join(NAMES)}")
    return cast(Agent, import_module(f"{__name__}.{name}"))
