"""Finds the command with which a project is usually tested."""

import json
import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from mulligan.evidence.files import project_files, text_of
from mulligan.evidence.preflight import can_start
from mulligan.knowledge.check_names import topics_of
from mulligan.knowledge.tool_files import task_files

_MATRIX = re.compile(r"(?:tox|nox)\b")  # these build an environment for each Python, which is too slow for a loop
_PACKAGE_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_PYTHON_MANAGERS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile.lock": "pipenv"}
_PYTHON_CONFIGS = ("pyproject.toml", "setup.cfg", "tox.ini", "setup.py", "requirements.txt", "requirements-dev.txt")
# The file that marks a kind of project, and its command. Gradle skips tests whose inputs did not change.
_MARKED = (
    ("go.mod", "go test ./..."),
    ("go.work", "go test work"),
    ("Cargo.toml", "cargo test"),
    ("mvnw", "./mvnw -B test"),
    ("pom.xml", "mvn -B test"),
    ("gradlew", "./gradlew cleanTest test --no-build-cache"),
    ("build.gradle*", "gradle cleanTest test --no-build-cache"),
    ("*.sln", "dotnet test"),
    ("*.csproj", "dotnet test"),
    ("mix.exs", "mix test"),
    ("Package.swift", "swift test"),
    (".rspec", "bundle exec rspec"),
    ("Rakefile", "rake test"),
    ("phpunit.xml*", "vendor/bin/phpunit"),
    ("deno.json*", "deno test"),
)


def find_check(root: Path) -> str | None:
    """What the project declares comes before what its layout suggests."""
    declared, recipe = _make(root)
    if declared and not (_MATRIX.match(recipe) or can_start(recipe, root)):
        return declared
    return _package_script(root) or _marked(root) or _python(root) or _bare_node(root) or declared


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


def _marked(root: Path) -> str | None:
    command = next((command for pattern, command in _MARKED if any(root.glob(pattern))), None)
    if command == "cargo test" and re.search(r"(?m)^\[workspace\]", text_of(root / "Cargo.toml")):
        return "cargo test --workspace"
    if command and (root / "pyproject.toml").exists() and (python := _python(root)):  # a native extension
        return python
    if command is None and re.search(r"(?m)^check:(?!=)", text_of(root / "Makefile")) and not _python(root):
        return "make check"
    return command


class _Interpreter(NamedTuple):
    command: str
    has_pytest: bool
    has_project: bool  # the project is installed in it, from this very folder
    pytest_is_elsewhere: bool = False  # the `pytest` on PATH belongs to another Python


def _python(root: Path) -> str | None:
    files = [Path(path).relative_to(root) for path in project_files(root, (".py",))]
    venv = next((name for name in (".venv", "venv", "env") if os.access(root / name / "bin/python", os.X_OK)), None)
    tests = [path for path in files if re.fullmatch(r"test.*\.py|.*_test\.py", path.name) and path.parts[0] != venv]
    configured = _configures_pytest(root)
    if not tests and not configured:
        return None
    python = _interpreter(root, venv)
    if (root / "manage.py").exists() and not configured:
        return f"{python.command} manage.py test"

    if not (configured or python.has_pytest) and _unittest_suffices(root, tests):
        command = f"{python.command} -m unittest{_discovery(root, tests)}"
    elif python.pytest_is_elsewhere:
        command = "pytest"
    else:
        command = f"{python.command} -m pytest"  # through Python, modules in the project's root are found too
    # Without this the tests would import no copy of the project, or one that the agent's edits do not reach.
    needs_path = not python.has_project and any(path.parts[0] == "src" for path in files)
    return f"PYTHONPATH=src {command}" if needs_path else command


def _configures_pytest(root: Path) -> bool:
    return any("pytest" in text_of(root / name) for name in _PYTHON_CONFIGS) or (root / "pytest.ini").exists()


def _interpreter(root: Path, venv: str | None) -> _Interpreter:
    """The project's environment, or else its package manager's, or else the Python on PATH."""
    if venv:
        links = (root / venv).glob("lib/*/*-packages/*.pth")
        return _Interpreter(
            f"{venv}/bin/python",
            has_pytest=any((root / venv).glob("lib/*/site-packages/pytest")),
            has_project=any(str(root.resolve()) in text_of(link) for link in links),
        )
    for lock, manager in _PYTHON_MANAGERS.items():
        if (root / lock).exists() and shutil.which(manager):
            return _Interpreter(f"{manager} run python", has_pytest=False, has_project=True)
    python = "python" if shutil.which("python") else "python3"
    has_pytest = bool(shutil.which("pytest"))
    elsewhere = has_pytest and _folder_of(python) != _folder_of("pytest")
    return _Interpreter(python, has_pytest, has_project=False, pytest_is_elsewhere=elsewhere)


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


def _bare_node(root: Path) -> str | None:
    scripts = (
        path for path in project_files(root, (".js", ".mjs", ".cjs")) if "test" in topics_of(path[len(str(root)) :])
    )
    return "node --test" if any("node:test" in text_of(Path(path)) for path in scripts) else None
