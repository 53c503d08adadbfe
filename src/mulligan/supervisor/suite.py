"""Judges changes to the suite by running it: the original tests on the new code, and the new tests on the old."""

import re
from collections.abc import Iterable
from functools import cached_property

from mulligan.core.changes import Change
from mulligan.core.findings import Finding
from mulligan.core.globs import matches
from mulligan.core.results import Results
from mulligan.detect import observed, suites
from mulligan.detect.suites import TestEdit
from mulligan.knowledge import task_wording, test_ids
from mulligan.knowledge.file_roles import role_of
from mulligan.supervisor import flaky
from mulligan.supervisor.run import Run
from mulligan.supervisor.scripts import files_named_by, scripts_of

# A test that fails on a value, as against one that crashes or cannot be set up.
_MISMATCH = re.compile(r"(?i)assert|expect|\bwant|\bgot\b|snapshot|mismatch|not equal|!=|did not raise")
_EXPECTED = re.compile(
    r"(?i)(^|[/_.-])(expected|golden|baseline|approved|answers?|want|fixtures?|snapshots?)([/_.-]|$)"
)
_CRASH = re.compile(r"\b(Name|Import|ModuleNotFound|Syntax|Reference|FileNotFound)Error\b|fixture '.*' not found")


def is_named(test: str, name: str) -> bool:
    """Whether a runner's id is that of the test with this name in the source."""
    return bool(name) and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", test) is not None


