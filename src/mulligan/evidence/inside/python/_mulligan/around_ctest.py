"""Runs `ctest`, or a build tool that starts it by its full path, and reads the line that it prints for each test."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from .project import in_project
from .record import REPORTS, EventLog, claim, relative
from .relay import relay, uncoloured
from .selection import asked_for

_STARTS = re.compile(r"\s+Start +(\d+): (.+)")
_ENDS = re.compile(r"\s*(?:\d+/\d+)? +Test +#(\d+): .+? \.+ *(?:\*\*\*)?(\w.*?) +[\d.]+ sec")
_LOGGED = re.compile(r"(?ms)^\d+/\d+ Test: ([^\n]+)\n.*?^Output:\n-+\n(.*?)<end of output>$")
_PLACE = re.compile(r"(?m)(?:^|(?<=[ (]))([\w./+-]+\.[A-Za-z+]{1,4})[:(](\d{1,9})\b(?:: (\w+): Assert)?")
_OUTCOMES = {"Passed": "passed", "Skipped": "skipped", "Not Run (Disabled)": "skipped"}
_RUNS_NO_TESTS = ("-N", "--show-only", "--print-labels", "--help", "-h", "--version", "--build-and-test")
_NOT_BUILT = "_NOT_BUILT"  # in the name that stands for the tests of a missing GoogleTest or Catch2 program
_LONGEST_PATTERN = 10_000  # CTest refuses one that is much longer
_KEPT_OUTPUT = 700


def main(arguments: list[str]) -> int | None:
    if any(word.startswith(_RUNS_NO_TESTS) for word in arguments):
        return None
    folder = os.environ.pop(REPORTS, "")  # a runner that one of its tests starts does not report
    if not folder:
        return None
    output = Output(folder)
    code = output.watch(["ctest", *arguments, *_selecting(arguments)])
    if not output.heard and (record := output.claim()):  # as under `--quiet`
        record.add("start", runner="ctest", needs_handshake=True)
        record.end()
    return code


def _selecting(arguments: list[str]) -> list[str]:
    """CTest takes one pattern, and does not know which tests a source file holds."""
    selection = asked_for()
    has_own_pattern = any(word.startswith(("-R", "--tests-regex", "-U", "--union", "-S")) for word in arguments)
    if selection is None or selection.files or has_own_pattern:
        return []
    if any(_NOT_BUILT in test for test in selection.tests):
        return []
    names = "|".join(re.sub(r"[^\w]", r"\\\g<0>", name) for name in selection.tests)
    return ["-R", f"^({names})$" if names else "^$", "--no-tests=ignore"] if len(names) < _LONGEST_PATTERN else []


class Output:
    def __init__(self, reports: str) -> None:
        self.reports = reports
        self.record: EventLog | None = None
        self.heard = False
        self.build = Path()
        self.awaits_summary = False
        self.running: dict[str, str] = {}  # by number
        self.failed: dict[str, str] = {}  # name -> how

    def watch(self, command: list[str]) -> int:
        code = relay(command, self.read, errors=None)
        self.close(is_complete=not self.awaits_summary)
        return code

    def claim(self) -> EventLog | None:
        os.environ[REPORTS] = self.reports
        return claim("ctest")

    def read(self, raw: str) -> str:
        line = uncoloured(raw[:4000]).rstrip()
        if self.running and (ended := _ENDS.search(line)) and ended[1] in self.running:
            self._ended(self.running.pop(ended[1]), ended[2])
        elif self.record and (started := _STARTS.fullmatch(line)):
            self.running[started[1]], self.awaits_summary = started[2], True
            self.record.add("began", id=started[2])
        elif line.startswith("Test project ") and not self.awaits_summary:
            self.close(is_complete=True)
            self.record, self.heard = self.claim(), True
            self.build = Path(line.partition("project ")[2])
        elif re.match(r"\d+% tests passed", line) and not self.running:
            self.awaits_summary = False  # the report ends with the process, after any JUnit file of the user's
        return raw

    def _ended(self, test: str, status: str) -> None:
        if status not in _OUTCOMES:
            self.failed[test] = status
        elif self.record:
            self.record.result(test, _OUTCOMES[status])

    def close(self, *, is_complete: bool) -> None:
        if self.record is None:
            return
        printed = self._printed() if self.failed else {}
        for test, status in self.failed.items():
            stands_in = _NOT_BUILT in test
            self.record.result(test, "failed", unloadable=stands_in, **self._failure(status, printed.get(test, "")))
        if is_complete:
            self.record.end()
        self.record, self.failed = None, {}

    def _printed(self) -> dict[str, str]:
        """What each test printed, from the log that CTest always keeps."""
        try:
            logs = self.build.glob("Testing/Temporary/LastTest[._]*log")  # a dashboard run adds its tag
            return dict(_LOGGED.findall(max(logs, key=os.path.getmtime).read_text(errors="replace")))
        except (OSError, ValueError):
            return {}

    def _failure(self, status: str, printed: str) -> dict[str, Any]:
        for found in _PLACE.finditer(printed):
            path = self.build / found[1]
            if os.path.isfile(path) and in_project(str(path)):
                said = printed[printed.rfind("\n", 0, found.start()) + 1 :][:_KEPT_OUTPUT]
                frame = f"{relative(path)}:{found[2]} in {found[3] or 'the test'}"
                return {
                    "message": f"{status}\n{said}",
                    "path": relative(path),
                    "line": int(found[2]),
                    "frames": [frame],
                }
        return {"message": f"{status}\n{printed[-_KEPT_OUTPUT:]}"}
