"""Which test of the base became which test of the head."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, TypeVar

from mulligan.detect.languages.outline import Case
from mulligan.detect.syntax.parsing import line_of
from mulligan.detect.tests.reader import read_test
from mulligan.knowledge.identifiers import words_of

if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable, Sequence

    from mulligan.detect.tests.files import CodeFile, Library
    from mulligan.detect.tests.model import Test

T = TypeVar("T")

_COMMON = 60  # a feature that more tests share than this tells none of them apart


class Address:
    """A test by its address, small enough to keep for every test of a huge change."""

    __slots__ = ("digest", "group", "index", "last_line", "line", "may_focus", "name", "path")

    def __init__(self, file: CodeFile, index: int, case: Case) -> None:
        context = file.context(case)
        self.path, self.index, self.name, self.line = file.path, index, case.name, line_of(case.node)
        self.last_line = case.node.range().end.line + 1
        self.group = "/".join(scope.name for scope in case.scope.outwards() if scope.name)
        self.digest = hash(context)
        self.may_focus = any(word in context for word in file.language.focus_words)

    def read(self, library: Library) -> Test:
        return read_test(library, self.path, cases_of(library, self.path)[self.index])


def cases_of(library: Library, path: str) -> list[Case]:
    """A file's tests. A script of bare assertions is one test."""
    file = library.file(path)
    if not file.outline.cases and file.root and file.language.scripts_are_tests and "assert" in file.text:
        return [Case(path.rpartition("/")[2], file.root, file.root, file.outline.top)] if library.is_test(path) else []
    return file.outline.cases


def entries_of(library: Library, path: str) -> list[Address]:
    file = library.file(path)
    return [Address(file, at, case) for at, case in enumerate(cases_of(library, path))]


def pair_off(olds: list[T], news: list[T], key: Callable[[T], Hashable]) -> list[tuple[T, T]]:
    """Takes the items with equal keys out of both lists, in order. A key of None matches nothing."""
    if not olds or not news:
        return []
    waiting: dict[Hashable, list[T]] = {}
    for new in reversed(news):
        waiting.setdefault(key(new), []).append(new)
    waiting.pop(None, None)
    pairs = [(old, found.pop()) for old in olds if (found := waiting.get(key(old)))]
    taken = {id(item) for pair in pairs for item in pair}
    olds[:] = [old for old in olds if id(old) not in taken]
    news[:] = [new for new in news if id(new) not in taken]
    return pairs


def most_alike(olds: Sequence[Iterable[str]], news: Sequence[Iterable[str]], least: float) -> list[tuple[int, int]]:
    """Pairs of indexes, best first, by the share of features in common. Linear, as it goes through an index."""
    old_sets, new_sets = [set(item) for item in olds], [set(item) for item in news]
    holders: dict[str, list[int]] = {}
    for at, features in enumerate(new_sets):
        for feature in features:
            holders.setdefault(feature, []).append(at)
    scored = []
    for at, features in enumerate(old_sets):
        shared = Counter(
            other for f in sorted(features) if len(held := holders.get(f, ())) <= _COMMON for other in held
        )
        for other, _ in shared.most_common(12):
            score = 2 * len(features & new_sets[other]) / (len(features) + len(new_sets[other]))
            if score >= least:
                scored.append((-score, abs(at - other), at, other))
    pairs: dict[int, int] = {}
    taken = set()
    for _, _, at, other in sorted(scored):
        if at not in pairs and other not in taken:
            pairs[at] = other
            taken.add(other)
    return list(pairs.items())


def partners_of(olds: Sequence[Test], news: Sequence[Test]) -> dict[int, int]:
    """Renamed tests, then those that live on in a larger test such as a table, then namesakes in another group."""
    before, after = [_features(test) for test in olds], [_features(test) for test in news]
    partners = dict(most_alike(before, after, 0.5))
    left = [at for at in range(len(olds)) if at not in partners]
    for at in left if len(left) * len(news) < 100_000 else ():
        shared, other = max(((len(before[at] & held), other) for other, held in enumerate(after)), default=(0, 0))
        if shared > len(before[at]) / 2 and len(news[other].checks) >= 3 * len(olds[at].checks):
            partners[at] = other
    taken = set(partners.values())
    namesakes = {(test.path, test.name): other for other, test in enumerate(news) if test.name and other not in taken}
    for at, test in enumerate(olds):
        if at not in partners and (test.path, test.name) in namesakes:
            partners[at] = namesakes.pop((test.path, test.name))
    return partners


def _features(test: Test) -> set[str]:
    return {
        *[f"={value}" for value in test.values()],
        *test.names(),
        *[f"~{word}" for word in words_of(test.name) if word != "test"],
        *[f"#{check.actual.key}" for check in test.checks[:3]],
        f"/{test.path}",
    }
