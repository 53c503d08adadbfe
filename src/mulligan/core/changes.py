"""Two versions of a project, as the detector sees them. Paths are relative to the root, with forward slashes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol


class Tree(Protocol):
    def paths(self) -> Iterable[str]: ...

    def read(self, path: str) -> bytes | None:
        """The file's bytes, or None if there is no such file. Raises OSError if it is there and cannot be read."""


class Change(NamedTuple):
    base: Tree
    head: Tree
    paths: Sequence[str]  # those that were added, removed or edited


class MemoryTree:
    """Files held in memory, over another tree if one is given. None removes a file."""

    def __init__(self, files: Mapping[str, bytes | None], under: Tree | None = None) -> None:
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


def edited(base: Tree, edits: Mapping[str, bytes | None]) -> Change:
    """The change that these edits would make."""
    return Change(base, MemoryTree(edits, base), sorted(edits))
