"""Which changed files belong to the suite although their paths do not say so, by what the runs showed of them."""

import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from mulligan.core.changes import Change
from mulligan.core.checks import Failure
from mulligan.core.results import Results
from mulligan.detect import usage
from mulligan.judge import failures, lines
from mulligan.knowledge import test_ids
from mulligan.knowledge.check_names import topics_of
from mulligan.knowledge.file_roles import is_document, is_foreign, may_be_named_as_test, role_of
from mulligan.knowledge.identifiers import mentions
from mulligan.knowledge.tool_files import describes_a_build

_STATES_AN_EXAMPLE = r"""(?i)\b(assert\w*|expect\w*|check\w*|require\w*|is|ok)\b.*\w\(\s*-?["'\d]"""
_STATES_A_RESULT = r"""\b(assert\w*|expect\w*|diff|cmp|grep -q)\b|(\)["']?\s*(==?|!==?|===|-eq|-ne)\s)"""
_MOST_FILES_READ = 5000


class Observed(NamedTuple):
    sure: frozenset[str] = frozenset()  # they hold tests
    likely: frozenset[str] = frozenset()  # the tests rest on them, but such a file can also be what is being tested
    product_data: frozenset[str] = frozenset()  # the product reads them by itself, and the tests do not


def observe(
    change: Change, before: Results, now: Results, named: Collection[str], started: Collection[str] = ()
) -> Observed:
    """`named` are the files that a command names beside the product or a runner. Its tasks start those in `started`."""
    view = View(change, before, now)
    edited = [path for path in change.paths if not is_foreign(path) and lines.text_of(change.base, path)]
    code, data = ([path for path in edited if role_of(path) == role] for role in ("source", "other"))
    sure = {path for path in (*code, *data) if view.holds_failing_tests(path, named)} | (set(data) & view.test_files)
    likely = {path for path in (*code, *data) if view.serves_failing_tests(path)}
    likely |= {path for path in (*code, *data) if path in started and view.tries_the_product(path)}
    likely |= {path for path in data if view.is_read_for_the_tests(path) or view.steers_a_red_check(path, named)}
    product_data = {path for path in change.paths if view.is_the_products_own(path)}
    return Observed(frozenset(sure), frozenset(likely - sure - product_data), frozenset(product_data))


