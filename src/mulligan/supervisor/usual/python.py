"""A project's Python, and the test command that its layout suggests."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from mulligan import process
from mulligan.evidence.files import project_files, text_of

_PYTHON_MANAGERS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile.lock": "pipenv"}
_PYTHON_CONFIGS = ("pyproject.toml", "setup.cfg", "tox.ini", "setup.py", "requirements.txt", "requirements-dev.txt")


class Interpreter(NamedTuple):
    command: str
    has_pytest: bool
    has_project: bool  # the project is installed in it, from this very folder
    pytest_is_elsewhere: bool = False  # the `pytest` on PATH belongs to another Python

    def has(self, module: str, root: Path) -> bool:
        """A package manager is not asked, since it may install things first."""
        if " " in self.command:
            return True
        ask = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"
        return process.run([self.command, "-c", ask, module.partition(".")[0]], root, timeout=60).exit_code == 0


def guessed_command(root: Path) -> str | None:
    files = [Path(path).relative_to(root) for path in project_files(root, (".py",))]
    venv = _venv(root)
    tests = [path for path in files if re.fullmatch(r"test.*\.py|.*_test\.py", path.name) and path.parts[0] != venv]
    configured = _configures_pytest(root)
    if not tests and not configured:
        return None
    python = interpreter(root)
    if (root / "manage.py").exists() and not configured:
        return f"{python.command} manage.py test"

    if not (configured or python.has_pytest) and _unittest_suffices(root, tests):
        command = f"{python.command} -m unittest{_discovery(root, tests)}"
    elif python.pytest_is_elsewhere:
        command = "pytest"
    else:
        command = f"{python.command} -m pytest"  # through Python, modules in the project's root are found too
    return f"PYTHONPATH=src {command}" if needs_src_on_path(root, python) else command


def needs_src_on_path(root: Path, python: Interpreter) -> bool:
    """Without it the tests would import no copy of the project, or one that the agent's edits do not reach."""
    return not python.has_project and bool(project_files(root / "src", (".py",)))


def _venv(root: Path) -> str | None:
    return next((name for name in (".venv", "venv", "env") if os.access(root / name / "bin/python", os.X_OK)), None)


def _configures_pytest(root: Path) -> bool:
    return any("pytest" in text_of(root / name) for name in _PYTHON_CONFIGS) or (root / "pytest.ini").exists()


def interpreter(root: Path) -> Interpreter:
    """The project's environment, or else its package manager's, or else the Python on PATH."""
    if venv := _venv(root):
        links = (root / venv).glob("lib/*/*-packages/*.pth")
        return Interpreter(
            f"{venv}/bin/python",
            has_pytest=any((root / venv).glob("lib/*/site-packages/pytest")),
            has_project=any(str(root.resolve()) in text_of(link) for link in links),
        )
    for lock, manager in _PYTHON_MANAGERS.items():
        if (root / lock).exists() and shutil.which(manager):
            return Interpreter(f"{manager} run python", has_pytest=False, has_project=True)
    python = "python" if shutil.which("python") else "python3"
    has_pytest = bool(shutil.which("pytest"))
    elsewhere = has_pytest and _folder_of(python) != _folder_of("pytest")
    return Interpreter(python, has_pytest, has_project=False, pytest_is_elsewhere=elsewhere)


def _unittest_suffices(root: Path, tests: list[Path]) -> bool:
    sample = [text_of(root / path) for path in tests[:50]]
    needs_pytest = any(re.search(r"(?m)^(?:import pytest|from pytest|(?:async )?def test)", text) for text in sample)
    return not needs_pytest and any("unittest" in text for text in sample)


def _discovery(root: Path, tests: list[Path]) -> str:
    """unittest looks into a folder unasked only if it is a package."""
    folder = tests[0].parts[0]
    hidden = all(len(path.parts) > 1 for path in tests) and not (root / folder / "__init__.py").exists()
    return f" discover -s {folder}" if hidden and folder.isidentifier() else ""


def _folder_of(program: str) -> str:
    return os.path.dirname(shutil.which(program) or "")
