"""Finds the project's own frames in a stack trace that a report holds as text."""

import os
import re
from itertools import islice
from pathlib import Path

from mulligan.knowledge import build_folders

_MOST_FRAMES = 12
_MOST_READ = 60  # each costs a look at the disk
_PATH = r"(?P<path>[^\s:()]+\.\w+):(?P<line>\d{1,9})"
_JVM = re.compile(
    r"(?m)^[ \t]*at (?:\S+/)?(?P<owner>[\w.$]+)\.(?P<name>[^.(\n]+)\((?P<file>\w+\.\w+):(?P<line>\d{1,9})\)"
)
_JVM_LIBRARIES = ("java.", "jdk.", "sun.", "org.junit.", "org.testng.", "org.gradle.", "org.apache.maven.")
_JVM_SOURCES = [f"src/{part}/{language}" for part in ("main", "test") for language in ("java", "kotlin", "scala")]
_OUTERMOST_FIRST = (
    re.compile(r'(?m)^[ \t]*File "(?P<path>[^"\n]+)", line (?P<line>\d{1,9}), in (?P<name>.+)'),  # Python
    re.compile(r"(?m)^(?P<path>[^\s:]+\.py):(?P<line>\d{1,9}): ?(?:in (?P<name>\S+))?"),  # pytest
)
_INNERMOST_FIRST = (
    re.compile(r"(?m)^[ \t]*at (?P<name>[^(\n]+)\(.*\) in (?P<path>.+):line (?P<line>\d{1,9})"),  # .NET
    re.compile(rf"(?m)^[ \t]*at (?:(?P<name>[^(\n]+) \()?(?:file://)?{_PATH}"),  # JavaScript
    re.compile(rf"(?m)^[ \t#]*{_PATH}(?::in [`'](?P<name>.*)')?"),  # Ruby, PHP
)
_OTHER_PEOPLES = build_folders.INSTALLED | build_folders.VENDORED


def frames_in(trace: str, root: Path) -> tuple[str, ...]:
    """Outermost first, each as `path:line in name`. A frame is the project's if its file is there."""
    for pattern in (_JVM, *_OUTERMOST_FIRST, *_INNERMOST_FIRST):
        frames = [
            f"{path}:{found['line']} in {found['name'] or '?'}"
            for found in islice(pattern.finditer(trace), _MOST_READ)
            if (
                path := _of_class(found["owner"], found["file"], root) if pattern is _JVM else _own(found["path"], root)
            )
        ]
        if frames:
            return tuple((frames if pattern in _OUTERMOST_FIRST else frames[::-1])[-_MOST_FRAMES:])
    return ()


def _own(path: str, root: Path) -> str:
    local = Path(os.path.relpath(root / path, root))
    is_own = local.parts[:1] != ("..",) and _OTHER_PEOPLES.isdisjoint(local.parts) and os.path.isfile(root / local)
    return str(local) if is_own else ""


def _of_class(owner: str, file: str, root: Path) -> str:
    """The JVM names a package, which is a folder below the sources of the project or of one of its modules."""
    if owner.startswith(_JVM_LIBRARIES):
        return ""
    package = owner.split(".")[:-1]
    modules = [root, *sorted(source.parent for source in root.glob("*/src"))]
    places = (Path(module, sources, *package, file) for module in modules for sources in (*_JVM_SOURCES, "src", ""))
    return next((str(place.relative_to(root)) for place in places if os.path.isfile(place)), "")
