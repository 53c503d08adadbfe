"""How the front ends that drive the protocol differ. Code asks for a property here, and never for a name."""

from typing import Literal, NamedTuple

Name = Literal["run", "hook", "library", "batch"]  # as the journal stores them


class FrontEnd(NamedTuple):
    agent_lives_in: str = ""  # where a person carries on, if the agent is not Mulligan's to start
    in_conversation: bool = False  # the run is one turn of it: a person is at hand, and no process holds the run
    in_batch: bool = False  # the run has a worktree of its own, and shares its agents with other runs

    @property
    def starts_the_agent(self) -> bool:
        return not self.agent_lives_in

    @property
    def called_by_a_program(self) -> bool:
        return not self.starts_the_agent and not self.in_conversation


FRONT_ENDS: dict[str, FrontEnd] = {
    "run": FrontEnd(),
    "hook": FrontEnd(agent_lives_in="its conversation", in_conversation=True),
    "library": FrontEnd(agent_lives_in="the program that started it"),
    "batch": FrontEnd(in_batch=True),
}
