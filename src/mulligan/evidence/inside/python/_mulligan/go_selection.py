"""Narrows `go test` to a selection: the packages that it builds, and the tests that `-run` picks in them."""

from __future__ import annotations

import os
import re
from pathlib import Path

from .go_command import GoTest
from .record import relative
from .selection import Selection

_LONGEST_PATTERN = 50_000  # the system limits the length of one argument


def narrowed(command: GoTest, folders: dict[str, str], selection: Selection) -> GoTest | None:
    """None if no package holds a selected test. A subtest runs with all of its test, whose code it is part of."""
    wanted = {package: _wanted_in(package, folder, selection) for package, folder in folders.items()}
    packages = [package for package, functions in wanted.items() if functions]
    if not packages:
        return None
    if len(packages) < len(folders):
        command = command.for_packages(packages)
    flags = ["-failfast=false"]  # each selected test is owed a result
    if pattern := _run_pattern(command, set().union(*wanted.values())):
        flags.append(f"-run={pattern}")
    return command.overridden(flags)


def test_sources(folder: str) -> dict[str, str]:
    """The text of each test file of a package."""
    paths = sorted(Path(folder).glob("*_test.go"))
    return {relative(path): path.read_text(errors="replace") for path in paths if path.is_file()}


def functions_in(source: str) -> list[str]:
    return re.findall(r"(?m)^func (\w+)\(", source)


def _wanted_in(package: str, folder: str, selection: Selection) -> set[str]:
    """Names for `-run`. An empty name matches no test, and has the package built all the same."""
    prefix = f"{package}::"
    wanted = {test[len(prefix) :].partition("/")[0] for test in selection.tests if test.startswith(prefix)}
    did_not_build = package in selection.tests
    holds_a_file = relative(folder) in {os.path.dirname(file) or "." for file in selection.files}
    if not did_not_build and not holds_a_file:
        return wanted
    sources = test_sources(folder)
    chosen = [source for file, source in sources.items() if file in selection.files]
    # A suite's tests are methods, and the function that runs them may be in any file.
    declares_a_suite = any(re.search(r"(?m)^func \(.*?\) Test", source) for source in chosen)
    for source in sources.values() if did_not_build or declares_a_suite else chosen:
        wanted.update(functions_in(source))
    return wanted | {""} if did_not_build or chosen else wanted


def _run_pattern(command: GoTest, names: set[str]) -> str:
    """For those of the names that the user's own `-run` picks. Empty leaves the choice to that flag."""
    if command.tells_the_binary_what_to_run or re.search(r"[-.]run=", os.environ.get("GOFLAGS", "")):
        return ""
    own = command.value("run")
    of_tests, slash, of_subtests = own.partition("/")
    means_the_same_in_python = not re.search(r"\[\[|\[:|\{,", of_tests) and not (slash and "|" in own)
    if not means_the_same_in_python:
        return ""
    try:
        picked = sorted(name for name in names if re.search(of_tests, name, re.ASCII))
    except re.error:
        return ""
    pattern = f"^({'|'.join(map(re.escape, picked))})${slash}{of_subtests}"
    return pattern if len(pattern) <= _LONGEST_PATTERN else ""
