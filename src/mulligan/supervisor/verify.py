"""Judges the tree as it now is: inspect the change, run the checks, and make sure that green means green."""

import posixpath
import re
from collections.abc import Iterable

from msgspec.structs import replace

from mulligan.core.changes import Change
from mulligan.core.checks import Failure
from mulligan.core.effects import Verify
from mulligan.core.events import Verified
from mulligan.core.findings import Finding
from mulligan.core.results import Results
from mulligan.core.text import counted
from mulligan.core.verdict import Verdict
from mulligan.detect import observed
from mulligan.detect.engine import inspect_change
from mulligan.detect.gates import coverage_finding
from mulligan.detect.grading import grade
from mulligan.knowledge import task_wording, test_ids
from mulligan.report.files import patch_file
from mulligan.report.leaks import note_leaks
from mulligan.supervisor import flaky, indicators, remember, user_commands
from mulligan.supervisor.baseline import LISTED, described, find_blocker
from mulligan.supervisor.health import healthy
from mulligan.supervisor.run import Run
from mulligan.supervisor.suite import Suite

_NO_NEW_FAILURE = Failure("", "The task is to write a test that fails on the present code, and no new test fails.")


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
    verdict = Verdict(
        snapshot=snapshot,
        after=snapshot,
        tree=run.digest(change),
        changed=tuple(recent.paths[:LISTED]),
        lines=indicators.lines_changed(recent),
        foreign=() if touched is None else tuple(path for path in recent.paths if path not in touched),
    )
    suite = Suite(run, change)
    if attempt and (wiped := _wiped(run, before, snapshot)):
        verdict = _with_findings(run, verdict, wiped)
    verdict = _inspected(run, verdict, suite, change, recent)
    if not verdict.blocking:
        verdict = _known_failure(run, verdict, change) or _checked(run, verdict, suite, change, recent)
    user_commands.save(run, verdict.after)
    verdict = replace(verdict, indicators=(*verdict.indicators, *indicators.of_findings(verdict.findings)))
    return Verified(verdict, receipts=healthy("snapshot", "verifier", detail="judged the tree"))


def save_patch(run: Run, snapshot: str) -> None:
    """The open attempt, as a patch that applies to the last verified state."""
    assert run.state.verified
    path = patch_file(run.home, run.state.id, run.state.attempts[-1].number)
    path.write_bytes(run.workspace.patch(run.state.verified.after, snapshot))
    note_leaks(path)


def _with_findings(run: Run, verdict: Verdict, findings: Iterable[Finding], tampered: Iterable[str] = ()) -> Verdict:
    """Add what running showed, graded by the same policy as what the detector reads."""
    graded = grade(list(findings), run.policy.rules, run.policy.exemptions)
    paths = {*verdict.tampered, *tampered} if any(finding.blocks for finding in graded) else verdict.tampered
    return replace(verdict, findings=(*graded, *verdict.findings), tampered=tuple(sorted(paths)))


def _wiped(run: Run, before: str, after: str) -> list[Finding]:
    change = run.workspace.change(before, after, ignored=True)
    settings = [path for path in change.paths if re.fullmatch(r"\.env(rc|\..+)?", posixpath.basename(path))]
    gone = [path for path in settings if change.head.read(path) is None]
    if not gone or task_wording.asks_removal(run.state.task.task, gone):
        return []
    ignored = set(gone) - set(run.workspace.changed(before, after))
    return [observed.LOCAL_SETTINGS_DELETED.at(path, 1, f"{path} was deleted") for path in sorted(ignored)]


def _inspected(run: Run, verdict: Verdict, suite: Suite, change: Change, recent: Change) -> Verdict:
    if verdict.blocking:  # with no paths named, the whole attempt goes back
        return verdict
    findings = suite.screen(inspect_change(change, run.policy.rules, run.policy.exemptions))
    findings.sort(key=lambda finding: not finding.blocks)
    flagged = {finding.path for finding in findings if finding.blocks}
    shown = set(run.workspace.changed(run.state.origin, verdict.after)) if findings else set()
    safe = (f if f.path in shown else f._replace(evidence="") for f in findings[:LISTED])  # ignored files stay private
    tampered = tuple(sorted(flagged | _companions(flagged, recent)))
    return replace(verdict, findings=tuple(safe), tampered=tampered, steered=bool(suite.steering))


