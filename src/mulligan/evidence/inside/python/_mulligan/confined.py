"""Calls the project's code with inputs that no test chose, in a process that is kept from changing anything."""

from __future__ import annotations

import contextlib
import os
import resource
import signal
import sys
import warnings
from collections.abc import Callable, Iterable

_SECONDS = 1.0
_FORBIDDEN = (
    "os.chflags os.chmod os.chown os.exec os.fork os.kill os.link os.mkdir os.posix_spawn os.remove os.rename os.rmdir "
    "os.setxattr os.spawn os.symlink os.system os.truncate os.utime ctypes. pty. shutil. signal. socket. sqlite3. "
    "subprocess. syslog. tempfile. webbrowser."
)
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND


class Forbidden(BaseException):
    """Not an `Exception`, so that the project's own handlers let it through."""


def lines_from(work: Callable[[], Iterable[str]]) -> list[str]:
    """As many as a forked child gives before its time is up."""
    reading, writing = os.pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about threads; a child that deadlocks is ended by its timer
        child = os.fork()
    if not child:
        try:
            _confine(keep=writing)
            for line in work():
                os.write(writing, f"{line}\n".encode())
        finally:
            os._exit(0)
    os.close(writing)
    said = b"".join(iter(lambda: os.read(reading, 1 << 16), b""))
    os.close(reading)
    os.waitpid(child, 0)
    return said.decode(errors="replace").split("\n")[:-1]


def _confine(keep: int) -> None:
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, _SECONDS)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in set(map(int, os.listdir("/dev/fd"))) - {keep, nowhere}:  # open files, databases and sockets
        with contextlib.suppress(OSError):
            os.dup2(nowhere, descriptor)
    for limit in (resource.RLIMIT_FSIZE, resource.RLIMIT_CORE):  # these bind compiled code too
        resource.setrlimit(limit, (0, 0))
    forbidden = tuple(_FORBIDDEN.split())

    def refuse(event: str, arguments: tuple[object, ...]) -> None:
        flags = arguments[2] if event == "open" else 0
        if event.startswith(forbidden) or (isinstance(flags, int) and flags & _WRITING):
            raise Forbidden(event)

    sys.addaudithook(refuse)
