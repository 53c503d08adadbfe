"""Finds the command with which a project is usually tested."""

import json
import re
import shutil
from pathlib import Path

from mulligan.evidence.files import text_of
from mulligan.evidence.preflight import can_start
from mulligan.knowledge.tool_files import task_files
from mulligan.supervisor.usual import layout, python

_MATRIX = re.compile(r"(?:tox|nox)\b")  # these build an environment for each Python, which is too slow for a loop
_PACKAGE_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}


def find_check(root: Path, *, read_jobs: bool = True) -> str | None:
    """What the project declares comes before what its layout suggests. `read_jobs` is for tox, nox and CI."""
    target, recipe = _make(root)
    if target and not (_MATRIX.match(recipe) or can_start(recipe, root)):
        return target
    if script := _package_script(root):
        return script
    from mulligan.supervisor.usual.declared import declared_command  # its parsers are slow to import

    marked = layout.marked_command(root)
    may_be_python = not marked or (root / "pyproject.toml").exists()  # as with a native extension
    guessed = python.guessed_command(root) if may_be_python else None
    declared = declared_command(root, other_language=bool(marked and not guessed)) if read_jobs else None
    return declared or guessed or marked or layout.unmarked_command(root) or target


def _make(root: Path) -> tuple[str | None, str]:
    """The command, and the first line of its recipe where that is sure to be the first thing run."""
    for program in ("make", "just"):
        text = next(filter(None, (text_of(root / name) for name in task_files(program))), "")
        rule = re.search(r"(?m)^(?:[\w.-]+ +)*?(tests?)(?: +[\w.-]+)* *::?(?![:=])(.*)(?:\n[\t ]+@?(.*))?", text)
        if rule and shutil.which(program):
            prepared = rule[2].partition("#")[0].strip() or re.search(r"\bPATH\b", text)
            return f"{program} {rule[1]}", "" if prepared or not rule[3] or rule[3].startswith("-") else rule[3]
    return None, ""


def _package_script(root: Path) -> str | None:
    try:
        package = json.loads(text_of(root / "package.json"))
        script = package["scripts"]["test"]
    except (ValueError, LookupError, TypeError):
        return None
    if not isinstance(script, str) or not script.strip() or "no test specified" in script:
        return None
    declared = str(package.get("packageManager", "")).partition("@")[0]
    locked = (manager for lock, manager in _PACKAGE_MANAGERS.items() if (root / lock).exists())
    manager = declared if declared in ("npm", *_PACKAGE_MANAGERS.values()) else next(locked, "npm")
    command = "bun run test" if manager == "bun" else f"{manager} test"
    return f"CI=true {command}" if "react-scripts" in script else command  # it would wait for changes
