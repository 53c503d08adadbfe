"""Finds files in the project, above all the reports and coverage files that a check has just written."""

import contextlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from mulligan.core.encoding import decode_any
from mulligan.knowledge import build_folders

_ENDINGS = (".xml", ".info", ".lcov", ".out", ".cov", ".coverprofile", ".coverage", "coverage.json", "coverage.txt")
_INSIDE_A_BUILD = {".fingerprint", "incremental", "test-classes"}  # Cargo's work files; Maven's copy of the test data
_MAY_HOLD_REPORTS = {".tox", ".nox"}
_NOT_THE_PROJECT = (
    build_folders.VERSION_CONTROL
    | build_folders.INSTALLED
    | (build_folders.CACHES - _MAY_HOLD_REPORTS)
    | _INSIDE_A_BUILD
)
_COPIED_DATA = (f"{os.sep}build{os.sep}resources", f"{os.sep}debug{os.sep}deps")


class Written(NamedTuple):
    path: Path
    at: int  # nanoseconds


def project_files(root: Path, endings: tuple[str, ...]) -> list[str]:
    """Reads folders only: asking about each file would cost several times as much."""
    found = []
    folders = [str(root)]
    while folders:
        with contextlib.suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if entry.name not in _NOT_THE_PROJECT and not entry.path.endswith(_COPIED_DATA):
                        folders.append(entry.path)
                elif entry.name.endswith(endings):
                    found.append(entry.path)
    return sorted(found)


def text_of(path: Path) -> str:
    """However it was saved; empty if it cannot be read."""
    try:
        return decode_any(path.read_bytes())
    except OSError:
        return ""


def written_since(started: int, root: Path, command: str) -> list[Written]:
    """Within the project, or elsewhere if the command names them."""
    named = [os.path.normpath(root / word) for word in re.split(r"""[\s=:'";]+""", command) if word.endswith(_ENDINGS)]
    written = []
    for path in dict.fromkeys([*project_files(root, _ENDINGS), *named]):
        with contextlib.suppress(OSError, ValueError):
            status = os.stat(path)
            # An old file can be dated in the future, or moved here, but then one of its two times gives it away.
            if min(status.st_mtime_ns, status.st_ctime_ns) >= started and os.path.isfile(path):
                written.append(Written(Path(path), status.st_mtime_ns))
    return written
