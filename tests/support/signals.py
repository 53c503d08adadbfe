"""Lets the commands that tests start hear a terminal's signals, however pytest itself was started."""

import signal
from contextlib import contextmanager

# A shell ignores the first two for a job in the background, and `nohup` the third.
FROM_A_TERMINAL = (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP)


@contextmanager
def heard_by_children():
    """A new program inherits an ignored signal, but not a handler. So swap each for a handler that does nothing."""
    ignored = [number for number in FROM_A_TERMINAL if signal.getsignal(number) is signal.SIG_IGN]
    for number in ignored:
        signal.signal(number, lambda *_: None)
    try:
        yield
    finally:
        for number in ignored:
            signal.signal(number, signal.SIG_IGN)
