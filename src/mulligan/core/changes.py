"""Two versions of a project, as the detector sees them. Paths are relative to the root, with forward slashes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

Edits = Mapping[str, bytes | None]  # new contents by path; None deletes


class Tree(Protocol):
    def paths(self) -> Iterable[str]: ...

    def read(self, path: str) -> bytes | None:
        """The file's bytes, or None if there is no such file. Raises OSError if it is there and cannot be read."""


class Change(NamedTuple):
    base: Tree
    head: Tree
    paths: Sequence[str]  # those that were added, removed or edited


class TestEdit(NamedTuple):
    """What a change did to one test. An added test has the same path and name on both sides."""

    path: str
    name: str
    new_path: str  # empty, like the new name, for a test that was removed
    new_name: str
    kind: Literal["added", "removed", "changed", "moved"]
    weaker: bool  # a removed test is not, if its checks live on in other tests
    expectations_changed: bool
    subject_removed: bool
    subjects: tuple[str, ...]  # the names in the code that it exercises
    lines: tuple[int, int] = (0, 0)  # its first and last, before the change

    @property
    def went_with_subject(self) -> bool:
        return self.kind == "removed" and self.subject_removed


class MemoryTree:
    """Files held in memory, over another tree if one is given. None removes a file."""

    def __init__(self, files: Edits, under: Tree | None = None) -> None:
        self._files = files
        self._under = under

    def paths(self) -> Iterable[str]:
        yield from (path for path, data in self._files.items() if data is not None)
        if self._under is not None:
            yield from (path for path in self._under.paths() if path not in self._files)

    def read(self, path: str) -> bytes | None:
        if path in self._files or self._under is None:
            return self._files.get(path)
        return self._under.read(path)


def edited(base: Tree, edits: Edits) -> Change:
    """The change that these edits would make."""
    return Change(base, MemoryTree(edits, base), sorted(edits))
