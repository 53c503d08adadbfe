"""The parent of every supervised command: `keeper.py LIFELINE GRACE PSUTIL_FOLDER NOTES COMMAND...`.

It ends the command's whole tree when the command exits, when it is told to (SIGTERM), and when Mulligan dies, which
closes the lifeline pipe. On Linux it adopts orphans, so a daemon that left its session is still its descendant.
Elsewhere it watches the tree as it grows. It runs without site-packages, and loads psutil only if something is left.
NOTES is only there to be seen by its descendants, in `mulligan.enclosing`.
"""

# Every command pays for this file's imports, and `signal` and `contextlib` would nearly double them.
# ruff: noqa: SIM105

import os
import select
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal

_PR_SET_CHILD_SUBREAPER = 36


def _adopt_orphans() -> bool:
    try:
        import ctypes

        return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)
    except (ImportError, OSError, AttributeError):
        return False


class _Family:
    def __init__(self, child: int) -> None:
        self.child = child
        self.code: int | None = None
        self.seen: dict[int, float] = {}  # pid -> start time

    def reap(self) -> bool:
        """Collect the dead. True if any child is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.child:
                    self.code = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return False
        return True

    def living(self) -> list[int]:
        import contextlib

        import psutil

        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                self.seen[process.pid] = process.create_time()
        alive = []
        for pid, started in self.seen.items():
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(pid)
                if process.create_time() == started and process.status() != psutil.STATUS_ZOMBIE:
                    alive.append(pid)
        self.seen = {pid: self.seen[pid] for pid in alive}
        return alive

    def end(self, grace: float) -> None:
        polite_until = time.monotonic() + grace
        asked: set[int] = set()
        while self.reap() or self.seen:
            now = time.monotonic()
            for pid in self.living():
                if now > polite_until or pid not in asked:
                    try:
                        os.kill(pid, signal.SIGKILL if now > polite_until else signal.SIGTERM)
                    except OSError:
                        pass
                    asked.add(pid)
            if now > polite_until + 10:
                return
            time.sleep(0.02)


def main() -> int:
    lifeline, grace, command = int(sys.argv[1]), float(sys.argv[2]), sys.argv[5:]
    sys.path.append(sys.argv[3])
    os.set_inheritable(lifeline, False)
    adopting = _adopt_orphans()
    # Nothing starts until Mulligan has noted this process on disk, and has sent the note's path.
    if not (message := os.read(lifeline, 1 << 16)):
        return 1
    code = _keep(command, lifeline, grace, adopting)
    try:  # a note that outlived its processes could one day name a stranger's
        os.unlink(message.rstrip(b"\0"))
    except OSError:
        pass
    return code


def _keep(command: list[str], lifeline: int, grace: float, adopting: bool) -> int:
    wake, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    try:
        defaults = (signal.SIGPIPE, signal.SIGXFSZ)
        family = _Family(os.posix_spawnp(command[0], command, os.environ, setpgroup=0, setsigdef=defaults))
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126
    while family.reap() and family.code is None:
        ready = select.select([lifeline, wake], [], [], None if adopting else 0.2)[0]
        if lifeline in ready or (wake in ready and set(os.read(wake, 4096)) != {signal.SIGCHLD}):
            break
        if not adopting:
            family.living()
    try:
        os.killpg(family.child, signal.SIGTERM)
    except OSError:
        pass
    family.end(grace)
    code = -signal.SIGKILL if family.code is None else family.code
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main())
