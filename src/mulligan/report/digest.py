"""How a batch went: as a table, as JSON and as one page. The tasks that need a person come first."""

import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mulligan.core.spec import FORMAT_VERSION
from mulligan.core.state import EXIT_CODES, State
from mulligan.core.text import counted, one_line, plain
from mulligan.report import handoff, words
from mulligan.report.options import Option, options
from mulligan.report.pages import render
from mulligan.report.result import as_json

_URGENCY = ("halted", "escalated", "blocked", "interrupted", "abandoned", "resolved")


class Row(NamedTuple):
    name: str
    id: str
    state: State | None  # None if its run never began
    branch: str = ""
    folder: str = ""  # its worktree, if this machine has one
    problem: str = ""  # what kept it from a result that its run can tell of
    code: int = 0  # the exit code of that problem

    @property
    def status(self) -> str:
        if self.problem:
            return "halted" if self.code == EXIT_CODES["halted"] else "blocked"
        return self.state.status if self.state and self.state.status != "running" else "interrupted"

    @property
    def reason(self) -> str:
        return self.problem or (self.state.reason or "it has not finished" if self.state else "it has not started")

    @property
    def exit_code(self) -> int:
        return self.code or (self.state.exit_code if self.state else EXIT_CODES["running"])

    @property
    def needs_a_person(self) -> bool:
        return self.status in ("halted", "escalated", "blocked")

    @property
    def options(self) -> list[Option]:
        """Of what can be done with a run, a batch offers only what leads on."""
        offered = options(self.state) if self.state and not self.problem else []
        return [option for option in offered if option.command.split()[1] not in ("undo", "restore")]


def by_urgency(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: _URGENCY.index(row.status))


def summary(rows: Sequence[Row]) -> str:
    counts = Counter(row.status for row in reversed(by_urgency(rows)))
    return f"{counted(len(rows), 'task')}: {', '.join(f'{number} {status}' for status, number in counts.items())}"


def _spent(rows: Sequence[Row]) -> str:
    costs = [row.state.cost for row in rows if row.state and row.state.cost is not None]
    return f"${sum(costs):.2f}" if costs else ""


def _attempts(row: Row) -> int:
    return len(handoff.shown_attempts(row.state)) if row.state else 0


def table(rows: Sequence[Row], page: Path | None) -> str:
    cells = [["TASK", "STATUS", "RUN", "TRIES", "TIME", "COST", "BRANCH OR REASON"]]
    for row in by_urgency(rows):
        unproven = " (task unproven)" if row.state and row.state.verified and not row.state.verified.proven else ""
        result = row.branch + unproven if row.branch else one_line(row.reason, 600)
        seconds = words.duration(row.state.seconds) if row.state else "-"
        run = row.id if row.state else "-"
        cells.append([row.name, row.status, run, str(_attempts(row)), seconds, _spent([row]) or "-", result])
    if not _spent(rows):
        cells = [line[:5] + line[6:] for line in cells]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]
    lines += ["", f"{summary(rows)}{f'; {_spent(rows)} spent' if _spent(rows) else ''}."]
    if waiting := next((row for row in by_urgency(rows) if row.needs_a_person and row.state), None):
        lines.append(f"To see what a task needs: mulligan show {waiting.id}")
    return plain("\n".join([*lines, *([f"Digest: {page}"] if page else [])]))


def document(rows: Sequence[Row], home: Path, page: Path | None) -> dict[str, Any]:
    """These keys are a public format."""
    runs = []
    for row in rows:
        run = (
            as_json(row.state, home) if row.state else {"format_version": FORMAT_VERSION, "id": row.id, "attempts": []}
        )
        runs.append(run | {"status": row.status, "reason": row.reason, "name": row.name, "branch": row.branch or None})
    return {"format_version": FORMAT_VERSION, "runs": runs, "digest": str(page) if page else None}


def html(rows: Sequence[Row], title: str) -> str:
    ordered = by_urgency(rows)
    return render(
        "digest.html",
        title=title,
        summary=summary(rows),
        waiting=[row for row in ordered if row.needs_a_person],
        others=[row for row in ordered if not row.needs_a_person],
        attempts=sum(map(_attempts, rows)),
        seconds=sum(row.state.seconds for row in rows if row.state),
        spent=_spent(rows),
        written=time.strftime("%Y-%m-%d %H:%M %Z"),
        handoff=handoff,
        words=words,
        counted=counted,
        one_line=one_line,
    )
