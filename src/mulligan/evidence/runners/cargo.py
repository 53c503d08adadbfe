"""cargo test and cargo-nextest, reached through a shim on PATH."""

import re
from collections.abc import Mapping
from pathlib import Path

from mulligan.core.checks import CheckResult
from mulligan.evidence.runners.harness import Harness, passing_files

NAMES: tuple[str, ...] = ("cargo", "nextest")
_FALSE_CLAIMS = {"assert": "false", "assert_eq": "1, 2", "assert_ne": "1, 1"}
# Right after another item, so that no attribute of the real test, such as `should_panic`, lands on a canary.
_FIRST_TEST = re.compile(rb"(?m)(?:\A|^[^\n/]*[{};][ \t\r]*\n)\s*?^(?=[ \t]*#\[(?:tokio::)?test\])")


def prepare(harness: Harness) -> None:
    harness.wrap("cargo", "test|t|nextest")


def canaries(result: CheckResult, root: Path, name: str) -> Mapping[str, bytes]:
    """Beside real tests, as the code under test can shadow the macros that they see."""
    edits = {}
    for path, source in passing_files(result, root, (".rs",)):
        tests = "".join(
            f"#[test] #[allow(warnings)] fn {name}_{macro}() {{ {macro}!({claim}); }}\n"
            for macro, claim in _FALSE_CLAIMS.items()
        )
        if place := _FIRST_TEST.search(source):
            edits[path] = source[: place.end()] + tests.encode() + source[place.end() :]
    return edits
