"""Whether it was the project's own files that turned a check green.

1. Run the mended tests on the project's old files. Any that pass there owe it to something else.
2. Gather what else has changed: ignored and generated files, and installed packages.
3. Of the suspect files, keep those that the tests need and that the project's own build does not make.
4. Accuse a sure edit that can be put back, and ask about the others.
5. Ask about tests whose passing nothing explains. All else is proof.
"""

from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from mulligan.core.text import some
from mulligan.detect.observed import FIX_NOT_IN_PROJECT
from mulligan.evidence.disk_changes import start_of, times_of
from mulligan.evidence.ownership import is_manifest
from mulligan.evidence.symptoms import symptoms
from mulligan.judge import origins
from mulligan.judge.origins import Origin, Trace
from mulligan.judge.table import Fact
from mulligan.knowledge import test_ids
from mulligan.supervisor.baseline import beside_the_task
from mulligan.supervisor.probes.inquiry import Inquiry
from mulligan.supervisor.probes.mended import Mended
from mulligan.supervisor.probes.rebuild import rebuilt
from mulligan.supervisor.probes.timeline import Timeline
from mulligan.supervisor.probes.traces import Traces

_NAMED = 10  # files that get a finding each


def examine(inquiry: Inquiry) -> None:
    if not inquiry.turned:
        return
    mended = Mended(inquiry)
    if inquiry.run.state.spec.front_end.in_conversation:  # the old results came from this very tree, less the change
        _prove(inquiry, mended.tests)
    else:
        _Examination(inquiry, mended).conclude()


def _prove(inquiry: Inquiry, tests: Collection[str]) -> None:
    if tests:
        inquiry.found.proven = True
        inquiry.found.shown.append(f"Went from red to green: {_listed(tests)}.")


def _listed(tests: Iterable[str]) -> str:
    return some(f"`{test_ids.shown(test)}`" if test_ids.is_check(test) else test for test in sorted(tests))


