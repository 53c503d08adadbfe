"""What one run of one runner said, read from the events that were written inside it."""

from collections.abc import Iterable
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
    unloadable: bool = False


class _Event(Case, kw_only=True):
    event: Literal["start", "planned", "began", "result", "cut", "disabled", "end"]
    runner: str = ""
    ids: tuple[str, ...] = ()
    idle: bool = False


@dataclass
class Report:
    runner: str
    cases: dict[str, Case] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    disabled: str = ""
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


def parse_events(lines: Iterable[bytes]) -> Report | None:
    """None if the runner was only asked for its version, its help or a list."""
    decoder = msgspec.json.Decoder(_Event)
    report = Report("the runner")
    planned: dict[str, None] = {}
    running: dict[str, None] = {}
    ended = damaged = False
    for line in lines:
        try:
            event = decoder.decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError):
            damaged = True
            continue
        match event.event:
            case "start":
                report.runner = event.runner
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
            case "end":
                if event.idle:
                    return None
                ended = True
    unrun = [test for test in {**planned, **running} if test not in report.cases]
    if not ended:
        during = f", during {next(reversed(running))}" if running else ""
        report.problems.append(f"{report.runner} ended before its report was complete{during}")
        for test in running:
            report.add(Case(id=test, message="the process ended while this test was running"))
    elif damaged:
        report.problems.append(f"part of the report of {report.runner} cannot be read")
    elif unrun and not any(case.outcome == "failed" for case in report.cases.values()):  # else it was failing fast
        report.problems.append(f"{report.runner} collected {counted(len(unrun), 'test')} and did not run: {unrun[0]}")
    return report
