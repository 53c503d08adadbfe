"""Which agent to call, and what came of one call."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

# The plain-text twin of `mulligan blocked`, for an agent whose sandbox forbids that command: this, at the start of a
# line of its final message, then the reason.
BLOCKED_MARKER = "MULLIGAN_BLOCKED:"


class AgentSpec(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A preset with extra arguments, a shell command, or one that starts an agent of the Agent Client Protocol."""

    preset: str = ""
    args: tuple[str, ...] = ()
    cmd: str = ""
    acp: str = ""

    @property
    def name(self) -> str:
        return self.preset or self.line

    @property
    def line(self) -> str:
        """What the shell runs. A preset has none."""
        return self.cmd or self.acp

    @property
    def has_a_stream(self) -> bool:
        """It reports its steps and its faults as events, where a plain command has only its output."""
        return bool(self.preset or self.acp)

    def rewritten(self, rewrite: Callable[[str], str]) -> "AgentSpec":
        """With this done to each text that may hold a secret."""
        return replace(self, args=tuple(map(rewrite, self.args)), cmd=rewrite(self.cmd), acp=rewrite(self.acp))


class ProviderFault(Struct, frozen=True, omit_defaults=True):
    """The agent never got a fair try. The first two kinds pass with time."""

    kind: Literal["rate_limit", "overload", "auth", "permission", "launch"]
    message: str
    retry_at: float | None = None  # seconds since the epoch, where the provider said


class AgentReport(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Evidence for the diagnosis, never a result. All text is redacted and bounded."""

    exit_code: int = 0
    ended: Literal["exit", "wall", "idle", "stopped", "cost", "interrupted"] = "exit"
    message: str = ""  # the final message; for a plain command, the end of its output
    conversation: str = ""  # the id to resume by
    model: str = ""
    tokens_in: int | None = None  # of this call alone; None is unknown
    tokens_out: int | None = None
    cost: float | None = None  # dollars, of this call alone; None is unknown
    totals: dict[str, float] = {}  # counters that the CLI accumulates over resumes, for the next call to subtract
    fault: ProviderFault | None = None
    blocked: str = ""  # the reason, if the agent took the honest exit
    touched: tuple[str, ...] | None = None  # every path it can have written; None if the stream cannot tell
    seconds: float = 0.0
