"""Finds the tests that exercise a piece of code, whether or not the change touched them."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from mulligan.detect.edits import words_in
from mulligan.detect.languages import inline_tests, may_hold_inline_tests
from mulligan.detect.languages.outline import Case
from mulligan.detect.paths import stem_of
from mulligan.detect.scene import Recent
from mulligan.detect.source.examples import KnownTest
from mulligan.detect.source.project import Project, is_in
from mulligan.detect.syntax.places import owner_of
from mulligan.detect.syntax.values import with_parts
from mulligan.knowledge.languages import language_of

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from mulligan.detect.edits import Edit
    from mulligan.detect.scene import Scene, Side
    from mulligan.detect.source.examples import Example
    from mulligan.detect.syntax.nodes import Node
    from mulligan.detect.tests.files import Library

# Bounds on one search, so that a name which every test mentions costs no more than a rare one.
_MAX_FILES = 8
_MAX_TESTS = 1000
_MAX_READ = 12
_MAX_CLUES = 60
_MAX_CALLERS = 30
_MAX_DATA = 300_000
_FILES_A_WORD = 200
_DOCUMENTS = (".md", ".rst", ".txt", ".adoc")


class Suite:
    """The project's tests. Nothing is listed or read until the first question."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._sides = scene.base, scene.head
        self.project = Project(scene)
        self._changed = frozenset(scene.paths)
        self._files: Recent[dict[str, list[KnownTest]]] = Recent(2_000_000)

    @cached_property
    def paths(self) -> list[str]:
        """Tests, their helpers and their data."""
        return list(filter(self._may_hold_tests, dict.fromkeys([*self._scene.head.paths(), *self._scene.paths])))

    def _may_hold_tests(self, path: str) -> bool:
        return self.is_part(path) or may_hold_inline_tests(path)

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
        for path in filter(language_of, self.paths):
            sides = self._sides if path in self._changed else (self._scene.head,)
            for word in words_in("\n".join(self.text_of(side, path) for side in sides)):
                holders = index.setdefault(word, [])
                if len(holders) < _FILES_A_WORD:
                    holders.append(path)
        return index

    def _changed_words(self, path: str) -> set[str]:
        """The words on the lines that the change added to a test or a document, or took from it."""
        before, after = (Counter(self.text_of(side, path).splitlines()) for side in self._sides)
        return words_in("\n".join((before - after) + (after - before)))

    def text_of(self, side: Side, path: str) -> str:
        """Of a source file, only its inline tests."""
        text = side.text(path) or ""
        return inline_tests(path, text) if may_hold_inline_tests(path) and not self.is_part(path) else text

    @cached_property
    def is_edited(self) -> bool:
        return any(self._changed_words(path) for path in self._scene.paths if self._may_hold_tests(path))

    @cached_property
    def _followed(self) -> set[str]:
        paths = (path for path in self._scene.paths if self._may_hold_tests(path) or path.lower().endswith(_DOCUMENTS))
        return {word for path in paths for word in self._changed_words(path)}

    def follows(self, name: str) -> bool:
        """Whether tests or documents changed along with the code, in lines with this name."""
        return name in self._followed

    def mentions(self, name: str) -> bool:
        return name.rstrip("?!") in self._index

    def holds(self, path: str, word: str) -> bool:
        return path in self._index.get(word, ())

    def has_tests(self, path: str) -> bool:
        return bool(language_of(path)) and any(test.name for tests in self._tests_in(path).values() for test in tests)

    def tests_calling(self, edit: Edit, function: Node, literals: Iterable[Any] = ()) -> list[KnownTest]:
        """Reading a test is dear, so of many only those are read that share most with these literals."""
        clues = _words_of(literals)
        named = self._tests_with(edit, _names([function]))
        likeliest = sorted(named, key=lambda test: -len(clues & test.words))[: _MAX_READ + min(len(clues), _MAX_CLUES)]
        return [test for test in likeliest if any(example.is_direct for example in test.examples(function.value))]

    def tests_leading_to(self, edit: Edit, function: Node) -> list[KnownTest]:
        """Those that name the function, its class, or a function of its file that uses it."""
        callers = edit.new.users_of(function.value)[:_MAX_CALLERS]
        names = _names([function, *function.above(), *callers]) | {owner_of(function)}
        return self._tests_with(edit, names)

    def is_retested(self, edit: Edit, function: Node) -> bool:
        """The change also edits what tests or documents say of this function, so it is meant to behave otherwise."""
        return self.follows(function.value) or any(test.is_new for test in self.tests_leading_to(edit, function))

    def could_fail_on(self, edit: Edit, function: Node) -> bool:
        """Whether code here may have been taken out for a test's sake. A change that edits tests has other aims."""
        functions = edit.module.functions(edit.module.root)
        is_named = any(self.mentions(each.value) or self.mentions(owner_of(each)) for each in functions)
        is_beyond_the_tests = bool(self._index and functions) and not is_named
        has_other_aims = self.is_edited or edit.moves.brings_much_code
        return not (has_other_aims or self.follows(function.value) or is_beyond_the_tests)

    def tests_holding(self, edit: Edit, literals: Iterable[Any]) -> list[KnownTest]:
        """Those that hold every one of these values, whatever they call."""
        words = _words_of(literals)
        if not words or not words <= self._index.keys():
            return []
        rarest = min(words, key=lambda word: (len(self._index[word]), -len(word), word))
        return [test for test in self._tests_with(edit, {rarest}, words) if words <= test.words][:_MAX_READ]

    def earlier_calls(self, edit: Edit, function: Node, literals: Iterable[Any] = ()) -> list[Example]:
        """The calls of a function by tests that were there before the change."""
        tests = (test for test in self.tests_calling(edit, function, literals) if not test.is_new)
        return [example for test in tests for example in test.examples(function.value)]

    def _tests_with(self, edit: Edit, words: set[str], required: Iterable[str] = ()) -> list[KnownTest]:
        """Those with any of the words, in files with all that are required. A file named for the source comes first."""
        held = sorted(words & self._index.keys(), key=lambda word: (len(self._index[word]), word))
        paths = dict.fromkeys(path for word in held for path in self._index[word] if is_in(path, edit.module.language))
        complete = (path for path in paths if all(path in self._index[word] for word in required))
        stem = stem_of(edit.path).lower()
        nearest = sorted(complete, key=lambda path: stem not in stem_of(path).lower())[:_MAX_FILES]
        tests = (test for file in map(self._tests_in, nearest) for word in held for test in file.get(word, ()))
        return list(dict.fromkeys(islice(tests, _MAX_TESTS)))

    def _tests_in(self, path: str) -> dict[str, list[KnownTest]]:
        """A file's tests as they were, and those that are new or edited, by the words in them."""
        from mulligan.detect.tests.pairing import cases_of
        from mulligan.detect.tests.reader import read_test

        if path in self._files:
            return self._files.get(path)
        tests: dict[str, KnownTest] = {}
        for is_new, library in enumerate(self._libraries if path in self._changed else self._libraries[:1]):
            for case in cases_of(library, path) or self._as_script(library, path):
                text, read = library.file(path).context(case), partial(read_test, library, path, case)
                tests.setdefault(text, KnownTest(path, case.name, text, read, self._data, is_new=bool(is_new)))
        by_word: dict[str, list[KnownTest]] = {}
        for test in tests.values():
            for word in test.words:
                by_word.setdefault(word, []).append(test)
        return self._files.put(path, by_word, len(self._scene.head.text(path) or ""))

    @cached_property
    def _libraries(self) -> list[Library]:
        """One for each side. Helpers are not looked for among other tests, of which a package may have hundreds."""
        from mulligan.detect.tests.files import Library

        scene = self._scene
        helpers = [path for path in self.paths if language_of(path) and scene.role(path) in ("fixture", "harness")]
        return [Library(scene, side, helpers) for side in self._sides]

    def _as_script(self, library: Library, path: str) -> list[Case]:
        """A file of tests with no test function is one test."""
        file = library.file(path)
        return [Case("", file.root, file.root, file.outline.top)] if file.root and library.is_test(path) else []

    def _data(self, name: str) -> Iterator[tuple[str, str]]:
        for path in self.named(name)[:3]:
            text = self._scene.head.text(path)
            if text and len(text) < _MAX_DATA:
                yield path, text


def _names(functions: Iterable[Node]) -> set[str]:
    return {function.value.rstrip("?!") for function in functions if function.kind == "function"}


def _words_of(literals: Iterable[Any]) -> set[str]:
    parts = (part for value in literals for part in with_parts(value) if type(part) in (str, int, float))
    return {word for part in parts for word in words_in(str(part).removesuffix(".0"))}