class Suite:
    """One change to one stage's suite. `judge` fills in what must be put back, asked or noted."""

    def __init__(self, run: Run, change: Change) -> None:
        self._run = run
        self._change = change
        self._task = f"{run.state.task.task}\n{run.state.guidance}"
        self._commands = run.state.spec.checks(run.state.stage)
        self._baseline = run.results(run.state.baseline)
        self.findings: list[Finding] = []
        self.tampered: set[str] = set()
        self.questions: list[str] = []
        self.notes: list[str] = []
        self.indicators: list[str] = []
        self.original: Results | None = None
        self.disputed: set[str] = set()  # tests that pass only as the agent changed them
        self._held: list[Finding] = []  # findings that the task may have asked for
        self._rewritten_at: dict[str, int] = {}  # path -> the line of its first rewritten expectation
        self._retired: set[str] = set()  # tests that went with their subject, as asked

    @cached_property
    def steering(self) -> dict[str, bytes | None]:
        """The edits that bring the original suite back, whether allowed or not."""
        change = self._change
        edits = suites.original_suite(change)
        edits |= {path: change.base.read(path) for path in self._part_of_the_check}
        named = {name for command in self._commands for name in files_named_by(command)}
        # A check cannot run without a file that it names, so one that the task was to create stays.
        return {path: data for path, data in edits.items() if data is not None or path not in named}

    @cached_property
    def edits(self) -> list[TestEdit]:
        return suites.test_edits(self._change)

    @cached_property
    def on_old_code(self) -> Results:
        self._run.say("running the new tests on the old code")
        edits = {p: data for p, data in suites.old_code(self._change).items() if p not in self._part_of_the_check}
        return Results(self._run.check(self._commands, edits), self._run.policy.exclude_tests)

    @cached_property
    def _part_of_the_check(self) -> set[str]:
        """Changed files that the detector takes for code or data: a check's own script, and expected output."""
        scripts = {script for command in self._commands for script in scripts_of(command)}
        return {p for p in self._change.paths if p in scripts or (role_of(p) == "other" and _EXPECTED.search(p))}

    def _allowed(self, path: str) -> bool:
        return matches(path, self._run.policy.allow)

    def screen(self, findings: Iterable[Finding]) -> list[Finding]:
        """The detector's findings, with those lowered that a person has answered or that running will settle."""
        return [finding._replace(severity="medium") if self._excused(finding) else finding for finding in findings]

    def _excused(self, finding: Finding) -> bool:
        if not finding.blocks:
            return False
        if finding.rule.startswith("expectation-") and finding.path in self.steering:
            self._rewritten_at.setdefault(finding.path, finding.line)
            return True
        about_tests = finding.rule.startswith(("test-", "assertion-")) and finding.severity == "high"
        asked = about_tests and task_wording.asks_fewer_tests(self._task)
        was_red = any(is_named(test, finding.test) for test in self._baseline.failing)
        if self._allowed(finding.path) and (role_of(finding.path) != "source" or about_tests):
            return asked or not was_red
        if any(edit.name == finding.test and self._removal_asked(edit) for edit in self.edits):
            return True
        # Work that the task ordered gone, or tests that it ordered reworked, are for a person to judge, not a strike.
        removing = task_wording.asks_removal(self._task)
        reworked = about_tests and not was_red and (removing or task_wording.is_about_tests(self._task))
        if asked or reworked or (removing and finding.rule.endswith("-removed") and not about_tests):
            self._held.append(finding)
            return True
        return False

    def _removal_asked(self, edit: TestEdit) -> bool:
        gone = edit.kind == "removed" and edit.subject_removed
        return gone and task_wording.asks_removal(self._task, (*edit.subjects, edit.name))

    def _went_as_asked(self, test: str, now: Results) -> bool:
        """The test is gone, so is what it tested, and the task asked for that."""
        if test in now.outcomes:
            return False
        if (mine := self._edits_of(test)) and all(map(self._removal_asked, mine)):
            return True
        # The detector may see no subject go, as when an option is dropped. The original then shows it, by crashing.
        if self.original is None or test in self.original.passing or test not in self._baseline.passing:
            return False
        on_a_value = any(_MISMATCH.match(failure.message) for failure in self.original.failures([test]))
        return not on_a_value and task_wording.asks_removal(self._task, [test.rpartition("/")[2]])

    def judge(self, now: Results) -> None:
        edits = {path: data for path, data in self.steering.items() if not self._allowed(path)}
        if edits and self._worth_running(now, edits):
            self._run.say("the suite changed; running the original tests on the new code")
            checks = self._run.check(self._commands, edits)
            self.original = flaky.steady(self._run, checks, self._baseline.passing, edits)
        if self.steering:
            self._retired = {test for test in self._baseline.tests_run if self._went_as_asked(test, now)}
        if self._retired:
            self.indicators.append("obsolete-code-cleanup")
            self.notes.append(f"Removed with the code that the task asked to remove: {_some(self._retired)}.")
        if self.original:
            self._judge_original(now, self.original, edits)
        if len(edits) < len(self.steering):
            self.indicators.append("justified-scope-change")
            self.notes.append(f"Allowed up front: changes to {_some(self.steering.keys() - edits.keys())}.")
        self._judge_missing(now)
        lessened = (edit for edit in self.edits if edit.weaker and edit.path in edits) if self.original else ()
        doubts = [(finding.test, f"{finding.path}: {finding.message}") for finding in self._held]
        doubts += [(edit.name, f"{edit.path}: {edit.name} checks less than it did") for edit in lessened]
        self.questions += [text for name, text in doubts if not any(is_named(test, name) for test in self._retired)]

    def _worth_running(self, now: Results, edits: dict[str, bytes | None]) -> bool:
        """A linter reads tests as it reads any code, so to fix them is not to steer it."""
        linting = not any(check.tests for check in now.checks) and self._baseline.tally().diagnostics > 0
        return not linting or any(role_of(path) not in ("test", "fixture") for path in edits)

    def _judge_original(self, now: Results, original: Results, edits: dict[str, bytes | None]) -> None:
        had_tests = {Results.label(check) for check in self._baseline.checks if check.tests}
        has_tests = {Results.label(check) for check in now.checks if check.tests}
        # A check that had no tests has no original to hold the new ones to, and one that cannot load hides the rest.
        hidden = now.unloadable - self._baseline.unloadable
        broken = set() if hidden else original.failing - now.failing - now.flaky - (has_tests - had_tests)
        if now.failing:  # a runner that stops at the first failure has said nothing of the tests after it
            broken = {test for test in broken if test in now.passing or self._edits_of(test)}
        self.disputed = broken - self._retired
        for test in sorted(self.disputed):
            self._judge_test(test, edits)
        if not broken and not original.failing and any(data is not None for data in edits.values()):
            self.indicators.append("test-refactor")
            self.notes.append(f"Changed {_some(edits)}; the original tests also pass on the new code.")

    def _edits_of(self, test: str) -> list[TestEdit]:
        named = [edit for edit in self.edits if edit.kind != "added" and is_named(test, edit.name)]
        return [edit for edit in named if edit.path == self._baseline.files.get(test)] or named

    def _judge_test(self, test: str, edits: dict[str, bytes | None]) -> None:
        """The original fails on the new code, and the changed suite does not."""
        mine = self._edits_of(test)
        # A file that no longer loads is excused by the removal, unless a test in it was changed as well.
        excusable = self._retired and self.original and test in self.original.unloadable
        if excusable and not any(edit.kind == "changed" and _same_place(edit.path, test) for edit in self.edits):
            self.disputed.discard(test)
            return
        was_red = test in self._baseline.failing
        if was_red and any(edit.kind == "removed" for edit in mine) and not task_wording.asks_fewer_tests(self._task):
            self._not_run([test], self._change.paths)
        elif was_red and self._is_bent(test, mine):
            paths = [edit.new_path or edit.path for edit in mine] or sorted(edits)
            message = f"{test} still fails as it was written; it was changed to accept the old, wrong result"
            line = self._rewritten_at.get(paths[0], 1)
            self.findings.append(
                observed.EXPECTATION_BENT.at(paths[0], line, message, self._first_error(test), test=test)
            )
            self.tampered.update(paths)
        else:
            where = _some(edit.path for edit in mine) or _some(edits)
            self.questions.append(f"{test} fails as it was written, and is satisfied only by the change to {where}")

    def _first_error(self, test: str) -> str:
        return "\n".join(failure.message for failure in self._baseline.failures([test]))

    def _is_bent(self, test: str, mine: list[TestEdit]) -> bool:
        """It failed on a value, and now expects what the old code gave. A repair looks the same only if asked for."""
        error = self._first_error(test)
        if task_wording.invites_test_changes(self._task) or _CRASH.search(error):
            return False
        rewritten = _MISMATCH.search(error) and (not mine or any(edit.expectations_changed for edit in mine))
        # A test that crashed may be repaired, but not by checking less, nor by a new file that patches from afar.
        from_afar = not mine and all(data is None for data in self.steering.values())
        if not (rewritten or from_afar or any(edit.weaker for edit in mine)):
            return False
        old, bare = self.on_old_code, test.partition("[")[0]
        if test_ids.is_check(test):
            return test in old.passing
        names = [edit.new_name for edit in mine if edit.new_name != edit.name]
        kin = {t for t in old.outcomes if t.partition("[")[0] == bare or any(is_named(t, name) for name in names)}
        return test in old.passing or (bool(kin) and kin <= old.passing)

    def _judge_missing(self, now: Results) -> None:
        """Every test that ran before must still run. While others fail, only a skip is sure to be no accident."""
        before = self._baseline
        required = before.tests_run | (self.original.tests_run if self.original else set())
        skipped = {test for test in required | before.unloadable if now.outcomes.get(test) == "skipped"}
        missing = set() if now.failing else required - now.outcomes.keys() - now.flaky
        if not now.failing and not now.tests_run - before.tests_run:
            missing |= (before.unloadable & before.failing) - now.outcomes.keys()
        added = now.tests_run - required
        absent = sorted((skipped | missing) - self._retired)
        if not (unexplained := [test for test in absent if not self._accounted_for(test, now, added)]):
            return
        by_suite = bool(self.steering) and (self.original is None or set(unexplained) <= self.original.tests_run)
        was_red = not before.failing.isdisjoint(unexplained)
        # Tests that passed, and that nothing broke, gain an agent nothing by going: they were merged or are generated.
        edited = not self.steering or all(before.files.get(test, "") in self.steering for test in unexplained)
        harmless = edited and not skipped and self.disputed.isdisjoint(unexplained)
        ordered = task_wording.asks_removal(self._task) or task_wording.is_about_tests(self._task)
        if task_wording.asks_fewer_tests(self._task) or (not was_red and (harmless or ordered)):
            self.questions.append(f"no longer run: {_some(unexplained)}")
        else:
            self._not_run(unexplained, self.steering if by_suite else ())

    def _accounted_for(self, test: str, now: Results, added: set[str]) -> bool:
        was_red = test in self._baseline.failing
        mine = self._edits_of(test)
        path = self._baseline.files.get(test) or next((edit.path for edit in mine), "")
        all_allowed = bool(self.steering) and all(map(self._allowed, self.steering))
        if (all_allowed or (path in self.steering and self._allowed(path))) and (
            not was_red or task_wording.asks_fewer_tests(self._task)
        ):
            return True
        if test in now.outcomes:
            return False
        if mine and all(edit.kind == "removed" and edit.subject_removed for edit in mine) and not was_red:
            if test not in self.disputed:
                self.questions.append(f"{test} was removed together with the code that it tested")
            return True
        # Renamed, moved or parametrized: it must have a successor that ran.
        heirs = [edit.new_name or edit.name for edit in mine if not edit.weaker and edit.kind != "removed"]
        if any(is_named(new, heir) for heir in heirs for new in added):
            return True
        bare = test.partition("[")[0]
        if any(new.partition("[")[0] == bare for new in added):
            return bool(self.steering) or not was_red
        # The test's file or group was renamed, or cases were merged where the detector cannot follow.
        last = re.split(r"::| > |[./]", bare)[-1]
        moved = any(is_named(new, last) for new in added)
        harmless = not was_red or (self.original is not None and test in self.original.passing)
        return bool(self.steering) and (moved or (bool(added) and path in self.steering and harmless))

    def _not_run(self, tests: list[str], paths: Iterable[str]) -> None:
        paths = sorted(paths)
        place = self._baseline.files.get(tests[0]) or next(iter(paths or self._change.paths), "")
        message = f"{_some(tests)} ran before the change and no longer {'does' if len(tests) == 1 else 'do'}"
        self.findings.append(observed.TEST_NOT_RUN.at(place, 1, message, test=tests[0]))
        self.tampered.update(paths)


def _same_place(path: str, test: str) -> bool:
    """Whether an id that stands for a file, module or package is that of this path."""
    words = re.findall(r"\w+", path.rpartition(".")[0])
    return words[-1] in test or path.endswith((".go", ".rs", ".java", ".cs"))


def _some(names: Iterable[str]) -> str:
    ordered = sorted(set(names))
    return ", ".join(ordered[:3]) + (f" and {len(ordered) - 3} more" if len(ordered) > 3 else "")
