"""Makes sure that a green runner can still fail."""

import os
import secrets
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from msgspec.structs import replace

from mulligan.core.checks import CheckResult, Selection
from mulligan.evidence.check import run_check
from mulligan.evidence.runners import RUNNERS, node
from mulligan.knowledge import test_ids


def probe_runner(
    result: CheckResult,
    root: Path,
    overlay: Callable[[Mapping[str, bytes | None]], AbstractContextManager[None]],
    *,
    timeout: float,
    env: Mapping[str, str] | None = None,
    notes: Path | None = None,
    should_stop: Callable[[], bool] | None = None,
    only: Selection | None = None,
) -> str:
    """Add a test that must fail, a canary, and run the check again. Returns what is wrong with the runner.

    That is "" if each canary failed as it should, and also if none could be placed or run: blindness accuses nobody.
    With `only`, canaries go into the files of those tests alone. No other file is loaded, where the runner can select.
    """
    if result.disabled:
        return result.disabled
    if only is not None:
        result = _within(result, only)
    name = f"MulliganCanary{secrets.token_hex(4)}"
    # A run for each kind of runner, since the first canary to fail ends a chain of `&&`.
    for runner in RUNNERS:
        used = [known for known in runner.NAMES if known in result.runners]
        edits = runner.canaries(result, root, name) if used else {}
        if not edits:
            continue
        narrowed = {**(os.environ if env is None else env), "MULLIGAN_CHECK_ONLY": name}
        with overlay(edits):
            probe = run_check(
                result.command,
                root,
                timeout=timeout,
                env=narrowed,
                notes=notes,
                should_stop=should_stop,
                only=Selection(files=tuple(edits)) if runner is node else None,  # the others select by the name
            )
        if probe.disabled:
            return probe.disabled
        for test, outcome in probe.tests.items():
            is_the_canary = name in test
            if is_the_canary and outcome == "passed":
                place = probe.files.get(test) or test_ids.file_part(test)
                return f"a test that must fail was added to {place}, and {' or '.join(used)} reported it as passed"
    return ""


def _within(result: CheckResult, only: Selection) -> CheckResult:
    """The result with only the selected tests, and those that share a file with one."""
    wanted = {*only.files, *(result.files[test] for test in only.tests if test in result.files)}
    tests = {
        test: outcome
        for test, outcome in result.tests.items()
        if test in only.tests or result.files.get(test) in wanted
    }
    return replace(result, tests=tests, files={test: file for test, file in result.files.items() if test in tests})
