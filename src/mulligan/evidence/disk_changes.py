"""Finds files that no snapshot holds by their change times, which a program cannot set back."""

import os
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from mulligan.knowledge import build_folders, identifiers

_REMADE = (build_folders.CACHES - {".tox", ".nox"}) | build_folders.VERSION_CONTROL | {".cache"}
_PLACE = re.compile(r"""(?<![\w./:])(?:(?:~|\$HOME|\.\.|/[\w.@+-]+)(?:/[\w.@+-]+)+)|(?<=["'])/?[\w.][\w./-]*(?=["'])""")
_NO_FILES = ("/dev/", "/proc/", "/sys/")


class Search:
    """It gives up when its seconds are spent, so the size of a folder never makes it slow."""

    def __init__(self, wanted: Callable[[float], bool], seconds: float) -> None:
        """`wanted` is asked about each change time."""
        self._wanted = wanted
        self._deadline = time.monotonic() + seconds
        self.was_cut_short = False

    def under(self, place: Path, first: Collection[str] = ()) -> Iterator[Path]:
        """Changed files and links. Folders with a name in `first` are searched before their siblings."""
        if not place.is_dir():
            with suppress(OSError):
                if self._wanted(place.stat().st_ctime):
                    yield place
            return
        pending = [str(place)]
        while pending:
            if time.monotonic() > self._deadline:
                self.was_cut_short = True
                return
            files, folders = self._listed(pending.pop())
            yield from files
            pending += sorted(folders, key=lambda folder: os.path.basename(folder) in first)

    def _listed(self, folder: str) -> tuple[list[Path], list[str]]:
        files, folders = [], []
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders += [] if entry.name in _REMADE else [entry.path]
                elif self._wanted(entry.stat(follow_symlinks=False).st_ctime):
                    files.append(Path(entry.path))
        return files, folders

    def named_by(self, text: str, root: Path, home: Path, private: Path) -> list[Path]:
        """Changed files outside `root` that the text names. Nothing else there is looked at, and none is opened."""
        found: set[Path] = set()
        for place in _places(text, root, home):
            is_ours = any(place.is_relative_to(ours) or ours.is_relative_to(place) for ours in (root, private))
            if not is_ours and not str(place).startswith(_NO_FILES) and os.path.exists(place):
                found |= {file for file in self.under(place) if identifiers.mentions(text, file.stem)}
        return sorted(found)


def _places(text: str, root: Path, home: Path) -> Iterable[Path]:
    """Code joins a bare name to the home folder in too many ways to follow, so every quoted name is tried there."""
    for word in set(_PLACE.findall(text)):
        if word.startswith(("../", "/")) and word.count("/") > word.startswith("/"):
            yield Path(os.path.normpath(root / word))
        if (name := re.sub(r"^(~|\$HOME)?/", "", word)).strip(".") and ".." not in name:
            yield home / name


def times_of(path: Path) -> tuple[float, float]:
    """When it last changed in any way, and when it was last written. Zero if it is not there."""
    try:
        status = path.lstat()
    except OSError:
        return 0.0, 0.0
    return status.st_ctime, status.st_mtime


def start_of(path: Path, size: int) -> bytes:
    """Empty for anything but a readable, plain file."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(size)
    return b""
