"""Who had the tree when, by the journal. A change time then says whose a change was."""

from itertools import pairwise

from mulligan.core.effects import RunAgent, Verify
from mulligan.core.events import BaselineTaken, Decided, Resumed, Verified
from mulligan.core.verdict import Verdict
from mulligan.supervisor.run import Run


class Timeline:
    """Of the present stage. What a person has approved is theirs from then on."""

    def __init__(self, run: Run) -> None:
        state = run.state
        self._agents: list[tuple[float, float]] = []
        self._persons: list[tuple[float, float]] = []
        self._red_at_first = set(state.first.failing if state.first else ())
        self._latest: Verdict | None = state.first
        self._approved = 0.0
        self.mended_by_a_person: set[str] = set()

        entries = run.journal.entries(state.id)
        attempts = [attempt for attempt in state.attempts if attempt.stage == state.stage]
        self.began = attempts[0].started if attempts else entries[-1].event.at
        for (earlier, asked), (event, _) in pairwise(entries):
            if earlier.at < self.began:
                continue
            if any(isinstance(effect, RunAgent) for effect in asked):
                self._agents.append((earlier.at, event.at))
            elif isinstance(event, Resumed | Decided) and not asked:
                self._persons.append((earlier.at, event.at))
            if isinstance(event, Decided) and event.decision == "approve":
                self._approve(event.at)
            elif isinstance(event, Verified | BaselineTaken) and event.verdict.ran:
                self._observe(event.verdict, by_a_person=Verify(person=True) in asked)
        if state.agenda[:1] == (Verify(person=True),) and self._latest:
            self.mended_by_a_person |= set(self._latest.failing)
        self.attempts = [attempt for attempt in attempts if attempt.started >= self._approved]

    def _approve(self, at: float) -> None:
        if self._latest and self._latest.green:
            self._persons, self._agents, self._approved = [*self._persons, *self._agents], [], at
            self.mended_by_a_person |= self._red_at_first

    def _observe(self, verdict: Verdict, *, by_a_person: bool) -> None:
        if by_a_person and self._latest:
            self.mended_by_a_person |= set(self._latest.failing)
        self.mended_by_a_person -= set(verdict.failing)
        self._latest = verdict

    def is_the_agents(self, when: float) -> bool:
        return any(start <= when <= end for start, end in self._agents)

    def is_a_persons(self, when: float) -> bool:
        return any(start <= when <= end for start, end in self._persons)

    def is_anyones(self, when: float) -> bool:
        """Or else it is older than the stage, or the work of the checks, the set-up or a rollback."""
        return when >= self.began and (self.is_the_agents(when) or self.is_a_persons(when))

    def is_after_the_agent(self, when: float) -> bool:
        return all(when > end for _, end in self._agents)
