"""The checks that the agent is never shown."""

from mulligan.core.verdict import Verdict
from mulligan.supervisor.run import Run


def check(run: Run, verdict: Verdict) -> Verdict:
    return verdict
