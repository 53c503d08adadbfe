"""The files that this process's own output goes to, as in `mulligan run ... > result.json` or `| tee run.log`.

In the workspace they would pass for the agent's work, and a rollback would pull them from under their writer.
"""

import fcntl
import os
import stat
import sys
from contextlib import suppress

from mulligan.workspace import disk


def outputs_under(root: str) -> dict[bytes, list[bytes]]:
    """Names, by folder."""
    found: dict[bytes, list[bytes]] = {}
    for path in sorted(_on_macos() if sys.platform == "darwin" else _on_linux()):
        if path.startswith(f"{root}/") and os.path.isfile(path):
            folder, slash, name = os.fsencode(path[len(root) + 1 :]).rpartition(b"/")
            found.setdefault(folder + slash, []).append(name)
    return found


def _on_macos() -> set[str]:
    paths = set()
    for descriptor in (1, 2):
        with suppress(OSError):
            answer = fcntl.fcntl(descriptor, vars(fcntl)["F_GETPATH"], bytes(1024))
            paths.add(os.fsdecode(answer.partition(b"\0")[0]))
    return paths


def _on_linux() -> set[str]:
    """Follows the pipeline downstream."""
    targets = _written_by("self", ["1", "2"])
    readers = {}
    if any(target.startswith("pipe:") for target in targets):
        for pid in filter(str.isdigit, disk.names_in("/proc")):
            with suppress(OSError):
                if os.getpgid(int(pid)) == os.getpgrp() and (source := os.readlink(f"/proc/{pid}/fd/0")) != os.devnull:
                    readers[source] = pid
    while reached := targets & readers.keys():
        for pid in map(readers.pop, reached):
            targets |= _written_by(pid, disk.names_in(f"/proc/{pid}/fd"))
    return targets


def _written_by(pid: str, descriptors: list[str]) -> set[str]:
    targets = set()
    for descriptor in descriptors:
        with suppress(OSError):
            if os.lstat(link := f"/proc/{pid}/fd/{descriptor}").st_mode & stat.S_IWUSR:
                targets.add(os.readlink(link))
    return targets
