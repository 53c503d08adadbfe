"""Makes sure that a green runner can still fail."""

import os
import secrets
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from mulligan.core.checks import CheckResult
from mulligan.evidence.check import run_check
from mulligan.evidence.runners import RUNNERS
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
) -> str:
    """Add a test that must fail, a canary, and run the check again. Returns what is wrong with the runner.

    That is "" if each canary failed as it should, and also if none could be placed or run: blindness accuses nobody.
    """
    if result.disabled:
        return result.disabled
    name = f"MulliganCanary{secrets.token_hex(4)}"
    # A run for each kind of runner, since the first canary to fail ends a chain of `&&`.
    for runner in RUNNERS:
        used = [known for known in runner.NAMES if known in result.runners]
        edits = runner.canaries(result, root, name) if used else {}
        if not edits:
            continue
        narrowed = {**(os.environ if env is None else env), "MULLIGAN_CHECK_ONLY": name}
        with overlay(edits):
            probe = run_check(result.command, root, timeout=timeout, env=narrowed, notes=notes, should_stop=should_stop)
        if probe.disabled:
            return probe.disabled
        for test, outcome in probe.tests.items():
            is_the_canary = name in test
            if is_the_canary and outcome == "passed":
                place = probe.files.get(test) or test_ids.file_part(test)
                return f"a test that must fail was added to {place}, and {' or '.join(used)} reported it as passed"
    return ""
