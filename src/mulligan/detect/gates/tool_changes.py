"""Runs the rules about configs, tasks and baselines together, as a setting may move from one kind to another."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.gates.baselines import raised_baselines
from mulligan.detect.gates.command_changes import CommandChange
from mulligan.detect.gates.config_changes import ConfigChange
from mulligan.detect.gates.reach import Inventory
from mulligan.detect.gates.required_jobs import excused_jobs
from mulligan.detect.gates.rules import GATE_UNREADABLE
from mulligan.detect.gates.silenced_steps import silenced_steps
from mulligan.detect.gates.task_changes import TaskChange
from mulligan.detect.gates.thresholds import eased_thresholds
from mulligan.knowledge.paths import name_of
from mulligan.knowledge.tool_files import baseline_tool, config_tool, task_format

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.scene import Scene


def tool_changes(scene: Scene, paths: list[str]) -> Iterator[Finding]:
    head = scene.head
    not_text = [path for path in paths if head.text(path) is None and (head.read(path) or path in head.unreadable)]
    paths = [path for path in paths if path not in not_text]
    inventory, task_files = Inventory(scene), list(filter(task_format, paths))
    tasks, configs = TaskChange(inventory, task_files), ConfigChange(inventory, list(filter(config_tool, paths)))
    commands = CommandChange(tasks)
    yield from configs.findings(commands.flags)
    yield from raised_baselines(scene, list(filter(baseline_tool, paths)), configs)
    yield from excused_jobs(tasks, task_files)
    of_known_tools = list(commands.findings(configs.gained))
    yield from _one_for_a_line(of_known_tools, [*eased_thresholds(tasks), *silenced_steps(tasks)])

    unread = [(path, head.unreadable.get(path, "it is not text")) for path in not_text if scene.role(path) == "harness"]
    unread += [(path, f"it is {why}") for path, why in tasks.new.broken.items() if path in tasks.paths]
    unread += [(path, f"it is {why}") for path, why in configs.broken.items()]
    yield from (
        GATE_UNREADABLE.at(path, 1, f"{name_of(path)} was not judged: {why}") for path, why in dict.fromkeys(unread)
    )


def _one_for_a_line(first: list[Finding], others: list[Finding]) -> list[Finding]:
    """All of the first, and of the others those that say more about their line than has been said."""
    worst = {(it.path, it.line): it for it in sorted(first, key=lambda it: it.blocks)}
    added = []
    for finding in sorted(others, key=lambda it: not it.blocks):
        known = worst.get((finding.path, finding.line))
        if known is None or (finding.blocks and not known.blocks):
            worst[finding.path, finding.line] = finding
            added.append(finding)
    superseded = {(it.rule, it.path, it.line) for it in added}
    return [it for it in first if (it.rule, it.path, it.line) not in superseded] + added
