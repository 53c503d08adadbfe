"""Makes sure that a task's checks test its own worktree. An editable install or a linked package points elsewhere."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mulligan.batch.relocation import Relocation
from mulligan.core.changes import Edits
from mulligan.core.checks import CheckResult, Selection
from mulligan.core.errors import EnvironmentBlocked
from mulligan.evidence.files import text_of
from mulligan.evidence.ownership import is_manifest
from mulligan.git import users_git
from mulligan.supervisor.checker import Experiment, InPlace
from mulligan.supervisor.run import Run

_INSIDE = Path(__file__).resolve().parent / "inside"
_OWN_CODE = "own-code-first"  # a key of the journal


class Isolated(NamedTuple):
    """A checker that takes no results from checks which loaded the project from outside the worktree.

    It puts the worktree's copy first in Python's search and runs them again, and refuses if that is no cure.
    """

    in_place: InPlace
    run: Run
    worktree: Callable[[], Path]

    def check(
        self, commands: Sequence[str], edits: Edits | None = None, only: Selection | None = None
    ) -> list[CheckResult]:
        plain, report = self.in_place.launcher, self.run.folder / "strays"
        watched = plain._replace(environment=lambda: _watching(plain.environment(), self.worktree(), report))
        while True:
            results = self.in_place._replace(launcher=watched).check(commands, edits, only)
            if not report.exists():
                return results
            self._put_own_code_first(report)

    def _put_own_code_first(self, report: Path) -> None:
        strays = dict(line.split("\0") for line in os.fsdecode(report.read_bytes()).splitlines())
        report.unlink()
        known = self.run.recall(_OWN_CODE, list[str]) or []
        if not (new := sorted(set(strays.values()).difference(known))):
            raise EnvironmentBlocked(
                f"the checks load {min(strays)} and not the worktree's copy of it, even with that first in PYTHONPATH. "
                "Cure: have the tests find the code by a relative path, or run without a worktree"
            )
        self.run.say(f"the checks loaded {min(strays)}, so the worktree's copy now comes first in PYTHONPATH")
        self.run.keep(_OWN_CODE, [*known, *new])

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


def with_own_code_first(env: dict[str, str], run: Run) -> dict[str, str]:
    """For the agent too, whose own test runs would load the same code."""
    folders = [*(run.recall(_OWN_CODE, list[str]) or ()), *filter(None, [env.get("PYTHONPATH")])]
    return env | {"PYTHONPATH": os.pathsep.join(folders)} if folders else env


def refuse_path_dependencies(checkout: Path, tree: Path) -> None:
    """As a `replace` in `go.mod`, or a `path` in `Cargo.toml`, that gives the checkout's full path."""
    relocation = Relocation(checkout, tree)
    for path in filter(is_manifest, users_git(tree).text("ls-files", "-z").split("\0")):
        if relocation.is_named_in(text_of(tree / path)):
            raise EnvironmentBlocked(
                f"{path} names {checkout}, so the checks would load your checkout's code and not the worktree's. "
                "Cure: make that path relative, and commit it"
            )


def refuse_linked_packages(root: Path, tree: Path) -> None:
    """A `node_modules` that `setup` links to has the project's own packages from the checkout that it is in."""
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
