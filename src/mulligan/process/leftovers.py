"""A note on disk for each running command, so that what a dead Mulligan left running can be found and ended."""

import contextlib
import os
import signal
import time
from pathlib import Path


def _identity(pid: int) -> str:
    """Tells a process from a later one with the same pid. On Linux, setting the clock does not move it."""
    try:
        ticks = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[19].decode()
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {os.readlink('/proc/self/ns/pid')} {ticks}"  # each container counts its pids from one
    except OSError:
        import psutil

        try:
            return str(psutil.Process(pid).create_time())
        except psutil.Error:
            return ""


def note(folder: Path, pid: int) -> Path:
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    path = folder / f"{pid}.pid"
    path.write_text(_identity(pid))
    return path


def end_session(leader: int) -> int:
    """Kill every process in a keeper's session, and their descendants. Returns how many there were."""
    import psutil

    ended: set[int] = set()
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        found: set[int] = set()
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.Error):
                if os.getsid(pid) == leader and (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
                    family = [process, *process.children(recursive=True)]
                    found.update(member.pid for member in family)
        if not found:
            break
        for pid in found:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        ended |= found
        time.sleep(0.02)
    return len(ended)


def end_leftovers(folder: Path) -> int:
    """End the commands noted in this folder. Returns how many processes were still running."""
    ended = 0
    for path in folder.glob("*.pid"):
        with contextlib.suppress(OSError, ValueError, OverflowError):  # its keeper has just removed it, or it is junk
            noted, now = path.read_text(), _identity(int(path.stem))
            # A pid is not reused while its session has members, so with the keeper gone they are still ours,
            # unless the machine has restarted since.
            same_boot = noted.rpartition(" ")[0] == _identity(os.getpid()).rpartition(" ")[0]
            if noted and (now == noted or (not now and same_boot and int(path.stem) > 1)):
                ended += end_session(int(path.stem))
            path.unlink()
    return ended
