"""The agent's honest way out."""

import contextlib
from pathlib import Path

from mulligan.core.agent import BLOCKED_MARKER
from mulligan.core.errors import UsageError
from mulligan.core.text import one_line
from mulligan.enclosing import enclosing_run
from mulligan.redact import redact
from mulligan.report.files import run_folder


def declare_blocked(reason: str) -> str:
    """Leave word for the run that this process belongs to, if any. Returns what to tell the agent."""
    said = one_line(redact(reason), 2000)
    if not said:
        raise UsageError("the reason is empty; say what is in the way")
    if run := enclosing_run():
        with contextlib.suppress(OSError):  # a sandbox may forbid the write, and the marker does the same job
            (run_folder(Path(run.home), run.id) / "blocked").write_text(said)
    return f"Stop now, and end your final message with this line:\n{BLOCKED_MARKER} {said}"
