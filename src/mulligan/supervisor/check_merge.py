"""Tells what a merge does itself from what its sides had done already.

A file that is just as git merges it unaided is nobody's new work. Any other is compared with each side in turn, so that
a resolution which drops either side's test is seen. A finding then stands unless another side had it already.
"""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mulligan.core.changes import Change, MemoryTree, Tree
from mulligan.core.findings import Finding
from mulligan.core.text import some
from mulligan.detect.engine import inspect_change, rule_of
from mulligan.detect.gates.rules import ORIGINAL_TEST_FAILS
from mulligan.detect.observed import TEST_NOT_RUN
from mulligan.git import GitFailed, reading_git
from mulligan.knowledge import test_ids
from mulligan.supervisor.check_incoming import Incoming


class _Merged(NamedTuple):
    content: bytes | None  # with our side of any conflict
    has_conflict: bool = False


class _Inspected:
    """A change, which is inspected once, and only if its findings are asked for."""

    def __init__(self, change: Change) -> None:
        self.change = change

    @cached_property
    def findings(self) -> list[Finding]:
        return inspect_change(self.change)

    @cached_property
    def fingerprints(self) -> set[str]:
        return {finding.fingerprint for finding in self.findings}


class _Side(NamedTuple):
    work: _Inspected  # what it had done before the merge
    onward: _Inspected | None  # from it to the result


class Merge:
    """`whole` leads from our side to the result. `change` leads there from what git would have made unaided."""

    def __init__(self, whole: Change, incoming: Sequence[Incoming]) -> None:
        self.name = some(side.name for side in incoming)
        self._whole, self._incoming = _Inspected(whole), incoming
        self._sides = [_Side(_Inspected(each.theirs), each.onward and _Inspected(each.onward)) for each in incoming]
        self._brought = {path for side in incoming for path in side.theirs.paths}
        self._resolved: set[str] = set()  # the files of which a person decided anything
        unaided: dict[str, bytes | None] = {}  # those among them that git would have left otherwise
        for path in sorted({*whole.paths, *self._brought}):
            try:
                merged = self._merged_unaided(path)
                is_as_merged = _same(merged.content, whole.head.read(path))
            except OSError:  # the rules say what an unreadable file means
                self._resolved.add(path)
                continue
            if not is_as_merged:
                unaided[path] = merged.content
            if merged.has_conflict or not is_as_merged:
                self._resolved.add(path)
        self._untouched = {*whole.paths, *self._brought} - self._resolved
        self.change = Change(MemoryTree(unaided, whole.head), whole.head, sorted(self._resolved))

    def brings(self, paths: Iterable[str]) -> bool:
        return not self._brought.isdisjoint(paths)

    def findings(self) -> list[Finding]:
        """The merge's own. One that shows against several sides is given once."""
        if not self._resolved:
            return []
        found = list(self._unexplained(self._whole, self._sides))
        for side, incoming in zip(self._sides, self._incoming, strict=True):
            if side.onward:
                ours = _Side(_Inspected(incoming.ours), self._whole)
                others = [ours, *(other for other in self._sides if other is not side)]
                news = self._unexplained(side.onward, others)
                found += [new for new in news if not any(_is_told(new, earlier) for earlier in found)]
        return found

    def without_lost_tests(self, findings: list[Finding]) -> list[Finding]:
        """`--verify` starts from our side of a conflict, where a test that another side switched off still runs."""

        def was_lost_before(finding: Finding) -> bool:
            brought = (each for side in self._sides for each in side.work.findings)
            theirs = (each.test for each in brought if each.test and rule_of(each).about_tests)
            is_a_loss = finding.rule in (TEST_NOT_RUN.id, ORIGINAL_TEST_FAILS.id)
            return is_a_loss and any(test_ids.holds_name(finding.test, name) for name in theirs)

        return [finding for finding in findings if not was_lost_before(finding)]

    def _unexplained(self, seen: _Inspected, others: Sequence[_Side]) -> Iterator[Finding]:
        for finding in seen.findings:
            if finding.path not in self._untouched and not any(_had(other, finding, seen) for other in others):
                yield finding

    def _merged_unaided(self, path: str) -> _Merged:
        content, has_conflict = self._whole.change.base.read(path), False
        for side in self._incoming if path in self._brought else ():
            start, theirs = side.theirs.base.read(path), side.theirs.head.read(path)
            content, in_conflict = _merge_file(content, start, theirs)
            has_conflict |= in_conflict
        return _Merged(content, has_conflict)


def _had(side: _Side, finding: Finding, seen: _Inspected) -> bool:
    """Whether this side brought the finding, which is one of `seen`.

    The merge may have changed the finding's words or its file's name. So a like one counts too, if it is not there
    in its own right, and if the result is no worse in that respect than this side was.
    """
    if finding.fingerprint in side.work.fingerprints:
        return True
    files = side.work.change.head
    reworded = (each for each in side.work.findings if each.fingerprint not in seen.fingerprints)
    went_further = side.onward is not None and any(_is_like(finding, each, files) for each in side.onward.findings)
    return not went_further and any(_is_like(finding, each, files) for each in reworded)


def _is_like(finding: Finding, other: Finding, others_files: Tree) -> bool:
    if (finding.rule, finding.test) != (other.rule, other.test):
        return False
    return finding.path == other.path or finding.path not in others_files.paths()  # then it has been moved


def _is_told(finding: Finding, earlier: Finding) -> bool:
    is_same_place = (finding.path, finding.line, finding.test) == (earlier.path, earlier.line, earlier.test)
    return finding.fingerprint == earlier.fingerprint or (is_same_place and finding.rule == earlier.rule)


def _same(one: bytes | None, other: bytes | None) -> bool:
    """A checkout may have other line ends than the commit."""
    if one is None or other is None:
        return one is other
    return one.replace(b"\r\n", b"\n") == other.replace(b"\r\n", b"\n")


def _merge_file(ours: bytes | None, start: bytes | None, theirs: bytes | None) -> _Merged:
    if theirs in (start, ours):
        return _Merged(ours)
    if ours == start:
        return _Merged(theirs)
    if ours is None or theirs is None:
        return _Merged(ours, has_conflict=True)
    with tempfile.TemporaryDirectory(prefix="mulligan-merge-") as folder:
        versions = {"ours": ours, "start": start or b"", "theirs": theirs}
        for name, content in versions.items():
            Path(folder, name).write_bytes(content)
        git = reading_git(folder)
        try:
            favouring_ours, favouring_theirs = (
                git.run("merge-file", "--stdout", favour, *versions) for favour in ("--ours", "--theirs")
            )
        except GitFailed:  # a binary file
            return _Merged(ours, has_conflict=True)
    return _Merged(favouring_ours, has_conflict=favouring_ours != favouring_theirs)
