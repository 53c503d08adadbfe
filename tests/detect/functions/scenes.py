from textwrap import dedent

from mulligan.core.changes import MemoryTree, edited
from mulligan.detect.scene import Scene


def scene_of(before, after):
    """Text is dedented, bytes stay as they are, and None deletes."""

    def saved(files):
        return {path: dedent(data).encode() if isinstance(data, str) else data for path, data in files.items()}

    return Scene(edited(MemoryTree(saved(before)), saved(after)))
