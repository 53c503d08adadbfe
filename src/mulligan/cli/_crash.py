"""Keeps the traceback of a bug out of the terminal and in a file."""

import traceback
from pathlib import Path

from mulligan.config import state_home
from mulligan.redact import redact


def log_crash() -> str:
    """Save the exception being handled, and say where."""
    path = Path(state_home(), "crash.log")
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.write_text(redact(traceback.format_exc()), errors="replace")
    except OSError as error:
        return f"the details could not be saved ({error.strerror})"
    return f"the details are in {path}"
