"""CTest, reached through shims on PATH: its own, and in a CMake project those of the build tools."""

import re
from collections.abc import Mapping
from pathlib import Path

from mulligan.core.checks import CheckResult
from mulligan.evidence.runners.harness import Harness

NAMES: tuple[str, ...] = ("ctest",)
_BUILD_TOOLS = ("cmake", "make", "ninja")
_NAMES_A_BUILD_TOOL = re.compile(rf"\b(?:{'|'.join(_BUILD_TOOLS)})\b")


def prepare(harness: Harness) -> None:
    harness.wrap("ctest")
    # CMake keeps the path of the build tool that it finds, so it must never start with their shims in sight.
    may_see_shims = "/cmake" in harness.script or not _NAMES_A_BUILD_TOOL.search(harness.script)
    if not may_see_shims and (harness.root / "CMakeLists.txt").is_file():
        harness.wrap_all(_BUILD_TOOLS, "build_tool", "test|tests|check|--target=test")


def canaries(result: CheckResult, root: Path, name: str) -> Mapping[str, bytes]:
    """CTest has no assertions: a test is a program, and its exit code is its result."""
    return {}
