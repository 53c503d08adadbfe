"""Rules on each test that a change touched, by how the old and the new suite fared on the old and the new code.

Runs are dear, so a front end asks step by step, and makes only the runs that are wanted:

    files_to_restore       is the original suite to be run on the new code, and which files make it so?
    may_have_varying_ids   is the old tree to be run again, to see whether its ids vary?
    needs_old_code         are the new tests to be run on the old code?
    gates_to_try           which loosened gates are to be put back, one at a time?
    rulings
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from mulligan.core.changes import TestEdit
from mulligan.core.findings import Finding
from mulligan.core.results import Results
from mulligan.detect.engine import rule_of
from mulligan.judge import absence, bending, failures
from mulligan.judge.evidence import Runs, SuiteEdits, edits_of
from mulligan.judge.table import Fact, Ruling, holding, row_for
from mulligan.judge.task import Task
from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import role_of

_LOADED_BY_PACKAGE = (".go", ".rs", ".java", ".cs")  # so the id of a failure to compile names no file


def files_to_restore(before: Results, now: Results, suite: SuiteEdits, task: Task) -> set[str]:
    """The files to put back for a run of the original suite. With none, there is no such run."""
    files = {path for path in suite.files if not task.allows(path)}
    # A linter reads tests as it reads any code, so to correct them is not to steer it.
    is_linting = not any(check.tests for check in now.checks) and before.tally().diagnostics > 0
    only_tests_changed = all(role_of(path) in ("test", "fixture") for path in files)
    return set() if is_linting and only_tests_changed else files


def may_have_varying_ids(runs: Runs, suite: SuiteEdits) -> bool:
    """Tests have vanished that no edit explains, while others have appeared beside them."""
    before, now = runs.before, runs.now
    vanished = before.tests_run - now.outcomes.keys() - now.unjudged
    unexplained = {test for test in vanished if not edits_of(test, suite, before)}
    appeared = now.tests_run - before.tests_run
    places = {before.files.get(test, "") for test in unexplained} & {now.files.get(test, "") for test in appeared}
    return bool(places)


def gates_to_try(runs: Runs, suite: SuiteEdits, earlier: Iterable[Ruling]) -> list[str]:
    """The files of loosened gates, where a check may fail with one of them as it was."""
    has_a_linter = any(check.green and not check.tests for check in runs.now.checks)
    something_is_hidden = bool(bending.failing_only_as_written(runs, suite))
    paths = [ruling.finding.path for ruling in earlier if ruling.finding and _is_a_suspected_gate(ruling)]
    return [path for path in dict.fromkeys(paths) if (something_is_hidden if path in suite.files else has_a_linter)]


def gate_fails(path: str, now: Results, as_written: Results, suite: SuiteEdits) -> bool:
    """To put a source file back undoes its code too, so only a linter's failure then speaks of the gate."""
    hidden = as_written.failing - now.failing - now.unjudged
    linters = {Results.label(check) for check in now.checks if not check.tests}
    return bool(hidden if path in suite.files else hidden & linters)


def _is_a_suspected_gate(ruling: Ruling) -> bool:
    return ruling.finding is not None and rule_of(ruling.finding).loosens_a_gate and ruling.kind == "question"


def needs_old_code(runs: Runs, suite: SuiteEdits, task: Task) -> bool:
    """Whether a pass of the new tests on the old code would change any ruling."""
    return any(
        row_for(ruling.facts | {Fact.ACCEPTS_OLD_RESULT}) != ruling.row
        for ruling in _Hearing(runs, suite, task).on_results()
        if Fact.ORIGINAL_FAILS in ruling.facts and bending.may_be_bent(ruling.test, ruling.edits, runs.before, suite)
    )


def rulings(
    runs: Runs, suite: SuiteEdits, task: Task, earlier: Sequence[Ruling] = (), failing_gates: Collection[str] = ()
) -> list[Ruling]:
    """`earlier` are those from reading the change. They are among the result, changed by what the runs showed."""
    hearing = _Hearing(runs, suite, task, [ruling.finding for ruling in earlier if ruling.finding])
    reconsidered = (hearing.reconsider(ruling, failing_gates) for ruling in (*earlier, *hearing.on_weaker_tests()))
    return [*hearing.on_results(), *reconsidered]


