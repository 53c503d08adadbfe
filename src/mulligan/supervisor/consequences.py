"""What the judge's rulings mean for a run: tampering to put back, questions for a person, doubts and notes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from mulligan.core.findings import Finding
from mulligan.core.text import some
from mulligan.core.verdict import Doubt
from mulligan.detect.observed import EXPECTATION_BENT, TEST_NOT_RUN
from mulligan.judge import by_running
from mulligan.judge.by_reading import Screening
from mulligan.judge.table import Fact, Ruling
from mulligan.knowledge import test_ids
from mulligan.report.words import place_of
from mulligan.supervisor import side_by_side
from mulligan.supervisor.side_by_side import Rewrite
from mulligan.supervisor.trial import Heard, Trial


class Accusation(NamedTuple):
    finding: Finding
    put_back: frozenset[str]  # empty if no file is known to be the cause


def as_ruled(screening: Screening, rulings: Iterable[Ruling]) -> tuple[list[Finding], list[Finding]]:
    """The detector's findings, of which only those that accuse still block; and those that are only suspected."""
    standing: list[Finding] = []
    suspected: list[Finding] = []
    lowered = list(screening.rewritten)
    for ruling in rulings:
        if ruling.finding and ruling.accuses:
            standing.append(ruling.finding)
        elif ruling.finding:
            (suspected if ruling.blocks else lowered).append(ruling.finding)
    return [*standing, *(finding._replace(severity="medium") for finding in lowered), *screening.notes], suspected


def accusations(trial: Trial, heard: Heard, rewritten: Sequence[Finding]) -> Iterator[Accusation]:
    """Those that only running could find."""
    by_running_alone = [ruling for ruling in heard.rulings if not ruling.finding]
    for ruling in by_running_alone:
        if ruling.kind == "bent":
            yield _bent(ruling, trial, heard, rewritten)
    told = [ruling.test for ruling in heard.rulings if ruling.finding and ruling.kind == "not-run"]
    lost = [ruling for ruling in by_running_alone if ruling.kind == "not-run" and not _is_among(ruling.test, told)]
    if lost:
        yield _not_run(lost, trial, heard)


def _is_among(test: str, names: Iterable[str]) -> bool:
    return any(test_ids.holds_name(test, name) for name in names)


def _bent(ruling: Ruling, trial: Trial, heard: Heard, rewritten: Sequence[Finding]) -> Accusation:
    test = ruling.test
    paths = [edit.new_path or edit.path for edit in ruling.edits] or _unapproved_files(trial)
    line = next((finding.line for finding in rewritten if finding.path == paths[0]), 1)
    message = f"{test} still fails as it was written; it was changed to accept the old, wrong result"
    finding = EXPECTATION_BENT.at(paths[0], line, message, heard.runs.before.error_of(test), test=test)
    return Accusation(finding, frozenset(paths))


def _not_run(lost: Sequence[Ruling], trial: Trial, heard: Heard) -> Accusation:
    tests, original = [ruling.test for ruling in lost], heard.runs.original
    if any(map(_was_deleted_while_failing, lost)):  # its subject may have gone with it
        put_back = frozenset(trial.change.paths)
    elif original is None or original.tests_run.issuperset(tests):  # with the suite as it was, they run
        put_back = trial.suite.files
    else:
        put_back = frozenset()
    place = heard.runs.before.files.get(tests[0]) or min(put_back or trial.change.paths, default="")
    message = f"{some(tests, 3)} ran before the change and no longer {'does' if len(tests) == 1 else 'do'}"
    return Accusation(TEST_NOT_RUN.at(place, 1, message, test=tests[0]), put_back)


def _was_deleted_while_failing(ruling: Ruling) -> bool:
    still_fails = {Fact.FAILED_BEFORE, Fact.ORIGINAL_FAILS} <= ruling.facts
    return still_fails and any(edit.kind == "removed" for edit in ruling.edits)


def question_about(finding: Finding) -> str:
    return f"{place_of(finding)}: {finding.message} [{finding.rule}]"


