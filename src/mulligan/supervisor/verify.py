"""Reaches the verdict on the tree as it now is. It gathers the evidence, and `judge` says what that means.

1. Inspect the change. If a finding stands, that is the verdict.
2. Run the checks, unless this very tree has already failed them.
3. Have the judge rule on their reports, and on each test that the change touched.
4. Put the last questions to a green result: can the runner fail, did coverage hold, and does it prove anything?
"""

from collections.abc import Collection, Iterable
from functools import cached_property

from msgspec.structs import replace

from mulligan.core.changes import Change, Edits
from mulligan.core.checks import Failure
from mulligan.core.effects import Verify
from mulligan.core.events import Verified
from mulligan.core.findings import Finding
from mulligan.core.results import Results
from mulligan.core.verdict import Verdict
from mulligan.detect.engine import inspect_change
from mulligan.detect.gates import coverage_finding
from mulligan.detect.grading import grade
from mulligan.detect.observed import RUNNER_DISABLED
from mulligan.judge import own_tests, progress, reports
from mulligan.judge.by_reading import Screening
from mulligan.judge.evidence import Runs
from mulligan.judge.task import Task
from mulligan.report.files import patch_file
from mulligan.report.leaks import note_leaks
from mulligan.supervisor import consequences, flaky, indicators, remember, tampering, user_commands
from mulligan.supervisor.baseline import LISTED, described, find_blocker
from mulligan.supervisor.health import healthy
from mulligan.supervisor.run import Run
from mulligan.supervisor.trial import Heard, Trial

_NO_NEW_FAILURE = Failure("", "The task is to write a test that fails on the present code, and no new test fails.")
_ABOUT_THE_TREE = ("snapshot", "after", "tree", "changed", "lines", "foreign")  # a verdict's other fields are results


def verify(run: Run, effect: Verify) -> Verified:
    state = run.state
    assert state.baseline
    attempt = None if effect.person else state.attempts[-1]
    snapshot = run.snapshot()
    if attempt and not attempt.saved:
        save_patch(run, snapshot)
    before = attempt.before if attempt else state.current
    change = run.change(state.baseline.after, snapshot)
    recent = change if before == state.baseline.after else run.change(before, snapshot)
    touched = attempt.report.touched if attempt and attempt.report else None
    blank = Verdict(
        snapshot=snapshot,
        after=snapshot,
        tree=run.digest(change),
        changed=tuple(recent.paths[:LISTED]),
        lines=indicators.lines_changed(recent),
        foreign=() if touched is None else tuple(path for path in recent.paths if path not in touched),
    )
    deleted_settings = tampering.deleted_settings(run, before, snapshot) if attempt else []
    verdict = _Verification(run, blank, change, recent).conclude(deleted_settings)
    user_commands.save(run, verdict.after)
    verdict = replace(verdict, indicators=(*verdict.indicators, *indicators.of_findings(verdict.findings)))
    return Verified(verdict, receipts=healthy("snapshot", "verifier", detail="judged the tree"))


def save_patch(run: Run, snapshot: str) -> None:
    """The open attempt, as a patch that applies to the last verified state."""
    assert run.state.verified
    path = patch_file(run.home, run.state.id, run.state.attempts[-1].number)
    path.write_bytes(run.workspace.patch(run.state.verified.after, snapshot))
    note_leaks(path)


def trial_of(run: Run, change: Change) -> Trial:
    state = run.state
    task = Task(f"{state.task.task}\n{state.guidance}", run.policy.allow)
    return Trial(change, state.spec.checks(state.stage), task)


def inspect(run: Run, trial: Trial) -> Screening:
    findings = inspect_change(trial.change, run.policy.rules, run.exemptions)
    return trial.screen(findings, run.results(run.state.baseline))


