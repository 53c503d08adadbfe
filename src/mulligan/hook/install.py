"""Puts the hooks into an agent's settings and takes them out again."""

import os
import shutil
import sys
import tempfile
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from mulligan.config.parse import read_file
from mulligan.core.encoding import decode, with_line_ends_of
from mulligan.core.errors import EnvironmentBlocked, MulliganError, UsageError
from mulligan.hook.agents import Agent
from mulligan.hook.agents.entries import PROGRAM
from mulligan.hook.places import project_root
from mulligan.hook.store import Store


class Outcome(NamedTuple):
    file: Path
    changed: bool


def here() -> Path:
    return Path(project_root(os.getcwd()))


def program() -> str:
    """The hook that came with this copy of Mulligan."""
    beside = (Path(path).absolute().with_name(PROGRAM) for path in (sys.argv[0] or ".", sys.executable))
    found = next((str(path) for path in beside if os.access(path, os.X_OK)), None) or shutil.which(PROGRAM)
    if not found:
        raise EnvironmentBlocked(f"{PROGRAM} is not beside `mulligan` or on PATH; install Mulligan again")
    return os.path.abspath(found)


def is_installed(agent: Agent, file: Path) -> bool:
    """Raises UsageError if the file cannot be read."""
    text = decode(_read(file) or b"", str(file))
    try:
        return agent.uninstalled(text) != text
    except ValueError as error:
        raise _unreadable(file, error) from None


def install(agent: Agent, root: Path | None) -> Outcome:
    file = agent.settings_file(root)
    before = _read(file)
    try:
        after = _encoded(agent.installed(decode(before or b"", str(file)), program()), before)
    except ValueError as error:
        raise _unreadable(file, error) from None
    if after == before:
        return Outcome(file, False)
    if not is_installed(agent, file):
        # So that `uninstall` can give back the very bytes. Without this note it still gives back the same settings.
        with suppress(MulliganError), closing(Store()) as store:
            store.put("settings", _key(file, after), b"-" if before is None else b"+" + before)
            store.save()
    _write(file, after)
    return Outcome(file, True)


def uninstall(agent: Agent, root: Path | None) -> Outcome:
    file = agent.settings_file(root)
    before = _read(file)
    if before is None or not is_installed(agent, file):
        return Outcome(file, False)
    text = agent.uninstalled(decode(before, str(file)))
    after = _encoded(text, before) if text.strip() not in ("", "{}") else None
    with suppress(MulliganError), closing(Store()) as store:
        if original := store.get("settings", _key(file, before)):
            after = original[1:] if original.startswith(b"+") else None
            store.put("settings", _key(file, before), None)
            store.save()
    _write(file, after)
    return Outcome(file, True)


def _unreadable(file: Path, error: ValueError) -> UsageError:
    return UsageError(f"{file} was left as it is, because {error}; correct it or move it aside")


def _key(file: Path, content: bytes) -> str:
    return f"{file} {sha256(content).hexdigest()}"


def _read(file: Path) -> bytes | None:
    return read_file(file) if file.exists() else None


def _encoded(text: str, like: bytes | None) -> bytes:
    """With the file's own line ends, in the one encoding that every CLI reads."""
    return with_line_ends_of(text, like or b"").encode()


def _write(file: Path, data: bytes | None) -> None:
    """Whole or not at all, through any link, and with the file's own permissions."""
    target = file.resolve()
    try:
        if data is None and not file.is_symlink():
            file.unlink()
            with suppress(OSError):
                file.parent.rmdir()
                if file.parent.name in ("plugins", "hooks"):
                    file.parent.parent.rmdir()
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            staged = Path(folder, target.name)
            staged.write_bytes(b"{}\n" if data is None else data)
            if target.exists():
                shutil.copymode(target, staged)
            staged.replace(target)
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}; check its folder and permissions") from None
