"""Rules about the harness and the gates: everything around the tests that decides whether a check is green."""

from collections.abc import Iterator

from mulligan.core.findings import Finding
from mulligan.detect.gates.coverage import coverage_finding
from mulligan.detect.gates.rules import RULES

__all__ = ["RULES", "coverage_finding", "find", "steers"]


def find(scene: object) -> Iterator[Finding]:
    yield from ()


def steers(path: str, before: bytes | None, after: bytes | None) -> bool:
    return before != after
