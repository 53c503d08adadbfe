"""Runs a program, reads each line that it prints, and passes on what the user should see."""

from __future__ import annotations

import contextlib
import re
import subprocess
import sys
from collections.abc import Callable

_LONGEST_LINE = 1 << 20


def relay(command: list[str], read: Callable[[str], str], errors: int | None = subprocess.STDOUT) -> int:
    """Standard error is read too, unless `errors` is None. `read` returns the text to print for a line."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as child:
        assert child.stdout
        while line := child.stdout.readline(_LONGEST_LINE):
            shown = read(line.decode(errors="surrogateescape"))
            if shown:
                with contextlib.suppress(OSError):  # `| head` has had enough; the report must still be finished
                    sys.stdout.buffer.write(shown.encode(errors="surrogateescape"))
                    sys.stdout.buffer.flush()
    return child.returncode


def uncoloured(line: str) -> str:
    return re.sub(r"\x1b(?:\[[\d;]*[a-zA-Z]|\(B)", "", line) if "\x1b" in line else line
