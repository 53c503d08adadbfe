"""Jest, Vitest, node:test, Mocha and AVA, reached through a module that NODE_OPTIONS preloads."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from mulligan.core.checks import CheckResult
from mulligan.evidence.runners.harness import INSIDE, Harness, passing_files

NAMES: tuple[str, ...] = ("jest", "vitest", "node:test", "mocha", "ava")
_DECLARES = re.compile(rb"(?m)^[ \t]*(?:await )?(test|it)(?:\.each)?\s*[(`]")


def prepare(harness: Harness) -> None:
    option = f"--require {json.dumps(str(INSIDE / 'node' / 'preload.cjs'), ensure_ascii=False)}"
    harness.prepend("NODE_OPTIONS", option, " ")
    # Package scripts often replace the variable, as in `NODE_OPTIONS=--experimental-vm-modules jest`.
    harness.keep(("node",), "NODE_OPTIONS", option, " ")
    harness.env.pop("NODE_TEST_CONTEXT", None)  # if Mulligan itself was started by a test


def canaries(result: CheckResult, root: Path, name: str) -> Mapping[str, bytes]:
    """The assertions are tried in every run. This tries the rest: `test` itself may have been wrapped."""
    edits = {}
    for path, source in passing_files(result, root, (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")):
        declares = _DECLARES.search(source)
        if declares and _is_the_runners(declares[1], source):
            canary = f'\n;{declares[1].decode()}("{name}", () => {{ throw new Error("must fail"); }});\n'
            edits[path] = source + canary.encode()
    return edits


def _is_the_runners(word: bytes, source: bytes) -> bool:
    """A project's own helper of that name may well expect its function to throw."""
    binding = rb"\b(?:function|const|let|var|import)\s+(?:\{[^{}]*\b%s\b[^{}]*\}|%s\b).*" % (word, word)
    return all(
        re.search(rb"""node:test|vitest|@jest/globals|["'](?:mocha|ava)["']""", line)
        for line in re.findall(binding, source)
    )
