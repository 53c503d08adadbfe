"""What Mulligan needs to know of an agent CLI. Each module here is one."""

import importlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, Protocol, cast

from mulligan.agents.events import Event
from mulligan.agents.reading import Reading
from mulligan.core.agent import ProviderFault


class Invocation(NamedTuple):
    """One call of a CLI. The prompt goes to standard input."""

    args: tuple[str, ...]  # the user's own, which win over the preset's
    resume: str  # a conversation id, or "" for a fresh one
    read_only: bool
    max_cost: float | None
    env: Mapping[str, str]
    scratch: Path
    review_schema: str = ""  # the JSON Schema of a reviewer's reply. A reviewer takes no instructions from the project.

    @property
    def last_event_file(self) -> Path:
        """Where a CLI may leave one JSON object as it exits. That is read as the last event of its stream."""
        return self.scratch / "last-event.json"

    def sets(self, *flags: str) -> bool:
        """Whether the user's arguments hold one of these flags."""
        return any(arg.partition("=")[0] in flags for arg in self.args)

    def value(self, *flags: str) -> str:
        """What the user's arguments give for one of these flags."""
        for arg, following in zip(self.args, (*self.args[1:], ""), strict=False):
            flag, joined, value = arg.partition("=")
            if flag in flags:
                return value if joined else following
        return ""


class Command(NamedTuple):
    args: list[str]  # after the program's name
    env: Mapping[str, str] = {}  # added to the environment
    model: str = ""  # where the stream will not say
    rewrite: Callable[[str], str] = str  # the prompt, as the CLI must be given it
    conversation: str = ""  # the id given to a fresh one, where the stream tells it only at the end


class Dialect(Protocol):
    """How an agent's output is read."""

    RETRY_NOTICE: str  # where retries are not in the stream, a pattern for the line that tells of one, and its cause

    def read(self, event: Event, reading: Reading) -> None:
        """Take in one line of the CLI's JSON stream."""

    def fault_of_exit(self, exit_code: int, error: str) -> ProviderFault | None:
        """What the exit code adds to an error that the CLI itself reported."""


class Preset(Dialect, Protocol):
    PACKAGE: str  # on npm

    def command(self, call: Invocation) -> Command: ...


def preset(name: str) -> Preset:
    return cast(Preset, importlib.import_module(f"{__name__}.{name}"))
