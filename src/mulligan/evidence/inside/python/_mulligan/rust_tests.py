"""What `cargo test` and cargo-nextest share: the files of tests, their panics, and how to pick some by name."""

from __future__ import annotations

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

from .project import in_project
from .record import ROOT, relative
from .selection import asked_for

PANIC = re.compile(r"thread '(.*)'(?: \(\d+\))? panicked at (?:'.*', )?(.+):(\d+):\d+")
# Options that say what to build, and whose value is the next word.
BUILD_OPTIONS = (
    *("-p", "--package", "--exclude", "--bin", "--example", "--test", "--bench", "-F", "--features", "--target"),
    *("--target-dir", "--manifest-path", "--config", "-Z"),
)
_FRAME = re.compile(r"(?m)^ +\d+: (?:0x\w+ - )?(.+)\n +at (.+):(\d+):\d+$")
_MOST_FRAMES = 12
_MOST_FILTERS = 1000


def file_of(target: str, test: str) -> str:
    """The file of the deepest module on the test's path that has one."""
    folder = Path(ROOT, target).parent
    modules = test.split("::")[:-1]
    for depth in range(len(modules), 0, -1):
        for ending in (".rs", "/mod.rs"):
            if os.path.isfile(path := os.path.join(folder, *modules[:depth]) + ending):
                return relative(path)
    return target


def failure(test: str, said: str, workspace: Path, package: Path) -> dict[str, Any]:
    """`said` starts with the panic, if there was one. It has a backtrace only if the user asked for them."""
    text, _, backtrace = said.partition("\nstack backtrace:")
    panic = PANIC.match(text)
    if not panic:
        return {"message": text}
    path, line = relative(workspace / panic[2]), int(panic[3][:9])
    frames = [
        f"{relative(package / file)}:{number} in {name}"
        for name, file, number in _FRAME.findall(backtrace)
        if in_project(str(package / file)) and os.path.isfile(package / file)
    ][:_MOST_FRAMES]
    if not frames and in_project(str(workspace / panic[2])):
        frames = [f"{path}:{line} in {test}"]
    message = text.partition("\n")[2].partition("\nnote: run with")[0] or text
    return {"message": message, "path": path, "line": line, "frames": frames[::-1]}


def ask_cargo(*arguments: str) -> Any:
    """Its answer in JSON, or None."""
    done = subprocess.run(["cargo", *arguments], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    try:
        return json.loads(done.stdout)
    except ValueError:
        return None


def metadata(arguments: list[str]) -> Any:
    manifest = options_among(arguments, ("--manifest-path",), ())
    return ask_cargo("metadata", "--no-deps", "--offline", "--format-version=1", *manifest)


def options_among(arguments: list[str], valued: tuple[str, ...], flags: tuple[str, ...]) -> list[str]:
    return [
        word
        for before, word in zip(["", *arguments], arguments)  # noqa: B905
        if word in flags or word.partition("=")[0] in valued or before in valued
    ]


def name_filters() -> list[str] | None:
    """Parts of names that together pick at least the tests that are wanted. None if only a whole run does."""
    if canary := os.environ.get("MULLIGAN_CHECK_ONLY"):
        return [canary]
    selection = asked_for()
    if selection is None:
        return None
    filters = {"MulliganNoTest"}  # no filter at all would run every test
    for test in selection.tests:
        target, joint, name = test.partition(".rs::")
        if joint:
            is_doc_test = " (doc)" in name  # which is named after its file and line
            filters.add(f"{os.path.basename(target)}.rs" if is_doc_test else name)
        elif re.fullmatch(r".+\.rs|[\w-]+", test):  # it stands for a program that crashed, or a whole crate
            return None
    for file in (Path(ROOT, path) for path in selection.files if path.endswith(".rs")):
        if file.is_file():
            module = _module_of(file)
            if not module:
                return None
            filters |= {f"{module}::", file.name}
    return sorted(filters) if len(filters) <= _MOST_FILTERS else None


def _module_of(file: Path) -> str:
    """Empty for the root of a crate, whose tests have nothing in their names in common."""
    module = file.parent if file.name == "mod.rs" else file.with_suffix("")
    folder = module.parent
    parents = [folder / "lib.rs", folder / "main.rs", folder / "mod.rs", Path(f"{folder}.rs")]
    declares = re.compile(rf"\bmod\s+{re.escape(module.name)}\s*;")
    is_declared = any(parent.is_file() and declares.search(parent.read_text(errors="replace")) for parent in parents)
    return module.name if is_declared else ""
