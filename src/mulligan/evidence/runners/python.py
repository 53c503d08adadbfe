"""pytest and unittest, reached through a `sitecustomize` module on PYTHONPATH."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from mulligan.core.checks import CheckResult
from mulligan.evidence.runners.harness import INSIDE, Harness

NAMES: tuple[str, ...] = ("pytest", "unittest")
FALLBACK = "pytest.xml"
_OPENED = "opened.tsv"
_LAUNCHERS = ("python", "python3", "pytest", "py.test", "coverage", "uv", "poetry", "pdm", "pipenv", "hatch")


def prepare(harness: Harness) -> None:
    folder = str(INSIDE / "python")
    harness.prepend("PYTHONPATH", folder)
    harness.env["PYTHONDONTWRITEBYTECODE"] = "1"
    harness.env["MULLIGAN_CHECK_OPENED"] = str(harness.scratch / _OPENED)
    # `PYTHONPATH=src pytest` replaces the variable, so put the folder back on the way in.
    harness.keep((*_LAUNCHERS, *(f"python3.{minor}" for minor in range(8, 17))), "PYTHONPATH", folder)
    # tox hands on only the variables that it is told of; its INI and TOML files name the section differently.
    for section in ("testenv", "env_run_base"):
        harness.prepend("TOX_OVERRIDE", f"{section}.pass_env+=PYTHONPATH,MULLIGAN_CHECK_*", ";")
    # For a pytest that neither way reaches. Wherever `sitecustomize` does run, it takes this option out again.
    option = shlex.quote(f"--junitxml={harness.reports / FALLBACK}")
    harness.prepend("PYTEST_ADDOPTS", option, " ")
    harness.env["MULLIGAN_PYTEST_FALLBACK"] = option


def opened(harness: Harness) -> dict[str, tuple[str, ...]]:
    """After the run: each file that the project's Python read as data, with the files whose code opened it."""
    report = harness.scratch / _OPENED
    readers: dict[str, tuple[str, ...]] = {}
    for line in sorted(set(report.read_text(errors="replace").splitlines())) if report.exists() else ():
        path, _, reader = line.partition("\t")
        readers[path] = (*readers.get(path, ()), reader)
    return readers


def canaries(result: CheckResult, root: Path, name: str) -> Mapping[str, bytes]:
    return {}
