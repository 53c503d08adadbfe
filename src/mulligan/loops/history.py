"""All that a watcher remembers. It holds digests and counts, never text, and every table has a size limit."""

from typing import Any

_MOST = 200
_MOST_LINES = 1500
_WINDOW = 50  # calls
_LARGEST_TRY = 25  # calls; a message that goes on and on must not count as one for ever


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
        self.batch = ""  # a digest of the message that sent the last call
        self.try_began = 0  # the first call of that message
        self.counted = Recent()  # what that message has already counted towards
        self.novelties = 0  # calls that asked or showed something new
        self.changes = 0  # changes to the workspace that had not been made before
        self.files_changed = 0
        self.last_wait = -1  # the last call that did nothing but wait
        self.excused: list[str] = []  # the kinds of words that the last poll may still bring with it
        self.sights = Recent()
        self.writes = Recent()
        self.files = Recent()  # whether the agent made the file itself
        self.viewed = Recent()
        self.scripts = Recent(3)  # the edits that each would make
        self.test_trend = Recent(20)  # by command, the fewest failures so far, and `changes` at its last run
        # What the last checks showed, for judging claims.
        self.unchecked_edit = 0
        self.stashed = False
        self.whole_run: list[Any] = []  # its step and its verdict
        self.partial_runs = Recent(20)  # the same, by the tests that were chosen
        self.tests_passed = 0  # since the last edit, where the runs count them
        self.only_tests_changed = True  # since the start, or since the whole suite passed
        self.untested_folders = Recent(50)  # those edited since then; 0 once the tests in one have passed
        self.other_checks = Recent()  # by kind, the last run since an edit
        self.compiled = False  # the agent has edited code that no test can run without compiling it
        self.start_afresh()

    def start_afresh(self) -> None:
        """After progress or a new instruction, nothing that came before counts towards a loop."""
        self.trail: list[str] = []
        self.repeats = Recent()
        self.swings = Recent()
        self.failures = Recent(50)
        self.outputs = Recent(50)
        self.standstills = 0  # runs in a row that came after a change, and showed nothing new
        self.polls = Recent(50)
        self.sayings: list[Any] = []
        self.nudged = Recent(50)
        self.lines = Recent(_MOST_LINES)  # that the agent wrote
        self.events = Recent(50)

    def note_call(self, batch: str) -> None:
        """Calls sent in one message are one try: none of them was chosen in the light of another's result."""
        self.calls += 1
        if not batch or batch != self.batch or self.calls - self.try_began >= _LARGEST_TRY:
            self.batch, self.try_began = batch, self.calls
            self.counted.clear()

    @property
    def follows_a_wait(self) -> bool:
        """The wait was sent in this call's message, or ended the one before."""
        return self.last_wait >= self.try_began - 1

    def counts(self, what: str) -> bool:
        """True the first time that one try asks about this."""
        is_first = what not in self.counted
        self.counted.put(what)
        return is_first

    def tally(self, event: str, happened: bool = True) -> int:
        """How many tries among the last calls had this event, so that a long run does not add up to a loop."""
        calls = [when for when in self.events.get(event, ()) if self.calls - when < _WINDOW]
        if happened and not (calls and calls[-1] >= self.try_began):
            calls.append(self.calls)
        self.events.put(event, calls)
        return len(calls)

    @property
    def whole_verdict(self) -> str:
        """Of the last run of the whole suite, if there was one since the last edit."""
        return str(self.whole_run[1]) if self.whole_run else ""

    def test_runs(self) -> list[list[Any]]:
        """The step and the verdict of each since the last edit: that of the whole suite, then those that followed."""
        return [run for run in (self.whole_run, *self.partial_runs.values()) if run and run[1] != "empty"]

    def adopt(self, saved: dict[str, Any]) -> None:
        for name, blank in vars(self).items():
            value = saved.get(name, blank)  # an earlier release kept less
            if not isinstance(blank, type(value)):
                raise TypeError(name)
            if isinstance(blank, Recent):
                blank.update(value)
            else:
                setattr(self, name, value)
