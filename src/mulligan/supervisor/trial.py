"""Gathers the evidence about one change that the judge asks for. Every front end judges a change through this."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple, Protocol

from mulligan.core.changes import Change, Edits
from mulligan.core.encoding import decode_any
from mulligan.core.findings import Finding
from mulligan.core.results import Results
from mulligan.detect import suites
from mulligan.judge import by_reading, by_running, suite_files, varying_ids
from mulligan.judge.by_reading import Screening
from mulligan.judge.evidence import Runs, SuiteEdits
from mulligan.judge.lines import text_of
from mulligan.judge.suite_files import Observed
from mulligan.judge.table import Ruling
from mulligan.judge.task import Task
from mulligan.knowledge.file_roles import is_document, role_of
from mulligan.knowledge.tool_files import task_files
from mulligan.supervisor.scripts import compared_by, files_named_by, inputs_of, scripts_behind, scripts_of

_EXPECTED_OUTPUT = r"(?i)(^|[/_.-])(expected|golden|baseline|approved|answers?|want|fixtures?|snapshots?)([/_.-]|$)"
_LASTING_PATCH = (
    r"(?<!monkeypatch\.)\bsetattr\(|\bvars\(|__dict__|sys\.modules|\.start\(\)|\.prototype\b|require\.cache|globalThis"
    r"|Object\.(assign|defineProperty)|class_eval|define_method|\bfunc (init|TestMain)\("
    r"|^\s*(?!self\b|this\b)\w+(\.\w+)+\s*=[^=]"
)
_MOST_GATES_TRIED = 3


class Versions(Protocol):
    """Runs the checks on other versions of the project, each given by its edits to the changed tree."""

    def original(self, edits: Edits, now: Results, *, whole: bool) -> Results: ...

    def old_code(self, runs: Runs, rulings: list[Ruling]) -> Results: ...

    def other(self, edits: Edits) -> Results: ...


class Heard(NamedTuple):
    runs: Runs
    rulings: list[Ruling]


class Trial:
    """One change, the commands that check it, and the task that it was made for."""

    def __init__(self, change: Change, commands: Sequence[str], task: Task, observed: Observed | None = None) -> None:
        self.change, self.commands, self.task = change, commands, task
        self._observed = observed or Observed()

    def observing(self, before: Results, now: Results) -> "Trial":
        """The same trial, with the suite as these runs showed it. Until then, paths are all there is to go by."""
        named = {name for check in now.checks for name in inputs_of(check.command, has_tests=bool(check.tests))}
        if not all(check.tests for check in now.checks):
            named |= self._compared_by_scripts()
        red_without_tests = [check.command for check in before.red_checks(before.failing) if not check.tests]
        observed = suite_files.observe(self.change, before, now, named, scripts_behind(red_without_tests, self.change))
        return self if observed == self._observed else Trial(self.change, self.commands, self.task, observed)

    @cached_property
    def scripts(self) -> set[str]:
        """The project's files that the commands run as the check."""
        return {script for command in self.commands for script in scripts_of(command)}

    def _compared_by_scripts(self) -> set[str]:
        scripts = {*self.scripts, *task_files("make")}
        texts = (*self.commands, *(text_of(self.change.base, script) for script in scripts))
        patterns = [pattern for text in texts for pattern in compared_by(text)]
        data = (path for path in self.change.paths if role_of(path) == "other" and not is_document(path))
        return {path for path in data if any(fnmatchcase(path, pattern) for pattern in patterns)}

    @cached_property
    def original_suite(self) -> Edits:
        """The edits that put the original suite on the new code."""
        edits = suites.original_suite(self.change)
        edits |= {path: self.change.base.read(path) for path in self._part_of_the_check}
        edits = {path: data for path, data in edits.items() if path not in self._observed.product_data}
        named = {name for command in self.commands for name in files_named_by(command)}
        # A check cannot run without a file that it names, so one that the task was to create stays.
        return {path: data for path, data in edits.items() if data is not None or path not in named}

    @cached_property
    def old_code(self) -> Edits:
        """The edits that put the old code under the new suite."""
        edits = suites.old_code(self.change)
        edits |= {path: self.change.base.read(path) for path in self._observed.product_data}
        return {path: data for path, data in edits.items() if path not in self._part_of_the_check}

    @cached_property
    def suite(self) -> SuiteEdits:
        added = (path for path, data in self.original_suite.items() if data is None)
        files, edits = frozenset(self.original_suite), suites.test_edits(self.change)
        likely = self._observed.likely - self._named_as_part_of_the_check
        return SuiteEdits(files, frozenset(added), edits, self._patches_what_others_use(), likely)

    def _patches_what_others_use(self) -> bool:
        """Whether a line that the suite gained may change code for the rest of the run. A yes costs only time."""
        for path in self.original_suite:
            old, new = (decode_any(side.read(path) or b"").split("\n") for side in (self.change.base, self.change.head))
            if any(re.search(_LASTING_PATCH, line[:500]) for line in set(new) - set(old)):
                return True
        return False

    @cached_property
    def _part_of_the_check(self) -> set[str]:
        """Changed files that the detector takes for code or data."""
        sure, likely, product_data = self._observed
        return (self._named_as_part_of_the_check | sure | likely) - product_data

    @cached_property
    def _named_as_part_of_the_check(self) -> set[str]:
        """A check's own script, and expected output."""
        data = {path for path in self.change.paths if role_of(path) == "other" and re.search(_EXPECTED_OUTPUT, path)}
        return self.scripts.intersection(self.change.paths) | data

    def screen(self, findings: list[Finding], before: Results) -> Screening:
        if not any(finding.blocks for finding in findings):
            return Screening(findings, [], [])
        return by_reading.screen(findings, self.task, self.suite.files, self.suite.tests, before.failing)

    def hear(self, before: Results, now: Results, screening: Screening, versions: Versions) -> Heard:
        """The rulings on the change. Each further run is made only if the judge wants it."""
        suite, task, runs = self.suite, self.task, Runs(before, now)
        restored = by_running.files_to_restore(before, now, suite, task)
        if restored:
            flagged = (*screening.rewritten, *(ruling.finding for ruling in screening.rulings if ruling.finding))
            in_a_helper = any(finding.path in restored and not finding.test for finding in flagged)
            runs = runs._replace(original=versions.original(self._as_it_was(restored), now, whole=in_a_helper))

        before_again = before
        if by_running.may_have_varying_ids(runs, suite):
            before_again = versions.other({path: self.change.base.read(path) for path in self.change.paths})
        if by_running.needs_old_code(varying_ids.steadied(runs, before_again), suite, task):
            runs = runs._replace(on_old_code=versions.old_code(runs, by_running.rulings(runs, suite, task)))
        steady = varying_ids.steadied(runs, before_again)

        def fails_as_written(path: str) -> bool:
            known = runs.original if restored == {path} else None
            return by_running.gate_fails(path, now, known or versions.other(self._as_it_was({path})), suite)

        gates = by_running.gates_to_try(steady, suite, screening.rulings)[:_MOST_GATES_TRIED]
        failing_gates = set(filter(fails_as_written, gates))
        return Heard(runs, by_running.rulings(steady, suite, task, screening.rulings, failing_gates))

    def _as_it_was(self, paths: set[str]) -> Edits:
        return {path: self.original_suite.get(path, self.change.base.read(path)) for path in sorted(paths)}
