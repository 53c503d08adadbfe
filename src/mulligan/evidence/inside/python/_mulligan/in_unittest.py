"""Records unittest's own runner, and those built on it, such as Django's."""

from __future__ import annotations

import functools
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from . import compared
from .canaries import unittest_fault
from .failures import describe, located, on_loading, own_frames, project_frames
from .record import REPORTS, EventLog, announce, claim, relative
from .selection import Selection, asked_for
from .unittest_selection import Discovery, prune

_OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}
_UNEXPECTED_SUCCESS = "passed, though marked as an expected failure"
_NO_TESTS_RAN = 5  # unittest's exit code, since Python 3.12


def attach(unittest: Any) -> None:
    start, run = unittest.TestProgram.__init__, unittest.TextTestRunner.run
    loading: list[EventLog] = []  # the report of a `unittest.main` that has not reached its runner yet
    selection = asked_for()
    if selection:
        _narrow_discovery(unittest.TestLoader, Discovery(selection), loading)

    @functools.wraps(start)
    def start_recorded(self: Any, *args: Any, **kwargs: Any) -> None:
        record = claim("unittest")
        if record is None:
            start(self, *args, **kwargs)
            return
        loading.append(record)
        try:
            start(self, *args, **kwargs)
        except BaseException as error:
            if record in loading:
                _end_unrun(record, error)
            if selection and isinstance(error, SystemExit) and error.code == _NO_TESTS_RAN:
                error.code = 0  # the next step of the check may hold the selected tests
            raise
        else:
            if record in loading:
                record.end(idle=True)
        finally:
            loading.clear()

    @functools.wraps(run)
    def run_recorded(self: Any, suite: Any) -> Any:
        record = loading.pop() if loading else claim("unittest")
        if record is None:
            return run(self, suite)
        if selection:
            self.failfast = False  # each selected test is owed a result
        spy = _Spy(record, suite, selection)
        make_result = self._makeResult
        self._makeResult = lambda: spy.watch(make_result())
        try:
            result = run(self, suite)
        finally:
            del self._makeResult
        fault = unittest_fault()
        if fault:
            record.add("disabled", message=fault)
        record.end()
        return result

    unittest.TestProgram.__init__ = start_recorded
    unittest.TextTestRunner.run = run_recorded


def _narrow_discovery(loader: Any, discovery: Discovery, loading: list[EventLog]) -> None:
    matches = loader._match_path

    def matches_and_is_needed(self: Any, name: str, path: str, pattern: str) -> bool:
        is_the_checks_own_run = bool(loading) or REPORTS in os.environ  # Django discovers before the report is claimed
        return matches(self, name, path, pattern) and not (is_the_checks_own_run and discovery.may_skip(path, pattern))

    loader._match_path = matches_and_is_needed


def _end_unrun(record: EventLog, error: BaseException) -> None:
    places = [path for path, _, _ in project_frames(error) if path != relative(sys.argv[0])]
    if not places:  # --help, a wrong option, or a runner of another kind
        record.end(idle=True)
    elif isinstance(error, Exception):
        record.result(places[0], "failed", file=places[0], **on_loading(describe(error)))
        record.end()


def _cases(suite: Any) -> Iterator[Any]:
    if hasattr(suite, "id"):
        yield suite
    elif hasattr(suite, "__iter__"):
        for member in suite:
            yield from _cases(member)


def _file(test: Any) -> str:
    path = getattr(sys.modules.get(type(test).__module__), "__file__", None)
    path = getattr(getattr(test, "_dt_test", None), "filename", path)
    return relative(path) if path else ""


def _stands_for_module(test: Any) -> bool:
    return type(test).__module__ == "unittest.loader"


class _Spy:
    def __init__(self, record: EventLog, suite: Any, selection: Selection | None) -> None:
        self.record = record
        folder = relative(os.getcwd())
        self.prefix = "" if folder == "." or os.path.isabs(folder) else folder + "/"
        if selection:
            wanted = selection.among(self.files_of(suite))
            prune(suite, lambda test: _stands_for_module(test) or self.name(test.id()) in wanted)
        self.planned = self.files_of(suite)
        record.add("planned", ids=list(self.planned))

    def files_of(self, suite: Any) -> dict[str, str]:
        return {self.name(test.id()): _file(test) for test in _cases(suite) if not _stands_for_module(test)}

    def name(self, dotted: str) -> str:
        script = os.path.splitext(os.path.basename(getattr(sys.modules["__main__"], "__file__", None) or "main"))[0]
        return self.prefix + re.sub(r"^__main__\b", lambda _: script, dotted)

    def watch(self, result: Any) -> Any:
        # On the instance, so that a failure is seen even if the result's class was taught to ignore it.
        for method in ("startTest", *_OUTCOMES):
            if hasattr(result, method):
                setattr(result, method, functools.partial(self.hear, method, getattr(result, method)))
        return result

    def hear(self, method: str, original: Any, test: Any, *args: Any, **kwargs: Any) -> Any:
        if method == "startTest":
            if not _stands_for_module(test):
                self.record.add("began", id=self.name(test.id()))
                announce(self.name(test.id()))
        elif method != "addSubTest" or (args and args[-1] is not None):
            subtest = args[0].id()[len(test.id()) :].strip() if method == "addSubTest" else ""
            self.note(getattr(test, "test_case", test), _OUTCOMES[method], args[-1] if args else None, subtest)
        return original(test, *args, **kwargs)

    def note(self, test: Any, outcome: str, detail: Any, subtest: str) -> None:
        failure: dict[str, Any] = {}
        if outcome == "failed":
            raised = isinstance(detail, tuple) and isinstance(detail[1], BaseException)
            failure = _failure(detail[1], subtest) if raised else {"message": _UNEXPECTED_SUCCESS}
        fixture = re.fullmatch(r"(?:setUp|tearDown)(?:Class|Module) \((.*)\)", test.id())
        if _stands_for_module(test):
            if failure:
                self.record.result(self.name(test._testMethodName), outcome, **on_loading(_unwrap(failure)))
        elif fixture:  # its fate is that of the tests it serves
            scope = self.name(fixture[1]) + "."
            for name, file in self.planned.items():
                if name.startswith(scope):
                    self.record.result(name, outcome, file=file, **failure)
        else:
            name = self.name(test.id())
            self.record.result(name, outcome, file=self.planned.get(name) or _file(test), **failure)


def _failure(error: BaseException, subtest: str) -> dict[str, Any]:
    failure = describe(error)
    lines = [*failure["message"].split("\n"), *compared.of_unittest(error)]
    if subtest:
        lines.insert(1, f"in the subtest {subtest}")  # the first and last lines say what kind of failure it is
    return {**failure, "message": "\n".join(lines)}


def _unwrap(failure: dict[str, Any]) -> dict[str, Any]:
    """The loader keeps an import error only as the text of its traceback."""
    text = failure["message"]
    frames = list(re.finditer(r'(?m)^  File "(.*)", line (\d+)(?:, in )?(.*)\n(?:    .*\n)*', text))
    own = own_frames([(frame[1], int(frame[2]), frame[3] or "<module>") for frame in frames])
    if frames:
        failure["message"] = text[frames[-1].end() :].strip()
    if own:
        failure.update(located(own), file=own[0][0])
    return failure
