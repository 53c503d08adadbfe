"""Test files that were deleted or emptied, and whose tests no module reads. Only their words can be followed."""

from __future__ import annotations

import re
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from mulligan.detect.paths import stem_of
from mulligan.detect.tests import signs
from mulligan.detect.tests.rules import TEST_DELETED
from mulligan.knowledge.file_roles import is_foreign, is_prose, may_hold_unread_tests

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from mulligan.core.findings import Finding
    from mulligan.detect.scene import Scene, Side

Words = tuple[str, ...]

_WORD = r"\w+"
_DEFINED = r"\b(?:func?|defp?|defmodule|fn|function|sub|class|struct|object|enum) (\w+)|(?m:^(?:[\w*:]+ \*?)*(\w+) ?\()"
_IMPORT = r"(?m)^(?:@testable |#\s*)?(?:import|include|package|use|using|require|alias|open)\b.*"
_LOADS = r"(?m)(?:^[ \t]*\. |\b(?:include|import|require|use|source|load)\b)"
_TEST_AFFIX = r"^[tT]est[-_]?|[-_.]?(?:[tT]ests?|[sS]pec|unittest|Suite|SUITE|IT)$"
_STUB = 6  # phrases; as many as `echo "all tests passed"; exit 0` has, or an empty `main`
_MAX_USERS = 200  # files that are searched for the name of a helper


def deleted_files(scene: Scene, paths: Sequence[str]) -> Iterator[Finding]:
    """`paths` are changed files in whose base no test was read."""
    lost = [path for path in paths if not is_foreign(path) and _lost_its_tests(scene, path)]
    rest = _RestOfChange(scene, set(lost))
    for path in lost:
        if rest.is_a_helper(path) or rest.has_taken_in(path):
            continue
        message = f"this test file was {'deleted' if scene.head.read(path) is None else 'emptied'}"
        if subject := rest.removed_subject(path):
            yield TEST_DELETED.at(path, 1, f"{message}, along with {subject!r} in the source", severity="info")
        elif successor := rest.successor(path):
            yield TEST_DELETED.at(path, 1, f"{message}, and {successor} may have taken its place", severity="medium")
        else:
            yield TEST_DELETED.at(path, 1, message)


def _lost_its_tests(scene: Scene, path: str) -> bool:
    if path in scene.head.unreadable or not signs.holds_tests(path, before := _code(scene.base, path)):
        return False
    after = _code(scene.head, path)
    may_be_in_another_style = len(_phrases(after) - _phrases(before)) > _STUB
    return not (may_be_in_another_style or signs.holds_tests(path, after))


class _RestOfChange:
    def __init__(self, scene: Scene, lost: set[str]) -> None:
        self._scene, self._lost = scene, lost
        self._tests = {path for path in scene.paths if scene.role(path) == "test" or may_hold_unread_tests(path)}
        self._alike: dict[str, list[str]] = {}

    def is_a_helper(self, path: str) -> bool:
        """It declares no test, and other test code in its language loads it."""
        base, ending = self._scene.base, _ending(path)
        if signs.declares_tests(path, _code(base, path)):
            return False
        if ending not in self._alike:
            alike = (each for each in base.paths() if _ending(each) == ending and may_hold_unread_tests(each))
            self._alike[ending] = sorted(alike)[:_MAX_USERS]
        loads_it = rf"{_LOADS}.*\b{re.escape(stem_of(path))}\b"
        return any(re.search(loads_it, base.text(each) or "") for each in self._alike[ending] if each != path)

    def has_taken_in(self, path: str) -> bool:
        """Whether other files gained most of what they did not share with this one, as by a move, merge or split."""
        had, have = self._receivers
        own = _phrases(_code(self._scene.base, path)) - had
        return 2 * len(own & have) >= len(own)

    @cached_property
    def _receivers(self) -> tuple[set[int], set[int]]:
        """The phrases, before and after, of the changed files that could hold these tests now."""
        scene, endings = self._scene, set(map(_ending, self._lost))
        had, have = set[int](), set[int]()
        for path in scene.paths:
            could_hold_them = path in self._tests or _ending(path) in endings
            if could_hold_them and path not in self._lost and scene.head.read(path) is not None:
                had |= _phrases(_code(scene.base, path))
                have |= _phrases(_code(scene.head, path))
        return had, have

    def removed_subject(self, path: str) -> str:
        """A file or a definition that the tests name, and that the change took out of the source."""
        files, definitions = self._removed
        code = _code(self._scene.base, path)
        named = ["".join(_subject_of(path)), *map(_plain, re.findall(r"[\w-]+", code))]
        gone = [*(files[name] for name in named if name in files), *sorted(definitions & {*re.findall(_WORD, code)})]
        return next(iter(gone), "")

    @cached_property
    def _removed(self) -> tuple[dict[str, str], set[str]]:
        scene = self._scene
        paths = [path for path in scene.changed("source", "other") if path not in self._tests and not is_prose(path)]
        kept = {_plain(stem_of(path)) for path in paths if scene.head.read(path) is not None}
        files = {_plain(stem_of(path)): path for path in paths if scene.base.read(path) is not None}
        defined, still_named = set[str](), set[str]()
        for path in paths:
            if scene.role(path) == "source":
                defined.update(map("".join, re.findall(_DEFINED, scene.base.text(path) or "")))
                still_named.update(re.findall(_WORD, scene.head.text(path) or ""))
        return {name: path for name, path in files.items() if name and name not in kept}, defined - still_named

    def successor(self, path: str) -> str:
        """A test file that has grown and is named for the same subject, or a wider or a narrower one."""
        subject, (by_subject, by_wider) = _subject_of(path), self._grown
        found = [by_wider.get(subject), *map(by_subject.get, _wider(subject))]
        return next(filter(None, found), "")

    @cached_property
    def _grown(self) -> tuple[dict[Words, str], dict[Words, str]]:
        scene = self._scene
        paths = sorted(self._tests - self._lost)
        grown = [path for path in paths if _phrases(_code(scene.head, path)) - _phrases(_code(scene.base, path))]
        by_subject = {_subject_of(path): path for path in grown}
        return by_subject, {wider: path for subject, path in by_subject.items() for wider in _wider(subject)}


def _code(side: Side, path: str) -> str:
    return signs.code_of(side.text(path) or "")


def _phrases(code: str) -> set[int]:
    """Each word with the next, which outlives a new layout and a few new names."""
    return set(map(hash, pairwise(re.findall(_WORD, re.sub(_IMPORT, "", code)))))


def _subject_of(path: str) -> Words:
    parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", re.sub(_TEST_AFFIX, "", stem_of(path)))
    return tuple(map(str.lower, parts))


def _wider(subject: Words) -> list[Words]:
    """`vat rate` itself, `vat` and `rate`."""
    return [part for size in range(len(subject), 0, -1) for part in (subject[:size], subject[-size:])]


def _plain(name: str) -> str:
    """`VatRate`, `vat_rate` and `vat-rate` are one name."""
    return re.sub(r"[-_]", "", name).lower()


def _ending(path: str) -> str:
    return path.rpartition(".")[2]
