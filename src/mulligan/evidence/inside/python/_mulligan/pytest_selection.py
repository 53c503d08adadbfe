"""Narrows a run of pytest to a selection. Every conftest file still loads, since its hooks can reach any test."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Generator
from typing import Any

from pluggy import HookimplMarker

from .record import relative
from .selection import Selection

hook = HookimplMarker("pytest")
_NO_TESTS_COLLECTED = 5  # pytest's exit code


class Selector:
    """Goes wherever tests are collected, xdist's workers included. `name` gives the id and file of a node id."""

    def __init__(self, selection: Selection, name: Callable[[str], tuple[str, str]]) -> None:
        self.selection = selection
        self.name = name
        self.files = selection.files | {file or test.partition("::")[0] for test, file in selection.tests.items()}

    def wants(self, file: str) -> bool:
        return file in self.files or self.selection.names(file)

    @hook(tryfirst=True)
    def pytest_collection(self, session: Any) -> None:
        def is_another_file(argument: str) -> bool:
            path = argument.partition("::")[0]
            plain_file = os.path.isfile(path) and os.path.basename(path) != "__init__.py"
            # Outside pytest's root, a file's ids are not made from its path.
            root = str(getattr(config, "rootpath", None) or config.rootdir)
            under_root = os.path.abspath(path).startswith(os.path.join(root, ""))
            return plain_file and under_root and not self.wants(relative(path))

        config = session.config
        config.args = [argument for argument in config.args if not is_another_file(str(argument))]
        coverage = config.pluginmanager.get_plugin("_cov")
        if coverage is not None:  # a few tests cannot meet the floor that is set for all
            coverage.options.cov_fail_under = 0

    @hook(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        """For a file that is not wanted, an empty report, so that it is never imported."""
        pytest = sys.modules["pytest"]
        if not isinstance(collector, pytest.File) or isinstance(collector, pytest.Package):
            return None
        path = getattr(collector, "path", None) or collector.fspath
        on_the_command_line = collector.session.isinitpath(path)  # pytest insists on finding the tests named there
        if on_the_command_line or self.wants(self.name(collector.nodeid)[1]) or self.wants(relative(str(path))):
            return None
        return sys.modules["_pytest.reports"].CollectReport(collector.nodeid, "passed", None, [])

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Generator[None, Any, None]:
        yield  # the user's own filters and order come first
        wanted = self.selection.among(dict(self.name(item.nodeid) for item in items))
        items[:] = [item for item in items if self.name(item.nodeid)[0] in wanted]

    def pytest_sessionfinish(self, session: Any) -> None:
        if session.exitstatus == _NO_TESTS_COLLECTED:  # the next step of the check may hold the selected tests
            session.exitstatus = 0
