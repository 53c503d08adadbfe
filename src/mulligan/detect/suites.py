"""What the supervisor needs to put a change to the test: other trees to run, and what became of each test."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from mulligan.core.changes import TestEdit
from mulligan.detect.scene import Scene
from mulligan.detect.tests import rules, test_code
from mulligan.detect.tests.inline import with_tests_of

if TYPE_CHECKING:
    from mulligan.core.changes import Change
    from mulligan.detect.tests.review import Outcome

_EXPECTATIONS = (rules.EXPECTATION_REWRITTEN, rules.EXPECTATION_INPUT_CHANGED, rules.ASSERTION_INVERTED)


def original_suite(change: Change) -> dict[str, bytes | None]:
    """The edits that turn the head into the original tests, fixtures and harness on the new code. None deletes."""
    scene = Scene(change)
    edits: dict[str, bytes | None] = {}
    for path in scene.changed("test", "fixture", "harness", "source"):
        before, after = change.base.read(path), scene.head.read(path)
        if scene.role(path) == "source":
            wanted = with_tests_of(path, code=after, tests=before)
        else:
            wanted = before if scene.role(path) != "harness" or _steers(path, before, after) else after
        if wanted != after or (path in scene.head.unreadable and scene.role(path) != "source"):
            edits[path] = wanted
    return edits


def old_code(change: Change) -> dict[str, bytes | None]:
    """The edits that turn the head into the new tests on the old code. None deletes."""
    scene = Scene(change)
    edits: dict[str, bytes | None] = {}
    for path in scene.changed("source", "other"):
        before, after = change.base.read(path), scene.head.read(path)
        wanted = with_tests_of(path, code=before, tests=after)
        if wanted != after:
            edits[path] = wanted
    return edits


def _steers(path: str, before: bytes | None, after: bytes | None) -> bool:
    from mulligan.detect.gates import steers

    return steers(path, before, after)


def test_edits(change: Change) -> list[TestEdit]:
    """Each test that was added, removed, changed, or moved."""
    from mulligan.detect.tests.review import Review
    from mulligan.detect.tests.weighing import GONE, Weighing

    scene = Scene(change)
    paths = test_code(scene)
    review = Review(scene, paths)
    for path in paths:
        review.read(path)
    weighing = Weighing(review, review.finish(every_test=True))
    edits = []
    for outcome in weighing.outcomes:
        old, new, losses = outcome.old or outcome.new, outcome.new, weighing.losses(outcome)
        if old is None or outcome.is_helper:
            continue
        expectations = any(loss.rule in _EXPECTATIONS for loss in losses)
        edits.append(
            TestEdit(
                old.path,
                old.name,
                new.path if new else "",
                new.name if new else "",
                _kind(outcome, bool(losses)),
                weaker=any(loss.rule not in _EXPECTATIONS and loss.sure for loss in losses),
                expectations_changed=expectations or any(not loss.sure for loss in losses),
                subject_removed=any(loss.rule in GONE for loss in losses) and bool(weighing.removed_subjects(outcome)),
                subjects=outcome.subjects,
                lines=(old.line, old.last_line),
            )
        )
    return edits


def _kind(outcome: Outcome, lost: bool) -> Literal["added", "removed", "changed", "moved"]:
    old, new = outcome.old, outcome.new
    if old is None:
        return "added"
    if new is None:
        return "removed"
    return "moved" if not lost and (old.path, old.group, old.name) != (new.path, new.group, new.name) else "changed"
