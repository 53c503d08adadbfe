"""What a watcher would have said of a conversation that is over."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from mulligan.core.steps import Alarm, Claim, Step
from mulligan.loops.watcher import Watcher

MOST_LISTED = 1000
_DELIVERY = r"\b(?:git (?:commit|push)|gh pr create)\b"


class Replay(NamedTuple):
    steps: int
    alarms: list[Alarm]
    claims: list[Claim]

    @property
    def stop(self) -> Alarm | None:
        """The first."""
        return next((alarm for alarm in self.alarms if alarm.level == "stop"), None)

    @property
    def steps_saved(self) -> int:
        return self.steps - self.stop.step if self.stop else 0


def replay(steps: Iterable[Step], watcher: Watcher) -> Replay:
    alarms: list[Alarm] = []
    claims: list[Claim] = []
    stopped: set[str] = set()  # a loop that goes on after its stop is listed once
    for step in steps:
        if hands_over(step) and len(claims) < MOST_LISTED:
            claims += watcher.claims(step.text)
        for alarm in watcher.see(step):
            if alarm.level == "nudge":
                stopped.discard(alarm.rule)
            if alarm.rule not in stopped and len(alarms) < MOST_LISTED:
                alarms.append(alarm)
            if alarm.level == "stop":
                stopped.add(alarm.rule)
    return Replay(watcher.steps, alarms, claims)


def hands_over(step: Step) -> bool:
    """Words in the middle of a turn are working notes, unless they go with a commit or a push."""
    return step.kind == "say" or bool(step.text and step.kind == "shell" and re.search(_DELIVERY, step.action))
