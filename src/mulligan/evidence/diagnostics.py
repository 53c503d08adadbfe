"""Counts the errors of compilers and linters as a check's output streams by."""

import re

from mulligan.core.text import plain
from mulligan.evidence.reports import Case
from mulligan.knowledge.diagnostic_lines import ONE_LINE

KEPT = 20
_LONGEST_LINE = 1000
_ONE_LINE = re.compile(ONE_LINE)
_HEADING = re.compile(r"(?:error(?:\[[\w-]+\])?: |(?=[A-Z]{1,5}\d{3,4} |[a-z]+(?:-[a-z]+)+: ))(.+)")  # rustc, ruff
_ARROW = re.compile(r"\s*--> (.+?):(\d+):\d+")
_UNDER_FILE = re.compile(r"\s+(\d+):\d+\s+error\s+(.+)")  # eslint
_UNFORMATTED = re.compile(r"(?:Would reformat:|would reformat|\[warn\]) (\S+\.\w+)$")
_WORTH_A_LOOK = re.compile(r"[:(]\[?\d|ould reformat|\[warn\]")


class Diagnostics:
    """Give each stream its own, as some messages span lines."""

    def __init__(self) -> None:
        self.count = 0
        self.first: list[Case] = []
        self._previous = ""
        self._file = ""
        self._seen: set[int] = set()

    def feed(self, line: str) -> None:
        line = line[:_LONGEST_LINE]
        if "\x1b" in line:
            line = plain(line)
        if _WORTH_A_LOOK.search(line):
            self._read(line)
        elif line[:1] not in ("", " "):
            self._file = line
        self._previous = line

    def _read(self, line: str) -> None:
        if found := _ONE_LINE.match(line):
            path, number, message = (group for group in found.groups() if group is not None)
            self._add(path, number, message)
        elif (found := _ARROW.match(line)) and (heading := _HEADING.match(self._previous)):
            self._add(found[1], found[2], heading[1])
        elif found := _UNDER_FILE.match(line):
            self._add(self._file, found[1], " ".join(found[2].split()))
        elif found := _UNFORMATTED.match(line):
            self._add(found[1], "0", "the file is not formatted")

    def _add(self, path: str, number: str, message: str) -> None:
        key = hash((path, number, message))  # Maven and go vet say things twice
        if key in self._seen:
            return
        if len(self._seen) < 100_000:
            self._seen.add(key)
        self.count += 1
        if len(self.first) < KEPT:
            self.first.append(Case(message=message, path=path.removeprefix("./"), line=int(number[:9])))
