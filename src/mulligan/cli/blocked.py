"""`mulligan blocked`."""

import contextlib
import os
from pathlib import Path

import click

from mulligan.core.errors import UsageError


@click.command(epilog='Example: mulligan blocked "the test needs a staging key that I do not have"')
@click.argument("reason", nargs=-1, required=True)
def command(reason: tuple[str, ...]) -> None:
    """For an agent: stop honestly, and have a person told why."""
    from mulligan.config import state_home
    from mulligan.core.agent import BLOCKED_MARKER
    from mulligan.core.text import one_line
    from mulligan.redact import redact
    from mulligan.report.files import run_folder

    said = one_line(redact(" ".join(reason)), 2000)
    if not said:
        raise UsageError("the reason is empty; say what is in the way")
    if run := os.environ.get("MULLIGAN_RUN"):
        with contextlib.suppress(OSError):  # a sandbox may forbid the write, and the line below does the same job
            (run_folder(Path(state_home()), run) / "blocked").write_text(said)
    click.echo(f"Stop now, and end your final message with this line:\n{BLOCKED_MARKER} {said}")
