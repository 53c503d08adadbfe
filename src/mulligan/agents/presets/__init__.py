"""What Mulligan needs to know of an agent CLI. Each module here is one."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from mulligan.agents.events import Event
from mulligan.agents.reading import Reading


class Call(NamedTuple):
    """One call of a CLI. The prompt goes to standard input."""

    args: tuple[str, ...]  # the user's own, which win over the preset's
    resume: str  # a conversation id, or "" for a fresh one
    read_only: bool
    max_cost: float | None
    env: Mapping[str, str]
    scratch: Path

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


class Preset(Protocol):
    PACKAGE: str  # on npm
    GONE: str  # a pattern for what the CLI says when there is no conversation with that id

    def command(self, call: Call) -> Command: ...

    def read(self, event: Event, reading: Reading) -> None:
        """Take in one line of the CLI's JSON stream."""
