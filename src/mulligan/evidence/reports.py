"""What one run of one runner said, read from the events that were written inside it.

A report with no tests means one of three things:

    no `end`                                        the process was ended early       a problem
    `start` with `needs_handshake`, no `attached`   the adapter could not listen      the exit code speaks
    otherwise                                       the runner ran no tests           a problem
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import msgspec

from mulligan.core.checks import Outcome
from mulligan.core.text import counted

_WEIGHT = {"skipped": 0, "passed": 1, "failed": 2}


class Case(msgspec.Struct, kw_only=True):
    id: str = ""
    outcome: Outcome = "failed"
    file: str = ""
    message: str = ""
    path: str = ""
    line: int = 0
    frames: tuple[str, ...] = ()
    unloadable: bool = False


class _Event(Case, kw_only=True):
    event: Literal["start", "attached", "planned", "began", "result", "cut", "disabled", "end"]
    runner: str = ""
    ids: tuple[str, ...] = ()
    idle: bool = False
    needs_handshake: bool = False  # of a start: nothing shows yet that the runner will tell the adapter anything


_DECODER = msgspec.json.Decoder(_Event)


@dataclass
class Report:
    runner: str
    cases: dict[str, Case] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    disabled: str = ""
    attached: bool = True  # if not, the runner ran to its end and the adapter heard nothing of it
    span: tuple[int, int] = (0, 0)  # when the runner started and ended, in nanoseconds

    def add(self, case: Case) -> None:
        """Of several results for one id (phases, subtests, interpreters), a failure outweighs a pass, a pass a skip."""
        known = self.cases.get(case.id)
        if known is None or _WEIGHT[case.outcome] > _WEIGHT[known.outcome]:
            self.cases[case.id] = case


def read_reports(folder: Path) -> list[Report]:
    reports = []
    for path in sorted(folder.glob("*.jsonl")):
        with path.open("rb") as lines:
            report = parse_events(lines)
        if report:
            started = path.name.partition("-")[0]
            report.span = (int(started) if started.isdecimal() else 0, path.stat().st_mtime_ns)
            reports.append(report)
    return reports


class Listener:
    """Follows the reports while the runners write them.

    What a runner says as it is being ended is no verdict on any test, so only this is believed of a run cut short.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: dict[Path, int] = {}  # in bytes
        self._reports: dict[Path, Report] = {}
        self.ended: set[str] = set()  # the ids of tests
        self.failed: set[str] = set()

    @property
    def reports(self) -> list[Report]:
        return list(self._reports.values())

    def listen(self) -> None:
        for path in sorted(self._folder.glob("*.jsonl")):
            with path.open("rb") as file:
                file.seek(self._read.get(path, 0))
                *whole_lines, rest = file.read().split(b"\n")
                self._read[path] = file.tell() - len(rest)
            for event in filter(None, map(_decoded, whole_lines)):
                self._hear(self._reports.setdefault(path, Report(event.runner)), event)

    def _hear(self, report: Report, event: _Event) -> None:
        if event.event != "result":
            return
        report.add(event)
        self.ended.add(event.id)
        if event.outcome == "failed":
            self.failed.add(event.id)


def parse_events(lines: Iterable[bytes]) -> Report | None:
    """None if the runner was only asked for its version, its help or a list."""
    report = Report("the runner")
    planned: dict[str, None] = {}  # both are sets that keep their order
    running: dict[str, None] = {}
    ended = damaged = False
    for event in map(_decoded, lines):
        if event is None:
            damaged = True
            continue
        match event.event:
            case "start":
                report.runner, report.attached = event.runner, not event.needs_handshake
            case "attached":
                report.attached = True
            case "planned":
                planned.update(dict.fromkeys(event.ids))
            case "began":
                running[event.id] = None
            case "result":
                report.add(event)
                running.pop(event.id, None)
            case "cut":
                report.problems.append(event.message)
            case "disabled":
                report.disabled = report.disabled or event.message
            case "end" if event.idle:
                return None
            case "end":
                ended = True
    if report.cases or planned or running or not ended:  # as good as a handshake, or too soon to tell
        report.attached = True
    if not ended:
        _mark_cut_short(report, list(running))
    elif damaged:
        report.problems.append(f"part of the report of {report.runner} cannot be read")
    else:
        _account_for(report, list(planned | running))
    return report


def _decoded(line: bytes) -> _Event | None:
    try:
        return _DECODER.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def _mark_cut_short(report: Report, running: Sequence[str]) -> None:
    """A test during which the process ended has failed, whatever the exit code says."""
    during = f", during {running[-1]}" if running else ""
    report.problems.append(f"{report.runner} ended before its report was complete{during}")
    for test in running:
        report.add(Case(id=test, message="the process ended while this test was running"))


def _account_for(report: Report, expected: Sequence[str]) -> None:
    """Each test that the runner collected or began needs a result, unless it may have stopped at a failure."""
    unrun = [test for test in expected if test not in report.cases]
    may_have_failed_fast = any(case.outcome == "failed" for case in report.cases.values())
    if unrun and not may_have_failed_fast:
        report.problems.append(f"{report.runner} collected {counted(len(unrun), 'test')} and did not run: {unrun[0]}")
