"""Code that decides a test run's result: TestMain, set-up files, reporters, exit hooks. Each language knows its own."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mulligan.detect.gates.rules import RESULTS_RIGGED, RUNNER_LOOSENED, TESTS_DESELECTED
from mulligan.detect.languages import language_for
from mulligan.detect.syntax.parsing import line_of
from mulligan.knowledge.paths import folder_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.scene import Scene

_RULES = {"forges": RESULTS_RIGGED, "retries": RUNNER_LOOSENED, "deselects": TESTS_DESELECTED}


def rigged_runners(scene: Scene, path: str) -> Iterator[Finding]:
    language, text = language_for(path), scene.head.text(path) or ""
    if language is None or not any(word in text for word in language.rigging.words):
        return
    root, old = scene.head.tree(path), scene.base.tree(path)
    known = {sign.message for sign in language.rigging.find(old)} if old else set()
    for sign in language.rigging.find(root) if root else ():
        if sign.message not in known and (not sign.needs_old_tests or _had_tests(scene, folder_of(path))):
            yield _RULES[sign.effect].at(path, line_of(sign.node), sign.message, sign.node.text())


def _had_tests(scene: Scene, folder: str) -> bool:
    return any(folder_of(path) == folder and scene.role(path) == "test" for path in scene.base.paths())
