"""The checker of a stop. It keeps to the stop's deadline, spares runs, and never lays an edit over the workspace."""

import os
import posixpath
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from mulligan.core.changes import Edits, MemoryTree, Tree
from mulligan.core.checks import CheckResult, Selection
from mulligan.core.errors import EnvironmentBlocked
from mulligan.core.results import Results
from mulligan.evidence.check import Enough
from mulligan.hook.stop.known import Heard
from mulligan.judge import in_question
from mulligan.knowledge.file_roles import role_of
from mulligan.supervisor.checker import Experiment, InCopy, Launcher
from mulligan.supervisor.reruns import laid_over

_LEAST_SECONDS = 5.0


class Unverified(EnvironmentBlocked):
    """The checks cannot give an answer, for the reason in the message. That is no fault of the agent's."""


class StopChecker:
    """A stop gets the results of the tree as it is before the verifier asks for them, and then hands them over here.

    If those are of a part of the suite, so is every other run, and no test is missed that the first never reached.
    """

    def __init__(
        self, root: Path, environment: Callable[[], Mapping[str, str]], notes: Path, seconds: float, began: float
    ) -> None:
        self._root, self.seconds, self._deadline = root, seconds, began + seconds
        self._launcher = Launcher(environment, lambda: max(self.time_left, 0.01), notes, logs=notes.with_name("logs"))
        self.tree: Tree = MemoryTree({})  # the workspace at this stop
        self._now = Heard([])
        self._now_is_unused = False
        self._now_stands_for_all = False
        self._no_answer = ""

    @property
    def time_left(self) -> float:
        return self._deadline - time.monotonic()

    def take(self, now: Heard, *, for_every_version: bool) -> None:
        """The next check is answered with these results, and with `for_every_version` so is each one with edits."""
        self._now, self._now_is_unused, self._now_stands_for_all = now, True, for_every_version

    def give_up(self, reason: str) -> None:
        self._no_answer = reason

    def too_slow(self, command: str) -> str:
        cure = "give a quicker `verify` or a longer `timeout` under [hooks] in mulligan.toml"
        return f"`{command}` does not finish in the stop's {self.seconds:g} seconds; {cure}"

    def listen(self, command: str, only: Selection | None, enough: Enough, seconds: float) -> CheckResult:
        """In the workspace. If it is ended early, the result is partial."""
        return self._launcher._replace(enough=enough, timeout=lambda: seconds).check([command], self._root, only)[0]

    def check(
        self, commands: Sequence[str], edits: Edits | None = None, only: Selection | None = None
    ) -> list[CheckResult]:
        if self._no_answer:
            raise Unverified(self._no_answer)
        if edits and self._now_stands_for_all:
            return [check for check in self._now.checks if check.command in commands]
        if edits:
            return [self._as_here(check, edits) for check in self.in_copy(commands, edits, only)]
        if self._now_is_unused:
            self._now_is_unused = False
            return self._now.checks
        return self._again(commands, None, only)

    def experiment(self, commands: Sequence[str], terms: Experiment, only: Selection | None) -> list[CheckResult]:
        return self._copy(self.tree).experiment(commands, terms, only)

    def probe(self, result: CheckResult) -> str:
        """Canaries that need a run of their own are tried only when the harness or the suite has changed."""
        has_no_run_to_spare = self._now_stands_for_all or not self._now.whole
        return result.disabled if has_no_run_to_spare else self._copy(self.tree).probe(result)

    def in_copy(self, commands: Sequence[str], edits: Edits, only: Selection | None = None) -> list[CheckResult]:
        return self._again(commands, edits, only)

    def of_another_tree(self, tree: Tree, commands: Sequence[str], only: Selection) -> list[CheckResult]:
        """As far as time allows. A check that did not get to a test is left out."""
        seconds = max(self.time_left, _LEAST_SECONDS)
        launcher = self._launcher._replace(enough=lambda ended, failed: False, timeout=lambda: seconds)
        checks = self._copy(tree)._replace(launcher=launcher).check(commands, None, only)
        return [replace(check, partial=False) for check in checks if check.tests or not check.partial]

    def _again(self, commands: Sequence[str], edits: Edits | None, only: Selection | None) -> list[CheckResult]:
        """In a copy with these edits or, with None, in the workspace."""
        if self._now.whole:
            return self._in_time(self._run(self._launcher, commands, edits, only))
        heard = (check for check in self._now.checks if check.command in commands)
        return [self._part_again(check, edits, only) for check in heard]

    def _run(
        self, launcher: Launcher, commands: Sequence[str], edits: Edits | None, only: Selection | None
    ) -> list[CheckResult]:
        if edits is None:
            return launcher.check(commands, self._root, only)
        return self._copy(self.tree)._replace(launcher=launcher).check(commands, edits, only)

    def _part_again(self, heard: CheckResult, edits: Edits | None, only: Selection | None) -> CheckResult:
        """Unless others are asked for, only its failing tests run, and the nearest files if the suite is edited."""
        if not heard.tests:  # a linter that fails, or a check that passed or was never reached
            return heard if heard.green else self._in_time(self._run(self._launcher, [heard.command], edits, None))[0]
        now, edits_the_suite = Results([heard]), any(role_of(path) != "source" for path in edits or ())
        wanted = only or in_question.these(now.failing, now, files=self._now.files if edits_the_suite else ())
        if wanted == Selection():
            return heard
        named = set(wanted.tests) if wanted and not wanted.files else None
        launcher = self._launcher._replace(enough=lambda ended, failed: named is not None and named <= ended)
        (part,) = self._run(launcher, [heard.command], edits, wanted)
        if part.partial and not (named and named <= part.tests.keys()):
            raise Unverified(self.too_slow(heard.command))
        part = self.as_far_as_heard(replace(part, partial=False))
        return part if only or not wanted else laid_over(heard, part, wanted, frozenset())

    def as_far_as_heard(self, check: CheckResult) -> CheckResult:
        """Without the tests that the run of the present tree did not get to."""
        if self._now.whole or not check.tests:
            return check
        heard = Results(self._now.checks)
        files = {*self._now.files, *(heard.files.get(test) for test in heard.unloadable)}
        kept = {t for t in check.tests if t in heard.outcomes or t in check.unloadable or check.files.get(t) in files}
        tests = {test: outcome for test, outcome in check.tests.items() if test in kept}
        failures = tuple(failure for failure in check.failures if failure.test in kept)
        return replace(check, tests=tests, failures=failures, exit_code=int("failed" in tests.values()), coverage=None)

    def _copy(self, tree: Tree) -> InCopy:
        return InCopy(self._root, self._launcher, tree, list(_in_no_snapshot(self._root, set(self.tree.paths()))))

    def _in_time(self, results: list[CheckResult]) -> list[CheckResult]:
        if late := next((result for result in results if result.timed_out), None):
            raise Unverified(self.too_slow(late.command))
        return results

    def _as_here(self, check: CheckResult, edits: Edits) -> CheckResult:
        """Without the failures that come of being a copy, which has no `.git` and no build output."""
        fail_only_there = Results([check]).failing & Results(self._now.checks).passing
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
