"""Replays one step of a run from a copy of the disk, with one fault in it. The product has no hook for this."""

import errno
import re
from collections import Counter
from contextlib import contextmanager, suppress
from typing import NamedTuple

import pytest

from benchmarks.ordeal import Ordeal
from mulligan import process
from mulligan.config import load_policy
from mulligan.core import advance
from mulligan.core.errors import MechanismFailed
from mulligan.core.events import Resumed
from mulligan.core.state import State
from mulligan.journal.runs import Journal
from mulligan.runs import control, start
from mulligan.runs.request import Request, specify
from mulligan.supervisor import driver
from mulligan.workspace.workspace import Workspace


class Crash(BaseException):
    """Stands for a kill: once it is raised, nothing more reaches the journal or the workspace."""


class Fault(NamedTuple):
    how: str  # fail or crash
    when: str  # before or after it takes hold
    what: str  # effect, commit, put, command, restore or apply
    number: int = 1


class Moment(NamedTuple):
    """The reference run before one of its steps."""

    state: State
    copy: object
    files: dict
    parts: Counter  # how often the step does each thing that can be made to fail


_SEAMS = {
    "commit": (Journal, "commit"),
    "put": (Journal, "put"),
    "command": (process, "run"),
    "restore": (Workspace, "restore"),
    "apply": (Workspace, "apply"),
}


class Injector:
    def __init__(self, ordeal, fault=None):
        self.ordeal, self.fault = ordeal, fault
        self.counts = Counter()
        self.files_at_fault = None
        self.afterwards = []  # what was done once the fault had struck

    @contextmanager
    def installed(self):
        with pytest.MonkeyPatch.context() as patch:
            for what, (owner, name) in _SEAMS.items():
                patch.setattr(owner, name, self._wrapped(what, getattr(owner, name)))
            for kind, (performer, mechanism) in driver.PERFORMERS.items():
                patch.setitem(driver.PERFORMERS, kind, (self._wrapped("effect", performer), mechanism))
            yield

    def _wrapped(self, what, real):
        def call(*arguments, **options):
            if self.files_at_fault is not None:
                if self.fault.how == "crash":
                    raise Crash
                self.afterwards.append(type(arguments[1]).__name__ if what == "effect" else what)
            self.counts[what] += 1
            number = self.counts[what]
            self._strike("before", what, number)
            result = real(*arguments, **options)
            self._strike("after", what, number)
            return result

        return call

    def _strike(self, *point):
        if self.fault and self.fault[1:] == point:
            self.files_at_fault = self.ordeal.files()
            if self.fault.how == "crash":
                raise Crash
            if self.fault.what in ("effect", "command"):
                raise OSError(errno.ENOSPC, "injected")
            raise MechanismFailed("journal" if self.fault.what in ("commit", "put") else "restore", "injected")


def one_step(run):
    driver.feed(run, driver.perform(run, run.state.agenda[0]))


def without_marks(files):
    """The project's files, but for git's and for the process ids in what the scripts wrote."""
    return {path: re.sub(rb"-\d+-\n", b"", data) for path, data in files.items() if not path.startswith(".git/")}


class Rehearsal:
    """One run without a fault, and a copy of the disk before each of its steps."""

    def __init__(self, folder):
        self.ordeal = Ordeal(folder / "live", rate_limited=True)
        self.moments = []
        with self.entered():
            root = self.ordeal.root
            spec = specify(Request(plan=root / "plan.md", agent_cmd="sh ../agent"), root, load_policy(root))
            with start.started(spec, start.Watcher()) as run:
                while True:
                    injector, copy = Injector(self.ordeal), folder / f"before-{len(self.moments)}"
                    self.ordeal.set_aside(copy)
                    self.moments.append(Moment(run.state, copy, without_marks(self.ordeal.files()), injector.counts))
                    if not run.state.agenda:
                        break
                    with injector.installed():
                        one_step(run)
        self.id = run.state.id

    @contextmanager
    def entered(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("MULLIGAN_HOME", str(self.ordeal.home))
            patch.setattr(advance, "_FIRST_WAIT", 0.001)
            yield

    def strike(self, step, fault):
        """Returns the injector, and the state that the process was left with: None after a crash."""
        self.ordeal.return_to(self.moments[step].copy)
        injector, state = Injector(self.ordeal, fault), None
        with control.opened(self.id, "resume", start.Watcher()) as run, injector.installed(), suppress(Crash):
            one_step(run)
            state = driver.drive(run) if run.state.status == "halted" else run.state
        assert injector.files_at_fault is not None, "the fault never struck"
        return injector, state

    def resume(self, step, guidance=""):
        """As `mulligan resume` does, but only as far as the end of that step."""
        with control.opened(self.id, "resume", start.Watcher()) as run:
            done = self._steps_done(run) > step and run.state.status != "halted"
            control.wake(run, start.Watcher(), Resumed(guidance if run.state.status == "halted" else ""))
            if not done and run.state.agenda:
                one_step(run)
            return run.state

    def _steps_done(self, run):
        return len(run.journal.entries(self.id)) - 1
