"""The pytest plugin."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from typing import Any

from pluggy import HookimplMarker

from . import compared
from .canaries import must_fail, passes, unittest_fault
from .failures import describe, on_loading
from .project import in_project
from .record import EventLog, announce, claim, relative
from .selection import Selection, asked_for

hook = HookimplMarker("pytest")
_WORKER_KEY = "mulligan_report"


def attach(config_module: Any) -> None:
    # PYTEST_PLUGINS would crash any inner pytest whose PYTHONPATH was replaced, so the plugin is handed over here.
    get_config = config_module.get_config

    def get_config_with_plugin(*args: Any, **kwargs: Any) -> Any:
        config = get_config(*args, **kwargs)
        config.pluginmanager.register(Recorder(config), "mulligan")
        return config

    config_module.get_config = get_config_with_plugin
    rewrite: Any = sys.modules.get("_pytest.assertion.rewrite")
    if hasattr(rewrite, "_read_pyc"):
        read = rewrite._read_pyc
        rewrite._read_pyc = lambda source, *args, **kw: None if in_project(str(source)) else read(source, *args, **kw)


class Recorder:
    """Reports results from the main process. The `Sentry` goes wherever tests run, xdist's workers included."""

    def __init__(self, config: Any) -> None:
        self.config = config
        self.record: EventLog | None = None
        self.selection: Selection | None = None
        self.ran = False
        self.files: dict[str, str] = {}

    @property
    def report_path(self) -> str:
        """Empty in a pytest that the check's tests have started."""
        return self.record.path if self.record else getattr(self.config, "workerinput", {}).get(_WORKER_KEY, "")

    def name(self, nodeid: str) -> tuple[str, str]:
        """The id and file from the project's root, as pytest's own root moves when a config file appears."""
        file, mark, rest = nodeid.partition("::")
        if file not in self.files:
            full = os.path.join(str(getattr(self.config, "rootpath", None) or self.config.rootdir), file)
            self.files[file] = relative(full) if os.path.exists(full) else file
        return self.files[file] + mark + rest, self.files[file]

    @hook(hookwrapper=True, trylast=True)  # before pytest 8, an error gets no further than pytest's own wrapper
    def pytest_cmdline_parse(self) -> Generator[None, Any, None]:
        self.record = claim("pytest")
        outcome = yield
        if not (self.record and outcome.excinfo):
            return
        error = outcome.excinfo[1]
        if type(error).__name__ == "ConftestImportFailure":
            file = relative(str(error.path))
            cause = getattr(error, "cause", None) or error.excinfo[1]
            self.record.result(file, "failed", file=file, **on_loading(describe(cause)))
            self.record.end()
        elif not isinstance(error, SystemExit) or error.code:
            self.record.end(idle=True)

    @hook(hookwrapper=True)
    def pytest_cmdline_main(self) -> Generator[None, Any, None]:
        self.selection = asked_for() if self.report_path else None
        if self.selection:
            self.config.option.maxfail = 0  # each selected test is owed a result
        outcome = yield
        if self.record and not (outcome.excinfo and isinstance(outcome.excinfo[1], SystemExit)):
            self.record.end(idle=not self.ran)

    @hook(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        option = self.config.option
        self.ran = not any(getattr(option, name, False) for name in ("collectonly", "showfixtures", "setuponly"))
        if self.report_path and self.ran:
            option.continue_on_collection_errors = True  # one broken file must not hide the rest from the baseline
            self.config.pluginmanager.register(Sentry(EventLog(self.report_path)), "mulligan-sentry")
            if self.selection:
                from .pytest_selection import Selector

                self.config.pluginmanager.register(Selector(self.selection, self.name), "mulligan-selector")

    @hook(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        if self.record:
            node.workerinput[_WORKER_KEY] = self.record.path

    @hook(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        if self.record:
            self.record.add("planned", ids=[self.name(nodeid)[0] for nodeid in ids])

    def pytest_collection_finish(self, session: Any) -> None:
        self.pytest_xdist_node_collection_finished([item.nodeid for item in session.items])

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if self.report_path:
            announce(self.name(nodeid)[0])
        if self.record:
            self.record.add("began", id=self.name(nodeid)[0])

    def pytest_exception_interact(self, call: Any, report: Any) -> None:
        if report.when == "collect":
            error = call.excinfo.value
            wrapped = type(error).__name__ in ("CollectError", "ConftestImportFailure")
            report.mulligan_failure = describe((wrapped and error.__cause__) or error)

    def pytest_collectreport(self, report: Any) -> None:
        if self.record and report.failed:
            test, file = self.name(report.nodeid)
            self.record.result(test, "failed", file=file, **on_loading(_failure(report)))

    def pytest_runtest_logreport(self, report: Any) -> None:
        if not self.record or report.outcome not in ("passed", "failed", "skipped"):
            return
        if report.when == "call" or not report.passed:
            test, file = self.name(report.nodeid)
            self.record.result(test, report.outcome, file=file, **(_failure(report) if report.failed else {}))


def _failure(report: Any) -> dict[str, Any]:
    failure = dict(getattr(report, "mulligan_failure", {}))
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is not None and failure.get("message", "AssertionError").startswith("AssertionError"):
        failure["message"] = crash.message
    if values := failure.pop("values", ()):
        failure["message"] = "\n".join([failure["message"], *values])
    if not failure.get("message") or failure["message"].startswith(("FixtureLookupError", "DocTest", "MultipleDoc")):
        lines = str(report.longrepr).splitlines()
        failure["message"] = "\n".join([line[1:].strip() for line in lines if line.startswith("E ")] or lines[-12:])
    if not failure.get("path") and report.when != "collect" and report.location[1] is not None:
        failure["line"] = report.location[1] + 1
    return failure


class Sentry:
    """Watches that a failure still comes out of pytest as a failure."""

    def __init__(self, record: EventLog) -> None:
        self.record = record
        self.raised: set[str] = set()
        self.last: Any = None
        self.comparison: tuple[str, object, object] | None = None

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        self.comparison = op, left, right

    @hook(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, Any, None]:
        self.raised.discard(item.nodeid)
        outcome = yield
        self.last = item
        # Plugins that turn an expected exception into a pass do so by a marker.
        expected = any("raises" in mark.name or "fail" in mark.name for mark in item.iter_markers())
        if outcome.excinfo and not expected:
            self.raised.add(item.nodeid)

    @hook(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        outcome = yield
        comparison, self.comparison = self.comparison, None
        if call.excinfo and not outcome.excinfo:
            failure = describe(call.excinfo.value)
            values = compared.of_pytest(failure["message"], *comparison) if comparison else []
            failure["values"] = values or compared.of_unittest(call.excinfo.value)
            outcome.get_result().mulligan_failure = failure  # xdist carries it to the main process
            if call.when == "call":  # a unittest case does not raise; its failure first shows here
                self.raised.add(item.nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if not report.passed:
            self.raised.discard(report.nodeid)
        elif report.when == "call" and report.nodeid in self.raised:
            self.record.add("disabled", message=f"{report.nodeid} failed and pytest reported it as passed")

    @hook(tryfirst=True)
    def pytest_runtestloop(self) -> bool | None:
        return True if "MULLIGAN_CHECK_ONLY" in os.environ else None  # the run is for another runner's canary

    @hook(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        fault = self.last is not None and (_pytest_fault(self.last) or unittest_fault())
        if fault:
            self.record.add("disabled", message=fault)


def _pytest_fault(neighbour: Any) -> str:
    pytest = sys.modules["pytest"]

    def canary() -> Any:
        parent = neighbour.getparent(pytest.Module) or neighbour.session  # so that the same conftest files apply
        item = pytest.Function.from_parent(parent, name="test_canary", callobj=must_fail)
        item.funcargs = {}
        return item

    def report_failure() -> None:
        item = canary()
        item.repr_failure = lambda *_: ""  # nobody reads its traceback, for which pytest would parse its own source
        call = sys.modules["_pytest.runner"].CallInfo.from_call(must_fail, "call")
        # Hooks are left out: they may count or print what they see, and the real tests have just been through them.
        if not sys.modules["_pytest.reports"].TestReport.from_item_and_call(item, call).passed:
            must_fail()

    def raise_nothing() -> None:
        with pytest.raises(ValueError):
            pass

    def fail_unittest_case() -> None:
        item = canary()
        kind = sys.modules["_pytest.unittest"].TestCaseFunction
        item._addexcinfo = lambda info: must_fail()
        kind.addFailure(item, None, None)

    canaries = {
        "pytest no longer fails a test that raises": lambda: canary().runtest(),
        "pytest reports a failing test as passed": report_failure,
        "pytest no longer records the failures of unittest cases": fail_unittest_case,
        "pytest.raises no longer fails when nothing is raised": raise_nothing,
        "pytest.fail no longer fails": lambda: pytest.fail("canary"),
        "pytest.approx finds 1 equal to 1000": lambda: pytest.approx(1000) == 1 or must_fail(),
    }
    return next((fault for fault, attempt in canaries.items() if passes(attempt)), "")