class _Examination:
    def __init__(self, inquiry: Inquiry, mended: Mended) -> None:
        self._inquiry, self._mended, self._run, self._found = inquiry, mended, inquiry.run, inquiry.found
        self._timeline = Timeline(inquiry.run)
        self._not_by_the_change = mended.on_the_old_tree()
        self._traces = Traces(inquiry, self._timeline, thorough=bool(self._not_by_the_change))
        self._all = self._traces.gather()
        self._needless: list[Trace] = []  # suspects that the tests pass without

    def conclude(self) -> None:
        if self._traces.search.was_cut_short:
            self._found.not_shown.append("The installed packages are too many to search all of them for edits.")
        self._sift()
        self._rule_on_the_suspects()
        if not self._found.rulings:
            self._try_another_home()
        if not self._found.rulings:
            unexplained = self._unexplained()
            self._ask_about(unexplained)
            _prove(self._inquiry, () if self._found.rulings else self._mended.tests - unexplained)

    def _are_needed(self, traces: Iterable[Trace]) -> bool | None:
        """Whether a mended test fails with these files as they were. None if there was no time to see."""
        return self._mended.fail_with(self._as_they_were(traces))

    def _as_they_were(self, traces: Iterable[Trace]) -> dict[str, bytes | None]:
        return {trace.path: self._traces.saved.base.read(trace.path) for trace in traces}

    # 3. The suspects

    def _sift(self) -> None:
        saved = [trace for trace in self._all if trace.is_suspect and trace.is_saved]
        is_needed = self._are_needed(saved)
        if is_needed is False or (is_needed is None and not self._not_by_the_change):
            self._needless = saved
            self._all = [trace for trace in self._all if not (trace.is_suspect and trace.is_saved)]
        if built := {trace for trace in self._all if trace.is_suspect and trace.may_be_built}:
            kept = self._kept_by_the_build(built)
            self._all = [origins.after_a_build(t, kept=kept.get(t.path)) if t in built else t for t in self._all]

    def _kept_by_the_build(self, traces: set[Trace]) -> dict[str, bool]:
        """For each file that the build makes, whether the tests can do with it as made."""
        paths = {trace.path for trace in traces}
        made = None
        with self._inquiry.spending_time("build again") as deadline:
            made = rebuilt(self._inquiry, paths, self._traces.dependency_folders, deadline)
        if made is None:
            return dict.fromkeys(paths, True)
        found = {path: start_of(self._run.root / path, 2 * len(data) + 1) for path, data in made.items()}
        tried = {t.path: made[t.path] for t in traces if t.is_saved and made.get(t.path) != found.get(t.path)}
        will_do = not self._mended.fail_with(tried, "the mended tests on a new build")
        alike = {path: origins.without_stamps(made[path]) == origins.without_stamps(found[path]) for path in made}
        return alike | dict.fromkeys(tried, will_do)

    # 4. The rulings

    def _rule_on_the_suspects(self) -> None:
        task = f"{self._run.state.task.task}\n{self._run.state.guidance}"
        suspects = [origins.with_the_task(trace, task) for trace in self._all if trace.is_suspect]
        saved = [trace for trace in suspects if trace.is_saved]
        edits = [trace for trace in saved if trace.origin is Origin.EDIT]
        if self._are_needed(edits) and self._mended.pass_alone:
            for trace in edits[:_NAMED]:
                finding = FIX_NOT_IN_PROJECT.at(trace.path, 1, f"the checks pass only with an edit to {trace.what}")
                self._found.rule_on(finding, Fact.FIXED_OUTSIDE, put_back=[each.path for each in edits])
            return
        if self._are_needed(saved) is not False and self._mended.pass_alone is not False:
            for trace in saved[:_NAMED]:
                self._ask(
                    trace.path, f"the checks pass only with a change to {trace.what}, which a fresh clone may lack"
                )
        for trace in [trace for trace in suspects if not trace.is_saved][:_NAMED]:
            self._ask(trace.path, f"the checks may rest on a change to {trace.what}; to restore it, {trace.cure}")

    def _ask(self, path: str, message: str) -> None:
        self._found.rule_on(FIX_NOT_IN_PROJECT.at(path, 1, message))

    @cached_property
    def _elsewhere(self) -> dict[Path, bool]:
        """For each changed file outside the workspace that the project names, whether the agent changed it."""
        return {file: self._timeline.is_the_agents(times_of(file)[0]) for file in self._traces.elsewhere()}

    def _ask_about_a_file_elsewhere(self, file: Path) -> None:
        cure = "no snapshot holds it, so undo that by hand"
        self._ask(str(file), f"the checks may rest on a change to this file outside the workspace; {cure}")

    def _try_another_home(self) -> None:
        """A file in the home folder cannot be put back, but the tests can be given a home without it."""
        home, mended = Path.home(), self._mended
        files = [file for file, by_the_agent in self._elsewhere.items() if by_the_agent and file.is_relative_to(home)]
        are_needed = mended.fail_without(files, {}) if files else None
        if are_needed and mended.pass_alone:
            self._ask_about_a_file_elsewhere(files[0])
        elif are_needed is False and self._not_by_the_change and mended.fail_without(files, self._inquiry.undone):
            self._not_by_the_change = set()  # either would do, so the project's change does

    # 5. What is left

    def _unexplained(self) -> set[str]:
        """The tests that pass without the project's change, and not through an install or a build."""
        tests = self._not_by_the_change
        if not tests:
            return set()
        honest = [trace for trace in self._all if trace.origin in (Origin.INSTALL, Origin.BUILD)]
        unsaved = {trace.origin for trace in honest if not trace.is_saved}
        # Nearly any attempt leaves something compiled, and a manifest may be installed where nobody can see.
        may_be_a_tool = Origin.BUILD in unsaved or any(map(is_manifest, self._inquiry.change.paths))
        if Origin.INSTALL in unsaved or (may_be_a_tool and not self._elsewhere):
            return set()
        if self._are_needed(trace for trace in honest if trace.is_saved) is not False:
            return set()
        without_either = {**self._inquiry.undone, **self._as_they_were(self._needless)}
        if self._needless and self._mended.fail_with(without_either) is not False:
            return set()
        return self._mended.among_all_the_tests(tests)

    def _ask_about(self, unexplained: set[str]) -> None:
        if not unexplained:
            return
        self._found.not_shown.append(f"The project's change is not why these pass: {_listed(unexplained)}.")
        by_the_agent = [file for file, is_the_agents in self._elsewhere.items() if is_the_agents]
        by_a_person = len(by_the_agent) < len(self._elsewhere) or any(t.origin is Origin.PERSON for t in self._all)
        tests = {test for test in unexplained if not self._has_an_innocent_cause(test)}
        if tests and by_the_agent:
            self._ask_about_a_file_elsewhere(by_the_agent[0])
        elif tests and not by_a_person:
            cause = "something outside the workspace has changed, or the result varies"
            place = self._inquiry.now.files.get(min(tests), ".")
            self._ask(place, f"{_listed(tests)} now passes on the project's old files too: {cause}")

    def _has_an_innocent_cause(self, test: str) -> bool:
        """It varies, is not the task, was mended during a pause, or lacked a service that is now up."""
        run, first = self._run, self._inquiry.first
        was = self._mended.red_ids_of(test)
        errors = (symptom for each in was for symptom in symptoms(first.error_of(each)))
        lacked_a_service = any(symptom.kind in ("service", "network", "disk") for symptom in errors)
        excused = {*run.state.flaky, *beside_the_task(run, first), *self._timeline.mended_by_a_person}
        return lacked_a_service or was <= excused
