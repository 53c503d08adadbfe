"""Snapshots while the agent works, so that a person's save outlives a `git checkout .` later in the same call."""

import time
from contextlib import suppress

from mulligan.core.errors import MechanismFailed
from mulligan.core.steps import Step
from mulligan.supervisor.run import Run
from mulligan.workspace.disk import MB

_SHORTEST_PAUSE = 1.0  # seconds
_SHARE_OF_THE_TIME = 0.03
_SHARE_OF_THE_QUOTA = 0.05  # for one call


class Lookout:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._next = time.monotonic() + _SHORTEST_PAUSE
        self._room = run.policy.store.quota_mb * MB * _SHARE_OF_THE_QUOTA
        run.workspace.take_growth()

    def see(self, step: Step) -> None:
        if step.kind == "edit":
            self._run.saves.named_by_the_agent.update(step.paths)

    def look_if_it_is_time(self) -> None:
        began = time.monotonic()
        if not self._run.saves.is_kept or began < self._next or self._room <= 0:
            return
        with suppress(MechanismFailed):  # if the cause lasts, the snapshot after the call reports it
            self._run.snapshot()
        self._room -= self._run.workspace.take_growth()
        self._next = began + max(_SHORTEST_PAUSE, (time.monotonic() - began) / _SHARE_OF_THE_TIME)
