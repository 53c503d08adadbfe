"""Makes sure that a task's checks test its own worktree. An editable install or a linked package points elsewhere."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mulligan.core.changes import Edits
from mulligan.core.checks import CheckResult, Selection
from mulligan.core.errors import EnvironmentBlocked
from mulligan.supervisor.checker import Experiment, InPlace

_INSIDE = Path(__file__).resolve().parent / "inside"
_PYTHON_CURE = (
    'Cure: install the project in each worktree, as in setup = "python -m venv .venv && .venv/bin/pip install -e ." '
    'with verify = ".venv/bin/python -m pytest", or put its code first, as in verify = "PYTHONPATH=src pytest"'
)


class Isolated(NamedTuple):
    """A checker that refuses the results of checks which loaded the project from outside the worktree."""

    in_place: InPlace
    worktree: Callable[[], Path]
    report: Path

    def check(
        self, commands: Sequence[str], edits: Edits | None = None, only: Selection | None = None
    ) -> list[CheckResult]:
        plain = self.in_place.launcher
        watched = plain._replace(environment=lambda: _watching(plain.environment(), self.worktree(), self.report))
        results = self.in_place._replace(launcher=watched).check(commands, edits, only)
        _refuse_strays(self.report)
        return results

    def experiment(self, commands: Sequence[str], terms: Experiment, only: Selection | None) -> list[CheckResult]:
        return self.in_place.experiment(commands, terms, only)

    def probe(self, result: CheckResult) -> str:
        return self.in_place.probe(result)


def _watching(env: Mapping[str, str], tree: Path, report: Path) -> dict[str, str]:
    """The environment in which each Python tells `report` if it loaded the project from somewhere else.

    What is installed does not settle it: the current folder, or a runner's own settings, may come first in the search.
    """
    return {
        **env,
        "PYTHONPATH": os.pathsep.join(filter(None, [str(_INSIDE), env.get("PYTHONPATH")])),
        "MULLIGAN_CHECK_STRAYS": str(report),
        "MULLIGAN_CHECK_TREE": str(tree),
    }


def _refuse_strays(report: Path) -> None:
    if report.exists():
        path = report.read_text(errors="replace").partition("\n")[0]
        report.unlink()
        problem = f"the checks load {path} and not this task's copy of it, as an editable install or PYTHONPATH asks"
        raise EnvironmentBlocked(f"{problem}. {_PYTHON_CURE}")


def refuse_linked_packages(root: Path, tree: Path) -> None:
    """A borrowed `node_modules` links the project's own packages to the checkout that it was installed in."""
    for modules in {root / "node_modules", tree / "node_modules"}:
        for package in (*modules.glob("[!.@]*"), *modules.glob("@*/*")):
            target = Path(os.path.realpath(package))
            if target.is_relative_to(tree) or "node_modules" in target.parts:
                continue
            checkout = next((folder for folder in target.parents if (folder / ".git").exists()), None)
            if checkout and (tree / target.relative_to(checkout)).exists():
                raise EnvironmentBlocked(
                    f"the package {package.relative_to(modules)} is linked to {target}, so the checks would not load "
                    'this task\'s copy of it. Cure: install the packages in each worktree, as in setup = "npm ci"'
                )
