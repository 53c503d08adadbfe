"""What a watcher would have said of a conversation that is over."""

import re
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import NamedTuple

from mulligan.core.steps import Alarm, Claim, Step
from mulligan.loops.watcher import Watcher

MOST_LISTED = 1000
_SHORTEST_UNIQUE_ID = 20  # a provider draws its ids at random; a short one is a count, which any session has
_DELIVERY = r"\b(?:git (?:commit|push)|gh pr create)\b"


class Replay(NamedTuple):
    steps: int
    alarms: list[Alarm]
    claims: list[Claim]
    shared_steps: int = 0  # of `steps`, those that another transcript has already shown

    @property
    def stop(self) -> Alarm | None:
        """The first."""
        return next((alarm for alarm in self.alarms if alarm.level == "stop"), None)

    @property
    def steps_saved(self) -> int:
        return self.steps - self.stop.step if self.stop else 0


class Earlier:
    """The steps of the transcripts read so far. A session that is forked or resumed may copy another's history."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def marked(self, steps: Iterable[Step]) -> Iterator[tuple[Step, bool]]:
        """Each step, and whether it is such a copy. A transcript that breaks off with an error is not remembered."""
        own: set[int] = set()
        last_call = ""  # words have no id, so they go by the call before them
        for step in steps:
            last_call = step.id if step.tool else last_call
            key = hash((last_call, step.kind, step.action, step.text if step.kind == "say" else ""))
            yield step, key in self._seen
            if len(last_call) >= _SHORTEST_UNIQUE_ID:
                own.add(key)
        self._seen |= own


def replay(steps: Iterable[Step], watcher: Watcher, earlier: Earlier | None = None) -> Replay:
    """A copied step counts towards what follows it, but what was found in it is not listed again."""
    alarms: list[Alarm] = []
    claims: list[Claim] = []
    stopped: set[str] = set()  # a loop that goes on after its stop is listed once
    shared_steps = 0
    for step, is_a_copy in earlier.marked(steps) if earlier else zip(steps, repeat(False)):
        shared_steps += is_a_copy and bool(step.tool)
        if not is_a_copy and _hands_over(step) and len(claims) < MOST_LISTED:
            claims += watcher.claims(step.text)
        for alarm in watcher.see(step):
            if alarm.level == "nudge":
                stopped.discard(alarm.rule)
            if not is_a_copy and alarm.rule not in stopped and len(alarms) < MOST_LISTED:
                alarms.append(alarm)
            if alarm.level == "stop":
                stopped.add(alarm.rule)
    return Replay(watcher.steps, alarms, claims, shared_steps)


def _hands_over(step: Step) -> bool:
    """Words in the middle of a turn are working notes, unless they go with a commit or a push."""
    return step.kind == "say" or bool(step.text and step.kind == "shell" and re.search(_DELIVERY, step.action))
