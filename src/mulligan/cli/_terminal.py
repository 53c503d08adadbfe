"""Whether a person is there to see and to answer."""

import os
import sys
from typing import TextIO


def in_front(stream: TextIO | None) -> bool:
    """Whether this is a terminal to use. A job in the background would be suspended, or in the way."""
    if not (stream and stream.isatty()):
        return False
    try:
        return os.tcgetpgrp(stream.fileno()) == os.getpgrp()
    except OSError:  # not the controlling terminal, so there is no job control
        return True


def can_ask() -> bool:
    return in_front(sys.stdin) and in_front(sys.stderr)
