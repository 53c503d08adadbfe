"""Runs `cargo test` and reads what it prints: its JSON output needs a nightly compiler."""

from __future__ import annotations

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from . import rust_tests
from .record import ROOT, EventLog, claim, relative
from .relay import relay, uncoloured
from .rust_tests import PANIC

_MODE = r"(?: - (?:should panic|compile fail|compile))?"
_TEST = re.compile(rf"test (.+?){_MODE} \.\.\. ?(.*)")
_SUMMARY = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored")
_KEPT_LINES = 80
_VALUED_OPTIONS = (*rust_tests.BUILD_OPTIONS, "-j", "--jobs", "--profile", "--color", "--test-threads", "--skip")


def main(arguments: list[str], verb: int) -> int | None:
    """`verb` is the place of cargo's subcommand."""
    if {"--no-run", "--list", "-h", "--help"} & set(arguments):
        return None
    if any(word.startswith(("--format", "--message-format")) for word in arguments):  # another program reads it
        return None
    record = claim("cargo")
    if record is None:
        return None
    if "--no-fail-fast" not in arguments:  # or a failing unit test would hide every later target from the baseline
        arguments.insert(verb + 1, "--no-fail-fast")
    arguments = [word for word in arguments if word not in ("-q", "--quiet")]  # quiet output names no tests
    os.environ["CARGO_TERM_QUIET"] = "false"
    if filters := _selecting(arguments[verb + 1 :]):
        arguments += filters if "--" in arguments else ["--", *filters]
    output = Output(record)
    code = relay(["cargo", *arguments], output.read)
    output.close()
    if code == 0 and not output.heard and _has_own_harness(arguments[verb + 1 :]):  # which prints what it likes
        record.add("start", runner="cargo", needs_handshake=True)
    if code >= 0:
        record.end(idle=code != 0 and not output.heard)
    return code


def _selecting(options: list[str]) -> list[str]:
    """Filters add to each other, so beside the user's own they would run tests that the command leaves out."""
    filters = rust_tests.name_filters() or []
    if not filters or os.environ.get("MULLIGAN_CHECK_ONLY"):
        return filters
    values = rust_tests.options_among(options, _VALUED_OPTIONS, ())
    has_own_filter = "--exact" in options or any(not word.startswith("-") and word not in values for word in options)
    return [] if has_own_filter or _has_own_harness(options) else filters


def _has_own_harness(options: list[str]) -> bool:
    """A test program with a `main` of its own may refuse a list of names."""
    project = rust_tests.metadata(options) or {"packages": []}
    manifests = (Path(package["manifest_path"]).read_text(errors="replace") for package in project["packages"])
    tables = (table for manifest in manifests for table in re.split(r"(?m)^(?=\[)", manifest))
    runs_benches = not {"--all-targets", "--benches", "--bench"}.isdisjoint(options)
    return any(
        re.search(r"harness *= *false", table) and (runs_benches or not table.startswith("[[bench]]"))
        for table in tables
    )


