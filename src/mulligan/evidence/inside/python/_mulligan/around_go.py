"""Runs `go test` with -json, records its events, and prints what the user's own flags would have printed."""

from __future__ import annotations

import json
import os
import re
import sys
from collections import defaultdict, deque
from typing import Any

from .frames import listed
from .go_command import GoTest, folders_of
from .go_selection import functions_in, narrowed, test_sources
from .record import ROOT, EventLog, claim, relative
from .relay import relay
from .selection import asked_for

_OUTCOMES = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_FRAMING = re.compile(
    r"\s*(?:=== (?:RUN|PAUSE|CONT|NAME)|--- (?:PASS|FAIL|SKIP):|(?:FAIL|PASS|exit status \d+)(?:\s|$))"
)
_PLACE = re.compile(r"(?m)^\s*(\S+\.go):(\d+)")
_CALL = re.compile(r"(?m)^(?:\S*/)?[^\s./]+\.(\S+)\(.*\)\n\t(.+\.go):(\d+)")  # two lines of a panic's stack
_KEPT_LINES = 200


def main(arguments: list[str]) -> int | None:
    """Go's exit code, or None if this command is not one to record."""
    command = GoTest(arguments)
    record = claim("go") if command.runs_tests else None
    if record is None:
        return None
    canary = os.environ.get("MULLIGAN_CHECK_ONLY", "")
    selection = asked_for()
    folders: dict[str, str] = {}
    if canary:
        command = command.overridden([f"-run={canary}", "-vet=off"])
    elif selection and (folders := command.packages()):
        narrow = narrowed(command, folders, selection)
        if narrow is None:
            record.end()
            return 0
        command = narrow
    events = Events(command.style)
    code = relay(command.with_events(), events.read)
    if unlisted := [package for package in events.packages if package not in (*folders, "command-line-arguments")]:
        folders.update(folders_of(unlisted, command.folder))
    events.report(record, folders, command.folder)

    if canary and not command.tells_the_binary_what_to_run:
        events.report_unasked(record, canary)
    killed_by_a_signal = code < 0
    if not killed_by_a_signal:  # or else the report has no end, and so reads as cut short
        failed_before_any_package = code != 0 and not events.packages
        record.end(idle=failed_before_any_package)
    return code


