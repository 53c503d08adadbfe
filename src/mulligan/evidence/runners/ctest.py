"""CTest, reached through shims on PATH: its own, and in a CMake project those of the build tools."""

from collections.abc import Mapping
from pathlib import Path

from mulligan.core.checks import CheckResult
from mulligan.evidence.runners.harness import Harness

NAMES: tuple[str, ...] = ("ctest",)


def prepare(harness: Harness) -> None:
    harness.wrap("ctest")
    if (harness.root / "CMakeLists.txt").is_file():
        for program in ("make", "ninja", "cmake"):
            harness.wrap(program, "test|tests|check|--target=test", module="build_tool")


def canaries(result: CheckResult, root: Path, name: str) -> Mapping[str, bytes]:
    """CTest has no assertions: a test is a program, and its exit code is its result."""
    return {}
