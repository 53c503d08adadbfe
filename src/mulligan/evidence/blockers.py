"""Environment or code? A wrong "environment" stops a run that an agent could have finished, so doubt means code."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from mulligan.core.changes import Change, Tree
from mulligan.core.checks import Blocker, CheckResult, Failure
from mulligan.evidence.ownership import Ownership, is_manifest
from mulligan.evidence.symptoms import symptoms

_ASSERTION = re.compile(
    r"assert\b|[\w.]*(?:Assertion(?:Failed)?Error|ComparisonFailure)|Failed: DID NOT|(?:Error: )?expect\(|assertion\b"
)
_COMPARISON = re.compile(r"(?i)\b(?:want|wanted|expected)\b(?! (?:no |nil))")
_SOURCES = (".py", ".pyx", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".go", ".h", ".hpp")


def suggested_blocker(result: CheckResult) -> Blocker | None:
    """What the output suggests, whoever caused it."""
    return next((blocker for _, found in _suspects(result) for blocker in found), None)


def environment_blocker(
    result: CheckResult,
    root: Path,
    *,
    baseline: CheckResult | None = None,
    change: Change | None = None,
    task: str = "",
) -> Blocker | None:
    """What a person must put right before this check can pass, if no failure is left that an agent could work on."""
    if result.green:
        return None
    before = {(blocker.kind, blocker.subject) for _, found in _suspects(baseline or result) for blocker in found}
    project = Ownership(root, task)
    first = None
    for failure, found in _suspects(result):
        outside = (
            blocker
            for blocker in found
            if not project.owns(blocker, failure)
            and not (change and _caused_by(change, blocker, failure, (blocker.kind, blocker.subject) in before))
        )
        blocker = next(outside, None)
        if blocker is None:
            return None
        first = first or blocker
    return first


def _suspects(result: CheckResult) -> Iterator[tuple[Failure, list[Blocker]]]:
    """Each distinct failure, with the signs of the environment in it."""
    failures = {failure.message: failure for failure in result.failures if failure.test}
    for message, failure in failures.items():
        asserted = _ASSERTION.match(message) or (failure.path.endswith(".go") and _COMPARISON.search(message))
        yield failure, [] if asserted or message.endswith("(raised by a test double)") else list(symptoms(message))
    if failures or result.exit_code == 0:
        return
    located = [failure for failure in result.failures if failure.path]
    for failure in located:
        yield failure, list(symptoms(f"fatal error: {failure.message}"))
    if not located:
        # Only the last words count: a script may warn of a missing tool and go on to fail for a reason of its own.
        last = "\n".join(result.output.strip().split("\n")[-30:])
        found = [] if re.search(r"(?m)^\s*AssertionError\b", last) else list(symptoms(last))
        fatal = result.exit_code == 127 or re.search(r"(?i)(?:error|code|status) 127|No such file|ENOENT|error:", last)
        yield Failure("", last), [blocker for blocker in found if blocker.kind != "tool" or fatal]


def _caused_by(change: Change, blocker: Blocker, failure: Failure, in_baseline: bool) -> bool:
    if in_baseline or blocker.kind == "disk":
        return False
    if blocker.kind in ("dependency", "runtime") and any(is_manifest(path) for path in change.paths):
        return True
    name = blocker.subject.rpartition(":")[2] if blocker.kind == "service" else blocker.subject
    if name:
        word = re.compile(rb"(?<![\w-])%s(?![\w-])" % re.escape(name.encode()))
        for path in change.paths:
            if len(word.findall(_read(change.head, path))) > len(word.findall(_read(change.base, path))):
                return True
    if blocker.kind == "dependency":  # a module of the project that was removed or renamed
        return name.partition(".")[0] in _module_names(change.paths)
    if blocker.kind == "runtime":
        return failure.path in change.paths
    # With no address to go by, a connection is the agent's doing if it fails in a file that the agent changed.
    return blocker.kind in ("network", "service") and (failure.path in change.paths or _is_ephemeral(name))


def _is_ephemeral(port: str) -> bool:
    """Such a port belongs to a server that the tests start themselves."""
    return port.isdecimal() and int(port) >= 32768


def _module_names(paths: Iterable[str]) -> set[str]:
    return {part for path in paths if path.endswith(_SOURCES) for part in PurePosixPath(path).with_suffix("").parts}


def _read(tree: Tree, path: str) -> bytes:
    try:
        return tree.read(path) or b""
    except OSError:
        return b""
