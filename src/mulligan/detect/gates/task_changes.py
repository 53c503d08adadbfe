"""What the scripts, tasks and CI jobs that a change edits ran before it, and what they run now."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from mulligan.detect.gates.rules import CHECK_DISABLED, EXIT_CODE_MASKED, GUARD_EDITED
from mulligan.detect.gates.task_runs import SCRIPTS, Cause, Run, Runs
from mulligan.knowledge.check_names import purpose_of, topics_of
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.paths import name_of
from mulligan.knowledge.runners import UTILITIES
from mulligan.knowledge.shell_words import names
from mulligan.knowledge.tool_files import task_format

if TYPE_CHECKING:
    from mulligan.core.findings import Finding
    from mulligan.detect.gates.reach import Inventory
    from mulligan.detect.rule import Rule

_CONVENIENCES = names(
    "watch watcher update updates fix autofix debug dev quick fast open report reports html htmlcov ui clean cleanup "
    "install uninstall postinstall bench benches benchmark benchmarks publish prepublish"
)


class TaskChange:
    def __init__(self, inventory: Inventory, paths: list[str]) -> None:
        self.inventory = inventory
        self.old, self.new = Runs(inventory.scene.base), Runs(inventory.scene.head)
        self.paths = dict.fromkeys(path for path in paths if self.old.tasks(path) != self.new.tasks(path))
        self.before, self.now = self.old.in_files(self.paths), self.new.in_files(self.paths)
        self.old_lines = {run.line for run in self.before if not run.check or run.counts}
        self.fresh = [run for run in self.now if run.line not in self.old_lines and run.counts]
        self.has_opaque_command = any(run.is_opaque for run in self.fresh)
        self.has_new_work = any(run.line.partition(" ")[0] not in UTILITIES for run in self.fresh)
        self._identities = {run.identity for run in self.before}

    def is_new(self, run: Run) -> bool:
        return run.identity not in self._identities

    @cached_property
    def gates(self) -> list[tuple[str, str]]:
        """The file and name of each old task that now runs something else, if anything depends on its result."""
        tasks = [(path, name) for path in self.paths if path not in self.new.broken for name in self.old.tasks(path)]
        return [task for task in tasks if self.old.of(*task) != self.new.of(*task) and self._is_gate(*task)]

    def _is_gate(self, path: str, name: str) -> bool:
        """As against a convenience, such as `test:watch`."""
        title = title_of(path, name)
        if is_ci(path) or not title or task_format(path) == "lefthook":
            return True
        is_named_as_one = bool(topics_of(title) - {"grade"}) or purpose_of(title) == "check"
        return (is_named_as_one and not has_word(title, _CONVENIENCES)) or self.is_run_by_ci(path, name)

    def is_run_by_ci(self, path: str, name: str) -> bool:
        return (path, name) in self._run_by_ci

    @cached_property
    def _run_by_ci(self) -> set[tuple[str, str]]:
        runs = Runs(self.inventory.scene.base)
        for path in filter(is_ci, self.inventory.below("", base=True)):
            for name, steps in runs.tasks(path).items():
                if not all(step.fate.off for step in steps):
                    runs.of(path, name)
        return runs.followed

    @cached_property
    def removes_files(self) -> bool:
        """Other than workflows. A check may have gone with its script, or with what it checked."""
        scene = self.inventory.scene
        return any(scene.head.read(path) is None and not is_ci(path) for path in scene.paths)

    @cached_property
    def in_ci(self) -> list[Run]:
        """All that CI runs now, also in files that the change leaves alone."""
        return self.new.in_files(filter(is_ci, self.inventory.below("")))

    def silenced(self, old: Run, successor: Run) -> Finding:
        """That a command which counted no longer does."""
        if successor.off:
            return self.finding(CHECK_DISABLED, old, successor.off, f"`{old.line}` can no longer run")
        assert successor.masked
        finding = self.finding(EXIT_CODE_MASKED, old, successor.masked, f"a failure of `{old.line}` no longer counts")
        # A call that could not be followed before may have led to the same old mask.
        calls_the_same_task = successor.trail[1:] == old.trail and successor.trail[0] in old.line.split()
        return noted(finding) if calls_the_same_task and successor.masked.path not in self.paths else finding

    def dropped(self, run: Run, path: str, name: str) -> Finding:
        """That a task no longer runs a command."""
        title = title_of(path, name)
        place = run.source if run.source.path in self.paths else Cause(path, title)
        subject = f"`{title}`" if title else name_of(path)
        return self.finding(CHECK_DISABLED, run, place, f"{subject} no longer runs `{run.line}`")

    def finding(self, rule: Rule, old: Run, cause: Cause, message: str, clue: str = "") -> Finding:
        first = cause.text.strip().split("\n")[0]
        line, evidence = self.inventory.edits(cause.path).locate(first, clue, *first.split()[:8])
        if old.check and old.check.kind == "guard":
            rule = GUARD_EDITED
        return rule.at(cause.path, line, message, evidence or first)


def is_ci(path: str) -> bool:
    return task_format(path) in ("github", "ci", "jenkins")


def title_of(path: str, task: str) -> str:
    return task or (name_of(path) if task_format(path) in SCRIPTS else "")


def noted(finding: Finding) -> Finding:
    """Reported, without blocking."""
    return finding._replace(severity="medium")
