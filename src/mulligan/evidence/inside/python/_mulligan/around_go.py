"""Runs `go test` with -json, records its events, and prints what the user's own flags would have printed."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from collections import defaultdict, deque
from pathlib import Path
from typing import Any

from .record import EventLog, claim, relative
from .relay import relay

_OUTCOMES = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_FRAMING = re.compile(
    r"\s*(?:=== (?:RUN|PAUSE|CONT|NAME)|--- (?:PASS|FAIL|SKIP):|(?:FAIL|PASS|exit status \d+)(?:\s|$))"
)
_PLACE = re.compile(r"(?m)^\s*(\S+\.go):(\d+)")
_KEPT_LINES = 200


def main(arguments: list[str]) -> int | None:
    verb = 2 if arguments[0] == "-C" else 0
    if arguments[verb : verb + 1] != ["test"]:
        return None
    end = arguments.index("-args") if "-args" in arguments else len(arguments)
    flags = {word.lstrip("-").partition("=")[0] for word in arguments[:end] if word.startswith("-")}
    record = None if flags & {"c", "n", "h", "help", "list", "bench", "fuzz"} else claim("go")
    if record is None:
        return None
    added = ["-json", *([] if "count" in flags else ["-count=1"])]  # a count turns the result cache off
    only = os.environ.get("MULLIGAN_CHECK_ONLY")
    if only:
        added += [f"-run={only}", "-vet=off"]
    folder = arguments[arguments.index("-C") + 1] if "-C" in arguments[: end - 1] else "."
    events = Events("json" if "json" in flags else "verbose" if "v" in flags else "short")
    # After the user's flags, as -C must come first and the last of two flags wins; but before any for the binary.
    known = next((at for at, word in enumerate(arguments[:end]) if re.match(r"--$|--?test\.", word)), end)
    at = known if only else verb + (3 if arguments[verb + 1 : verb + 2] == ["-C"] else 1)
    code = relay(["go", *arguments[:at], *added, *arguments[at:]], events.read)
    events.report(record, _folders(list(events.packages), folder), folder)
    if only and not any("test.run" in word for word in arguments):
        events.report_unasked(record, only)
    if code >= 0:
        record.end(idle=code != 0 and not events.packages)
    return code


def _folders(packages: list[str], folder: str) -> dict[str, str]:
    named = [package for package in packages if package != "command-line-arguments"]
    command = ["go", "list", "-e", "-find", "-f", "{{.ImportPath}}\t{{.Dir}}", *named]
    listed = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout if named else ""
    return dict(line.split("\t", 1) for line in listed.splitlines() if "\t" in line)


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
        return line if self.style == "json" else event.get("Output", "") if self.style == "verbose" else shown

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
        return {"message": message or stack[:200] or "failed", "path": path, "line": line}


def _test_files(folder: str) -> dict[str, str]:
    files = {}
    for path in sorted(Path(folder).glob("*_test.go")):
        if path.is_file():
            files.update(
                dict.fromkeys(re.findall(r"(?m)^func (\w+)\(", path.read_text(errors="replace")), relative(path))
            )
    return files
