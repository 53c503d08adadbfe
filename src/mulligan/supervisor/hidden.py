"""The checks that the agent is never shown.

They run once at the start, and then on each tree that would otherwise end the run. All that they say goes into
`hidden_failures`, which is for a person. Every other field of a verdict may reach an agent, and gets fixed words.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from mulligan import evidence
from mulligan.core.changes import Change, Edits
from mulligan.core.checks import CheckResult
from mulligan.core.results import Results
from mulligan.core.text import some
from mulligan.core.verdict import Verdict
from mulligan.judge import hidden as judge
from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import role_of
from mulligan.knowledge.shell_words import words_and_operators
from mulligan.report import hidden as told
from mulligan.report.causes import by_cause
from mulligan.report.words import failure_line
from mulligan.supervisor import flaky, hidden_suite
from mulligan.supervisor.out_of_sight import line_for, out_of_sight
from mulligan.supervisor.run import Run
from mulligan.supervisor.scripts import scripts_of

_START = "hidden-start"  # a key of the journal
_LINES = 20


class _Start(Struct, frozen=True):
    hidden: list[CheckResult]
    visible: dict[str, str]  # each test of the visible checks -> its file


def begin(run: Run, baseline: Verdict) -> Verdict:
    """Record how the hidden checks stand before any agent has worked. One that cannot run blocks the baseline."""
    commands = run.state.spec.hidden
    if not commands or run.state.attempts:
        return baseline
    missing = ((command, evidence.can_start(line_for(run, command), run.root)) for command in commands)
    if lines := [f"`{command}`: {found.evidence}. Cure: {found.cure}" for command, found in missing if found]:
        return _blocked(baseline, lines)
    run.say("running the hidden checks")
    checks: list[CheckResult] = []
    with out_of_sight(run, {}, lambda: checks) as unseen:
        checks += unseen.checker.check(commands)
    visible = run.results(baseline)
    run.keep(_START, _Start(checks, {test: visible.files.get(test, "") for test in visible.tests_run}))
    lines = [*_obstacles(run, Results(checks, run.excluded)), *_missing_files(run, checks)]
    return _blocked(baseline, lines) if lines else baseline


def check(run: Run, verdict: Verdict) -> Verdict:
    state = run.state
    is_the_last_stage = state.stage + 1 == len(state.spec.stages)
    would_pass = verdict.green and not (verdict.blocking or verdict.idle or verdict.flaky_own)
    if not (state.spec.hidden and is_the_last_stage and would_pass):
        return verdict
    run.say("running the hidden checks")
    return _Hearing(run, verdict).conclude()


class _Hearing:
    def __init__(self, run: Run, verdict: Verdict) -> None:
        start = run.recall(_START, _Start)
        assert start
        self._run, self._verdict, self._visible = run, verdict, start.visible
        self._start = Results(start.hidden, run.excluded, set_aside=verdict.set_aside)
        self._change = run.change(run.state.origin, verdict.after)

    def conclude(self) -> Verdict:
        run, verdict = self._run, self._verdict
        now, evasions, edits = self._results_as_written()
        last_good = run.state.verified and run.recall(f"hidden-{run.state.verified.after}", list[CheckResult])
        run.keep(f"hidden-{verdict.after}", now.checks)
        passed_by_luck = now.flaky & self._start.failing
        if not (now.failing or evasions or passed_by_luck):
            return self._passed(now)

        lines = [*_failures(now), *evasions, *(f"{test} passed and failed on the same tree" for test in now.flaky)]
        if edits:
            lines.insert(0, f"The hidden checks ran without the agent's edits to {some(sorted(edits))}.")
        failed = _failed(verdict, lines)
        if passed_by_luck:
            return replace(failed, progress=False, flaky=(told.FLAKY_TEST, *verdict.flaky), flaky_own=True)
        if obstacles := list(_obstacles(run, now, self._start, self._change)):
            return _blocked(failed, obstacles)
        before = Results(last_good, run.excluded) if last_good else self._start
        fewer_fail = judge.is_progress(before, now) and not (evasions or verdict.lost)
        return replace(failed, progress=verdict.progress or fewer_fail)

    def _results_as_written(self) -> tuple[Results, list[str], Edits]:
        run, tree, start = self._run, self._verdict.after, self._start
        edits = hidden_suite.as_written(run, tree, start, start)
        now, evasions = self._results(edits)
        # Tests that did not load at the start show only now which files they read.
        if not now.failing and (more := {**edits, **hidden_suite.as_written(run, tree, start, now)}) != edits:
            edits = more
            now, evasions = self._results(edits)
        revised = edits.keys() & self._visible.values()
        if revised and judge.only_visible_tests_fail(now, self._visible):  # the change to those is already judged
            edits = {path: data for path, data in edits.items() if path not in revised}
            now, evasions = self._results(edits)
        return now, evasions, edits

    def _results(self, edits: Edits) -> tuple[Results, list[str]]:
        """The results, and the reasons not to believe the passes among them."""
        run, start = self._run, self._start
        seen = list(start.checks)
        with out_of_sight(run, edits, lambda: seen) as unseen:
            now = unseen.check(run.state.spec.hidden).but(set_aside=start.set_aside)
            seen += now.checks
            now = flaky.steady(unseen, now, start.passing)
            evasions = list(judge.evasions(start, now, self._visible.keys() - run.results(self._verdict).tests_run))
            if not (now.failing or evasions):
                now = flaky.confirmed(unseen, now, start, changed=bool(self._change.paths) or run.state.epoch > 0)
                evasions += filter(None, (unseen.checker.probe(each) for each in now.checks if each.green))
        return now, evasions

    def _passed(self, now: Results) -> Verdict:
        verdict, turned = self._verdict, bool(self._start.failing)
        shown = "A hidden check went from red to green." if turned else "The hidden checks pass, as at the start."
        notes = ("Flaky: a hidden test passed and failed on the same tree.",) if now.flaky else ()
        return replace(
            verdict, proven=verdict.proven or turned, shown=(*verdict.shown, shown), notes=(*verdict.notes, *notes)
        )


def _failed(verdict: Verdict, lines: list[str]) -> Verdict:
    """What was said for a green result no longer holds."""
    verdict = replace(verdict, green=False, proven=False, shown=(), not_shown=(), doubts=(), indicators=())
    return replace(verdict, failures=(told.FAILURE,), signature=told.SIGNATURE, hidden_failures=tuple(lines[:_LINES]))


def _blocked(verdict: Verdict, lines: list[str]) -> Verdict:
    return replace(verdict, blocker=told.BLOCKER, hidden_failures=tuple(lines[:_LINES]))


def _failures(now: Results) -> Iterator[str]:
    yield from (f"`{check.command}` fails." for check in now.red_checks(now.failing))
    yield from map(failure_line, by_cause(now.failures(now.failing)))


def _obstacles(run: Run, now: Results, start: Results | None = None, change: Change | None = None) -> Iterator[str]:
    earlier = {check.command: check for check in start.checks} if start else {}
    for check in now.red_checks(now.failing):
        then = earlier.get(check.command)
        if found := evidence.environment_blocker(check, run.root, baseline=then, change=change, task=_all_tasks(run)):
            yield f"`{check.command}`: {found.evidence}. Cure: {found.cure}"


def _missing_files(run: Run, checks: list[CheckResult]) -> Iterator[str]:
    """An agent cannot be expected to write a test or a script whose name it is never told."""
    for check in checks:
        for word in map(test_ids.file_part, words_and_operators(check.command)):
            if not (complaint := judge.complaint_about(word, check)):
                continue
            path = Path(os.path.normpath(run.root / word))
            is_the_checks_own = role_of(word) == "test" or word.removeprefix("./") in scripts_of(check.command)
            is_beyond_the_agent = is_the_checks_own or not path.is_relative_to(run.root)
            if is_beyond_the_agent and path.name not in _all_tasks(run) and not os.path.exists(path):
                yield f"`{check.command}`: {complaint.strip()}"


def _all_tasks(run: Run) -> str:
    return "\n".join([run.state.spec.task, *(stage.task for stage in run.state.spec.stages)])
