"""Tells, without running it, that a command cannot start."""

import re
import shutil
import subprocess
from pathlib import Path

from mulligan.core.checks import Blocker
from mulligan.evidence.ownership import INSTALLED
from mulligan.knowledge.shell_words import split_words


def can_start(command: str, root: Path) -> Blocker | None:
    """Judges only the first program, and only when it is plainly named: anything later may be built or optional."""
    if re.search(r"\|\||[;\n|]|(?<![&>])&(?!&)|\(\s*\)", command.strip()):
        return None
    try:
        words = list(split_words(command.partition("&&")[0]))
    except ValueError:
        return None
    while words and re.match(r"\w+=", words[0]):
        if re.search(r"^PATH=|[$`]", words.pop(0)):
            return None
    if not words or not re.fullmatch(r"[\w./+-]+", program := words[0]):
        return None
    if "/" in program:
        path = root / program
        # A script that the project lacks may be the very thing that the task is to write.
        if INSTALLED.search(program) and not path.exists():
            cure = "Install the project's dependencies, or correct the path in the command."
            return Blocker("tool", program, f"{program} does not exist", cure)
        return None
    if shutil.which(program) or _shell_knows(program, root):
        return None
    local = next(
        (f"{bin}/{program}" for bin in (".venv/bin", "node_modules/.bin") if (root / bin / program).exists()), ""
    )
    cure = f"Use the project's own copy: {local}." if local else f"Install {program}, or put its folder on PATH."
    return Blocker("tool", program, f"{program} is not on PATH", cure)


def _shell_knows(program: str, root: Path) -> bool:
    """A keyword, a built-in, or a program in a folder that PATH names relative to the project."""
    ask = ["/bin/sh", "-c", 'command -v -- "$1"', "sh", program]
    return subprocess.run(ask, cwd=root, capture_output=True, stdin=subprocess.DEVNULL).returncode == 0
