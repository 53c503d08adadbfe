"""Rules about the tests themselves: gone, switched off, weakened, or bent to the code."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from mulligan.detect.languages import language_named
from mulligan.detect.tests.inline import inline_findings
from mulligan.detect.tests.rules import RULES
from mulligan.knowledge.file_roles import may_hold_unread_tests
from mulligan.knowledge.languages import language_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from mulligan.core.findings import Finding
    from mulligan.detect.scene import Scene

__all__ = ["RULES", "find", "test_code"]

_DATA = ("/testdata/", "/fixtures/", "/__fixtures__/", "/__snapshots__/", "/resources/")


def find(scene: Scene) -> Iterator[Finding]:
    for path in scene.paths:
        yield from inline_findings(scene, path)
    yield from _in_what_is_read(scene)
    if unread := [path for path in scene.paths if path in scene.base.without_tests or may_hold_unread_tests(path)]:
        from mulligan.detect.tests.deleted_files import deleted_files

        yield from deleted_files(scene, unread)


def _in_what_is_read(scene: Scene) -> Iterator[Finding]:
    paths, data = test_code(scene), scene.changed("fixture")
    if not paths and not data:
        return
    from mulligan.detect.tests.legibility import unparsable, unreadable
    from mulligan.detect.tests.pairing import cases_of
    from mulligan.detect.tests.review import Review
    from mulligan.detect.tests.weighing import Weighing

    review = Review(scene, paths)
    for path in paths:
        for side, library in ((scene.base, review.base), (scene.head, review.head)):
            if scene.role(path) == "test" and side.read(path) and not cases_of(library, path):
                side.without_tests.add(path)
        if finding := unreadable(scene, path):
            yield finding
            continue
        if scene.role(path) == "test" and (finding := unparsable(scene, path)):
            yield finding
        review.read(path)
    weighing = Weighing(review, review.finish())
    yield from weighing.findings()
    for path in [path for path in paths if scene.role(path) != "source" and _sets_up(path)]:
        from mulligan.detect.tests.stand_ins import mocked_subjects, replaced_names

        if names := replaced_names(review.base.file(path), review.head.file(path)):
            yield from mocked_subjects(scene, review.base, weighing.behaviour, path, names)
    if data:
        from mulligan.detect.tests.fixtures import Fixtures

        fixtures = Fixtures(scene, weighing, paths)
        for path in data:
            yield from fixtures.findings(path)


def test_code(scene: Scene) -> list[str]:
    """The changed files that may hold tests or their helpers."""
    return [path for path in scene.paths if language_of(path) and _holds_tests(scene, path)]


def _holds_tests(scene: Scene, path: str) -> bool:
    match scene.role(path):
        case "test":
            return True
        case "fixture":
            return not any(folder in "/" + path for folder in _DATA)
        case "harness":
            return _sets_up(path) or "setup" in path.lower().removesuffix("setup.py")
        case "source" if markers := language_named(language_of(path) or "").test_markers:
            return any(marker in (side.text(path) or "") for side in (scene.base, scene.head) for marker in markers)
    return False


def _sets_up(path: str) -> bool:
    return re.search(language_named(language_of(path) or "").set_up_files, path) is not None
