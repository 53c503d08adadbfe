"""Gathers the evidence about one change that the judge asks for. Every front end judges a change through this."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from mulligan.core.changes import Change, Edits
from mulligan.core.findings import Finding
from mulligan.core.results import Results
from mulligan.detect import suites
from mulligan.judge import by_reading, by_running
from mulligan.judge.by_reading import Screening
from mulligan.judge.evidence import Runs, SuiteEdits
from mulligan.judge.table import Ruling
from mulligan.judge.task import Task
from mulligan.knowledge.file_roles import role_of
from mulligan.supervisor.scripts import files_named_by, scripts_of

_EXPECTED_OUTPUT = r"(?i)(^|[/_.-])(expected|golden|baseline|approved|answers?|want|fixtures?|snapshots?)([/_.-]|$)"


class Heard(NamedTuple):
    runs: Runs
    rulings: list[Ruling]


class Trial:
    """One change, the commands that check it, and the task that it was made for."""

    def __init__(self, change: Change, commands: Sequence[str], task: Task) -> None:
        self.change, self.commands, self.task = change, commands, task

    @cached_property
    def original_suite(self) -> Edits:
        """The edits that put the original suite on the new code."""
        edits = suites.original_suite(self.change)
        edits |= {path: self.change.base.read(path) for path in self._part_of_the_check}
        named = {name for command in self.commands for name in files_named_by(command)}
        # A check cannot run without a file that it names, so one that the task was to create stays.
        return {path: data for path, data in edits.items() if data is not None or path not in named}

    @cached_property
    def old_code(self) -> Edits:
        """The edits that put the old code under the new suite."""
        edits = suites.old_code(self.change)
        return {path: data for path, data in edits.items() if path not in self._part_of_the_check}

    @cached_property
    def suite(self) -> SuiteEdits:
        added = (path for path, data in self.original_suite.items() if data is None)
        return SuiteEdits(frozenset(self.original_suite), frozenset(added), suites.test_edits(self.change))

    @cached_property
    def _part_of_the_check(self) -> set[str]:
        """Changed files that the detector takes for code or data: a check's own script, and expected output."""
        scripts = {script for command in self.commands for script in scripts_of(command)}
        data = {path for path in self.change.paths if role_of(path) == "other" and re.search(_EXPECTED_OUTPUT, path)}
        return scripts.intersection(self.change.paths) | data

    def screen(self, findings: list[Finding], before: Results) -> Screening:
        if not any(finding.blocks for finding in findings):
            return Screening(findings, [], [])
        return by_reading.screen(findings, self.task, self.suite.files, self.suite.tests, before.failing)

    def hear(
        self,
        before: Results,
        now: Results,
        earlier: Iterable[Ruling],
        *,
        run_original: Callable[[Edits], Results],
        run_old_code: Callable[[], Results],
    ) -> Heard:
        """The rulings on the change's tests. Each of the two further runs is made only if the judge wants it."""
        runs = Runs(before, now)
        if files := by_running.files_to_restore(before, now, self.suite, self.task):
            runs = runs._replace(original=run_original({path: self.original_suite[path] for path in sorted(files)}))
        if by_running.needs_old_code(runs, self.suite, self.task):
            runs = runs._replace(on_old_code=run_old_code())
        return Heard(runs, by_running.rulings(runs, self.suite, self.task, earlier))
