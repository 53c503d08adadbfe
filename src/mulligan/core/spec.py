"""What a run was asked to do. It is frozen when the run starts, and holds no secret."""

from msgspec import Struct

from mulligan.core import front_ends
from mulligan.core.agent import AgentSpec
from mulligan.core.policy import Policy

FORMAT_VERSION = 1  # of the journal and of every JSON output


class Stage(Struct, frozen=True, omit_defaults=True):
    """A plain run has one, with no name."""

    task: str
    checks: tuple[str, ...]
    name: str = ""


class Spec(Struct, frozen=True, kw_only=True):
    task: str
    stages: tuple[Stage, ...]
    agent: AgentSpec
    workspace: str
    policy: Policy = Policy()
    front: front_ends.Name = "run"
    expect_fail: bool = False
    plan: str = ""  # the plan's file
    hard: bool = False  # a senior review follows the last stage
    sign_off: bool = False  # the plan is a review document, and ends by asking for sign-off

    @property
    def front_end(self) -> front_ends.FrontEnd:
        return front_ends.FRONT_ENDS[self.front]

    def checks(self, stage: int) -> tuple[str, ...]:
        """A stage's own checks and those of the stages before it."""
        return tuple(dict.fromkeys(check for done in self.stages[: stage + 1] for check in done.checks))
