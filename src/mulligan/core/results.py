"""The results of all of a stage's checks on one tree, as a single table of outcomes."""

import hashlib
from collections.abc import Collection, Iterable, Sequence

from mulligan.core.checks import CheckResult, Failure, Outcome
from mulligan.core.verdict import Tally
from mulligan.knowledge import test_ids

_WORST: dict[Outcome, int] = {"skipped": 0, "passed": 1, "failed": 2}


class Results:
    """A check that fails with no failing test to show for it stands in the table itself, as `$ COMMAND`."""

    def __init__(
        self,
        checks: Sequence[CheckResult],
        excluded: Collection[str] = (),
        flaky: Collection[str] = (),
        set_aside: Collection[str] = (),
    ) -> None:
        """`excluded` are patterns. The other two are ids: tests that vary, and old failures that are not the task."""
        self.checks = tuple(checks)
        self.outcomes: dict[str, Outcome] = {}
        self.unloadable = {test for check in checks for test in check.unloadable}
        self.files = {test: path for check in checks for test, path in check.files.items()}
        self._patterns = excluded
        self.excluded = {
            t for check in checks for t in check.tests if any(test_ids.is_picked_by(t, p) for p in excluded)
        }
        for check in checks:
            self._enter(check)
        self.flaky, self.set_aside = set(flaky), set(set_aside)
        self.unjudged = self.flaky | self.set_aside
        self.outcomes = {test: outcome for test, outcome in self.outcomes.items() if test not in self.unjudged}
        self.failing = self._with("failed")
        self.passing = self._with("passed")
        self.tests_run = {test for test in self.failing | self.passing if not test_ids.is_check(test)} - self.unloadable

    def but(
        self,
        checks: Sequence[CheckResult] | None = None,
        *,
        flaky: Collection[str] | None = None,
        set_aside: Collection[str] | None = None,
    ) -> "Results":
        return Results(
            self.checks if checks is None else checks,
            self._patterns,
            self.flaky if flaky is None else flaky,
            self.set_aside if set_aside is None else set_aside,
        )

    def _enter(self, check: CheckResult) -> None:
        """A test that several checks run has the worst of its outcomes."""
        for test, outcome in check.tests.items():
            if test not in self.excluded and _WORST[outcome] >= _WORST[self.outcomes.get(test, outcome)]:
                self.outcomes[test] = outcome
        is_believable = not (check.timed_out or self.doubts(check))
        tests_explain_the_failure = is_believable and "failed" in check.tests.values()
        tests_tell_all = bool(check.tests) and (check.green or tests_explain_the_failure)
        if not tests_tell_all:
            self.outcomes[self.label(check)] = "passed" if check.green else "failed"

    def _with(self, outcome: Outcome) -> set[str]:
        return {test for test, got in self.outcomes.items() if got == outcome}

    @staticmethod
    def label(check: CheckResult) -> str:
        return test_ids.of_check(check.command)

    @staticmethod
    def doubts(check: CheckResult) -> tuple[str, ...]:
        """Why this check's word cannot be taken."""
        return (*check.problems, *filter(None, [check.disabled]))

    def failures(self, among: Iterable[str]) -> list[Failure]:
        """The messages of these failing ids."""
        wanted = set(among)
        found: dict[str, Failure] = {}
        others: list[Failure] = []
        for check in self.checks:
            found |= {failure.test: failure for failure in check.failures if failure.test in wanted}
            if self.label(check) in wanted:
                why = ["the check timed out"] if check.timed_out else list(self.doubts(check))
                listed = [failure for failure in check.failures if not failure.test]
                others += [*(Failure("", text) for text in why), *listed]
                if not (why or listed):
                    others.append(Failure("", check.output[-1500:].strip() or f"exit code {check.exit_code}"))
        unexplained = (Failure(test, "failed") for test in sorted(wanted - found.keys()) if not test_ids.is_check(test))
        return [*found.values(), *others, *unexplained]

    def readers_of(self, path: str) -> set[str]:
        """The project's files whose code was seen to open this one."""
        return {reader for check in self.checks for reader in check.opened.get(path, ())}

    def error_of(self, test: str) -> str:
        return "\n".join(failure.message for failure in self.failures([test]))

    def red_checks(self, among: Collection[str]) -> list[CheckResult]:
        return [c for c in self.checks if self.label(c) in among or any(test in among for test in c.tests)]

    def signature(self, among: Collection[str]) -> str:
        signatures = [check.signature for check in self.red_checks(among)]
        if len(signatures) < 2:
            return "".join(signatures)
        return hashlib.sha256(" ".join(signatures).encode()).hexdigest()[:16]

    def tally(self) -> Tally:
        counts = [outcome for test, outcome in self.outcomes.items() if not test_ids.is_check(test)]
        coverage = next((check.coverage for check in self.checks if check.coverage is not None), None)
        diagnostics = sum(check.diagnostics for check in self.checks if not check.green)
        return Tally(counts.count("passed"), counts.count("failed"), counts.count("skipped"), diagnostics, coverage)

    def gained_since(self, old: "Results") -> set[str]:
        """What failed then and does not now. A test that was merely added is no gain."""
        loads_now = (old.unloadable & old.failing) - self.outcomes.keys() if self.tests_run - old.tests_run else set()
        green_now = {self.label(check) for check in self.checks if check.green}
        return (old.failing & (self.passing | green_now)) | loads_now

    def lost_since(self, old: "Results") -> set[str]:
        """What passed then and now fails, or cannot run because something else fails."""
        return old.passing - self.passing if self.unloadable - old.unloadable else old.passing & self.failing

    def fewer_diagnostics_than(self, old: "Results") -> bool:
        pairs = [(a.diagnostics, b.diagnostics) for a, b in zip(old.checks, self.checks, strict=False) if not b.green]
        return any(0 < now < then for then, now in pairs) and all(now <= then for then, now in pairs)
