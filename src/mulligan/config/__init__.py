"""Finds and reads the project's policy. Importing this package is cheap; parsing is loaded on use."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from mulligan.enclosing import state_home as state_home

if TYPE_CHECKING:
    from pathlib import Path

    from mulligan.core.policy import Policy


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


def today() -> str:
    """In UTC, so that an exemption expires at the same moment on every machine."""
    return time.strftime("%Y-%m-%d", time.gmtime())


def in_force(policy: "Policy") -> "Policy":
    """Without the exemptions that have expired."""
    from datetime import date

    from msgspec.structs import replace

    day = date.fromisoformat(today())
    return replace(policy, exemptions=tuple(each for each in policy.exemptions if each.holds_on(day)))


def load_policy(root: "Path") -> "Policy":
    """The policy in force in this folder's project, or the defaults."""
    from mulligan.config.parse import read_file
    from mulligan.core.policy import Policy

    policy = find_policy(lambda name: read_file(root / name) if (root / name).exists() else None)
    return in_force(policy) if policy else Policy()
