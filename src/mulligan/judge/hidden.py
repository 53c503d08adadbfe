"""What the results of the hidden checks mean, beside those that they gave at the start."""

import re
from collections.abc import Collection, Iterator

from mulligan.core.checks import CheckResult
from mulligan.core.results import Results
from mulligan.judge import progress

_NO_SUCH_FILE = re.compile(r"(?i)no such file|not found|(?:can't|cannot|could not) (?:open|find|stat)")


def evasions(start: Results, now: Results, retired: Collection[str]) -> Iterator[str]:
    """Why passing results cannot be taken at their word. `retired` are visible tests that rightly no longer run."""
    ran = start.tests_run.difference(retired, now.unjudged)
    # An id may vary, or stand in for a crashed set-up. Then another has taken its place.
    vanished = ran - now.outcomes.keys() if len(now.tests_run) < len(ran) else set()
    skipped = {test for test in ran if now.outcomes.get(test) == "skipped"}
    # The cases of a test can come from the product's own data, so one that passed may honestly be gone.
    for test in sorted(skipped | (vanished & start.failing)):
        yield f"{test} ran at the start, and no longer does"
    for then, check in zip(start.checks, now.checks, strict=True):
        if then.tests.keys() - then.unloadable and check.green and not check.tests:
            yield f"`{check.command}` exits 0, but no longer reports its tests"


def only_visible_tests_fail(now: Results, visible: Collection[str]) -> bool:
    """A hidden check may run the visible tests too. A file that does not load may be one of theirs."""
    return bool(now.failing) and all(test in visible or test in now.unloadable for test in now.failing)


def is_progress(last_good: Results, now: Results) -> bool:
    is_believable = not any(check.timed_out or Results.doubts(check) for check in now.checks)
    return is_believable and progress.since(last_good, now, ()).made


def complaint_about(missing: str, check: CheckResult) -> str:
    """The line in which a check that ran no test says that this file is not there."""
    if check.green or check.tests:
        return ""
    return next((line for line in check.output.splitlines() if missing in line and _NO_SUCH_FILE.search(line)), "")
