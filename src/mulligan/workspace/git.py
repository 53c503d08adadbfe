"""Git, cut off from whatever in the environment or the user's config could redirect it or make it run a program."""

import errno
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from mulligan.core.errors import EnvironmentBlocked

if TYPE_CHECKING:
    from subprocess import Popen

_SETTINGS = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "gc.auto=0", "maintenance.auto=false")
_NO_USER_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_FIXED = {
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # older versions of git would fetch what a partial clone lacks
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_COMMITTER_NAME": "Mulligan",
    "GIT_COMMITTER_EMAIL": "",
    "LC_ALL": "C",
}


class GitError(Exception):
    """Git ran and refused."""


def start(git_dir: str, *args: str, env: Mapping[str, str] | None = None, user_config: bool = False) -> "Popen[bytes]":
    """With all three streams piped."""
    from subprocess import PIPE, Popen  # most snapshots start no process

    variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    for name, value in _NO_USER_CONFIG.items():
        if not user_config or name in os.environ:
            variables[name] = os.environ[name] if user_config else value
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    command = ["git", f"--git-dir={git_dir}", *settings, *args]
    try:
        return Popen(command, cwd="/", env={**variables, **_FIXED, **(env or {})}, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    except OSError as error:
        raise EnvironmentBlocked(f"cannot start git: {error.strerror}; install git and put it on PATH") from None


def run(
    git_dir: str, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, user_config: bool = False
) -> bytes:
    with start(git_dir, *args, env=env, user_config=user_config) as process:
        output, errors = process.communicate(stdin)
    if process.returncode < 0:  # no verdict on the repository, so it must not be taken for one
        raise ChildProcessError(errno.EINTR, f"git was ended by signal {-process.returncode}")
    if process.returncode:
        raise GitError(complaint(errors, process.returncode))
    return output


def complaint(errors: bytes, code: int) -> str:
    lines = errors.decode(errors="replace").strip().splitlines()
    return f"git says: {lines[0]}" if lines else f"git ended with code {code}"