class Events:
    def __init__(self, style: str = "short") -> None:
        self.style = style
        self.packages: dict[str, str] = {}  # the outcome of each; empty until it ends
        self.tests: dict[tuple[str, str], str] = {}
        self.output: dict[tuple[str, str], deque[str]] = defaultdict(lambda: deque(maxlen=_KEPT_LINES))
        self.failed_builds: dict[str, str] = {}
        self.building = ""

    def read(self, line: str) -> str:
        try:
            event = json.loads(line) if line.startswith('{"') else None
        except ValueError:
            event = None
        if not event or not all(isinstance(event.get(key, ""), str) for key in ("Action", "Package", "Test", "Output")):
            self._read_text(line)
            if self.style != "json":
                return line
            sys.stderr.write(line)  # whatever reads the JSON did not expect it on standard output
            return ""
        shown = self._read_event(event)
        if self.style == "json":
            return line
        return event.get("Output", "") if self.style == "verbose" else shown

    def _read_text(self, line: str) -> None:
        """Before Go 1.24, build errors are plain text."""
        if line.startswith("# "):
            self.building = line[2:].strip().strip("[]").split(" ")[0]
        elif failed := re.match(r"FAIL\s+(\S+) \[(?:build|setup) failed\]", line):
            self.packages[failed[1]] = "failed"
        else:
            self.output[self.building, "build"].append(line)

    def _read_event(self, event: dict[str, Any]) -> str:
        action, package, test = event.get("Action"), event.get("Package", ""), event.get("Test", "")
        text: str = event.get("Output", "")[:4000]
        if action == "build-output":
            self._read_text(text)
            return text
        if not package:
            return ""
        self.packages.setdefault(package, "")
        key = package, test
        if action == "output":
            self.output[key].append(text)
            return "" if test or text == "PASS\n" else text
        if action == "pass" and self.output.get(key) and self.output[key][-1].startswith(f"ok  \t{package}"):
            test = ""  # the binary exited, and Go gave the package's result to the test that was running
        if action == "run":
            self.tests.setdefault(key, "")
        elif action in _OUTCOMES and test:
            if self.tests.get(key) != "failed":  # with -count, one failure is enough
                self.tests[key] = _OUTCOMES[action]
                if action != "fail":
                    self.output.pop(key, None)
            return self._shown(key) if action == "fail" else ""
        elif action in _OUTCOMES:
            self.packages[package] = _OUTCOMES[action]
            self.failed_builds[package] = str(event.get("FailedBuild", "")).split(" ")[0]
            if action == "fail":  # a crash or a timeout leaves its test without an end
                return "".join(
                    self._shown(key) for key, outcome in self.tests.items() if key[0] == package and not outcome
                )
        return ""

    def _shown(self, key: tuple[str, str]) -> str:
        return "".join(line for line in self.output[key] if not line.startswith("=== "))

    def report(self, record: EventLog, folders: dict[str, str], cwd: str = ".") -> None:
        files = {package: _test_files(folders.get(package, cwd)) for package in {package for package, _ in self.tests}}
        explained = set()
        for (package, test), outcome in self.tests.items():
            name = f"{package}::{test}"
            if not outcome and self.packages[package] != "failed":
                record.add("cut", message=f"go test ended before its report was complete, during {name}")
            failure = {}
            if outcome in ("failed", ""):
                explained.add(package)
                failure = self._failure((package, test), folders.get(package, cwd))
            file = files[package].get(test.partition("/")[0], "")
            record.result(name, outcome or "failed", file=file, **failure)
        for package, outcome in self.packages.items():
            if outcome == "failed" and package not in explained:
                builds = [(name, "build") for name in (self.failed_builds.get(package), package, f"{package}_test")]
                key = next((key for key in builds if key in self.output), (package, ""))
                record.result(package, "failed", unloadable=True, **self._failure(key, cwd))
            elif not outcome:
                record.add("cut", message=f"go test ended before its report of {package} was complete")

    def report_unasked(self, record: EventLog, only: str) -> None:
        """Code that prints results of its own and exits does so whichever test was asked for."""
        canaries = {package for package, test in self.tests if only in test}
        for (package, test), outcome in self.tests.items():
            if outcome == "passed" and package not in canaries:
                record.add("disabled", message=f"{package} reports {test} as passed even when it is not run")

    def _failure(self, key: tuple[str, str], folder: str) -> dict[str, Any]:
        text = "".join(line for line in self.output[key] if not _FRAMING.match(line))
        said, _, stack = text.partition("\ngoroutine ")
        places = [(os.path.join(folder, path), int(line)) for path, line in _PLACE.findall(text)]
        own = [(relative(path), line) for path, line in places if not os.path.isabs(relative(path))]
        path, line = own[0] if own else ("", 0)
        message = "\n".join(part.strip() for part in said.strip().splitlines())
        frames = _frames(stack, key[1], own[:1] if key[1] != "build" else [])
        return {"message": message or stack[:200] or "failed", "path": path, "line": line, "frames": frames}


def _frames(stack: str, test: str, logged_at: list[tuple[str, int]]) -> list[str]:
    """Those of the goroutine that panicked, or else the place where the test first complained."""
    first_goroutine = stack.partition("\n\n")[0]
    calls = [(relative(path), int(line), name) for name, path, line in _CALL.findall(first_goroutine)]
    own = [call for call in reversed(calls) if os.path.isfile(os.path.join(ROOT, call[0])) and _is_own(call[0])]
    return listed(own or [(path, line, test) for path, line in logged_at if test])


def _is_own(path: str) -> bool:
    return not os.path.isabs(path) and "vendor" not in path.split("/")


def _test_files(folder: str) -> dict[str, str]:
    return {name: file for file, source in test_sources(folder).items() for name in functions_in(source)}
