"""Git with the user's own settings, since their filters and credentials are needed, but with none of their hooks."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from mulligan.core.errors import EnvironmentBlocked
from mulligan.core.text import one_line
from mulligan.redact import redact

_REDIRECTS = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|\w*OBJECT_DIRECTOR\w+)")
_SETTINGS = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false")
_TIMEOUT = 1800


class GitFailed(EnvironmentBlocked):
    pass


def without_redirects(environment: Mapping[str, str]) -> dict[str, str]:
    """Inside a git hook or alias, these variables would send every worktree's commands to the first checkout."""
    return {name: value for name, value in environment.items() if not _REDIRECTS.fullmatch(name)}


def git_bytes(folder: Path | str, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    command = ["git", "-C", str(folder), *(word for setting in _SETTINGS for word in ("-c", setting)), *args]
    variables = {**without_redirects(os.environ), "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", **(env or {})}
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=variables, timeout=_TIMEOUT)
    except OSError as error:
        raise EnvironmentBlocked(f"cannot start git: {error.strerror}; install git and put it on PATH") from None
    except subprocess.TimeoutExpired:
        raise GitFailed(f"git {args[0]} did not end within {_TIMEOUT} seconds") from None
    if done.returncode:
        raise GitFailed(f"git {args[0]} failed: {one_line(redact(done.stderr.decode(errors='replace')), 400)}")
    return done.stdout


def git(folder: Path | str, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
    return os.fsdecode(git_bytes(folder, *args, stdin=stdin, env=env)).removesuffix("\n")
