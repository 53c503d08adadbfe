"""Finds the tests that exercise a piece of code, whether or not the change touched them."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from mulligan.detect.scene import Recent
from mulligan.detect.source.edits import read_module
from mulligan.detect.source.examples import Example, TestFile, data_example
from mulligan.detect.source.project import Project
from mulligan.knowledge.languages import grammar_of

if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from mulligan.detect.scene import Scene

# Bounds on one search, so that a name which every test mentions costs no more than a rare one.
_MAX_FILES = 12
_MAX_TESTS = 250
_MAX_DATA = 300_000
_FILES_A_WORD = 200


class Suite:
    """The project's tests. Nothing is listed or read until the first question."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.project = Project(scene)
        self._changed = frozenset(scene.paths)
        self._files: Recent[list[TestFile]] = Recent(500_000)

    @cached_property
    def paths(self) -> list[str]:
        """Tests, their helpers and their data. Rust source files count, for they may hold tests."""
        found = dict.fromkeys([*self._scene.head.paths(), *self._scene.paths])
        return [path for path in found if self.is_part(path) or path.endswith(".rs")]

    def is_part(self, path: str) -> bool:
        return self._scene.role(path) in ("test", "fixture") or path.endswith("conftest.py")

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in filter(self.is_part, self.paths):
            found.setdefault(path.rpartition("/")[2], []).append(path)
        return found

    def named(self, ending: str) -> list[str]:
        """The files of the suite that a path written in code may mean."""
        ending = re.sub(r"^(\.{0,2}/)+", "/", "/" + ending)
        return [path for path in self._by_name.get(ending.rpartition("/")[2], ()) if f"/{path}".endswith(ending)]

    def inside(self, folder: str) -> list[str]:
        """The first file of the suite under a folder, or matching a pattern, that is written in code."""
        folder = "/" + re.sub(r"^(\.{0,2}/)+|/?[^/]*[*{%].*$", "", folder).strip("/") + "/"
        return next(([path] for path in self.paths if folder in f"/{path}" and self.is_part(path)), [])

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path in self.paths:
            text = self._scene.head.text(path) or ""
            if path in self._changed:
                text += "\n" + (self._scene.base.text(path) or "")
            if not self.is_part(path):
                text = inline_tests(text)
            if grammar_of(path) or len(text) < _MAX_DATA:
                for word in words_in(text):
                    holders = index.setdefault(word, [])
                    if len(holders) < _FILES_A_WORD:
                        holders.append(path)
        return index

    @cached_property
    def _changed_words(self) -> set[str]:
        """The words on the lines that the change added to tests and documents, or took from them."""
        found: set[str] = set()
        for path in self._scene.paths:
            if self.is_part(path) or path.lower().endswith((".md", ".rst", ".txt", ".adoc", ".rs")):
                texts = [side.text(path) or "" for side in (self._scene.base, self._scene.head)]
                if path.endswith(".rs") and not self.is_part(path):
                    texts = [text.partition("#[cfg(test)]")[2] for text in texts]
                before, after = (Counter(text.split("\n")) for text in texts)
                found |= words_in("\n".join((before - after) + (after - before)))
        return found

    def follows(self, *names: str) -> bool:
        """Whether tests or documents changed along with the code, in lines with one of these names if any are given."""
        return any(name in self._changed_words for name in names) if names else bool(self._changed_words)

    def mentions(self, name: str) -> bool:
        return name.rstrip("?!") in self._index

    def examples(self, function: str, names: Collection[str], clues: Collection[str], near: str) -> list[Example]:
        """What the tests give to a function and expect of it.

        `names` are those of the code that leads to it. `clues` are literals in it, and find the tests that
        reach it from afar.
        """
        words = {name.rstrip("?!") for name in (function, *names)}
        rare = {word for clue in clues for word in self._rarest(clue)}
        found: list[Example] = []
        for path in self._ranked(function.rstrip("?!"), words, rare, near):
            if grammar_of(path) is None:
                found.append(data_example(path, self._scene.head.text(path) or "", fresh=self._is_fresh(path)))
            for file in self._read(path):
                found += file.examples(function, words, rare, max(_MAX_TESTS - len(found), 10))
        return found

    def _is_fresh(self, path: str) -> bool:
        return path in self._changed and self._scene.base.read(path) is None

    def _rarest(self, clue: str) -> list[str]:
        known = [word for word in words_in(clue) if word in self._index]
        return sorted(known, key=lambda word: (len(self._index[word]), -len(word), word))[:1]

    def _ranked(self, function: str, words: set[str], rare: set[str], near: str) -> list[str]:
        stem = _stem(near)
        scores: dict[str, float] = {}
        for word in sorted(words | rare):
            holders = self._index.get(word, [])
            for path in holders:
                if word in rare or grammar_of(path):
                    scores[path] = scores.get(path, 0) + (2 if word == function else 1) * (1 + 4 / len(holders))
        return sorted(scores, key=lambda path: -scores[path] - 3 * (stem in _stem(path)))[:_MAX_FILES]

    def _read(self, path: str) -> list[TestFile]:
        if path not in self._files:
            return self._files.put(path, list(self._versions(path)), len(self._scene.head.text(path) or ""))
        return self._files.get(path)

    def _versions(self, path: str) -> Iterator[TestFile]:
        earlier = None
        for side in (self._scene.base, self._scene.head) if path in self._changed else (self._scene.head,):
            module = read_module(side, path)
            if module is not None:
                fresh = path in self._changed and side is self._scene.head
                file = TestFile(module, self._data, fresh=fresh, inline=not self.is_part(path), earlier=earlier)
                yield file
                earlier = file

    def _data(self, name: str) -> Iterator[tuple[str, str]]:
        for path in self.named(name)[:3]:
            text = self._scene.head.text(path)
            if text and len(text) < _MAX_DATA:
                yield path, text


def inline_tests(rust: str) -> str:
    return rust.partition("#[cfg(test)]")[2] or rust.partition("#[test]")[2]


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", re.sub(r"\\[ntr]|(?<=\d)_(?=\d)", lambda found: " " * (found[0] != "_"), text)))


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0].lower()
