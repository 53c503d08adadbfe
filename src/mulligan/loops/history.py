"""All that a watcher remembers. It holds digests and counts, never text, and every table has a size limit."""

from typing import Any

_MOST = 200
_MOST_LINES = 1500
_WINDOW = 50  # calls


class Recent(dict[str, Any]):
    """A table that drops what was set longest ago."""

    def __init__(self, most: int = _MOST) -> None:
        super().__init__()
        self._most = most

    def put(self, key: str, value: Any = 1) -> None:
        self.pop(key, None)
        self[key] = value
        if len(self) > self._most:
            del self[next(iter(self))]


class History:
    def __init__(self) -> None:
        self.calls = 0
        self.novelties = 0  # calls that asked or showed something new
        self.changes = 0  # changes to the workspace that had not been made before
        self.files_changed = 0
        self.tree = ""
        self.after_wait = False
        self.polling = False
        self.sights = Recent()
        self.writes = Recent()
        self.files = Recent()  # whether the agent made the file itself
        self.viewed = Recent()
        self.scripts = Recent(3)  # the edits that each would make
        # What the last test runs showed, for judging claims.
        self.unchecked_edit = 0
        self.stashed = False
        self.whole_run: list[Any] = []
        self.partial_runs = Recent(20)
        self.test_trend = Recent(20)
        self.start_afresh()

    def start_afresh(self) -> None:
        """After progress or a new instruction, nothing that came before counts towards a loop."""
        self.trail: list[str] = []
        self.repeats = Recent()
        self.swings = Recent()
        self.failures = Recent(50)
        self.outputs = Recent(50)
        self.polls = Recent(50)
        self.sayings: list[Any] = []
        self.nudged = Recent(50)
        self.lines = Recent(_MOST_LINES)  # that the agent wrote
        self.events = Recent(50)

    def tally(self, event: str, happened: bool = True) -> int:
        """How many of the last calls had this event, so that a long run does not add up to a loop."""
        calls = [when for when in self.events.get(event, ()) if self.calls - when < _WINDOW]
        if happened and self.calls not in calls:
            calls.append(self.calls)
        self.events.put(event, calls)
        return len(calls)

    def adopt(self, saved: dict[str, Any]) -> None:
        for name, blank in vars(self).items():
            value = saved[name]
            if not isinstance(blank, type(value)):
                raise TypeError(name)
            if isinstance(blank, Recent):
                blank.update(value)
            else:
                setattr(self, name, value)
