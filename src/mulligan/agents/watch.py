"""Follows an agent's stream while it runs: when it must be ended, and whose fault a bad ending is."""

import re
import time
from contextlib import suppress

from mulligan import process
from mulligan.agents.events import Event
from mulligan.agents.faults import provider_fault
from mulligan.agents.presets import Dialect, Invocation
from mulligan.agents.reading import Reading
from mulligan.core.agent import ProviderFault
from mulligan.core.text import plain

# Seconds of silence that a CLI gets after its result, and after a result that leaves background tasks running.
EXIT_GRACE = 10.0
BACKGROUND_GRACE = 600.0


class Watch:
    def __init__(self, cli: Dialect, call: Invocation, reading: Reading) -> None:
        self._cli = cli
        self._call = call
        self._reading = reading
        self._heard = time.monotonic()
        self._hung = False
        self._complaints = ""  # the end of all that it printed outside its stream
        self._retrying: ProviderFault | None = None  # from a notice of a retry that nothing in the stream has followed
        # How things stood while it still ran. A CLI that is being ended may print a result of its own for that.
        self._was_finished = False
        self._was_waiting: ProviderFault | None = None

    def on_stdout(self, line: str) -> None:
        if event := Event.parse(line):
            self._heard, self._retrying = time.monotonic(), None
            self._cli.read(event, self._reading)
        elif line.startswith("{"):  # an event that was cut short, which may hold a tool's output
            self._reading.unseen_writes()
        else:
            self.on_stderr(line)

    def on_stderr(self, line: str) -> None:
        line = line[:4000]
        self._complaints = f"{self._complaints}\n{line}"[-16000:]
        if self._cli.RETRY_NOTICE and (notice := re.match(self._cli.RETRY_NOTICE, line)):
            cause = notice[1].strip(" :")
            self._retrying = provider_fault(cause) or ProviderFault("overload", cause)
            self._reading.progress(f"the provider failed: {cause}")

    def must_end(self) -> bool:
        """Asked many times a second, until the CLI exits or is told to."""
        reading, cap = self._reading, self._call.max_cost
        self._was_finished = reading.finished
        self._was_waiting = None if reading.busy else reading.fault or self._retrying
        if reading.finished:
            grace = BACKGROUND_GRACE if reading.background_tasks else EXIT_GRACE
            self._hung = time.monotonic() - self._heard > grace
            return self._hung
        if cap is not None and (reading.cost or 0) > cap:
            reading.over_budget = True
        return reading.over_budget or reading.endless_fault is not None

    def conclude(self, done: process.Finished) -> process.Finished:
        """Settle the reading's fault and message. An agent that hung after its result counts as having exited."""
        reading = self._reading
        reading.said(reading.draft)
        with suppress(OSError):
            self._cli.read(Event.parse(self._call.last_event_file.read_text(errors="replace")), reading)
            self._call.last_event_file.unlink()
        timed_out = done.ended in ("idle", "wall")
        if self._was_finished and (self._hung or timed_out):
            reading.progress("the agent did not exit after its result, and was ended")
            done = done._replace(ended="exit", exit_code=1 if reading.error else 0)
        if not reading.finished:
            reading.unseen_writes()
        if reading.endless_fault and not (reading.finished or reading.over_budget):
            reading.fault = reading.endless_fault
            return done._replace(ended="exit", exit_code=1)
        if reading.over_budget or done.ended == "stopped":
            reading.fault = None
        elif done.ended == "exit":
            reading.fault = self._fault_at_exit(done.exit_code)
        else:
            reading.fault = self._was_waiting
        if reading.error and not reading.fault and done.ended == "exit":
            reading.message = f"{reading.message}\n{reading.error}"
        return done

    def _fault_at_exit(self, exit_code: int) -> ProviderFault | None:
        reading = self._reading
        error = reading.error
        # Until the model answers no tool has run, so all that was printed is the CLI's own.
        complaints = "" if reading.started else plain(self._complaints).strip()[-2000:]
        if not reading.started and not reading.finished:
            error = complaints or f"the agent exited with {exit_code} and no result"
        if error and (fault := self._cli.fault_of_exit(exit_code, error) or reading.fault):
            return fault
        if error and not reading.started:
            logged = re.findall(r' error="?([^"\n]+)', complaints)
            cause = f"{error} ({logged[0]})" if logged and reading.error else error
            return provider_fault(error) or ProviderFault("launch", cause)
        if reading.refusal and not self._call.read_only:
            return ProviderFault("permission", reading.refusal)
        return reading.fault
