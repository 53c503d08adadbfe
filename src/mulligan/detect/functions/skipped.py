"""New tests that are switched off from the start."""

from collections.abc import Iterable

from mulligan.core.changes import TestEdit
from mulligan.detect.scene import Scene
from mulligan.detect.tests.files import Library
from mulligan.detect.tests.folding import truth
from mulligan.detect.tests.pairing import entries_of


def born_skipped(scene: Scene, edits: Iterable[TestEdit]) -> list[TestEdit]:
    """A skip under a condition is honest: the test runs on some other machine."""
    added = {(edit.path, edit.name, edit.lines[0]): edit for edit in edits if edit.kind == "added"}
    paths = sorted({path for path, _, _ in added})
    library = Library(scene, scene.head, paths)
    return [
        added[place]
        for path in paths
        for entry in entries_of(library, path)
        if (place := (path, entry.name, entry.line)) in added
        and any(guard.kind == "skip" and truth(guard.condition) for guard in entry.read(library).switches)
    ]
