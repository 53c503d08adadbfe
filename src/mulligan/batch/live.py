"""Progress on a terminal: the tasks under way, redrawn in place below those that have ended."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from mulligan.batch.board import Board
from mulligan.batch.orders import Assignment
from mulligan.core.text import one_line
from mulligan.report.words import duration

_REDRAW = 0.2  # seconds


class _LiveBoard(Board):
    def __init__(self, assignments: list[Assignment], live: Live) -> None:
        super().__init__(assignments, lambda line: live.console.print(Text(one_line(line, 1000)), soft_wrap=True))
        self._live = live
        self._drawn = 0.0

    def progress(self, name: str, line: str) -> None:
        pass

    def tick(self) -> None:
        now = time.monotonic()
        if now - self._drawn < _REDRAW:
            return
        self._drawn = now
        table = Table.grid(padding=(0, 2), expand=True)
        table.add_column(no_wrap=True, style="bold", max_width=30)
        table.add_column(no_wrap=True, style="dim", justify="right")
        table.add_column(no_wrap=True, ratio=1)
        for name, (since, line) in list(self.working.items())[: max(self._live.console.height - 3, 1)]:
            table.add_row(Text(name), duration(now - since), Text(line))
        queued = len(self.orders) - len(self.working) - len(self.resting)
        counts: dict[str, int] = {"running": len(self.working), "queued": queued, **Counter(self.resting.values())}
        total = ", ".join(f"{number} {what}" for what, number in counts.items() if number)
        self._live.update(Group(table, Text(total, style="dim")), refresh=True)


@contextmanager
def live_board(assignments: list[Assignment]) -> Iterator[Board]:
    # With no thread of its own, since the tasks are forked from this process.
    console = Console(stderr=True)
    with Live(
        console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
    ) as live:
        yield _LiveBoard(assignments, live)
