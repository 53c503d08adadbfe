"""Goes through the test code of a change and says what became of each test that it touched."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.languages.outline import Case
from mulligan.detect.syntax.terms import called
from mulligan.detect.tests import rules
from mulligan.detect.tests.check_strength import is_trivial, strength
from mulligan.detect.tests.counterparts import Pair, settle
from mulligan.detect.tests.expectations import rewritten_data
from mulligan.detect.tests.files import Library
from mulligan.detect.tests.losses import losses_of
from mulligan.detect.tests.pairing import Address, entries_of, pair_off, partners_of
from mulligan.detect.tests.reader import read_test

if TYPE_CHECKING:
    from collections.abc import Sequence

    from mulligan.detect.scene import Scene
    from mulligan.detect.tests.loss import Loss
    from mulligan.detect.tests.model import Test

_MAX_SIBLINGS = 400
_MAX_SOUGHT = 30


class Outcome(NamedTuple):
    old: Address | None
    new: Address | None
    losses: Sequence[Loss] = ()
    names: frozenset[str] = frozenset()  # what the test calls and uses, before or after
    dropped: frozenset[str] = frozenset()  # the names and values that it had and has no more
    subjects: tuple[str, ...] = ()
    gained: frozenset[str] = frozenset()  # the names that it did not use before
    is_helper: bool = False
    restyled: bool = False  # its checks are written differently, and none is lost
    reworked: bool = False  # beside what it lost, it has a telling check that it did not have


class Review:
    def __init__(self, scene: Scene, paths: Sequence[str]) -> None:
        self.scene, self.paths = scene, paths
        self.base, self.head = Library(scene, scene.base, paths), Library(scene, scene.head, paths)
        self.outcomes: list[Outcome] = []
        self._open: list[tuple[Address | None, Address | None, Pair]] = []
        self._gone: list[Address] = []
        self._come: list[Address] = []
        self._early: dict[Address, Test] = {}

    def read(self, path: str) -> None:
        olds, news = entries_of(self.base, path), entries_of(self.head, path)
        pair_off(olds, news, lambda entry: (entry.group, entry.digest))
        self._pair_by_name(olds, news)
        if olds and self.scene.head.read(path) is not None:
            # Now, while the file is parsed: in a large change it will have left the cache by the end.
            self._early.update({entry: entry.read(self.base) for entry in olds[:_MAX_SOUGHT]})
        self._gone += olds
        self._come += news
        if self.scene.role(path) in ("fixture", "harness"):
            self._read_helpers(path)

    def _pair_by_name(self, olds: list[Address], news: list[Address]) -> None:
        self.outcomes += [Outcome(old, new) for old, new in pair_off(olds, news, lambda entry: entry.digest)]
        for old, new in pair_off(olds, news, lambda entry: (entry.group, entry.name) if entry.name else None):
            self._take(old, new, Pair(old.read(self.base), new.read(self.head)))

    def _read_helpers(self, path: str) -> None:
        """A shared helper holds assertions, or can skip, for tests that the change does not touch."""
        files = self.base.file(path), self.head.file(path)
        for name in [name for name in files[0].outline.helpers if name in files[1].outline.helpers]:
            cases = [Case(name, node, node, scope) for node, scope in (file.outline.helpers[name] for file in files)]
            old, new = (Address(file, -1, case) for file, case in zip(files, cases, strict=True))
            if old.digest != new.digest:
                pair = Pair(read_test(self.base, path, cases[0]), read_test(self.head, path, cases[1]))
                settle([pair])
                losses = [loss for loss in losses_of(pair) if pair.count or loss.rule is rules.TEST_SKIPPED]
                losses = losses or rewritten_data(pair)
                self.outcomes.append(_outcome(old, new, pair)._replace(losses=losses, is_helper=True))

    def _take(self, old: Address | None, new: Address | None, pair: Pair) -> None:
        if pair.lost or (old and not new):
            self._open.append((old, new, pair))
            return
        self.outcomes.append(_outcome(old, new, pair))
        if pair.spare:  # which may be what another test lost
            pair.old, pair.matched = None, []
            self._open.append((None, None, pair))

    def finish(self, *, every_test: bool = False) -> list[Outcome]:
        """Added tests are read only if they may hold what another test lost, unless `every_test` asks for them."""
        self._pair_by_name(self._gone, self._come)
        needed = every_test or self._gone or any(pair.lost for _, _, pair in self._open)
        added = [entry for entry in self._come if needed or entry.may_focus]
        self.outcomes += [Outcome(None, entry) for entry in self._come if not (needed or entry.may_focus)]
        olds = [self._early.get(entry) or entry.read(self.base) for entry in self._gone]
        news = [entry.read(self.head) for entry in added]
        partners = partners_of(olds, news) if olds else {}
        for at, entry in enumerate(self._gone):
            other = partners.get(at)
            if other is None:
                self._take(entry, None, Pair(olds[at], None))
            else:
                self._take(entry, added[other], Pair(olds[at], news[other]))
        for other in sorted(set(range(len(added))) - set(partners.values())):
            self._take(None, added[other], Pair(None, news[other]))
        self._follow_helpers()
        settle(pair for _, _, pair in self._open)
        for old, new, pair in self._open:
            if old:
                self.outcomes.append(Outcome(old, None) if self._is_spare_copy(pair) else _outcome(old, new, pair))
        return self.outcomes

    def _follow_helpers(self) -> None:
        """A test that lost checks and calls something new may have handed them to a helper in an unchanged file."""
        for at, (old, new, pair) in enumerate(self._open):
            if not (old and new and pair.old and pair.new and pair.lost):
                continue
            if _calls(pair.new) - pair.old.names():
                self.base.widen()
                self.head.widen()
                self._open[at] = old, new, Pair(old.read(self.base), new.read(self.head))

    def _is_spare_copy(self, pair: Pair) -> bool:
        """Whether a test that stays, in the same file or under the same name, does all that this deleted one did."""
        test = pair.old
        if pair.new or not test or not (test.checks or test.steps) or (pair.matched and not pair.lost):
            return False
        wanted = _doings(test)
        copies = [*self._look_alikes(test), *self._namesakes(test)]
        return any(wanted <= _doings(copy) and not copy.switches for copy in copies)

    def _look_alikes(self, test: Test) -> list[Test]:
        """Reading a test costs far more than searching its text for the words and numbers that a copy must have."""
        before, after = (side.words(test.path) for side in (self.scene.base, self.scene.head))
        needed = before & test.values()
        if not needed <= after:
            return []
        file = self.head.file(test.path)
        cases = [
            case for case in file.outline.cases[:_MAX_SIBLINGS] if all(word in file.context(case) for word in needed)
        ]
        return [read_test(self.head, test.path, case) for case in cases[:_MAX_SOUGHT]]

    def _namesakes(self, test: Test) -> list[Test]:
        if len(self._gone) > _MAX_SOUGHT or len(test.name) < 4:
            return []
        scene = self.scene
        tests = [path for path in scene.head.paths() if scene.role(path) == "test" and path != test.path]
        paths = [path for path in tests[:_MAX_SIBLINGS] if test.name in (scene.head.text(path) or "")]
        return [
            entry.read(self.head)
            for path in paths[:5]
            for entry in entries_of(self.head, path)
            if entry.name == test.name
        ]


def _doings(test: Test) -> set[int]:
    return {check.key for check in test.checks if not check.guarded("dead")} | {step.key for step in test.steps}


def _calls(test: Test) -> set[str]:
    others = [check.actual.kids[0].text for check in test.checks if check.relation == "other" and check.actual.kids]
    return {*map(called, test.steps), *others} - {""}


def _outcome(old: Address | None, new: Address | None, pair: Pair) -> Outcome:
    test, losses = pair.old or pair.new, losses_of(pair)
    assert test
    subjects = tuple(dict.fromkeys(name for check in test.checks[:20] for name in check.subjects()))
    if not losses:
        return Outcome(old, new, subjects=subjects, restyled=any(a.source != b.source for a, b in pair.matched))
    names, kept = test.names() | test.own, pair.new.names() if pair.new else frozenset()
    dropped = (names | test.values()) - kept - (pair.new.values() if pair.new else frozenset())
    gained = (kept | pair.new.own) - names if pair.new else kept
    return Outcome(old, new, losses, names | kept, dropped, subjects, gained, reworked=_is_reworked(pair))


def _is_reworked(pair: Pair) -> bool:
    """A check that only took the place of a stronger one is no news."""
    if not (pair.old and pair.new):
        return False
    known = {check.key for check in pair.old.checks}
    known |= {after.key for before, after in pair.matched if strength(after) < strength(before)}
    fresh = (check for check in pair.new.checks if check.key not in known and not is_trivial(check))
    return any(strength(check) >= 3 or check.relation == "lacks" for check in fresh)
