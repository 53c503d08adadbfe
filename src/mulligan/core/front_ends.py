"""How the front ends that drive the protocol differ. Code asks for a property here, and never for a name."""

from typing import Literal, NamedTuple

Name = Literal["run", "hook", "library", "batch", "worktree"]  # as the journal stores them


class FrontEnd(NamedTuple):
    agent_lives_in: str = ""  # where a person carries on, if the agent is not Mulligan's to start
    in_conversation: bool = False  # the run is one turn of it: a person is at hand, and no process holds the run
    has_a_worktree: bool = False  # of its own, and ends as a branch
    in_batch: bool = False  # the run shares its agents with other runs

    @property
    def starts_the_agent(self) -> bool:
        return not self.agent_lives_in

    @property
    def takes_over_the_checkout(self) -> bool:
        """Mulligan rolls back and lays files over the very tree that has the person's uncommitted work."""
        return not (self.in_conversation or self.has_a_worktree)

    @property
    def called_by_a_program(self) -> bool:
        return not self.starts_the_agent and not self.in_conversation


FRONT_ENDS: dict[str, FrontEnd] = {
    "run": FrontEnd(),
    "hook": FrontEnd(agent_lives_in="its conversation", in_conversation=True),
    "library": FrontEnd(agent_lives_in="the program that started it"),
    "batch": FrontEnd(has_a_worktree=True, in_batch=True),
    "worktree": FrontEnd(has_a_worktree=True),
}
