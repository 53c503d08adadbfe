"""Calls to an agent that only advises: the helper, a link of the chain or the reviewer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mulligan.agents.launch import Review
from mulligan.core.agent import AgentReport, AgentSpec
from mulligan.core.steps import Step
from mulligan.supervisor.attempt import call_agent
from mulligan.supervisor.run import Run


class Adviser:
    def __init__(self, run: Run, name: str, agent: AgentSpec) -> None:
        self._run, self._name, self._agent = run, name, agent
        self.cost: float | None = None  # of all its calls
        self.notes: list[str] = []
        self._touched: set[str] | None = set()  # all that it can have written, as long as its stream shows that

    @property
    def budget_is_spent(self) -> bool:
        money_left = self._run.money_left
        return self._run.time_left <= 0 or (money_left is not None and money_left <= (self.cost or 0.0))

    @contextmanager
    def at_work(self, as_before_the_run: Callable[[str], bool] | None = None) -> Iterator[None]:
        """Whatever it writes in the block is undone. It sees the chosen paths as they were when the run began."""
        run, earlier = self._run, len(self._run.saves.all)
        with run.saves.held_by("adviser"), run.borrowed() as seen:
            if as_before_the_run:
                changed = run.workspace.changed(run.state.origin, seen, ignored=True)
                if paths := list(filter(as_before_the_run, changed)):
                    seen = run.restore(run.state.origin, paths).snapshot.id
            yield
            written = run.workspace.changed(seen, run.snapshot(), ignored=True)
        if (touched := self._touched) is not None:  # the rest is a person's
            run.make_again(run.saves.reclaim(earlier, lambda save: save.path not in touched))
            written = [path for path in written if path in touched]
        if written:
            self.notes.append(f"{self._name} is read-only; its writes were undone: {', '.join(written[:5])}.")

    def ask(
        self, prompt: str, review: Review | None = None, on_step: Callable[[Step], None] | None = None
    ) -> AgentReport:
        run, spent = self._run, self.cost or 0.0
        report = call_agent(run, self._agent, prompt, read_only=True, review=review, spent=spent, on_step=on_step)
        (run.folder / "blocked").unlink(missing_ok=True)  # or its honest exit would pass for the next attempt's
        run.raise_if_stopped()
        self._touched = None if self._touched is None or report.touched is None else {*self._touched, *report.touched}
        if report.cost is not None:
            self.cost = spent + report.cost
        return report