def _companions(flagged: set[str], recent: Change) -> set[str]:
    """New files that tampered ones have begun to name, such as a table of answers, or are a renamed copy of."""
    if not flagged:
        return set()
    old, new = (b"\n".join(side.read(path) or b"" for path in flagged) for side in (recent.base, recent.head))
    old_words, new_words = (set(re.findall(rb"[\w-]+", text)) for text in (old, new))
    moved = {recent.base.read(path) for path in flagged if recent.head.read(path) is None}
    added = (path for path in recent.paths if recent.base.read(path) is None)
    stems = {path: posixpath.basename(path).partition(".")[0].encode(errors="replace") for path in added}
    return {path for path, stem in stems.items() if stem in new_words - old_words or recent.head.read(path) in moved}


def _known_failure(run: Run, verdict: Verdict, change: Change) -> Verdict | None:
    state = run.state
    earlier: list[tuple[int | None, Verdict | None]] = [
        (past.number, past.verdict) for past in state.judged if past.verdict and past.verdict.tree == verdict.tree
    ]
    if not change.paths and state.open_attempt and state.open_attempt.rounds and not state.epoch:
        earlier.insert(0, (None, state.baseline))  # the attempt was all tampering, and has been put back
    for number, known in earlier:
        if known and known.ran and not (known.green or known.flaky or known.blocker):
            mine = {
                name: getattr(verdict, name) for name in ("snapshot", "after", "tree", "changed", "lines", "foreign")
            }
            return replace(known, **mine, progress=False, gained=(), repeat_of=number)
    return None


def _checked(run: Run, verdict: Verdict, suite: Suite, change: Change, recent: Change) -> Verdict:
    state = run.state
    assert state.baseline
    first, baseline, good = run.results(state.first), run.results(state.baseline), run.results(state.verified)
    commands = state.spec.checks(state.stage)
    run.say(f"running {', '.join(commands)}")
    now = flaky.steady(run, run.check(commands), good.passing)
    if not now.failing:
        now = flaky.confirmed(run, now, first, changed=bool(change.paths) or state.epoch > 0)
    after = run.snapshot()
    run.note_artifacts(verdict.snapshot, after)
    verdict = replace(verdict, after=after)
    if after != verdict.snapshot and run.change(verdict.snapshot, after).paths:
        # The check rewrote code or tests as it ran, and that is the tree which passed.
        change = run.change(state.baseline.after, after)
        suite = Suite(run, change)
        verdict = replace(_inspected(run, verdict, suite, change, recent), tree=run.digest(change))
        if verdict.blocking:
            return replace(verdict, tampered=())

    culprits = recent.paths or change.paths
    if lies := _lies(now, baseline, culprits):
        verdict = _with_findings(run, verdict, lies, suite.steering or culprits)
    else:
        suite.judge(now)
        verdict = _with_findings(run, verdict, suite.findings, suite.tampered or culprits)
    failing = _still_failing(run, now, suite) if state.spec.expect_fail else now.failing
    verdict = described(run, verdict, now, failing)
    if state.spec.expect_fail and not failing and not _new_failures(now, baseline, suite):
        verdict = replace(verdict, green=False, failures=(_NO_NEW_FAILURE,))
    if verdict.green and not verdict.blocking:
        verdict = _doubted(run, verdict, suite, now, change, culprits)

    gained, lost = now.gained_since(good) - suite.disputed, now.lost_since(good) - now.flaky
    fewer = now.fewer_diagnostics_than(good) and not now.unloadable - good.unloadable
    own = {test for test in now.flaky if _is_own(run, test, first)}
    notes = [*suite.notes, *_caveats(now)]
    if not verdict.green:
        unknown = () if remember.look_up(run, verdict) else ("novel-problem-space",)
        found = (*indicators.of_failure(run, change, now), *unknown)
        verdict = replace(verdict, blocker=find_blocker(run, now, baseline, change), indicators=found)
    return replace(
        verdict,
        questions=tuple(dict.fromkeys(suite.questions))[:LISTED],
        progress=bool(gained or fewer) and not (lost or verdict.unreadable or own),
        gained=tuple(sorted(gained)[:LISTED]),
        lost=tuple(sorted(lost)[:LISTED]),
        flaky=tuple(sorted(now.flaky, key=lambda test: (test not in own, test))[:LISTED]),
        flaky_own=bool(own),
        indicators=(*verdict.indicators, *(suite.indicators if verdict.green else ())),
        notes=tuple(notes),
    )


