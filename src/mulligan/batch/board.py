"""What a batch hears from its tasks while they work, and where they stand at the end."""

import time
from collections.abc import Callable
from typing import NamedTuple

from mulligan.batch import ledger
from mulligan.batch.ledger import Order
from mulligan.batch.orders import Assignment
from mulligan.core.errors import MulliganError
from mulligan.core.text import one_line
from mulligan.journal.runs import Journal
from mulligan.redact import redact
from mulligan.report.digest import Row
from mulligan.runs import control
from mulligan.runs.start import Watcher, home


class News(NamedTuple):
    line: str = ""
    problem: str = ""  # what kept the task from a result that its run can tell of
    code: int = 0


def problem_of(error: Exception) -> News:
    if isinstance(error, MulliganError):
        return News(problem=redact(str(error)), code=error.exit_code)
    return News(problem=redact(f"internal error: {error!r}"), code=5)


class Reporter(Watcher):
    def __init__(self, send: Callable[[News], None]) -> None:
        self._send = send

    def say(self, line: str) -> None:
        self._send(News(one_line(line, 1000)))


class Board:
    """This one tells of progress a line at a time."""

    def __init__(self, assignments: list[Assignment], say: Callable[[str], None]) -> None:
        self.say = say
        self.orders = [each.order for each in assignments]
        self.working: dict[str, tuple[float, str]] = {}  # by name: since when, and the latest line
        self.resting: dict[str, str] = {
            each.order.name: each.state.status for each in assignments if each.state and not each.state.agenda
        }
        self._problems: dict[str, News] = {}

    def hear(self, order: Order, news: News) -> None:
        if news.problem:
            self._problems[order.run] = news
            return
        self.resting.pop(order.name, None)
        self.working[order.name] = self.working.get(order.name, (time.monotonic(),))[0], news.line
        self.progress(order.name, news.line)

    def progress(self, name: str, line: str) -> None:
        if not line.startswith("| "):  # the output of many agents at once is noise
            self.say(f"[{name}] {line}")

    def tick(self) -> None:
        pass

    def rested(self, order: Order) -> None:
        self.working.pop(order.name, None)
        with Journal(home()) as journal:
            row = self._row(journal, order)
        if row.status != "interrupted":
            self.resting[order.name] = row.status
            self.say(f"[{order.name}] {row.status} ({len(self.resting)} of {len(self.orders)}): {row.reason}")

    def rows(self) -> list[Row]:
        with Journal(home()) as journal:
            return [self._row(journal, order) for order in self.orders]

    def _row(self, journal: Journal, order: Order) -> Row:
        order = ledger.order_of(journal, order.run) or order
        state = ledger.state_of(journal, order.run)
        if state and not order.fleet:
            state = control.expire(journal, state)
        news = self._problems.get(order.run, News())
        folder = order.workspace(home())
        return Row(order.name, order.run, state, order.branch, str(folder) * folder.exists(), news.problem, news.code)