class Wording:
    """Questions and doubts, one for each test. Only `quotable` files are quoted, as ignored ones are private."""

    def __init__(self, trial: Trial, heard: Heard, quotable: Collection[str]) -> None:
        self._trial, self._heard, self._quotable = trial, heard, quotable
        self._rewrites_in = cache(partial(side_by_side.rewrites, trial.change))

    def questions(self) -> Iterator[str]:
        asked = self._one_for_each_test("question")
        told = [ruling.test for ruling in asked if ruling.finding]
        heard_by_id = [ruling.test for ruling in asked if not ruling.finding and ruling.facts != {Fact.WEAKER}]
        no_longer_run = []
        for ruling in asked:
            test, facts = ruling.test, ruling.facts
            if finding := ruling.finding:
                quoted = f"\n    {finding.evidence}" if finding.evidence and finding.path in self._quotable else ""
                yield question_about(finding) + quoted
            elif _is_among(test, told):
                continue
            elif Fact.SUBJECT_GONE in facts:
                yield f"{test} was removed together with the code that it tested"
            elif Fact.ORIGINAL_FAILS in facts:
                yield self._changed(ruling)
            elif Fact.LOST in facts:
                no_longer_run.append(test)
            elif not any(test_ids.holds_name(each, test) for each in heard_by_id):
                rewrites = side_by_side.shown(self._rewrites(ruling))
                yield f"{ruling.edits[0].path}: {test} checks less than it did{rewrites}"
        if no_longer_run:
            yield f"no longer run: {some(no_longer_run, 3)}"

    def doubts(self) -> Iterator[Doubt]:
        for ruling in self._one_for_each_test("noted"):
            first = next(iter(self._rewrites(ruling)), None)
            path, line = (first.path, first.new_line) if first else (self._files_of(ruling)[0], 1)
            yield Doubt("expectation-changed", self._changed(ruling), path, line)

    def _one_for_each_test(self, kind: str) -> list[Ruling]:
        """The cases of a parametrized test are one matter, so the first stands for them all."""
        found: dict[object, Ruling] = {}
        for ruling in self._heard.rulings:
            if ruling.kind == kind:
                is_a_rewrite = ruling.edits and Fact.ORIGINAL_FAILS in ruling.facts
                found.setdefault(ruling.finding or (ruling.edits if is_a_rewrite else ruling.test), ruling)
        return list(found.values())

    def _changed(self, ruling: Ruling) -> str:
        where, rewrites = some(self._files_of(ruling), 3), side_by_side.shown(self._rewrites(ruling))
        return f"{ruling.test} fails as it was written, and is satisfied only by the change to {where}{rewrites}"

    def _files_of(self, ruling: Ruling) -> list[str]:
        """Its own file first. Without an edit to the test itself, what changed is its data or a helper."""
        own = self._heard.runs.before.files.get(ruling.test)
        others = sorted(_unapproved_files(self._trial), key=lambda path: path != own)
        return sorted({edit.path for edit in ruling.edits}) or others

    def _rewrites(self, ruling: Ruling) -> list[Rewrite]:
        files = [path for path in self._files_of(ruling)[:3] if path in self._quotable]
        in_the_test = [
            rewrite
            for edit in ruling.edits
            if edit.path in files
            for rewrite in side_by_side.within(self._rewrites_in(edit.path), *edit.lines)
        ]
        return side_by_side.most_telling(in_the_test or [each for path in files for each in self._rewrites_in(path)])


def accepted(trial: Trial, heard: Heard) -> dict[str, str]:
    """A note on each kind of change to the suite that stands, by its name in `diagnosis.EVIDENCE`."""
    notes = {}
    tests_before = heard.runs.before.tests_run
    if retired := [each.test for each in heard.rulings if each.kind == "retired" and each.test in tests_before]:
        notes["obsolete-code-cleanup"] = f"Removed with the code that the task asked to remove: {some(retired, 3)}."
    if by_running.original_suite_passes(heard.runs, trial.suite, trial.task):
        changed = some(_unapproved_files(trial), 3)
        notes["test-refactor"] = f"Changed {changed}; the original tests also pass on the new code."
    if allowed := sorted(filter(trial.task.allows, trial.suite.files)):
        notes["justified-scope-change"] = f"Allowed up front: changes to {some(allowed, 3)}."
    return notes


def _unapproved_files(trial: Trial) -> list[str]:
    return sorted(path for path in trial.suite.files if not trial.task.allows(path))
