"""Names that differ only in case or in how accents are composed. On some disks, such as a Mac's, they are one name."""

import os
from collections import Counter
from collections.abc import Iterable
from unicodedata import normalize

from mulligan.workspace import disk
from mulligan.workspace.manifest import folders_above, split


class Respellings:
    """Of the paths that one restore touches. A disk that tells the spellings apart is left as it is."""

    def __init__(self, root: str, paths: Iterable[str]) -> None:
        self._root = root
        places = {place for path in paths for place in _with_its_folders(path)}
        spellings = Counter(map(_folded, places))
        self._twins = {place for place in places if spellings[_folded(place)] > 1}

    def is_not_listed(self, path: str) -> bool:
        """Then whatever opens under this path is its twin, or the system's memory of that."""
        twins = map(split, self._twins.intersection(_with_its_folders(path)))
        return any(name not in disk.names_in(f"{self._root}/{parent}") for parent, name in twins)

    def rename_folders(self, wanted: Iterable[str]) -> None:
        """A folder that holds unsaved files outlasts the deletions, and would keep its other spelling."""
        for folder in sorted(self._twins.intersection(above[:-1] for path in wanted for above in folders_above(path))):
            if other := self._listed_instead(folder):
                os.rename(f"{self._root}/{other}", f"{self._root}/{folder}")

    def _listed_instead(self, place: str) -> str:
        parent, name = split(place)
        names = disk.names_in(f"{self._root}/{parent}")
        if name in names or not os.path.lexists(f"{self._root}/{place}"):
            return ""
        return next((parent + other for other in names if _folded(other) == _folded(name)), "")


def _with_its_folders(path: str) -> list[str]:
    return [path, *(folder[:-1] for folder in folders_above(path))]


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()
