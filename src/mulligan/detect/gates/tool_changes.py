"""Runs the rules about configs, tasks and baselines together, as a setting may move from one kind to another."""

from collections.abc import Iterator

from mulligan.core.findings import Finding
from mulligan.detect.gates.baselines import raised_baselines
from mulligan.detect.gates.command_changes import CommandChange
from mulligan.detect.gates.config_changes import ConfigChange
from mulligan.detect.gates.known_tools import KnownTools
from mulligan.detect.gates.reach import Inventory
from mulligan.detect.gates.required_jobs import excused_jobs
from mulligan.detect.gates.rules import GATE_UNREADABLE
from mulligan.detect.gates.strictness import Settings
from mulligan.detect.gates.successors import Places
from mulligan.detect.gates.task_changes import TaskChange
from mulligan.detect.gates.thresholds import eased_variables
from mulligan.detect.scene import Scene
from mulligan.knowledge.paths import name_of
from mulligan.knowledge.tool_files import baseline_tool, config_tool, task_format

# One figure under three names: in coverage.py's config, as its flag, and as pytest's.
_COVERAGE_FLOOR = (("coverage", "report.failunder"), ("coverage", "failunder"), ("pytest", "covfailunder"))


def tool_changes(scene: Scene, paths: list[str]) -> Iterator[Finding]:
    head = scene.head
    not_text = [path for path in paths if head.text(path) is None and (head.read(path) or path in head.unreadable)]
    paths = [path for path in paths if path not in not_text]
    inventory, task_files = Inventory(scene), list(filter(task_format, paths))
    tasks, configs = TaskChange(inventory, task_files), ConfigChange(inventory, list(filter(config_tool, paths)))
    flags: dict[str, Settings] = {}  # by tool: those of commands that are new
    for run in tasks.fresh:
        flags.setdefault(run.tool, {}).update(run.settings)
    yield from configs.findings(_with_the_floor_shared(flags))
    yield from raised_baselines(scene, list(filter(baseline_tool, paths)), configs)
    yield from excused_jobs(tasks, task_files)

    places = Places(tasks)
    commands = CommandChange(tasks, places, KnownTools(tasks, places, _with_the_floor_shared(configs.gained)))
    of_variables = {(it.path, it.line): it for it in eased_variables(tasks)}
    yield from of_variables.values()
    yield from (it for it in commands.findings() if (it.path, it.line) not in of_variables)

    unread = {path: head.unreadable.get(path, "it is not text") for path in not_text if scene.role(path) == "harness"}
    cut_short = (tasks.old.cut_short | tasks.new.cut_short) & tasks.paths.keys()
    unread |= dict.fromkeys(cut_short, "it is too long or too deep to be followed to its end")
    unread |= {path: f"it is {why}" for path, why in tasks.new.broken.items() if path in tasks.paths}
    unread |= {path: f"it is {why}" for path, why in configs.broken.items()}
    yield from (GATE_UNREADABLE.at(path, 1, f"{name_of(path)} was not judged: {why}") for path, why in unread.items())


def _with_the_floor_shared(by_tool: dict[str, Settings]) -> dict[str, Settings]:
    shared = dict(by_tool)
    if floor := next(filter(None, (by_tool.get(tool, {}).get(key) for tool, key in _COVERAGE_FLOOR)), None):
        for tool, key in _COVERAGE_FLOOR:
            shared[tool] = shared.get(tool, {}) | {key: floor}
    return shared
