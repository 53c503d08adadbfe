"""Path patterns, as in `--allow` and the config."""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern names this file or a folder above it. `*` crosses slashes, and `**/` may match nothing."""
    for pattern in patterns:
        pattern = pattern.removeprefix("./").rstrip("/")
        if pattern in (".", path) or path.startswith(pattern + "/"):
            return True
        for form in {pattern, pattern.replace("**/", "")}:
            if fnmatchcase(path, form) or fnmatchcase(path, form + "/*"):
                return True
    return False
