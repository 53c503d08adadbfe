"""The baseline: the tree and the test results that later work is judged against."""

import difflib

from msgspec.structs import replace

from mulligan import evidence
from mulligan.agents import launch
from mulligan.core.changes import Change
from mulligan.core.checks import Blocker
from mulligan.core.effects import TakeBaseline
from mulligan.core.errors import EnvironmentBlocked, UsageError
from mulligan.core.events import BaselineTaken
from mulligan.core.results import Results
from mulligan.core.text import some
from mulligan.core.verdict import Verdict
from mulligan.judge import old_failures
from mulligan.knowledge import test_ids
from mulligan.redact import unseal
from mulligan.report.causes import by_cause
from mulligan.supervisor import hidden, user_commands
from mulligan.supervisor.health import healthy, require_reviewer
from mulligan.supervisor.run import Run
from mulligan.supervisor.scripts import files_named_by
from mulligan.supervisor.yours import inventory

LISTED = 200  # ids or paths in one list of a verdict
_ANSWER = "old-failures"  # a key of the journal


def take_baseline(run: Run, effect: TakeBaseline) -> BaselineTaken:
    state = run.state
    _check_that_all_can_start(run)
    if effect.again:
        return _take_it_again(run)
    taken = run.workspace.snapshot(state.id, state.origin or None)
    run.saves.see(taken.id)
    results = run.check(state.spec.checks(state.stage))
    after = run.workspace.snapshot(state.id, state.origin or taken.id).id
    run.saves.see(after)
    if not state.attempts:
        inventory.take(run, taken.id)
    run.note_artifacts(taken.id, after)
    user_commands.save(run, after)
    notes = _unmatched_exclusions(run, results)
    if taken.unsaved:
        notes += (f"Too large or unreadable to save, so no rollback can bring it back: {some(taken.unsaved)}.",)
    verdict = described(run, Verdict(snapshot=taken.id, after=after, notes=notes), results)
    verdict = replace(verdict, blocker=find_blocker(run, results), unusable_check=_unusable_check(run, results))
    if not (verdict.blocker or verdict.unusable_check):
        verdict = hidden.begin(run, verdict)
    if not (verdict.blocker or verdict.unusable_check):
        _ask_about_old_failures(run, results)
        verdict = _without_old_failures(run, verdict, results)
    return BaselineTaken(verdict, receipts=healthy("snapshot", "verifier", detail="took the baseline"))


def _take_it_again(run: Run) -> BaselineTaken:
    """With other checks, and of the same tree as before, so that the agent's work is still what is judged."""
    old = run.state.baseline
    assert old
    before = run.snapshot()
    since = run.change(old.after, before)
    results = run.check(run.state.spec.checks(run.state.stage), {path: since.base.read(path) for path in since.paths})
    run.note_artifacts(before, run.snapshot())
    verdict = described(run, Verdict(snapshot=old.snapshot, after=old.after), results)
    verdict = replace(_without_old_failures(run, verdict, results), blocker=find_blocker(run, results))
    return BaselineTaken(verdict, receipts=healthy("verifier", detail="took the baseline again"))


def _unusable_check(run: Run, results: Results) -> str:
    """A guess is questioned once, before any agent is paid."""
    state = run.state
    if not state.spec.guessed or state.attempts or state.epoch:
        return ""
    for check in results.checks:
        has_a_runner = bool(check.runners or check.problems)
        ran_a_test = any(test not in check.unloadable for test in check.tests)
        if check.command in state.spec.usual_checks and has_a_runner and not ran_a_test:
            return check.command
    return ""


def old_failures_choice(run: Run) -> str:
    """The policy's, or the answer that a person gave at the start."""
    spec = run.state.spec
    has_its_own_way = spec.protocol < 2 or spec.front_end.in_conversation or spec.expect_fail
    return "task" if has_its_own_way else run.recall(_ANSWER, str) or run.policy.old_failures


