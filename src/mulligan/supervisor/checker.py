"""The two ways to run checks on a version of the project: in the workspace itself, and in a scratch copy."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from mulligan import evidence
from mulligan.core.changes import Edits, MemoryTree, Tree
from mulligan.core.checks import CheckResult, Selection
from mulligan.evidence.check import Enough
from mulligan.redact import unseal
from mulligan.supervisor.scratch import scratch_copy

Overlay = Callable[[Edits], AbstractContextManager[None]]


class Experiment(NamedTuple):
    """How a probe wants the checks run. Whatever the tests write meanwhile is no part of the project."""

    edits: Edits
    variables: Mapping[str, str]  # added to the environment
    deadline: float  # by the monotonic clock


class RunsChecks(Protocol):
    def check(
        self, commands: Sequence[str], edits: Edits | None = None, only: Selection | None = None
    ) -> list[CheckResult]:
        """Run checks on the tree as it is, or as it would be with these edits."""


class Checker(RunsChecks, Protocol):
    def experiment(self, commands: Sequence[str], terms: Experiment, only: Selection | None) -> list[CheckResult]:
        """As `check`, and it leaves no trace. A check that meets the deadline has timed out."""

    def probe(self, result: CheckResult) -> str:
        """What keeps the runner of this green check from failing, if anything does."""


class Launcher(NamedTuple):
    """Starts checks. The environment and the time limit are asked for anew for each one."""

    environment: Callable[[], Mapping[str, str]]
    timeout: Callable[[], float]
    notes: Path | None = None  # where running processes are noted, in case Mulligan dies
    should_stop: Callable[[], bool] | None = None
    logs: Path | None = None  # where the output of a red check is saved
    line_for: Callable[[str], str] = unseal  # from a command as it is stored to the line that the shell gets
    enough: Enough | None = None

    def check(self, commands: Sequence[str], folder: Path, only: Selection | None = None) -> list[CheckResult]:
        return [replace(self._run(command, folder, only), command=command) for command in commands]

    def under(self, terms: Experiment) -> "Launcher":
        return self._replace(
            environment=lambda: {**self.environment(), **terms.variables},
            timeout=lambda: max(min(self.timeout(), terms.deadline - time.monotonic()), 0.01),
            logs=None,
        )

    def _run(self, command: str, folder: Path, only: Selection | None) -> CheckResult:
        return evidence.run_check(
            self.line_for(command),
            folder,
            timeout=self.timeout(),
            env=self.environment(),
            notes=self.notes,
            should_stop=self.should_stop,
            only=only,
            logs=None if only else self.logs,
            enough=self.enough,
        )

    def probe(self, result: CheckResult, folder: Path, overlay: Overlay) -> str:
        return evidence.probe_runner(
            replace(result, command=self.line_for(result.command)),
            folder,
            overlay,
            timeout=self.timeout(),
            env=self.environment(),
            notes=self.notes,
            should_stop=self.should_stop,
        )


class InPlace(NamedTuple):
    """Lays the edits over the workspace for as long as the checks run. Only there is its own code sure to be loaded."""

    root: Path
    launcher: Launcher
    overlay: Overlay
    traceless_overlay: Overlay

    def check(
        self, commands: Sequence[str], edits: Edits | None = None, only: Selection | None = None
    ) -> list[CheckResult]:
        if not edits:
            return self.launcher.check(commands, self.root, only)
        with self.overlay(edits):
            return self.launcher.check(commands, self.root, only)

    def experiment(self, commands: Sequence[str], terms: Experiment, only: Selection | None) -> list[CheckResult]:
        with self.traceless_overlay(terms.edits):
            return self.launcher.under(terms).check(commands, self.root, only)

    def probe(self, result: CheckResult) -> str:
        return self.launcher.probe(result, self.root, self.overlay)


class InCopy(NamedTuple):
    """Never writes to the workspace, so that editors, watchers and other agents see none of the edits."""

    root: Path
    launcher: Launcher
    tree: Tree  # the version of the project that is copied
    extras: Iterable[str]  # what the copy borrows from `root`, as for `scratch_copy`
    folder: str = "."  # below the root, where the commands run

    def check(
        self, commands: Sequence[str], edits: Edits | None = None, only: Selection | None = None
    ) -> list[CheckResult]:
        with self._copy(edits or {}) as (folder, launcher):
            return launcher.check(commands, folder, only)

    def experiment(self, commands: Sequence[str], terms: Experiment, only: Selection | None) -> list[CheckResult]:
        return self._replace(launcher=self.launcher.under(terms)).check(commands, terms.edits, only)

    def probe(self, result: CheckResult) -> str:
        with self._copy({}) as (folder, launcher):

            @contextmanager
            def write(canaries: Edits) -> Iterator[None]:
                for path, data in canaries.items():
                    (folder / path).write_bytes(data or b"")
                yield

            return launcher.probe(result, folder, write)

    @contextmanager
    def _copy(self, edits: Edits) -> Iterator[tuple[Path, Launcher]]:
        extras = [path for path in self.extras if path not in edits]
        environment = self.launcher.environment()
        with scratch_copy(MemoryTree(edits, self.tree), self.root, extras, environment, edited=edits) as copy:

            def line_for(command: str) -> str:
                """A command that names the real tree would run its code, and write into it."""
                real_root = rf"(?<![\w/.-]){re.escape(str(self.root))}(?![\w.-])"
                return re.sub(real_root, lambda _: str(copy.root), self.launcher.line_for(command))

            folder = copy.root / self.folder
            folder.mkdir(parents=True, exist_ok=True)
            yield folder, self.launcher._replace(environment=lambda: copy.env, line_for=line_for)
