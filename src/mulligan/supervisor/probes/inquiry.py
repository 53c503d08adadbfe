"""What the probes of one green result share: the facts, the time, the way to run tests, and what they have found."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from mulligan.core.calls import Call
from mulligan.core.changes import Change, Edits
from mulligan.core.checks import CheckResult, Selection
from mulligan.core.findings import Finding
from mulligan.core.results import Results
from mulligan.core.verdict import Doubt
from mulligan.evidence.calls import recording
from mulligan.judge import in_question
from mulligan.judge.table import Fact, Ruling
from mulligan.knowledge import test_ids
from mulligan.supervisor.checker import Experiment
from mulligan.supervisor.probes.watch import Watch
from mulligan.supervisor.reruns import run_selected
from mulligan.supervisor.run import Run
from mulligan.supervisor.trial import Heard, Trial, Versions


@dataclass
class Found:
    proven: bool = False
    shown: list[str] = field(default_factory=list)  # a short sentence each, for a person
    not_shown: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    rulings: list[tuple[Ruling, Collection[str]]] = field(default_factory=list)  # each with the paths to put back
    put_back_to: str = ""  # the snapshot to take those from, if not the one from before the attempt

    def rule_on(self, finding: Finding, *facts: Fact, put_back: Collection[str] = ()) -> None:
        """The judge's table says what follows. With no fact that shows it, the finding is a question."""
        self.rulings.append((Ruling(finding.test, frozenset({Fact.FLAGGED, *facts}), finding=finding), put_back))

    @property
    def accuses(self) -> bool:
        return any(ruling.accuses for ruling, _ in self.rulings)


class Recorded(NamedTuple):
    results: Results
    calls: list[Call]


class Inquiry:
    """`snapshot` is of the green tree. `first` and `change` reach back to the start of the stage."""

    def __init__(self, run: Run, trial: Trial, heard: Heard, versions: Versions, snapshot: str) -> None:
        assert run.state.first
        self.run, self.trial, self.heard, self.versions = run, trial, heard, versions
        self.start, self.snapshot = run.state.first.after, snapshot
        self.first, self.now = run.results(run.state.first), heard.runs.now
        self.turned = self.first.failing - self.now.set_aside  # red then, and not now
        self.found = Found()
        self._seconds_left = run.probe_time

    @cached_property
    def change(self) -> Change:
        return self.run.change(self.start, self.snapshot)

    @cached_property
    def mended(self) -> set[str]:
        """The ids that pass now and did not. A stand-in for a file or a set-up has given way to the tests it hid."""
        gave_way = self.turned - self.now.outcomes.keys()
        revealed = self.now.passing - self.first.outcomes.keys() if gave_way else set()
        return (self.turned & self.now.passing) | revealed

    @cached_property
    def undone(self) -> Edits:
        """The edits that put the project's own files as they were, and leave everything else as it is."""
        return {path: self.change.base.read(path) for path in self.change.paths}

    @property
    def on_the_old_tree(self) -> Results | None:
        """Holds the results of the mended tests with the change undone, and maybe those of others."""
        return self.old_calls.results if self.old_calls else None

    @cached_property
    def watch(self) -> Watch:
        return Watch(self.change, self.trial.suite, self.first, self.now, self.mended)

    @cached_property
    def old_calls(self) -> Recorded | None:
        return self.record("the mended tests on the old files", self.undone) if self.undone else Recorded(self.now, [])

    def record(self, what: str, edits: Edits) -> Recorded | None:
        """Runs the mended tests and, if there is code to watch, the others that use it."""
        watch, calls = self.watch, list[Call]()
        if watch.files:
            with recording(calls, watch.files, watch.probed, watch.new_values.periods) as variables:
                results = self.try_tests(what, self.mended | watch.bystanders, edits, variables)
        else:
            results = self.try_tests(what, self.mended, edits)
        return Recorded(results, calls) if results else None

    def try_tests(
        self,
        what: str,
        tests: Iterable[str],
        edits: Edits,
        variables: Mapping[str, str] | None = None,
        *,
        files: Sequence[str] = (),
    ) -> Results | None:
        """Runs these tests and files, and maybe more, with the edits. None if time is short, as the result says."""
        tests = set(tests)
        checks = self.now.checks if files else self.now.red_checks(tests)  # those that hold them, of any colour
        only = None if any(map(test_ids.is_check, tests)) else in_question.these(tests, self.now, files=files)
        with self.spending_time(f"run {what}") as deadline:
            checker = _Timed(self.run, checks, Experiment(edits, variables or {}, deadline))
            checker.require(only)
            self.run.say(f"running {what}")
            return Results(run_selected(checker, checks, only), self.run.excluded, set_aside=self.now.set_aside)
        return None

    @contextmanager
    def spending_time(self, to_do: str) -> Iterator[float]:
        """Gives the deadline. A block that meets it raises TimeoutError, which ends that block alone."""
        began = time.monotonic()
        try:
            yield began + self._seconds_left
        except TimeoutError:
            self.found.not_shown.append(f"There was no time to {to_do}; `probe_time` under [budget] allows more.")
        finally:
            self._seconds_left -= time.monotonic() - began


class _Timed:
    """Runs the checks of one experiment. A run of a whole check is not begun unless it would fit."""

    def __init__(self, run: Run, whole: Sequence[CheckResult], terms: Experiment) -> None:
        self._run, self._whole, self._terms = run, whole, terms

    def require(self, only: Selection | None, commands: Collection[str] | None = None) -> None:
        asked = (check for check in self._whole if commands is None or check.command in commands)
        needed = sum(check.seconds for check in asked if only is None or not check.tests)
        if time.monotonic() + needed >= self._terms.deadline:
            raise TimeoutError

    def check(
        self, commands: Sequence[str], edits: Edits | None = None, only: Selection | None = None
    ) -> list[CheckResult]:
        self.require(only, commands)
        results = self._run.checker.experiment(commands, self._terms, only)
        if any(result.timed_out for result in results):
            raise TimeoutError
        return results
