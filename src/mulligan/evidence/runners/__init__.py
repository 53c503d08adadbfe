"""A module for each test runner. The half that runs within the check's own processes is in `inside/`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from mulligan.core.checks import CheckResult
from mulligan.evidence.runners import cargo, ctest, go, node, phpunit, python, ruby
from mulligan.evidence.runners.harness import Harness


class Runner(Protocol):
    NAMES: tuple[str, ...]  # as they appear in `CheckResult.runners`

    def prepare(self, harness: Harness) -> None:
        """Arrange for the runner to report, should the check start it."""

    def canaries(self, result: CheckResult, root: Path, name: str) -> Mapping[str, bytes]:
        """Test files with added tests that must fail, their names holding `name`. Empty if all ride in the run."""


RUNNERS: tuple[Runner, ...] = (python, node, go, cargo, ruby, phpunit, ctest)
