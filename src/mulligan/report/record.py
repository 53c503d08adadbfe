"""Everything that a full report is made from."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mulligan.core.effects import Effect
from mulligan.core.events import Event
from mulligan.core.state import State
from mulligan.report.diffs import Diff


class RunRecord(NamedTuple):
    state: State
    home: Path
    steps: Sequence[tuple[Event, Sequence[Effect]]]  # each event, and what the protocol asked for next
    prompts: Mapping[int, str]  # by attempt; redacted and bounded
    diffs: Mapping[int, Diff]  # by attempt, where one is still kept
    change: Diff | None = None  # what is in the tree, if the run is resolved or waits for that to be approved
    by_hand: str = ""  # for a halted run, how to get the work back