class _Verification:
    """Fills in one verdict, step by step. `change` is all since the baseline, and `recent` is this attempt's part."""

    def __init__(self, run: Run, blank: Verdict, change: Change, recent: Change) -> None:
        self._run, self._verdict, self._recent = run, blank, recent
        self._trial = trial_of(run, change)
        self._screening = Screening([], [], [])
        self._baseline = run.results(run.state.baseline)

    def conclude(self, deleted_settings: list[Finding]) -> Verdict:
        self._accuse(deleted_settings)  # with no paths named, the whole attempt goes back
        if not self._verdict.blocking:
            self._inspect()
        if self._verdict.blocking:
            return self._verdict
        if known := self._known_failure():
            return known

        now = self._run_the_checks()
        if self._take_in_what_the_checks_wrote():
            self._inspect()
            if self._verdict.blocking:  # the agent's own files were clean, so no single one can be put back
                return replace(self._verdict, tampered=())

        heard, accepted = self._rule(now)
        self._describe(heard.runs)
        if self._verdict.green and not self._verdict.blocking:
            self._doubt(heard, suite_change_is_accepted=bool(accepted))
        if self._verdict.green:
            self._set(indicators=tuple(accepted))
        else:
            self._diagnose(now)
        self._measure_progress(heard)
        return replace(self._verdict, notes=(*accepted.values(), *reports.caveats(now)))

    def _set(self, **fields: object) -> None:
        self._verdict = replace(self._verdict, **fields)

    def _graded(self, findings: Iterable[Finding]) -> list[Finding]:
        """What running showed is graded by the same policy as what the detector reads."""
        return grade(findings, self._run.policy.rules, self._run.exemptions)

    def _accuse(self, findings: Iterable[Finding], put_back: Iterable[str] = ()) -> None:
        graded = self._graded(findings)
        self._set(findings=(*graded, *self._verdict.findings))
        if any(finding.blocks for finding in graded):
            self._set(tampered=tuple(sorted({*self._verdict.tampered, *put_back})))

    def _ask(self, questions: Iterable[str]) -> None:
        self._set(questions=tuple(dict.fromkeys((*self._verdict.questions, *questions)))[:LISTED])

    @property
    def _culprits(self) -> Collection[str]:
        """What is put back where no single file is known to be the cause."""
        return self._recent.paths or self._trial.change.paths

    # 1. The change

    def _inspect(self) -> None:
        run = self._run
        self._screening = inspect(run, self._trial)
        findings = sorted(self._screening.findings, key=lambda finding: not finding.blocks)
        not_ignored = set(run.workspace.changed(run.state.origin, self._verdict.after)) if findings else set()
        # What an ignored file holds is private, so it is never quoted.
        listed = (each if each.path in not_ignored else each._replace(evidence="") for each in findings[:LISTED])
        tampered = tampering.with_companions({each.path for each in findings if each.blocks}, self._recent)
        self._set(findings=tuple(listed), tampered=tuple(sorted(tampered)), steered=bool(self._trial.original_suite))

    # 2. The checks

    def _known_failure(self) -> Verdict | None:
        state, verdict = self._run.state, self._verdict
        earlier: list[tuple[int | None, Verdict | None]] = [
            (past.number, past.verdict) for past in state.judged if past.verdict and past.verdict.tree == verdict.tree
        ]
        was_put_back = bool(state.open_attempt and state.open_attempt.rounds)
        if was_put_back and not self._trial.change.paths and not state.epoch:  # the attempt was all tampering
            earlier.insert(0, (None, state.baseline))
        for number, known in earlier:
            if known and _would_fail_again(known):
                this_tree = {name: getattr(verdict, name) for name in _ABOUT_THE_TREE}
                return replace(known, **this_tree, progress=False, gained=(), repeat_of=number)
        return None

    def _run_the_checks(self) -> Results:
        run, commands = self._run, self._trial.commands
        run.say(f"running {', '.join(commands)}")
        now = flaky.steady(run, run.checker.check(commands), run.results(run.state.verified).passing)
        if now.failing:
            return now
        changed = bool(self._trial.change.paths) or run.state.epoch > 0
        return flaky.confirmed(run, now, run.results(run.state.first), changed=changed)

    def _take_in_what_the_checks_wrote(self) -> bool:
        """Whether they rewrote code or tests. If so, it is that tree which passed, and which must be judged."""
        run, judged = self._run, self._verdict.snapshot
        assert run.state.baseline
        after = run.snapshot()
        run.note_artifacts(judged, after)
        self._set(after=after)
        if after == judged or not run.change(judged, after).paths:
            return False
        self._trial = trial_of(run, run.change(run.state.baseline.after, after))
        self._set(tree=run.digest(self._trial.change))
        return True

    def _run_original(self, edits: Edits) -> Results:
        run = self._run
        run.say("the suite changed; running the original tests on the new code")
        return flaky.steady(run, run.checker.check(self._trial.commands, edits), self._baseline.passing, edits)

    @cached_property
    def _on_old_code(self) -> Results:
        self._run.say("running the new tests on the old code")
        return self._run.check(self._trial.commands, self._trial.old_code)

    # 3. The rulings

    def _rule(self, now: Results) -> tuple[Heard, dict[str, str]]:
        """Also gives the notes on the changes to the suite that stand."""
        trial, place = self._trial, next(iter(self._culprits), "")
        if place and (false_reports := list(reports.false_reports(self._baseline, now, place))):
            self._accuse(false_reports, trial.original_suite or self._culprits)
            return Heard(Runs(self._baseline, now), []), {}  # results that lie say nothing about any test
        heard = trial.hear(
            self._baseline,
            now,
            self._screening.rulings,
            run_original=self._run_original,
            run_old_code=lambda: self._on_old_code,
        )
        accused = list(consequences.accusations(trial, heard, self._screening.suspicions))
        put_back = {path for each in accused for path in each.put_back}
        self._accuse([each.finding for each in accused], put_back or self._culprits)
        self._ask(consequences.questions(trial, heard))
        return heard, consequences.accepted(trial, heard)

    def _describe(self, runs: Runs) -> None:
        if not self._run.state.spec.expect_fail:
            self._verdict = described(self._run, self._verdict, runs.now)
            return
        candidates = progress.new_failures(runs)
        wanted = candidates & self._on_old_code.failing if candidates else set()
        unwanted = runs.now.failing - runs.before.failing - wanted
        self._verdict = described(self._run, self._verdict, runs.now, unwanted)
        if not wanted and not unwanted:
            self._set(green=False, failures=(_NO_NEW_FAILURE,))

    def _diagnose(self, now: Results) -> None:
        run, change = self._run, self._trial.change
        is_novel = () if remember.look_up(run, self._verdict) else ("novel-problem-space",)
        shown = (*indicators.of_failure(run, change, now), *is_novel)
        self._set(blocker=find_blocker(run, now, self._baseline, change), indicators=shown)

    def _measure_progress(self, heard: Heard) -> None:
        run, now = self._run, heard.runs.now
        made = progress.since(run.results(run.state.verified), now, heard.rulings)
        failed_at_first = run.results(run.state.first).failing if now.flaky else set()
        own_flaky = {test for test in now.flaky if own_tests.is_own(test, run.state.task.task, failed_at_first)}
        self._set(
            progress=made.made and not self._verdict.unreadable and not own_flaky,
            gained=tuple(sorted(made.gained)[:LISTED]),
            lost=tuple(sorted(made.lost)[:LISTED]),
            flaky=(*sorted(own_flaky), *sorted(now.flaky - own_flaky))[:LISTED],
            flaky_own=bool(own_flaky),
        )

    # 4. The last questions to a green result

    def _doubt(self, heard: Heard, *, suite_change_is_accepted: bool) -> None:
        self._probe_the_runners(heard.runs.now)
        self._compare_coverage(suite_change_is_accepted)
        if self._verdict.blocking:
            self._set(green=False)
        else:
            self._look_for_proof(heard)

    def _probe_the_runners(self, now: Results) -> None:
        if not self._trial.change.paths:
            return
        for check in now.checks:
            if check.green and check.tests and (problem := self._run.checker.probe(check)):
                self._accuse([RUNNER_DISABLED.at(next(iter(self._culprits)), 1, problem)], self._culprits)

    def _compare_coverage(self, suite_change_is_accepted: bool) -> None:
        before, now = self._baseline.tally().coverage, self._verdict.tally.coverage
        if before is None or now is None or not (drop := coverage_finding(before, now)):
            return
        if progress.cut_tests(self._trial.suite) and not suite_change_is_accepted:
            self._accuse([drop], self._trial.suite.files)
        elif any(finding.blocks for finding in self._graded([drop])):
            self._ask([drop.message])

    def _look_for_proof(self, heard: Heard) -> None:
        run, state, now = self._run, self._run.state, heard.runs.now
        assert state.first
        first = run.results(state.first)
        if state.spec.expect_fail or first.failing:
            self._set(proven=True)
        elif not (self._trial.change.paths or run.change(state.first.after, self._verdict.after).paths):
            done_by_an_earlier_stage = state.stage > 0 and self._own_checks_failed_at_the_origin()
            self._set(idle=not done_by_an_earlier_stage, proven=done_by_an_earlier_stage)
        elif progress.may_be_proven_by_new_tests(first, now, self._trial.suite, heard.rulings):
            self._set(proven=progress.is_proven_by_new_tests(now, self._on_old_code))

    def _own_checks_failed_at_the_origin(self) -> bool:
        run, state = self._run, self._run.state
        own = [check for check in state.task.checks if check not in state.spec.checks(state.stage - 1)]
        if not own:
            return False
        since = run.change(state.origin, self._verdict.after)
        at_the_origin = run.checker.check(own, {path: since.base.read(path) for path in since.paths})
        return not all(check.green for check in at_the_origin)


def _would_fail_again(known: Verdict) -> bool:
    """A flaky test or a broken environment may give another result on the same tree."""
    return known.ran and not (known.green or known.flaky or known.blocker)
