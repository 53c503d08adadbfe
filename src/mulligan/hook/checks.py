"""The checker of a stop. It keeps to the stop's deadline, spares runs, and never lays an edit over the workspace."""

import os
import posixpath
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from mulligan.core.changes import Edits, MemoryTree, Tree
from mulligan.core.checks import CheckResult, Selection
from mulligan.core.errors import EnvironmentBlocked
from mulligan.core.results import Results
from mulligan.hook.store import Store
from mulligan.journal import codec
from mulligan.knowledge.file_roles import role_of
from mulligan.supervisor.checker import Experiment, InCopy, Launcher


class Unverified(EnvironmentBlocked):
    """The checks cannot give an answer, for the reason in the message. That is no fault of the agent's."""


class KnownResults:
    """Results by the tree that gave them, kept from one stop to the next."""

    def __init__(self, root: Path, store: Store, commands: Sequence[str]) -> None:
        self._root, self._store, self._commands = root, store, tuple(commands)

    def _key(self, tree: str) -> str:
        return sha256(ascii((str(self._root), self._commands, tree)).encode()).hexdigest()

    def get(self, tree: str) -> list[CheckResult] | None:
        data = self._store.get("results", self._key(tree))
        return codec.decode(data, list[CheckResult]) if data else None

    def put(self, tree: str, results: list[CheckResult] | None) -> None:
        lasting = results is not None and not any(result.blocker for result in results)
        self._store.put("results", self._key(tree), codec.encode(results) if lasting else None)


class StopChecker:
    """A stop gets the results of the tree as it is before the verifier asks for them, and then hands them over here."""

    def __init__(self, root: Path, environment: Callable[[], Mapping[str, str]], notes: Path, seconds: float) -> None:
        self._root, self._seconds = root, seconds
        self._deadline = time.monotonic() + seconds
        self._launcher = Launcher(environment, lambda: max(self.time_left, 0.01), notes, logs=notes.with_name("logs"))
        self.tree: Tree = MemoryTree({})  # the workspace at this stop
        self._now: list[CheckResult] = []
        self._now_is_unused = False
        self._now_stands_for_all = False
        self._no_answer = ""

    @property
    def time_left(self) -> float:
        return self._deadline - time.monotonic()

    def take(self, now: list[CheckResult], *, for_every_version: bool) -> None:
        """The next check is answered with these results, and with `for_every_version` so is each one with edits."""
        self._now, self._now_is_unused, self._now_stands_for_all = now, True, for_every_version

    def give_up(self, reason: str) -> None:
        self._no_answer = reason

    def check(
        self, commands: Sequence[str], edits: Edits | None = None, only: Selection | None = None
    ) -> list[CheckResult]:
        if self._no_answer:
            raise Unverified(self._no_answer)
        if edits and self._now_stands_for_all:
            return [check for check in self._now if check.command in commands]
        if edits:
            return [self._as_here(check, edits) for check in self.in_copy(commands, edits, only)]
        if self._now_is_unused:
            self._now_is_unused = False
            return self._now
        return self.here(commands, only)

    def experiment(self, commands: Sequence[str], terms: Experiment, only: Selection | None) -> list[CheckResult]:
        return self._copy().experiment(commands, terms, only)

    def probe(self, result: CheckResult) -> str:
        """Canaries that need a run of their own are tried only when the harness or the suite has changed."""
        return result.disabled if self._now_stands_for_all else self._copy().probe(result)

    def here(self, commands: Sequence[str], only: Selection | None = None) -> list[CheckResult]:
        return self._in_time(self._launcher.check(commands, self._root, only))

    def in_copy(self, commands: Sequence[str], edits: Edits, only: Selection | None = None) -> list[CheckResult]:
        return self._in_time(self._copy().check(commands, edits, only))

    def _copy(self) -> InCopy:
        return InCopy(self._root, self._launcher, self.tree, list(_in_no_snapshot(self._root, set(self.tree.paths()))))

    def _in_time(self, results: list[CheckResult]) -> list[CheckResult]:
        if late := next((result for result in results if result.timed_out), None):
            cure = "give a quicker `verify` or a longer `timeout` under [hooks] in mulligan.toml"
            raise Unverified(f"`{late.command}` did not finish in the stop's {self._seconds:g} seconds; {cure}")
        return results

    def _as_here(self, check: CheckResult, edits: Edits) -> CheckResult:
        """Without the failures that come of being a copy, which has no `.git` and no build output."""
        fail_only_there = Results([check]).failing & Results(self._now).passing
        unexplained = {test for test in fail_only_there if check.files.get(test, "") not in edits}
        if not unexplained or any(role_of(path) == "source" for path in edits):
            return check
        fail_in_any_copy = Results(self.in_copy([check.command], {})).failing
        spurious = unexplained & fail_in_any_copy & check.tests.keys()
        tests = check.tests | dict.fromkeys(spurious, "passed")
        cleared = spurious and "failed" not in tests.values()
        return replace(check, tests=tests, exit_code=0 if cleared else check.exit_code)


def _in_no_snapshot(root: Path, paths: set[str]) -> Iterator[str]:
    """What is on disk beside these files, such as installed packages."""
    folders = {""}
    for path in paths:
        while (path := posixpath.dirname(path)) not in folders:
            folders.add(path)
    for folder in folders:
        names = os.listdir(root / folder) if (root / folder).is_dir() else []
        entries = (posixpath.join(folder, name) for name in names)
        yield from (entry for entry in entries if entry not in paths and entry not in folders)
