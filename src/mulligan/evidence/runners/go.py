"""go test, reached through a shim on PATH."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from mulligan.core.checks import CheckResult
from mulligan.evidence.runners.harness import Harness, passing_files

NAMES: tuple[str, ...] = ("go",)


def prepare(harness: Harness) -> None:
    harness.wrap("go", "test")


def canaries(result: CheckResult, root: Path, name: str) -> Mapping[str, bytes]:
    """One for each package, in a file whose imports and build tags are known to work."""
    edits: dict[str, tuple[str, bytes]] = {}
    for path, source in passing_files(result, root, ("_test.go",)):
        if re.search(rb"\*testing\.T\b", source):
            canary = f'\nfunc Test{name}(t *testing.T) {{ t.Fatal("must fail") }}\n'
            edits.setdefault(os.path.dirname(path), (path, source + canary.encode()))
    return dict(edits.values())
