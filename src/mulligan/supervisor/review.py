"""A second opinion on whether green work does what the task asks."""

from mulligan.core.verdict import Verdict
from mulligan.supervisor.run import Run


def second_opinion(run: Run, verdict: Verdict, *, can_send_back: bool) -> tuple[Verdict, float | None]:
    return verdict, None