def beside_the_task(run: Run, first: Results) -> set[str]:
    if not first.failing or old_failures_choice(run) == "task":
        return set()
    state = run.state
    cheats = [finding.test or finding.path for attempt in state.attempts for finding in attempt.caught]
    return old_failures.beside_the_task(f"{state.task.task}\n{state.guidance}", first, state.spec.usual_checks, cheats)


def _ask_about_old_failures(run: Run, results: Results) -> None:
    """Only where somebody is at a terminal, and only at the start. Otherwise the question comes at the end."""
    if run.state.attempts or old_failures_choice(run) != "ask" or not (tests := beside_the_task(run, results)):
        return
    question = f"Already failing, and not named in the task: {some(sorted(tests))}."
    if answer := run.ask(question, ("task", "ignore")):
        run.keep(_ANSWER, answer)


def _without_old_failures(run: Run, verdict: Verdict, results: Results) -> Verdict:
    """The agent is not sent after them."""
    if not (aside := beside_the_task(run, results)):
        return verdict
    verdict = described(run, verdict, results, results.failing - aside)
    return replace(verdict, set_aside=tuple(sorted(aside))[:LISTED])


def _check_that_all_can_start(run: Run) -> None:
    spec = run.state.spec
    if spec.front_end.starts_the_agent and not run.policy.roles.fallback:
        agent = spec.agent.rewritten(unseal)
        if problem := launch.can_start(agent, run.root, run.environment()):
            raise EnvironmentBlocked(problem)
    if not spec.front_end.in_conversation:
        require_reviewer(run.policy, run.root)
    for command in spec.checks(run.state.stage):
        if not _awaits_a_file(run, command) and (found := evidence.can_start(unseal(command), run.root)):
            raise EnvironmentBlocked(f"{found.evidence}. Cure: {found.cure}")


def _awaits_a_file(run: Run, command: str) -> bool:
    """A stage's check may name a file that the stage is to create."""
    return bool(run.state.spec.plan) and any(not (run.root / name).exists() for name in files_named_by(command))


def described(run: Run, verdict: Verdict, results: Results, failing: set[str] | None = None) -> Verdict:
    """The verdict with what these results say."""
    failing = results.failing if failing is None else failing
    red = results.red_checks(failing)
    return replace(
        verdict,
        results=run.keep_results(results),
        ran=True,
        green=not failing,
        unreadable=any(check.timed_out or Results.doubts(check) for check in red),
        tally=results.tally(),
        failing=tuple(sorted(failing)[:LISTED]),
        unlisted=max(0, len(failing) - LISTED),
        failures=by_cause(results.failures(failing)),
        command=red[0].command if red else "",
        log=red[0].log if red else "",
        other_logs={check.command: check.log for check in red[1:]},
        signature=results.signature(failing),
    )


def find_blocker(
    run: Run, results: Results, baseline: Results | None = None, change: Change | None = None
) -> Blocker | None:
    before = {check.command: check for check in baseline.checks} if baseline else {}
    for check in results.red_checks(results.failing):
        if _awaits_a_file(run, check.command):
            continue
        earlier, task = before.get(check.command), run.state.task.task
        if found := evidence.environment_blocker(check, run.root, baseline=earlier, change=change, task=task):
            return found
    return None


def _unmatched_exclusions(run: Run, results: Results) -> tuple[str, ...]:
    known = [test for check in results.checks for test in check.tests]
    for pattern in run.policy.exclude_tests:
        if any(test_ids.is_picked_by(test, pattern) for test in results.excluded):
            continue
        problem = f"the excluded test {pattern!r} matches no test that ran"
        if run.state.attempts or run.state.spec.plan or results.unloadable or not known or not results.failing:
            return (problem.capitalize() + ".",)
        close = difflib.get_close_matches(pattern, sorted(results.failing), n=1, cutoff=0)
        raise UsageError(f"{problem}; give an id such as {close[0]!r}")
    return ()
