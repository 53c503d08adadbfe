"""Runs `cargo nextest run` and reads its JUnit report: which tests it prints depends on the user's settings."""

from __future__ import annotations

import json
import os
import re
import time
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from . import rust_tests
from .around_cargo_test import Output
from .record import EventLog, claim, relative
from .relay import relay

# The user's own settings outrank a tool's. A test's output is kept to see whether the test ended its process.
_SETTINGS = """\
[profile.default]
fail-fast = false
[profile.default.junit]
path = {path}
store-success-output = true
"""
_BUILD_FLAGS = (
    *("--workspace", "--all", "--lib", "--bins", "--examples", "--tests", "--benches", "--all-targets", "--release"),
    *("-r", "--all-features", "--no-default-features", "--frozen", "--locked", "--offline"),
)
_FILTER_SETS = ("-E", "--filterset", "--filter-expr")
_NO_TESTS_TO_RUN = 4  # an exit code


def main(arguments: list[str], verb: int) -> int | None:
    """`verb` is the place of the word `nextest`."""
    if {"run", "r"}.isdisjoint(arguments[verb + 1 :]) or {"--no-run", "-h", "--help"} & set(arguments):
        return None
    if any(word.startswith("--message-format") for word in arguments):  # another program reads it
        return None
    record = claim("nextest")
    if record is None:
        return None
    settings, report = Path(f"{record.path}.toml"), Path(f"{record.path}.xml")
    settings.write_text(_SETTINGS.format(path=json.dumps(str(report), ensure_ascii=False)))
    end = arguments.index("--") if "--" in arguments else len(arguments)
    selecting = _selecting(arguments)
    added = [f"--tool-config-file=mulligan:{settings}", *selecting]
    started = time.time()
    build = Output(record, reads_tests=False)
    code = relay(["cargo", *arguments[:end], *added, *arguments[end:]], build.read)
    project = rust_tests.metadata(arguments)
    written = project and _report_since(started, report, project)
    if written:
        run = Run(record, project)
        run.read(written)
        run.add_ignored(arguments[:verb], arguments[:end], selecting)
    elif not build.heard and code != _NO_TESTS_TO_RUN:
        record.add("start", runner="nextest", needs_handshake=True)
    if code >= 0:
        record.end()
    return code


def _selecting(arguments: list[str]) -> list[str]:
    """A second filter set would add to the user's own. Names that the user gave narrow it, as they should."""
    filters = rust_tests.name_filters()
    if filters is None or any(word.startswith(_FILTER_SETS) for word in arguments):
        return []
    os.environ["NEXTEST_NO_TESTS"] = "pass"
    return ["-E", " | ".join(f"test(~{name})" for name in filters if re.fullmatch(r"[\w:#]+", name))]


def _report_since(started: float, ours: Path, project: Any) -> Path | None:
    """Where the user's settings name a path for the report, it is written there instead."""
    stores = {Path(project["workspace_root"], "target"), Path(project["target_directory"])}
    theirs = [path for store in stores for path in store.glob("nextest/**/*.xml")]
    return next((path for path in [ours, *theirs] if path.is_file() and path.stat().st_mtime >= started), None)


class Run:
    """Gives each test the id that it has under `cargo test`."""

    def __init__(self, record: EventLog, project: Any) -> None:
        self.record = record
        self.workspace = Path(project["workspace_root"])
        self.binaries = {
            _binary_id(package["name"], target): (relative(target["src_path"]), Path(package["manifest_path"]).parent)
            for package in project["packages"]
            for target in package["targets"]
        }

    def read(self, report: Path) -> None:
        try:
            cases = ElementTree.parse(report).iter("testcase")
        except ElementTree.ParseError:
            self.record.add("cut", message="the report of nextest is cut short")
            return
        for case in cases:
            self._read_case(case)

    def _read_case(self, case: ElementTree.Element) -> None:
        binary, test = case.get("classname", ""), case.get("name", "")
        printed = case.findtext("system-out", "")
        fault = next((child for child in case if child.tag in ("failure", "error")), None)
        if binary.startswith("@"):  # a set-up script, which has no result unless it fails
            if fault is not None:
                self.record.result(binary, "failed", fault.text or fault.get("type", ""), unloadable=True)
        elif fault is not None:
            said = f"{case.findtext('system-err', '')}\n{fault.text or ''}"
            panic = rust_tests.PANIC.search(said)
            said = said[panic.start() :].split("\nthread '")[0] if panic else fault.text or fault.get("type", "failed")
            package = self.binaries.get(binary, ("", self.workspace))[1]
            self._add(binary, test, "failed", **rust_tests.failure(test, said.strip(), self.workspace, package))
        elif case.find("skipped") is not None:
            self._add(binary, test, "skipped")
        elif printed.startswith("\nrunning 1 test") and "test result: " not in printed:
            # Each test has a process of its own, and nextest takes its exit code of 0 for a pass.
            self.record.add("cut", message=f"a test's process ended before its report was complete, during {test}")
            self._add(binary, test, "failed", message="the process ended while this test was running")
        else:
            self._add(binary, test, "passed")

    def add_ignored(self, toolchain: list[str], arguments: list[str], selecting: list[str]) -> None:
        """The report leaves them out. Everything is built by now, so asking costs little."""
        valued = (*rust_tests.BUILD_OPTIONS, *_FILTER_SETS, "--cargo-profile", "--archive-file")
        options = [*rust_tests.options_among(arguments, valued, _BUILD_FLAGS), *selecting]
        if any(word.startswith("--run-ignored") for word in arguments):
            return
        listed = rust_tests.ask_cargo(*toolchain, "nextest", "list", "--run-ignored=only", "-Tjson", *options) or {}
        for binary, suite in listed.get("rust-suites", {}).items():
            for test, details in suite.get("testcases", {}).items():
                if details["filter-match"]["status"] == "matches":
                    self._add(binary, test, "skipped")

    def _add(self, binary: str, test: str, outcome: str, **fields: Any) -> None:
        target = self.binaries[binary][0] if binary in self.binaries else ""
        file = rust_tests.file_of(target, test) if target else ""
        self.record.result(f"{target or binary}::{test}", outcome, file=file, **fields)


def _binary_id(package: str, target: Any) -> str:
    kind = target["kind"][0]
    if kind == "test":
        return f"{package}::{target['name']}"
    return f"{package}::{kind}/{target['name']}" if kind in ("bin", "bench", "example", "custom-build") else package
