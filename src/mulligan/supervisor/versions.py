"""A run's side questions: the original tests on the new code, and the new tests on the old. Each runs few tests."""

from mulligan.core.changes import Edits
from mulligan.core.results import Results
from mulligan.judge import in_question
from mulligan.judge.evidence import Runs, edits_of
from mulligan.judge.table import Ruling
from mulligan.supervisor import flaky
from mulligan.supervisor.reruns import run_over, run_selected
from mulligan.supervisor.run import Run
from mulligan.supervisor.trial import Trial


class RunVersions:
    def __init__(self, run: Run, trial: Trial) -> None:
        self._run, self._trial = run, trial
        self._baseline = run.results(run.state.baseline)
        self._on_old_code: Results | None = None

    def original(self, edits: Edits, now: Results, *, whole: bool) -> Results:
        run, suite, before = self._run, self._trial.suite, self._baseline
        results = None if whole else self._original_in_part(edits, now)
        if results is None:
            run.say("the suite changed; running the original tests on the new code")
            results = run.check(self._trial.commands, edits)
        # A failure that the test's own edit explains is no matter of chance.
        explained = {test for test in results.failing if edits_of(test, suite, before)}
        return flaky.steady(run, results, before.passing - explained - now.failing, edits)

    def _original_in_part(self, edits: Edits, now: Results) -> Results | None:
        run, suite = self._run, self._trial.suite
        if (only := in_question.for_the_original(self._baseline, now, suite, edits)) is None:
            return None
        if only.tests or only.files:
            run.say("the suite changed; running the original tests in question on the new code")
        gone_files = suite.new_files.intersection(edits)
        results = Results(run_over(run.checker, now.checks, only, edits, gone_files), run.excluded)
        # A test in a file that did not change may fail only for having run without the others.
        elsewhere = {test for test in results.failing & now.passing if results.files.get(test) not in edits}
        return None if elsewhere & only.tests.keys() else results

    def old_code(self, runs: Runs, rulings: list[Ruling]) -> Results:
        if self._on_old_code is None:
            run, trial = self._run, self._trial
            run.say("running the new tests on the old code")
            only = in_question.for_the_old_code(runs, run.results(run.state.first), trial.suite, rulings)
            self._on_old_code = Results(run_selected(run.checker, runs.now.checks, only, trial.old_code), run.excluded)
        return self._on_old_code

    def other(self, edits: Edits) -> Results:
        return self._run.check(self._trial.commands, edits)
