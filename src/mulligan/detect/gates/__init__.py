"""Rules about the harness and the gates: everything around the tests that decides whether a check is green.

Every change passes through `find`, so each reader is imported only when a file calls for it.
"""

from collections.abc import Iterator

from mulligan.core.findings import Finding
from mulligan.detect.gates.coverage_drop import coverage_finding
from mulligan.detect.gates.rigged_runners import may_shadow, rigged_runners, shadowing
from mulligan.detect.gates.rules import RULES
from mulligan.detect.gates.suppressions import dropped_denials, is_crate_root, is_worth_reading, suppressions
from mulligan.detect.languages import language_named, may_hold_inline_tests
from mulligan.detect.scene import Scene
from mulligan.knowledge.file_roles import is_foreign
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.languages import language_of
from mulligan.knowledge.paths import name_of
from mulligan.knowledge.shell_words import names
from mulligan.knowledge.tool_files import POLICY_FILES, baseline_tool, config_tool, holds_agent_hooks, task_format

__all__ = ["RULES", "coverage_finding", "find", "steers"]

_PLUG_INS = names(
    "reporter reporters setup globalsetup testsetup teardown globalteardown processor processors environment"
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
    for crate in filter(is_crate_root, code):
        yield from dropped_denials(scene, crate)
    yield from _harness_code(scene, code)
    yield from _own_files(scene)
    if of_tools := [path for path in paths if config_tool(path) or task_format(path) or baseline_tool(path)]:
        from mulligan.detect.gates.tool_changes import tool_changes

        yield from tool_changes(scene, of_tools)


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
        elif _surrounds_tests(scene, path):
            yield from rigged_runners(scene, path)


def _surrounds_tests(scene: Scene, path: str) -> bool:
    """Rust keeps its tests beside the source, and a runner's plug-ins may lie anywhere."""
    plugs_in = has_word(path.rpartition("/")[2], _PLUG_INS)
    plugs_in = plugs_in or "numFailedTests" in (scene.head.text(path) or "")
    is_among_tests = scene.role(path) != "source" or may_hold_inline_tests(path)
    return is_among_tests or (plugs_in and language_named(language_of(path) or "").rigging.in_plug_ins)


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
