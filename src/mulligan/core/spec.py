"""What a run was asked to do. It is frozen when the run starts, only a person amends it, and it holds no secret."""

from msgspec import Struct
from msgspec.structs import replace

from mulligan.core import front_ends
from mulligan.core.agent import AgentSpec
from mulligan.core.policy import Policy

FORMAT_VERSION = 1  # of the journal and of every JSON output
# Stored events are replayed through `step`, so a run keeps the protocol that it began under. From 2 on, questions wait
# for the last stage, old failures can be set aside, and an approval ends a run that has nothing left to do.
PROTOCOL = 2


class Stage(Struct, frozen=True, omit_defaults=True):
    """A plain run has one, with no name."""

    task: str
    checks: tuple[str, ...]
    name: str = ""


class Amendment(Struct, frozen=True, omit_defaults=True):
    """What a person changes in a run that waits."""

    verify: tuple[str, ...] = ()  # in place of the usual checks
    exclude_tests: tuple[str, ...] = ()  # these two are added
    allow: tuple[str, ...] = ()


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
    usual_checks: tuple[str, ...] = ()  # those that are no stage's own
    guessed: bool = False  # nobody named them
    hidden: tuple[str, ...] = ()  # checks of which the agent hears only that one failed
    protocol: int = 1
    checkout: str = ""  # the person's folder that it was started from, if it works in a worktree on this machine
    earlier_tasks: tuple[str, ...] = ()  # of the resolved runs that it follows up

    def amended(self, amendment: Amendment) -> "Spec":
        policy = replace(
            self.policy,
            exclude_tests=(*self.policy.exclude_tests, *amendment.exclude_tests),
            allow=(*self.policy.allow, *amendment.allow),
        )
        if not amendment.verify:
            return replace(self, policy=policy)

        def checks_of(stage: Stage) -> tuple[str, ...]:
            own = (check for check in stage.checks if self.plan and check not in self.usual_checks)
            return (*amendment.verify, *own)

        stages = tuple(replace(stage, checks=checks_of(stage)) for stage in self.stages)
        return replace(self, policy=policy, stages=stages, usual_checks=amendment.verify, guessed=False)

    @property
    def front_end(self) -> front_ends.FrontEnd:
        return front_ends.FRONT_ENDS[self.front]

    def checks(self, stage: int) -> tuple[str, ...]:
        """A stage's own checks and those of the stages before it."""
        return tuple(dict.fromkeys(check for done in self.stages[: stage + 1] for check in done.checks))
