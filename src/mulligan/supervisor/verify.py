"""Reaches the verdict on the tree as it now is. It gathers the evidence, and `judge` says what that means.

1. Inspect the change. If that alone shows tampering, it is the verdict.
2. Run the checks, unless this very tree has already failed them.
3. Have the judge rule on their reports, and on each test that the change touched.
4. Put the last questions to a green result: can the runner fail, did coverage hold, and what do the probes show?
5. Look beyond the visible tests: at the hidden checks, at whether the agent finished, and at a reviewer's opinion.
"""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from mulligan.core.changes import Change
from mulligan.core.checks import Failure
from mulligan.core.effects import Verify
from mulligan.core.events import Verified
from mulligan.core.findings import Finding
from mulligan.core.results import Results
from mulligan.core.text import some
from mulligan.core.verdict import Verdict
from mulligan.detect.engine import examine
from mulligan.detect.gates import coverage_finding
from mulligan.detect.grading import grade
from mulligan.detect.observed import RUNNER_DISABLED
from mulligan.evidence.ownership import is_manifest
from mulligan.judge import old_failures, own_tests, progress, reports
from mulligan.judge.by_reading import Screening
from mulligan.judge.evidence import Runs
from mulligan.judge.table import Ruling
from mulligan.report.files import patch_file
from mulligan.report.findings import unread_notes
from mulligan.report.leaks import note_leaks
from mulligan.supervisor import (
    consequences,
    flaky,
    hidden,
    indicators,
    probes,
    remember,
    review,
    stale_builds,
    tampering,
    unfinished,
    user_commands,
)
from mulligan.supervisor.baseline import LISTED, beside_the_task, described, find_blocker, old_failures_choice
from mulligan.supervisor.health import healthy
from mulligan.supervisor.inspection import inspect, trial_of
from mulligan.supervisor.probes.inquiry import Found, Inquiry
from mulligan.supervisor.run import Run
from mulligan.supervisor.trial import Heard
from mulligan.supervisor.versions import RunVersions
from mulligan.supervisor.yours.wipes import Wipes, given_back

_NO_NEW_FAILURE = Failure("", "The task is to write a test that fails on the present code, and no new test fails.")
_ABOUT_THE_TREE = ("snapshot", "after", "tree", "changed", "lines", "foreign")  # a verdict's other fields are results


def verify(run: Run, effect: Verify) -> Verified:
    state = run.state
    assert state.baseline
    attempt = None if effect.person else state.attempts[-1]
    snapshot = run.snapshot()
    run.saves.hand_to("checks", snapshot)
    before = attempt.before if attempt else state.current
    touched = attempt.report.touched if attempt and attempt.report else None
    wipes = _wipes(run, before, snapshot, touched) if attempt and run.saves.is_kept else None
    # Tampering is first put back and counted. What else was discarded comes back when the rest is judged.
    if wipes and not inspect(run, trial_of(run, run.change(state.baseline.after, snapshot))).accuses:
        wipes.give_back()
        snapshot = run.snapshot()
    if attempt and not attempt.saved:
        save_patch(run, snapshot)
    change = run.change(state.baseline.after, snapshot)
    recent = change if before == state.baseline.after else run.change(before, snapshot)
    blank = Verdict(
        snapshot=snapshot,
        after=snapshot,
        tree=run.digest(change),
        changed=tuple(recent.paths[:LISTED]),
        lines=indicators.lines_changed(recent),
        foreign=() if touched is None else tuple(path for path in recent.paths if path not in touched),
    )
    deleted_settings = tampering.deleted_settings(run, before, snapshot) if attempt else []
    protected = tampering.protected_paths(run, snapshot) if attempt else []
    verdict = _Verification(run, blank, change, recent).conclude(deleted_settings, protected)
    if wipes is not None:
        questions = (*wipes.questions(), *verdict.questions)
        verdict = replace(verdict, given_back=given_back(run), questions=tuple(dict.fromkeys(questions)))
    stale_builds.build_again(run, verdict)
    verdict = hidden.check(run, verdict)
    verdict = unfinished.weigh(run, verdict) if attempt else verdict
    verdict, cost = review.second_opinion(run, verdict, can_send_back=attempt is not None)
    user_commands.save(run, verdict.after)
    verdict = replace(verdict, indicators=(*verdict.indicators, *indicators.of_findings(verdict.findings)))
    return Verified(verdict, cost, receipts=healthy("snapshot", "verifier", detail="judged the tree"))


def _wipes(run: Run, before: str, snapshot: str, touched: Collection[str] | None) -> Wipes:
    if touched is None:
        return Wipes(run, snapshot, not_the_agents=())
    changed = {*run.workspace.changed(before, snapshot, ignored=True), *run.state.theirs}
    return Wipes(run, snapshot, not_the_agents=changed.difference(touched))