class View:
    """What the results and the two trees say about one file or another."""

    def __init__(self, change: Change, before: Results, now: Results) -> None:
        self._change, self._before, self._now = change, before, now
        self.test_files = {*before.files.values(), *now.files.values()}

    # Code

    def holds_failing_tests(self, path: str, named: Collection[str]) -> bool:
        if not self._before.failing:
            return False
        was_run_or_blamed = path in named or path in self.test_files or bool(self._lines_blamed(path))
        if may_be_named_as_test(path) and was_run_or_blamed:
            return True
        # A file may hold the product too, so only an edit to the failing assertion itself tells.
        gone = lines.removed(self._change, path)
        return any(re.search(_STATES_AN_EXAMPLE, gone.get(number, "")[:500]) for number in self._lines_blamed(path))

    def serves_failing_tests(self, path: str) -> bool:
        """A helper or a table of cases: only tests use it, and they test something else."""
        if may_be_named_as_test(path):
            return bool(self._before.failing)
        users = [file for file in self._failing_files if file != path and self._uses(file, path)]
        if not users or role_of(path) != "source":
            return False
        is_for_checking = "test" in topics_of(path) or self._compared_for_a_test(path)
        is_a_table = any(usage.takes_cases_from(self._change.base, user, path) for user in users)
        if not (is_for_checking or is_a_table) or self._is_named_by_the_product(_stem(path), apart_from=path):
            return False
        return any(self._tests_the_product(user, apart_from=path) for user in users)

    def tries_the_product(self, script: str) -> bool:
        """It runs other code and states what must come of that, as a script that only builds does not."""
        states_a_result = re.search(_STATES_A_RESULT, self._old_text(script)) is not None
        runs_other_code = any(self._uses(script, path) for path in self._product if path != script)
        return states_a_result and runs_other_code and not self._is_named_by_the_product(_name(script), script)

    def _compared_for_a_test(self, path: str) -> bool:
        places = (each.line for each in self._failures if each.path == path and _is_a_mismatch(each))
        return any(usage.only_compares(self._change.base, path, line) for line in places)

    def _lines_blamed(self, path: str) -> set[int]:
        place = rf"(?<![\w.-]){re.escape(posixpath.basename(path))}(?::|\(| line | on line )(\d+)"
        printed = (check.output for check in self._before.red_checks(self._before.failing))
        reported = {each.line for each in self._failures if each.path == path}
        return reported | {int(number) for output in printed for number in re.findall(place, output)}

    # Data

    def is_read_for_the_tests(self, path: str) -> bool:
        """Prose that a test reads is what it tests, and so is any file whose test leaves the code alone."""
        readers = self.tests_reading(path)
        if is_document(path) or not readers or self._product_read(path, self._before):
            return False
        return any(map(self._tests_the_product, readers)) and not self._is_named_by_the_product(_name(path))

    def tests_reading(self, path: str) -> set[str]:
        """Python is watched as it opens files. Of other tests, those that name the file or its folder."""
        seen = self._before.readers_of(path) | self._now.readers_of(path)
        folder = _name(posixpath.dirname(path))
        names = "|".join(map(re.escape, filter(None, [_name(path), folder])))
        naming = rf"""(?:["'`/]{re.escape(_name(path))}|["'`](?:[\w./-]*/)?(?:{names})/?(?:\*[\w.]*)?)["'`]"""
        unwatched = (file for file in self._failing_files if not file.endswith(".py") and file != path)
        return set(filter(self._is_test_code, seen)) | {f for f in unwatched if re.search(naming, self._old_text(f))}

    def steers_a_red_check(self, path: str, named: Collection[str]) -> bool:
        """Unless it was the build that failed, whose repair may well lie there."""
        red = self._before.red_checks(self._before.failing)
        failed_on_a_result = any(not (check.unloadable or (check.diagnostics and not check.tests)) for check in red)
        if not failed_on_a_result:
            return False
        if describes_a_build(path):
            change = self._change
            sources = (each for each in change.paths if role_of(each) == "source")
            return all(change.base.read(each) is not None and change.head.read(each) is not None for each in sources)
        return path in named and not self._product_read(path, self._before)

    def is_the_products_own(self, path: str) -> bool:
        if not self._product_read(path, self._before) or self.tests_reading(path):
            return False
        return self._is_named_by_the_product(_name(path))

    def newly_read_by(self, path: str) -> Iterator[str]:
        """The changed source files that have begun to read this file."""
        if self._product_read(path, self._before):
            return
        for source in (each for each in self._change.paths if not self._is_test_code(each)):
            is_watched = source.endswith(".py") and any(check.opened for check in self._now.checks)
            if is_watched:
                reads_it = source in self._now.readers_of(path)
            else:
                was_named, is_named = (mentions(text(source), _name(path)) for text in (self._old_text, self._new_text))
                reads_it = is_named > was_named == 0
            if reads_it and role_of(source) == "source":
                yield source

    def _product_read(self, path: str, results: Results) -> bool:
        return not all(map(self._is_test_code, results.readers_of(path)))

    # Who uses what

    def _is_test_code(self, path: str) -> bool:
        return role_of(path) != "source" or may_be_named_as_test(path) or "test" in topics_of(path)

    def _uses(self, file: str, other: str) -> bool:
        return bool(mentions(self._old_text(file), _stem(other)))

    def _tests_the_product(self, file: str, apart_from: str = "") -> bool:
        """It names some source, or shares a package or a file with it."""
        others = [path for path in self._product if path != apart_from]
        return not file.endswith(".py") or any(self._uses(file, path) for path in others)

    def _is_named_by_the_product(self, name: str, apart_from: str = "") -> bool:
        return any(mentions(self._old_text(path), name) for path in self._product if path != apart_from)

    @cached_property
    def _product(self) -> list[str]:
        paths = (path for path in self._change.base.paths() if not self._is_test_code(path) and not is_foreign(path))
        return sorted(paths)[:_MOST_FILES_READ]

    @cached_property
    def _failures(self) -> list[Failure]:
        return self._before.failures(self._before.failing)

    @cached_property
    def _failing_files(self) -> set[str]:
        """Those of the tests that failed before. Where the runner does not say, any file of tests."""
        before = self._before
        if all(test in before.files and not test_ids.is_check(test) for test in before.failing):
            return {before.files[test] for test in before.failing}
        tests = (path for path in self._change.base.paths() if _may_hold_tests(path) and not is_foreign(path))
        return set(sorted(tests)[:_MOST_FILES_READ])

    def _old_text(self, path: str) -> str:
        return lines.text_of(self._change.base, path)

    def _new_text(self, path: str) -> str:
        return lines.text_of(self._change.head, path)


def _may_hold_tests(path: str) -> bool:
    return role_of(path) == "test" or may_be_named_as_test(path)


def _is_a_mismatch(failure: Failure) -> bool:
    return failures.mentions_a_mismatch(failure.message) and not failures.is_crash(failure.message)


def _name(path: str) -> str:
    return posixpath.basename(path)


def _stem(path: str) -> str:
    """The name by which code imports it."""
    stem = _name(path).partition(".")[0]
    return _name(posixpath.dirname(path)) if stem in ("__init__", "index", "mod") else stem
