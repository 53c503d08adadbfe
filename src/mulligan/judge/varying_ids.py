"""Ids that differ between two runs of one tree, because a test's name holds a time, a port or a random value."""

import re
from collections import Counter
from itertools import takewhile

from msgspec.structs import replace

from mulligan.core.checks import CheckResult
from mulligan.core.results import Results
from mulligan.judge.evidence import Runs


def steadied(runs: Runs, before_again: Results) -> Runs:
    """The runs, with each id that varies replaced by one that does not.

    Only the tree from before the change is asked, so the change cannot make ids vary in order to lose a test.
    """
    first, second = list(runs.before.outcomes), list(before_again.outcomes)
    steady = set(first) & set(second)
    in_first, in_second = ([test for test in ids if test not in steady] for ids in (first, second))
    shapes = list(dict.fromkeys(map(_shape, in_first, in_second)))
    if not shapes:
        return runs

    def renamed(results: Results) -> Results:
        return _renamed(results, shapes, steady)

    before, now, original, on_old_code = runs
    return Runs(renamed(before), renamed(now), original and renamed(original), on_old_code and renamed(on_old_code))


def _shape(one: str, other: str) -> tuple[str, str]:
    """What the two share at their start and at their end, cut back to whole words, as random ones may start alike."""
    start = re.sub(r"[^\W_]+$", "", _shared_start(one, other))
    end = _shared_start(one[len(start) :][::-1], other[len(start) :][::-1])[::-1]
    return start, re.sub(r"^[^\W_]+", "", end)


def _shared_start(one: str, other: str) -> str:
    return "".join(same for same, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def _renamed(results: Results, shapes: list[tuple[str, str]], steady: set[str]) -> Results:
    """Ids of one shape are numbered in their order, so that the loss of one of them still shows."""
    seen: Counter[str] = Counter()
    names = {}
    for test in dict.fromkeys(test for check in results.checks for test in check.tests if test not in steady):
        shape = next((f"{start}*{end}" for start, end in shapes if test.startswith(start) and test.endswith(end)), "")
        if shape:
            seen[shape] += 1
            names[test] = shape if seen[shape] == 1 else f"{shape} #{seen[shape]}"

    def check_renamed(check: CheckResult) -> CheckResult:
        return replace(
            check,
            tests={names.get(test, test): outcome for test, outcome in check.tests.items()},
            files={names.get(test, test): path for test, path in check.files.items()},
            failures=tuple(replace(each, test=names.get(each.test, each.test)) for each in check.failures),
        )

    return results.but([check_renamed(check) for check in results.checks])
