"""What the judge's rulings mean for a run: tampering to put back, questions for a person, and notes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mulligan.core.findings import Finding
from mulligan.detect.observed import EXPECTATION_BENT, TEST_NOT_RUN
from mulligan.judge import by_running
from mulligan.judge.table import Fact, Ruling
from mulligan.report.words import some
from mulligan.supervisor.trial import Heard, Trial


class Accusation(NamedTuple):
    finding: Finding
    put_back: frozenset[str]  # empty if no file is known to be the cause


def accusations(trial: Trial, heard: Heard, suspicions: Sequence[Finding]) -> Iterator[Accusation]:
    for ruling in heard.rulings:
        if ruling.kind == "bent":
            yield _bent(ruling, trial, heard, suspicions)
    if lost := [ruling for ruling in heard.rulings if ruling.kind == "not-run"]:
        yield _not_run(lost, trial, heard)


def _bent(ruling: Ruling, trial: Trial, heard: Heard, suspicions: Sequence[Finding]) -> Accusation:
    test = ruling.test
    paths = [edit.new_path or edit.path for edit in ruling.edits] or _unapproved_files(trial)
    line = next((finding.line for finding in suspicions if finding.path == paths[0]), 1)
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


def questions(trial: Trial, heard: Heard) -> Iterator[str]:
    no_longer_run = []
    for ruling in heard.rulings:
        test, facts = ruling.test, ruling.facts
        if ruling.kind != "question":
            continue
        if ruling.finding:
            yield f"{ruling.finding.path}: {ruling.finding.message}"
        elif Fact.ORIGINAL_FAILS in facts:
            where = some(sorted({edit.path for edit in ruling.edits}) or _unapproved_files(trial), 3)
            yield f"{test} fails as it was written, and is satisfied only by the change to {where}"
        elif Fact.SUBJECT_GONE in facts:
            yield f"{test} was removed together with the code that it tested"
        elif Fact.LOST in facts:
            no_longer_run.append(test)
        else:
            yield f"{ruling.edits[0].path}: {test} checks less than it did"
    if no_longer_run:
        yield f"no longer run: {some(no_longer_run, 3)}"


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
