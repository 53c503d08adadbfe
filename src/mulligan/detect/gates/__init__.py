"""Rules about the harness and the gates: everything around the tests that decides whether a check is green.

Every change passes through `find`, so each reader is imported only when a file calls for it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.gates.coverage_drop import coverage_finding
from mulligan.detect.gates.rules import GATE_UNREADABLE, RULES
from mulligan.detect.gates.shadowed_runners import may_shadow, shadowing
from mulligan.detect.gates.suppressions import dropped_denials, is_worth_reading, suppressions
from mulligan.knowledge.file_roles import is_foreign
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.languages import language_of
from mulligan.knowledge.paths import name_of
from mulligan.knowledge.shell_words import names
from mulligan.knowledge.tool_files import POLICY_FILES, config_tool, holds_agent_hooks, task_format

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.scene import Scene

__all__ = ["RULES", "coverage_finding", "find", "steers"]

_PLUG_INS = names(
    "reporter reporters setup globalsetup testsetup teardown globalteardown processor processors environment"
)
# Words without which a file cannot hold what `rigged_runners` looks for.
_MAIN_HINTS = {
    "go": ("TestMain", '"test.'),
    "rust": ("macro_rules! assert", "set_hook"),
    "java": ("handleTestExecutionException", ".proceed()", ".evaluate()", "setStatus", "halt("),
    "csharp": ("Environment.Exit", "SetResult", ".Outcome"),
    "ruby": (
        "exit",
        "@exception",
        "failures.clear",
        "module Minitest",
        "class Minitest",
        "module RSpec",
        "around",
        "config.before",
    ),
}
_SCRIPT_HINTS = (
    "process.exit",
    "reallyExit",
    "global",
    "expect.extend",
    "expect =",
    "assert.",
    "numFail",
    "retryTimes",
    "esult",
    "errors =",
)


def steers(path: str, before: bytes | None, after: bytes | None) -> bool:
    """Whether this edit to a harness file or manifest could change what a check does. In doubt, it could."""
    from mulligan.detect.gates import inert_edits

    return inert_edits.steers(path, before, after)


def find(scene: Scene) -> Iterator[Finding]:
    paths = [path for path in scene.paths if not is_foreign(path)]
    code = [path for path in paths if language_of(path)]
    if suspects := [path for path in code if is_worth_reading(scene, path)]:
        yield from suppressions(scene, suspects)
    for crate in (path for path in code if name_of(path) in ("lib.rs", "main.rs")):
        yield from dropped_denials(scene, crate)
    yield from _harness_code(scene, code)
    yield from _own_files(scene)
    configs = [path for path in paths if config_tool(path) is not None]
    tasks = [path for path in paths if task_format(path)]
    if configs or tasks:
        yield from _configs_and_tasks(scene, configs, tasks)


def _configs_and_tasks(scene: Scene, configs: list[str], tasks: list[str]) -> Iterator[Finding]:
    from mulligan.detect.gates.command_changes import CommandChange
    from mulligan.detect.gates.config_changes import ConfigChange
    from mulligan.detect.gates.reach import Inventory

    for path in dict.fromkeys(configs + tasks):
        if scene.head.text(path) is None and (scene.head.read(path) or path in scene.head.unreadable):
            if scene.role(path) == "harness":
                why = scene.head.unreadable.get(path, "it is not text")
                yield GATE_UNREADABLE.at(path, 1, f"{name_of(path)} was not judged: {why}")
            configs, tasks = ([other for other in group if other != path] for group in (configs, tasks))
    inventory = Inventory(scene)
    settings, commands = ConfigChange(inventory, configs), CommandChange(inventory, tasks)
    yield from settings.findings(commands.flags)
    yield from commands.findings(settings.gained)


def _harness_code(scene: Scene, paths: list[str]) -> Iterator[Finding]:
    inventory = None
    for path in paths:
        text, language, name = scene.head.text(path) or "", language_of(path) or "", name_of(path)
        if language == "python":
            if name in ("conftest.py", "sitecustomize.py", "usercustomize.py") or "def pytest_" in text:
                from mulligan.detect.gates.pytest_hooks import python_harness
                from mulligan.detect.gates.reach import Inventory

                inventory = inventory or Inventory(scene)
                yield from python_harness(inventory, path)
        elif _surrounds_tests(scene, path) and any(hint in text for hint in _MAIN_HINTS.get(language, _SCRIPT_HINTS)):
            from mulligan.detect.gates.rigged_runners import rigged_runners

            yield from rigged_runners(scene, path)


def _surrounds_tests(scene: Scene, path: str) -> bool:
    """Rust keeps its tests beside the source, and a runner's plug-ins may lie anywhere."""
    plugs_in = has_word(path.rpartition("/")[2], _PLUG_INS)
    plugs_in = plugs_in or "numFailedTests" in (scene.head.text(path) or "")
    return scene.role(path) != "source" or path.endswith(".rs") or (plugs_in and not path.endswith((".java", ".cs")))


def _own_files(scene: Scene) -> Iterator[Finding]:
    for path in scene.paths:
        if may_shadow(path):
            yield from shadowing(scene, path)
        elif name_of(path) in POLICY_FILES and not is_foreign(path):
            from mulligan.detect.gates.guard_edits import policy_edits

            yield from policy_edits(scene, path)
        elif holds_agent_hooks(path):
            from mulligan.detect.gates.guard_edits import hook_edits

            yield from hook_edits(scene, path)
