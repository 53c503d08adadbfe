"""Finds and reads the project's policy. Importing this package is cheap; parsing is loaded on use."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from mulligan.core.policy import Policy


def state_home() -> str:
    """The folder that holds the journal and the snapshots."""
    if chosen := os.environ.get("MULLIGAN_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    return os.path.join(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"), "mulligan")


def find_policy(read: Callable[[str], bytes | None]) -> "Policy | None":
    """The policy of a tree whose files `read` gives, or None if it has none."""
    if (data := read("mulligan.toml")) is not None:
        name = "mulligan.toml"
    elif (data := read("pyproject.toml")) is not None and b"mulligan" in data.replace(b"\0", b""):
        name = "pyproject.toml"
    else:
        return None
    from mulligan.config.parse import parse_policy

    return parse_policy(data, name)


def load_policy(root: "Path") -> "Policy":
    """The policy of the project in this folder, or the defaults."""
    from mulligan.config.parse import read_file
    from mulligan.core.policy import Policy

    return find_policy(lambda name: read_file(root / name) if (root / name).exists() else None) or Policy()