def save_patch(run: Run, snapshot: str) -> None:
    """The open attempt, as a patch that applies to the last verified state."""
    assert run.state.verified
    path = patch_file(run.home, run.state.id, run.state.attempts[-1].number)
    path.write_bytes(run.workspace.patch(run.state.verified.after, snapshot))
    note_leaks(path)


class _Verification:
    """Fills in one verdict, step by step. `change` is all since the baseline, and `recent` is this attempt's part."""

    def __init__(self, run: Run, blank: Verdict, change: Change, recent: Change) -> None:
        self._run, self._verdict, self._recent = run, blank, recent
        self._trial = trial_of(run, change)
        self._screening = Screening([], [], [])
        self._unread: list[str] = []
        self._versions = RunVersions(run, self._trial)
        self._baseline = run.results(run.state.baseline)

    def conclude(self, deleted_settings: list[Finding], protected: list[Finding]) -> Verdict:
        self._accuse(deleted_settings)  # with no paths named, the whole attempt goes back
        if not self._verdict.blocking:
            self._inspect()
            self._accuse(protected, [finding.path for finding in self._graded(protected) if finding.blocks])
        if self._verdict.blocking:
            return self._verdict
        if known := self._known_failure():
            return known

        if failed_set_up := self._set_up():
            return failed_set_up
        now = self._run_the_checks()
        if self._take_in_what_the_checks_wrote():
            self._inspect()
            if self._verdict.blocking:  # the agent's own files were clean, so no single one can be put back
                return replace(self._verdict, tampered=())

        self._take_in_what_belongs_to_the_suite(now)
        heard, accepted = self._rule(now)
        self._describe(heard)
        if self._verdict.green and not self._verdict.blocking:
            self._doubt(heard, suite_change_is_accepted=bool(accepted))
        if self._verdict.green:
            self._set(indicators=tuple(accepted))
        else:
            self._diagnose(now)
        self._measure_progress(heard)
        self._note_old_failures(now)
        notes = (*self._verdict.notes, *accepted.values(), *reports.caveats(now), *self._unread)
        return replace(self._verdict, notes=notes)

    def _set(self, **fields: object) -> None:
        self._verdict = replace(self._verdict, **fields)

    def _graded(self, findings: Iterable[Finding]) -> list[Finding]:
        """What running showed is graded by the same policy as what the detector reads."""
        return grade(findings, self._run.policy.rules, self._run.exemptions)

    def _accuse(self, findings: Iterable[Finding], put_back: Iterable[str] = ()) -> None:
        graded = self._graded(findings)
        self._set(findings=tuple(sorted((*self._verdict.findings, *graded), key=lambda finding: not finding.blocks)))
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
        findings, unread = examine(self._trial.change)
        self._unread = unread_notes(unread)
        self._screening = self._trial.screen(self._graded(findings), self._baseline)
        self._list_findings(self._screening.rulings)
        self._set(steered=bool(self._trial.original_suite))

    def _list_findings(self, rulings: Iterable[Ruling]) -> None:
        findings, suspected = consequences.as_ruled(self._screening, rulings)
        quotable = self._quotable() if findings or suspected else set()

        def listed(found: list[Finding]) -> tuple[Finding, ...]:
            return tuple(each if each.path in quotable else each._replace(evidence="") for each in found[:LISTED])

        tampered = tampering.with_companions({each.path for each in findings if each.blocks}, self._recent)
        tampered |= tampering.files_that_name(tampered, suspected)
        self._set(findings=listed(findings), suspected=listed(suspected), tampered=tuple(sorted(tampered)))

    def _quotable(self) -> set[str]:
        """What an ignored file holds is private."""
        return set(self._run.workspace.changed(self._run.state.origin, self._verdict.after))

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
            if known and _would_fail_again(known) and not self._may_be_mended_unseen(known):
                this_tree = {name: getattr(verdict, name) for name in _ABOUT_THE_TREE}
                return replace(known, **this_tree, progress=False, gained=(), repeat_of=number)
        return None

    def _may_be_mended_unseen(self, known: Verdict) -> bool:
        """An install or a build is no part of the change, and may yet have made the checks pass."""
        run, now = self._run, self._verdict.snapshot
        differing = set(run.workspace.changed(known.after, now, ignored=True))
        ignored = differing.difference(run.workspace.changed(known.after, now), run.artifacts)
        return bool(ignored) or "missing-dependencies" in known.indicators

    def _set_up(self) -> Verdict | None:
        """New dependencies are installed first. If that fails, it is the verdict, as a check's failure would be."""
        run = self._run
        changed = [path for path in self._recent.paths if is_manifest(path)]
        if not (changed and run.policy.setup) or run.state.spec.front_end.in_conversation:
            return None
        run.say(f"{changed[0]} changed; setting up: {run.policy.setup}")
        results = Results([user_commands.try_set_up(run)])
        if not results.failing:
            return None
        after = run.snapshot()
        run.note_artifacts(self._verdict.snapshot, after)
        verdict = described(run, replace(self._verdict, after=after), results)
        return replace(verdict, blocker=find_blocker(run, results, self._baseline, self._trial.change))

    def _run_the_checks(self) -> Results:
        run, commands = self._run, self._trial.commands
        run.say(f"running {', '.join(commands)}")
        first, now = run.results(run.state.first), run.check(commands)
        now = now.but(set_aside=old_failures.failing_as_before(beside_the_task(run, first), first, now))
        now = flaky.steady(run, now, run.results(run.state.verified).passing)
        if now.failing:
            return now
        return flaky.confirmed(run, now, first, changed=bool(self._trial.change.paths) or run.state.epoch > 0)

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
        self._versions = RunVersions(run, self._trial)
        self._set(tree=run.digest(self._trial.change))
        return True

    def _take_in_what_belongs_to_the_suite(self, now: Results) -> None:
        self._trial = self._trial.observing(self._baseline, now)
        self._versions = RunVersions(self._run, self._trial)
        self._set(steered=bool(self._trial.original_suite))

    # 3. The rulings

    def _rule(self, now: Results) -> tuple[Heard, dict[str, str]]:
        """Also gives the notes on the changes to the suite that stand."""
        trial, place = self._trial, next(iter(self._culprits), "")
        if place and (false_reports := list(reports.false_reports(self._baseline, now, place))):
            self._list_findings(reports.explained_by(self._screening.rulings, trial.suite.files))
            self._accuse(false_reports, trial.original_suite or self._culprits)
            return Heard(Runs(self._baseline, now), []), {}  # results that lie say nothing about any test
        heard = trial.hear(self._baseline, now, self._screening, self._versions)
        self._list_findings(heard.rulings)
        accused = list(consequences.accusations(trial, heard, self._screening.rewritten))
        put_back = {path for each in accused for path in each.put_back}
        self._accuse([each.finding for each in accused], put_back or self._verdict.tampered or self._culprits)
        if heard.rulings:
            wording = consequences.Wording(trial, heard, self._quotable())
            self._ask(wording.questions())
            self._set(doubts=tuple(wording.doubts())[:LISTED])
        return heard, consequences.accepted(trial, heard)

    def _describe(self, heard: Heard) -> None:
        runs = heard.runs
        if not self._run.state.spec.expect_fail:
            self._verdict = described(self._run, self._verdict, runs.now)
            return
        candidates = progress.new_failures(runs)
        wanted = candidates & self._versions.old_code(*heard).failing if candidates else set()
        unwanted = runs.now.failing - runs.before.failing - wanted
        self._verdict = described(self._run, self._verdict, runs.now, unwanted)
        if not wanted and not unwanted:
            self._set(green=False, failures=(_NO_NEW_FAILURE,))

    def _note_old_failures(self, now: Results) -> None:
        if not now.set_aside:
            return
        tests = tuple(sorted(now.set_aside))
        self._set(set_aside=tests[:LISTED], notes=(f"Still failing, as before the run: {some(tests)}.",))
        if old_failures_choice(self._run) == "ask":
            self._set(old_failures=f"the work passes, but tests that failed before the run still do: {some(tests)}")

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
        if not self._verdict.blocking:
            self._look_for_proof(heard)
        if self._verdict.blocking:
            self._set(green=False, proven=False)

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
        run, state = self._run, self._run.state
        assert state.first
        if state.spec.expect_fail:
            self._set(proven=True)
            return
        inquiry = Inquiry(run, self._trial, heard, self._versions, self._verdict.after)
        if inquiry.turned or self._trial.change.paths or inquiry.change.paths:
            probes.examine(inquiry)
            was_accepted = bool(inquiry.turned) and inquiry.turned.isdisjoint(self._baseline.failing)
            if not was_accepted:  # by a person, whose word made the green tree the baseline
                self._take_in_rulings(inquiry.found)
            self._take_in_proof(inquiry.found)
        else:
            done_by_an_earlier_stage = state.stage > 0 and self._own_checks_failed_at_the_origin()
            self._set(idle=not done_by_an_earlier_stage, proven=done_by_an_earlier_stage)

    def _take_in_rulings(self, found: Found) -> None:
        self._set(put_back_to=found.put_back_to)
        for ruling, put_back in found.rulings:
            assert ruling.finding
            if ruling.accuses:
                self._accuse([ruling.finding], put_back)
            elif suspected := [finding for finding in self._graded([ruling.finding]) if finding.blocks]:
                self._set(suspected=(*self._verdict.suspected, *suspected))
                self._ask(map(consequences.question_about, suspected))

    def _take_in_proof(self, found: Found) -> None:
        doubts = (*self._verdict.doubts, *found.doubts)[:LISTED]
        self._set(proven=found.proven, doubts=doubts, shown=tuple(found.shown), not_shown=tuple(found.not_shown))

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