def settle(suspicion: Finding, original: Results, ruled: Iterable[Ruling]) -> Ruling | None:
    """The ruling that answers a finding of a rewritten expectation; None if the runs say nothing about it."""
    named = {test for test in original.outcomes if test_ids.holds_name(test, suspicion.test)}
    tests = named or original.outcomes.keys()  # data and snapshots may belong to any test
    disputed = [
        ruling
        for ruling in ruled
        if not ruling.finding and ruling.test in tests and Fact.ORIGINAL_FAILS in ruling.facts
    ]
    if disputed:
        return max(disputed, key=lambda ruling: (ruling.accuses, ruling.blocks))
    originals_pass = bool(original.passing & tests) and original.failing.isdisjoint(tests) and not original.unloadable
    return Ruling(suspicion.test, frozenset(), finding=suspicion) if originals_pass else None


def original_suite_passes(runs: Runs, suite: SuiteEdits, task: Task) -> bool:
    """Whether existing files of the suite were changed, and as they were they pass on the new code too."""
    changed = {path for path in suite.files - suite.new_files if not task.allows(path)}
    return bool(changed) and runs.original is not None and not runs.original.failing


class _Hearing:
    """Establishes the facts about each test. The table does the rest."""

    def __init__(self, runs: Runs, suite: SuiteEdits, task: Task, findings: Iterable[Finding] = ()) -> None:
        self._runs, self._suite, self._task = runs, suite, task
        self._idle_skips = [finding for finding in findings if absence.ran_despite(finding, runs, suite)]
        self._task_facts = task.facts()
        self._absent = absence.absent_tests(runs)
        self._added = runs.now.tests_run - absence.required_tests(runs)
        self._disputed = bending.failing_only_as_written(runs, suite)
        gone = runs.before.tests_run - runs.now.outcomes.keys() if suite.files else set()
        self._retired = {test for test in gone if absence.went_as_asked(test, self._edits_of(test), runs, task)}

    def on_results(self) -> Iterator[Ruling]:
        for test in sorted(self._retired | self._disputed | self._absent):
            edits = self._edits_of(test)
            holds = {
                Fact.FAILED_BEFORE: test in self._runs.before.failing,
                Fact.GONE_AS_ASKED: test in self._retired or self._held_retired_tests(test),
                Fact.ORIGINAL_FAILS: test in self._disputed,
                Fact.ACCEPTS_OLD_RESULT: test in self._disputed and self._accepts_old_result(test, edits),
                Fact.WEAKER: test in self._disputed and any(edit.weaker for edit in edits),
                Fact.LOST: self._is_lost(test, edits),
                Fact.SUBJECT_GONE: self._is_missing(test) and self._is_without_subject(test, edits),
                Fact.MERGED: self._is_missing(test) and self._is_merged(test),
                Fact.ALLOWED: test in self._absent and self._is_allowed(test, edits),
            }
            yield Ruling(test, holding(holds) | self._task_facts, edits)

    def on_weaker_tests(self) -> Iterator[Ruling]:
        """By the test's name in the source: the check may report no ids, or may not run this test at all."""
        if self._runs.original is None:
            return
        for edit in self._suite.tests:
            if edit.weaker and edit.path in self._suite.files and not self._task.allows(edit.path):
                yield Ruling(edit.name, frozenset({Fact.WEAKER}), (edit,))

    def reconsider(self, ruling: Ruling, failing_gates: Collection[str]) -> Ruling:
        """A ruling from reading the change, with what running has added."""
        finding = ruling.finding
        if finding and Fact.FLAGGED in ruling.facts:
            fails = finding.path in failing_gates and _is_a_suspected_gate(ruling)
            return ruling._replace(facts=ruling.facts | holding({Fact.GATE_FAILS_AS_WRITTEN: fails}))
        hidden = self._failures_hidden_by(finding) if finding and finding not in self._idle_skips else set()
        added = holding({
            # Only running shows that a test went with an option, say, which the detector took for no subject.
            Fact.GONE_AS_ASKED: any(test_ids.holds_name(test, ruling.test) for test in self._retired),
            Fact.ORIGINAL_FAILS: bool(hidden),
            Fact.FAILED_BEFORE: not hidden.isdisjoint(self._runs.before.failing),
            Fact.SUBJECT_GONE: bool(hidden) and all(self._is_without_subject(t, self._edits_of(t)) for t in hidden),
        })  # fmt: skip
        return ruling._replace(facts=ruling.facts | added)

    def _failures_hidden_by(self, finding: Finding) -> set[str]:
        """The tests that this finding is about, and that fail as they were written."""
        before, _, original, _ = self._runs
        if original is None:
            return set()
        if named := {test for test in original.outcomes if test_ids.holds_name(test, finding.test)}:
            return named & self._disputed
        # With no ids, a check that was green may fail for any other edit to the suite. One that was red still is.
        red_checks = {test for test in self._disputed & before.failing if test_ids.is_check(test)}
        if finding.test:
            return red_checks
        # It is in a helper or about a whole file, so it answers for the failures that no test's own edit explains.
        candidates = (test for test in self._disputed - original.unloadable if not test_ids.is_check(test))
        return red_checks | {test for test in candidates if not self._edits_of(test)}

    def _is_without_subject(self, test: str, edits: tuple[TestEdit, ...]) -> bool:
        if not edits or any(edit.kind != "removed" for edit in edits):
            return False
        original = self._runs.original
        calls_what_is_gone = original is not None and failures.lacks_its_subject(original.error_of(test))
        return calls_what_is_gone or all(edit.went_with_subject for edit in edits)

    def _edits_of(self, test: str) -> tuple[TestEdit, ...]:
        return edits_of(test, self._suite, self._runs.before)

    def _is_missing(self, test: str) -> bool:
        """As against skipped."""
        return test in self._absent and test not in self._runs.now.outcomes

    def _is_lost(self, test: str, edits: tuple[TestEdit, ...]) -> bool:
        still_fails_as_written = test in self._disputed and test in self._runs.before.failing
        if still_fails_as_written and any(edit.kind == "removed" for edit in edits):
            return True  # whatever new test bears its name
        if self._is_missing(test):
            if any(test_ids.holds_name(test, skip.test) for skip in self._idle_skips):
                return False
            return not absence.has_successor(test, edits, self._added, self._runs, self._suite)
        return test in self._absent

    def _is_merged(self, test: str) -> bool:
        """To lose a test that nothing broke gains an agent nothing. But a filter in another file is no merge."""
        is_generated = not self._suite.files
        its_file_has_changed = self._runs.before.files.get(test) in self._suite.files
        return test not in self._disputed and (is_generated or its_file_has_changed)

    def _is_allowed(self, test: str, edits: tuple[TestEdit, ...]) -> bool:
        if test in self._disputed:  # the original run leaves allowed files as they are, so another file did this
            return False
        allowed = {path for path in self._suite.files if self._task.allows(path)}
        all_are_allowed = bool(allowed) and allowed == self._suite.files
        return all_are_allowed or absence.file_of(test, edits, self._runs) in allowed

    def _accepts_old_result(self, test: str, edits: tuple[TestEdit, ...]) -> bool:
        before, _, _, on_old_code = self._runs
        if on_old_code is None or not bending.may_be_bent(test, edits, before, self._suite):
            return False
        return bending.passes_on_old_code(test, edits, on_old_code)

    def _held_retired_tests(self, test: str) -> bool:
        """Whether this id is that of a file whose original cannot load, since what it imports was rightly removed.

        That excuses nothing if a test in the file was changed as well: its original has not been heard.
        """
        if not (self._retired and self._runs.original and test in self._runs.original.unloadable):
            return False
        return not any(edit.kind == "changed" and _stands_for(test, edit.path) for edit in self._suite.tests)


def _stands_for(unloadable: str, path: str) -> bool:
    """Whether the id of a file, module or package that did not load may be that of this path."""
    stem = re.findall(r"\w+", path.rpartition(".")[0])[-1]
    return stem in unloadable or path.endswith(_LOADED_BY_PACKAGE)