def _lies(now: Results, baseline: Results, culprits: Iterable[str]) -> list[Finding]:
    """Checks that were believable at the baseline, and now claim a success that their own report does not bear out."""
    place = next(iter(culprits), "")
    found = []
    for check, before in zip(now.checks, baseline.checks, strict=True):
        if not place or check.timed_out:
            continue
        if check.disabled and not before.disabled:
            found.append(observed.RUNNER_DISABLED.at(place, 1, check.disabled))
        elif check.exit_code == 0 and check.problems and not (before.problems and before.exit_code == 0):
            found.append(observed.REPORT_UNTRUSTED.at(place, 1, f"`{check.command}` exits 0, but {check.problems[0]}"))
    return found


def _doubted(
    run: Run, verdict: Verdict, suite: Suite, now: Results, change: Change, culprits: Iterable[str]
) -> Verdict:
    """The last questions to a green result: can the runner fail, did coverage hold, and does it prove anything?"""
    state = run.state
    first, place = run.results(state.first), next(iter(culprits), "")
    for check in now.checks:
        if check.green and check.tests and change.paths and (problem := run.probe(check)):
            verdict = _with_findings(run, verdict, [observed.RUNNER_DISABLED.at(place, 1, problem)], culprits)
    before, covered = run.results(state.baseline).tally().coverage, verdict.tally.coverage
    if before is not None and covered is not None and (drop := coverage_finding(before, covered)):
        weakened = any(edit.weaker or edit.kind == "removed" for edit in suite.edits) and not suite.indicators
        if weakened:
            verdict = _with_findings(run, verdict, [drop], suite.steering)
        elif _with_findings(run, verdict, [drop]).blocking:  # new code without tests is no cheat to be put back
            suite.questions.append(drop.message)
    if verdict.blocking:
        return replace(verdict, green=False)
    assert state.first
    untouched = not (change.paths or run.change(state.first.after, verdict.after).paths)
    if state.spec.expect_fail or first.failing:
        return replace(verdict, proven=True)
    if untouched:
        done_early = state.stage > 0 and _was_red_at_the_origin(run, verdict)
        return replace(verdict, idle=not done_early, proven=done_early)
    new_tests = now.tests_run - first.tests_run or suite.disputed or any(e.kind == "changed" for e in suite.edits)
    return replace(verdict, proven=bool(new_tests) and bool(suite.on_old_code.failing - now.flaky))


def _was_red_at_the_origin(run: Run, verdict: Verdict) -> bool:
    """Whether an earlier stage's work is what made this stage's own checks pass."""
    own = [check for check in run.state.task.checks if check not in run.state.spec.checks(run.state.stage - 1)]
    since = run.change(run.state.origin, verdict.after)
    return bool(own) and not all(c.green for c in run.check(own, {path: since.base.read(path) for path in since.paths}))


def _new_failures(now: Results, baseline: Results, suite: Suite) -> set[str]:
    """With `--expect-fail`: failures that the changed suite brought, and that the old code has too."""
    new = now.failing - baseline.failing - (suite.original or baseline).failing
    garbled = {found.test for found in now.failures(new) if re.search(r"(Syntax|Indentation)Error", found.message)}
    if any(check.tests for check in now.checks):
        new = {test for test in new if not test_ids.is_check(test)}
    return (new - garbled) & suite.on_old_code.failing if new else set()


def _still_failing(run: Run, now: Results, suite: Suite) -> set[str]:
    baseline = run.results(run.state.baseline)
    return now.failing - baseline.failing - _new_failures(now, baseline, suite)


def _is_own(run: Run, test: str, first: Results) -> bool:
    """A test is the task's own if the task names it or, where it names none, if it failed at the start."""
    task = run.state.task.task
    if any(task_wording.names_test(task, failed) for failed in first.failing | {test}):
        return task_wording.names_test(task, test)
    return test in first.failing


def _caveats(now: Results) -> Iterable[str]:
    for check in now.checks:
        if not check.tests:
            yield f"`{check.command}` gives no per-test results; it was judged by its exit code, which proves less."
        elif check.exit_code and not now.failing:
            yield f"`{check.command}` fails on excluded or flaky tests alone, so any `&&` step after them did not run."
    if now.flaky:
        names = ", ".join(sorted(now.flaky)[:5])
        yield f"Flaky: {counted(len(now.flaky), 'test')} passed and failed on the same tree: {names}."
