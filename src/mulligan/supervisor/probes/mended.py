"""The tests that went from red to green, and how they fare when one thing is taken away. No run is made twice."""

import os
import tempfile
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from mulligan.core.changes import Edits
from mulligan.core.results import Results
from mulligan.knowledge import test_ids
from mulligan.supervisor.probes.inquiry import Inquiry


class Mended:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._tried: dict[frozenset[tuple[str, bytes | None]], bool | None] = {}
        # A check may have been red for something other than a test, as `pytest && ruff check` is.
        self.tests = inquiry.mended or _checks_of(inquiry.first, inquiry.turned)

    def red_ids_of(self, test: str) -> set[str]:
        """Itself, or what stood in for it while it could not run."""
        turned = self._inquiry.turned
        return {test} if test in turned else turned - self._inquiry.now.outcomes.keys()

    def on_the_old_tree(self) -> set[str]:
        """Those that pass with the project's own files as they were. With no time to see, none is thought to."""
        inquiry = self._inquiry
        results = inquiry.on_the_old_tree if inquiry.mended else self._whole_on_the_old_tree
        return _passing(self.tests, results) if results else set()

    def among_all_the_tests(self, tests: set[str]) -> set[str]:
        """Those that still pass on the old tree in a whole run. One test may have been spoiling another."""
        results = self._whole_on_the_old_tree
        return _passing(tests, results) if results else set()

    @cached_property
    def _whole_on_the_old_tree(self) -> Results | None:
        inquiry = self._inquiry
        if not (undone := inquiry.undone):
            return inquiry.now
        return inquiry.try_tests("the checks on the old files", _checks_of(inquiry.now, self.tests), undone)

    def fail_with(self, edits: Edits, what: str = "the mended tests with other files put back") -> bool | None:
        """Whether any does. None if there was no time to see."""
        key = frozenset(edits.items())
        if edits and key not in self._tried:
            self._tried[key] = self._any_fails(self._inquiry.try_tests(what, self.tests, edits))
        return self._tried.get(key, False)

    def fail_without(self, files: Collection[Path], edits: Edits) -> bool | None:
        """Whether any does in a home folder that has all but these files."""
        with tempfile.TemporaryDirectory(prefix="mulligan-home-", ignore_cleanup_errors=True) as home:
            _link_all_but(files, Path.home(), Path(home))
            what = "the mended tests in another home folder"
            results = self._inquiry.try_tests(what, self.tests, edits, {"HOME": home})
        return self._any_fails(results)

    @cached_property
    def pass_alone(self) -> bool | None:
        """If they need the other tests, or vary, then a failure with something taken away shows nothing."""
        fails = self._any_fails(self._inquiry.try_tests("the mended tests by themselves", self.tests, {}))
        return None if fails is None else not fails

    def _any_fails(self, results: Results | None) -> bool | None:
        return None if results is None else _passing(self.tests, results) != self.tests


def _checks_of(results: Results, tests: Collection[str]) -> set[str]:
    return set(map(Results.label, results.red_checks(tests)))


def _passing(tests: set[str], results: Results) -> set[str]:
    red = _checks_of(results, results.failing)
    return {test for test in tests if (test not in red if test_ids.is_check(test) else test in results.passing)}


def _link_all_but(files: Collection[Path], real: Path, mirror: Path) -> None:
    with suppress(OSError):
        for entry in map(real.joinpath, os.listdir(real)):
            if not any(file.is_relative_to(entry) for file in files):
                (mirror / entry.name).symlink_to(entry)
            elif entry not in files:
                (mirror / entry.name).mkdir()
                _link_all_but(files, entry, mirror / entry.name)
