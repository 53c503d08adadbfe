"""A run whose agent lives in the caller's process: Mulligan gives prompts, and is told when each has been acted on."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypedDict

from msgspec.structs import replace

from mulligan.agents.honest_exit import blocked_reason
from mulligan.config import load_policy
from mulligan.core.agent import AgentReport
from mulligan.core.effects import Effect, RunAgent, Verify
from mulligan.core.errors import UsageError
from mulligan.core.events import Event, Resumed, Verified
from mulligan.core.findings import Finding
from mulligan.core.text import clip, plain
from mulligan.redact import redact
from mulligan.report import handoff, hidden
from mulligan.report.result import as_json
from mulligan.runs import control, start
from mulligan.runs.request import Request, specify
from mulligan.supervisor import attempt, driver
from mulligan.supervisor.run import Run

Folder = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """As the flags of `mulligan run`. Whatever is left out comes from the workspace's policy."""

    workspace: Folder
    verify: str | Sequence[str]
    hidden: str | Sequence[str]
    review: str
    require_proof: bool
    allow: str | Sequence[str]
    exclude_tests: str | Sequence[str]
    expect_fail: bool
    max_attempts: int
    max_time: float


@dataclass(frozen=True)
class Result:
    """How a run ended or paused. Each attempt has the keys that it has in `mulligan run --json`."""

    id: str
    status: str  # resolved, escalated, blocked, halted or abandoned
    reason: str
    attempts: list[dict[str, Any]]
    handoff: str  # for a person


def listed(value: str | Sequence[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


class _CancellableRun(Run):
    cancelled: threading.Event

    def stop_asked(self) -> bool:
        return self.cancelled.is_set() or super().stop_asked()


class Session:
    def __init__(self, run: Run, cancelled: threading.Event | None) -> None:
        assert isinstance(run, _CancellableRun)
        run.cancelled = cancelled or threading.Event()
        self.run = run
        self._reported: Finding | None = None
        self._prompt = ""

    def next_prompt(self) -> str | None:
        """Go on until the agent is needed. None means that the run has come to rest."""
        run = self.run
        while driver.drive(run, until=lambda effect: isinstance(effect, RunAgent), performer=self._perform).agenda:
            run.begin_step()
            if ended := driver.stopped(run) if run.stop_asked() else attempt.was_interrupted(run):
                driver.feed(run, ended)
                continue
            self._prompt = attempt.prompt_for(run)
            return self._prompt
        return None

    def finished(
        self,
        said: str,
        *,
        ended: Literal["exit", "wall", "stopped"] = "exit",
        failed: bool = False,
        signals: tuple[str, ...] = (),
        reported: Finding | None = None,
    ) -> None:
        """The agent has acted on the last prompt. `reported` is avoidance that an outside detector saw."""
        message = clip(redact(plain(said)), 8000)
        report = AgentReport(
            exit_code=int(failed), ended=ended, message=message, blocked=blocked_reason(message, self._prompt)
        )
        event = attempt.read_report(self.run, self.run.state.spec.agent.name, report, self._prompt)
        self._reported = reported
        driver.feed(self.run, replace(event, signals=(*event.signals, *signals), took=self.run.elapsed))

    def _perform(self, run: Run, effect: Effect) -> Event:
        event = driver.perform(run, effect)
        if not (isinstance(effect, Verify) and isinstance(event, Verified) and self._reported):
            return event
        found, verdict, self._reported = self._reported, event.verdict, None
        tampered = (*verdict.tampered, found.path) if found.blocks and found.path else verdict.tampered
        return replace(event, verdict=replace(verdict, findings=(*verdict.findings, found), tampered=tampered))

    def result(self, *, agent_reads_it: bool = False) -> Result:
        state, home = hidden.withheld_from(self.run.state) if agent_reads_it else self.run.state, self.run.home
        text = handoff.text(state, home, start.by_hand(state))
        return Result(state.id, state.status, state.reason, as_json(state, home)["attempts"], text)


@contextmanager
def begun(task: str, name: str, options: Options, cancelled: threading.Event | None = None) -> Iterator[Session]:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown option {min(unknown)!r}; the options are {', '.join(Options.__annotations__)}")
    if options.get("max_attempts", 1) < 1 or not options.get("max_time", 1) > 0:
        raise UsageError("max_attempts and max_time must be more than 0; leave one out for the policy's value")
    root = Path(options.get("workspace", ".")).resolve()
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder; name the project's folder as the workspace")
    request = Request(
        task,
        listed(options.get("verify", ())),
        agent=name,
        hidden=listed(options.get("hidden", ())),
        review=options.get("review", ""),
        require_proof=options.get("require_proof", False),
        allow=listed(options.get("allow", ())),
        exclude_tests=listed(options.get("exclude_tests", ())),
        expect_fail=options.get("expect_fail", False),
        max_attempts=options.get("max_attempts"),
        max_time=options.get("max_time"),
        front="library",
    )
    with start.started(specify(request, root, load_policy(root)), start.Watcher(), kind=_CancellableRun) as run:
        yield Session(run, cancelled)


@contextmanager
def resumed(run_id: str, guidance: str, cancelled: threading.Event | None = None) -> Iterator[Session]:
    watcher = start.Watcher()
    with control.opened(run_id, "resume", watcher, _CancellableRun) as run:
        if not run.state.spec.front_end.called_by_a_program:
            raise UsageError(f"run {run.state.id} was not started by the library; use `mulligan resume`")
        session = Session(run, cancelled)
        control.wake(run, watcher, Resumed(redact(plain(guidance)).strip()))
        yield session
