"""Which calls are recorded when a test has gone from red to green, and in which tests."""

import posixpath
from collections.abc import Iterator
from functools import cached_property

from mulligan.core.changes import Change
from mulligan.core.results import Results
from mulligan.detect import usage
from mulligan.judge import lines
from mulligan.judge.evidence import SuiteEdits
from mulligan.judge.neighbours import NewValues
from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import is_document, is_foreign, role_of
from mulligan.knowledge.identifiers import mentions

# The tests that are run only to be watched get this much time, or this share of the suite's if that is more.
_SECONDS, _SHARE = 2.0, 0.04
_MOST_BYSTANDERS = 300
_MOST_FILES_READ = 2000


class Watch:
    def __init__(self, change: Change, suite: SuiteEdits, first: Results, now: Results, mended: set[str]) -> None:
        self._change, self._suite, self._first, self._now = change, suite, first, now
        in_python = [test for test in mended if now.files.get(test, "").endswith(".py") and test in first.failing]
        self.probed = set(map(test_ids.without_case, in_python))
        self._product = [path for path in change.paths if path not in suite.files and not is_document(path)]
        edited = [path for path in self._product if _is_python(path) and lines.text_of(change.base, path)]
        self.files = edited if in_python else []

    @cached_property
    def new_values(self) -> NewValues:
        return NewValues(self._change, self._product)

    @cached_property
    def bystanders(self) -> set[str]:
        """Tests that passed before and after, and that name what a changed file or one of its users defines."""
        passing = self._first.passing & self._now.passing
        head, files = self._change.head, self._now.files
        names = {name for path in (*self.files, *self._users()) for name in usage.functions_of(head, path)}
        using = {
            (path, name)
            for path in sorted({files[test] for test in passing if test in files})[:_MOST_FILES_READ]
            if self.files and any(name in lines.text_of(head, path) for name in names)
            for name, text in usage.functions_of(head, path).items()
            if any(mentions(text, each) for each in names if each != name)
        }
        found = sorted(test for test in passing if (files.get(test), test_ids.name_of(test)) in using)
        return set(found[: self._affordable()])

    def _users(self) -> Iterator[str]:
        stems = {posixpath.basename(path.removesuffix("/__init__.py")).removesuffix(".py") for path in self.files}
        others = sorted(path for path in self._change.head.paths() if _is_python(path)) if stems else []
        for path in others[:_MOST_FILES_READ]:
            if any(mentions(lines.text_of(self._change.head, path), stem) for stem in stems):
                yield path

    def _affordable(self) -> int:
        seconds = sum(check.seconds for check in self._now.checks if check.tests)
        share = max(_SECONDS / max(seconds, _SECONDS), _SHARE)
        return min(int(share * len(self._now.tests_run)), _MOST_BYSTANDERS)


def _is_python(path: str) -> bool:
    return path.endswith(".py") and role_of(path) == "source" and not is_foreign(path)