class Output:
    def __init__(self, record: EventLog, *, reads_tests: bool = True) -> None:
        self.record = record
        self.reads_tests = reads_tests  # or else only whether they compiled
        self.heard = False
        self.is_deaf = False
        self.target = ""
        self.workspace = Path.cwd()
        self.expected: int | None = None  # how many tests the running binary announced
        self.inner = 0  # binaries that its tests started, which print to the same place
        self.tests: dict[str, str] = {}
        self.said: dict[str, list[str]] = {}
        self.speaker: str | None = None
        self.listing = False
        self.errors: list[str] = []

    def read(self, raw: str) -> str:
        if self.is_deaf:
            return raw
        line = uncoloured(raw[:4000]).rstrip()
        if self.expected is None:
            self._read_cargo(line)
        elif (
            re.match(r"error: (?:doc)?test failed, to rerun| {3,5}(?:Running|Doc-tests) ", line)
            and self.speaker is None
        ):
            self.close(crashed=line.startswith("error"))
            self._read_cargo(line)
        else:
            self._read_tests(line)
        return raw

    def _read_cargo(self, line: str) -> None:
        if found := re.match(r"\s+Running (?:unittests )?(?:(\S+) \((.+)\)|`(?:\S+=\S* )*([^` ]+).*`)$", line):
            self.target = self._source(found[2] or found[3]) or found[1] or ""
        elif found := re.match(r"\s+Doc-tests (\S+)", line):
            self.target = f"{found[1]} (doc)"
        elif re.match(r"\s+Finished ", line) and not self.reads_tests:
            self.is_deaf = True
        elif found := re.fullmatch(r"running (\d+) tests?", line):
            self.expected, self.heard = int(found[1]), True
        elif found := re.match(r"error: (?:could not compile|failed to run custom build command for) `([\w-]+)", line):
            self.heard = True
            self.record.result(found[1], "failed", unloadable=True, **self._compile_error(line))
        elif len(self.errors) < _KEPT_LINES and (line.startswith("error") or (self.errors and " --> " in line)):
            self.errors.append(line)

    def _source(self, binary: str) -> str:
        """Two crates may both have a `tests/it.rs`; the dependency file beside the binary says which this is."""
        try:
            first = re.split(r"(?<!\\) ", Path(f"{binary}.d").read_text().partition(": ")[2].partition("\n")[0])[0]
        except (OSError, ValueError):
            return ""
        first = first.replace("\\ ", " ")
        for folder in (Path(binary).absolute().parent, Path.cwd()):
            for parent in (folder, *folder.parents):
                if (parent / first).is_file():
                    self.workspace = parent
                    return relative(parent / first)
        return ""

    def _compile_error(self, last: str) -> dict[str, Any]:
        place = re.search(r"--> (.+):(\d+):\d+", "\n".join(self.errors))
        message = "\n".join(line for line in self.errors if line.startswith("error")) or last
        return {"message": message, **(self._place(place[1], place[2]) if place else {})}

    def _place(self, path: str, line: str) -> dict[str, Any]:
        return {"path": relative(self.workspace / path), "line": int(line[:9])}

    def _read_tests(self, line: str) -> None:
        summary = _SUMMARY.match(line)
        counts = [int(count) for count in summary.groups()] if summary else []
        heading = re.fullmatch(rf"---- (.+?){_MODE} stdout ----", line)
        if heading and heading[1] in self.tests and not self.inner:
            self.speaker, self.listing = heading[1], False
        elif self.speaker is None and re.fullmatch(r"running \d+ tests?", line):
            self.inner += 1
        elif self.inner:
            self.inner -= bool(summary)
        elif summary and (self.speaker is None or sum(counts) == self.expected):
            self._finish(*counts)
        elif line in ("failures:", "successes:"):
            self.listing = line == "failures:"
        elif self.listing:
            if line.startswith("    ") and (test := re.sub(_MODE + "$", "", line.strip())) in self.tests:
                self.tests[test] = "failed"
        elif self.speaker is not None:  # from here to the summary, what tests printed may look like anything
            self._hear(self.speaker, line)
        elif found := _TEST.search(line):
            self.tests[found[1]] = {"FAILED": "failed", "ignored": "skipped"}.get(found[2].split(",")[0], "passed")
        elif found := PANIC.search(line):  # with --nocapture
            self._hear(found[1], found[0])

    def _hear(self, test: str, line: str) -> None:
        said = self.said.setdefault(test, [])
        if PANIC.match(line) and not (said and PANIC.match(said[0])):
            said.clear()  # what it printed before matters less than the panic
        if line and len(said) < _KEPT_LINES and not line.startswith("note: run with"):
            said.append(line)

    def _finish(self, passed: int, failed: int, ignored: int) -> None:
        counts = Counter(self.tests.values())
        if counts["failed"] < failed or (
            not failed and (counts["passed"], passed + ignored) != (passed, self.expected)
        ):
            self.record.add("cut", message=f"the tests listed for {self.target} do not add up to its summary")
        self._flush()

    def close(self, *, crashed: bool = False) -> None:
        """For a binary that ended without its summary."""
        if self.expected is None:
            return
        self.record.add("cut", message=f"cargo test ended before its report of {self.target} was complete")
        if crashed:
            self.record.result(self.target, "failed", "the test binary crashed", unloadable=True)
        self._flush()

    def _flush(self) -> None:
        seen: Counter[str] = Counter()
        for test in sorted(self.tests, key=lambda name: re.sub(r"\d+(?=\)$)", lambda line: line[0].zfill(9), name)):
            name, file = f"{self.target}::{test}", rust_tests.file_of(self.target, test)
            if doc := re.fullmatch(r"(.+?) - (.*?) ?\(line \d+\)", test):  # the line moves with every edit above it
                file = relative(self.workspace / doc[1])
                name = f"{file}::{doc[2]} (doc)"
                seen[name] += 1
                name += f" #{seen[name]}" if seen[name] > 1 else ""
            self.record.result(name, self.tests[test], file=file, **self._failure(test))
        self.expected, self.inner, self.speaker, self.listing = None, 0, None, False
        self.tests, self.said = {}, {}

    def _failure(self, test: str) -> dict[str, Any]:
        if self.tests[test] != "failed":
            return {}
        folders = Path(ROOT, self.target).parents
        package = next((folder for folder in folders if (folder / "Cargo.toml").is_file()), self.workspace)
        return rust_tests.failure(test, "\n".join(self.said.get(test) or ["failed"]), self.workspace, package)
