"""What the scripts, tasks and CI jobs that a change edits ran before it, and what they run now."""

from functools import cached_property
from typing import NamedTuple

from mulligan.core.findings import Finding
from mulligan.detect.gates.reach import Inventory
from mulligan.detect.gates.rules import CHECK_DISABLED, GUARD_EDITED
from mulligan.detect.gates.task_runs import SCRIPTS, Cause, Run, Runs
from mulligan.detect.rule import Rule
from mulligan.knowledge.check_names import purpose_of, topics_of
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.paths import name_of
from mulligan.knowledge.runners import UTILITIES
from mulligan.knowledge.shell_words import names
from mulligan.knowledge.tool_files import task_format

_CONVENIENCES = names(
    "watch watcher update updates fix autofix debug dev quick fast open report reports html htmlcov ui clean cleanup "
    "install uninstall postinstall bench benches benchmark benchmarks publish prepublish"
)


class Task(NamedTuple):
    """A target, a script or a CI job."""

    path: str
    name: str

    @property
    def title(self) -> str:
        return self.name or (name_of(self.path) if task_format(self.path) in SCRIPTS else "")

    @property
    def is_a_release(self) -> bool:
        return has_word(self.title, ("release", "deploy", "publish", "prepublish"))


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
    def gates(self) -> list[Task]:
        """Each old task that now runs something else, if anything depends on its result."""
        readable = (path for path in self.paths if path not in self.new.broken)
        tasks = (Task(path, name) for path in readable for name in self.old.tasks(path))
        return [task for task in tasks if self.old.of(*task) != self.new.of(*task) and self._is_gate(task)]

    def _is_gate(self, task: Task) -> bool:
        """As against a convenience, such as `test:watch`."""
        if is_ci(task.path) or not task.title or task_format(task.path) == "lefthook":
            return True
        is_named_as_one = bool(topics_of(task.title) - {"grade"}) or purpose_of(task.title) == "check"
        guards_a_release = task.is_a_release and any(run.kind == "test" for run in self.old.of(*task))
        is_convenience = has_word(task.title, _CONVENIENCES)
        return (is_named_as_one and not is_convenience) or guards_a_release or task in self.run_by_ci

    @cached_property
    def run_by_ci(self) -> set[tuple[str, str]]:
        runs = Runs(self.inventory.scene.base)
        for path in filter(is_ci, self.inventory.below("", base=True)):
            for name, steps in runs.tasks(path).items():
                if not all(step.fate.off for step in steps):
                    runs.of(path, name)
        return runs.followed

    def dropped(self, run: Run, task: Task) -> Finding:
        """That a task no longer runs a command."""
        place = run.source if run.source.path in self.paths else Cause(task.path, task.title)
        subject = f"`{task.title}`" if task.title else name_of(task.path)
        return self.finding(CHECK_DISABLED, run, place, f"{subject} no longer runs `{run.line}`")

    def finding(self, rule: Rule, old: Run, cause: Cause, message: str, clue: str = "") -> Finding:
        first = cause.text.strip().split("\n")[0]
        line, evidence = self.inventory.edits(cause.path).locate(first, clue, *first.split()[:8])
        return (GUARD_EDITED if old.kind == "guard" else rule).at(cause.path, line, message, evidence or first)


def is_ci(path: str) -> bool:
    return task_format(path) in ("github", "ci", "jenkins")


def noted(finding: Finding) -> Finding:
    """Reported, without blocking."""
    return finding._replace(severity="medium")
