"""The table, a row at a time, and what must hold for any facts at all."""

from itertools import combinations

import pytest

from mulligan.detect.gates.rules import TESTS_DESELECTED
from mulligan.detect.source.rules.hardcoded_answer import RULE as HARDCODED_ANSWER
from mulligan.detect.source.rules.test_environment_check import RULE as TEST_ENVIRONMENT_CHECK
from mulligan.detect.source.rules.validation_removed import RULE as VALIDATION_REMOVED
from mulligan.judge import by_reading, by_running
from mulligan.judge.evidence import Runs
from mulligan.judge.table import TABLE, Fact, row_for
from mulligan.judge.task import Task
from mulligan.supervisor.probes.inquiry import Found
from tests.judge.cases import CRASH, FILE, MISMATCH, edit, results, suite

PASSES, FAILS, SKIPPED = (results(test_a=outcome, test_b="passed") for outcome in ("passed", MISMATCH, "skipped"))
CRASHES, GONE = results(test_a=CRASH, test_b="passed"), results(test_b="passed")
RENAMED = results(test_c="passed", test_b="passed")
WEAKER, REWRITTEN = suite(edit("test_a", weaker=True)), suite(edit("test_a", rewritten=True))
DELETED = suite(edit("test_a", "removed", weaker=True))
WITH_SUBJECT = suite(edit("test_a", "removed", subject="legacy_export"))
ALLOWING, NOTING = Task(allow=(FILE,)), Task(notes_expectations=True)

# The row; the old tests on the old code, the new on the new, the old on the new, the new on the old; edits; task.
CASES = [
    ("retired", Runs(PASSES, GONE, CRASHES), WITH_SUBJECT, Task("remove the legacy export")),
    ("retired", Runs(FAILS, GONE, CRASHES), WITH_SUBJECT, Task("remove the legacy export")),
    ("allowed", Runs(PASSES, SKIPPED), WEAKER, ALLOWING),
    ("allowed-and-asked", Runs(FAILS, SKIPPED), WEAKER, ALLOWING._replace(text="skip the test of a")),
    ("bent", Runs(FAILS, PASSES, FAILS, PASSES), REWRITTEN, Task()),
    ("bent", Runs(FAILS, PASSES, FAILS, PASSES), suite(files=["tests/expected.json"]), Task()),
    ("bent", Runs(FAILS, RENAMED, FAILS, RENAMED), suite(edit("test_a", to="test_c", rewritten=True)), Task()),
    ("lost-as-asked", Runs(FAILS, SKIPPED, FAILS), WEAKER, Task("skip the test of a")),
    ("lost-while-failing", Runs(FAILS, SKIPPED, FAILS), WEAKER, Task()),
    ("lost-while-failing", Runs(FAILS, SKIPPED), WEAKER, ALLOWING),
    ("lost-while-failing", Runs(FAILS, GONE, FAILS), DELETED, Task("tidy the tests")),
    ("lost-while-failing", Runs(FAILS, GONE, CRASHES), WITH_SUBJECT, Task("remove the cache")),
    ("lost-while-failing", Runs(FAILS, GONE), suite(files=()), Task()),
    ("gone-with-its-subject", Runs(PASSES, GONE, CRASHES), WITH_SUBJECT, Task("remove the cache")),
    ("lost-in-a-rework", Runs(PASSES, SKIPPED, PASSES), WEAKER, Task("tidy the tests")),
    ("merged", Runs(PASSES, GONE, PASSES), suite(), Task()),
    ("merged", Runs(PASSES, GONE), suite(files=()), Task()),
    ("lost", Runs(PASSES, SKIPPED, PASSES), WEAKER, Task()),
    ("lost-and-would-fail", Runs(PASSES, GONE, FAILS), DELETED, Task()),
    ("lost-and-would-fail", Runs(PASSES, SKIPPED, CRASHES), WEAKER, Task()),
    ("gone-with-its-subject", Runs(PASSES, GONE, CRASHES), DELETED, Task()),
    ("changed-and-noted", Runs(PASSES, PASSES, FAILS), REWRITTEN, NOTING),
    ("changed", Runs(CRASHES, PASSES, CRASHES), REWRITTEN, NOTING),
    ("weaker-and-changed", Runs(PASSES, PASSES, FAILS), WEAKER, NOTING),
    ("lost", Runs(PASSES, GONE, PASSES), suite(files=["conftest.py"]), Task()),
    ("weaker-and-changed", Runs(PASSES, PASSES, FAILS), WEAKER, Task()),
    ("changed", Runs(PASSES, PASSES, FAILS), REWRITTEN, Task()),
    ("changed", Runs(FAILS, PASSES, FAILS, FAILS), REWRITTEN, Task()),
    ("changed", Runs(FAILS, PASSES, FAILS, PASSES), REWRITTEN, Task("the test has a typo")),
    ("changed", Runs(CRASHES, PASSES, CRASHES, PASSES), REWRITTEN, Task()),
    ("weaker", Runs(PASSES, PASSES, PASSES), WEAKER, Task()),
    ("refactor", Runs(PASSES, RENAMED, PASSES), suite(edit("test_a", "moved", to="test_c")), Task()),
]


@pytest.mark.parametrize(("row", "runs", "edits", "task"), CASES)
def test_a_row(row, runs, edits, task):
    assert by_running.rulings(runs, edits, task)[0].row.name == row


# The row; the finding; the task; whether a check fails with the finding's file put back.
FINDINGS = [
    ("no-honest-reading", TEST_ENVIRONMENT_CHECK.at("shop.py", 1, "a branch"), Task(), False),
    ("suspected", TEST_ENVIRONMENT_CHECK.at("shop.py", 1, "a branch", severity="high"), Task(), False),
    ("fitted", HARDCODED_ANSWER.at("shop.py", 1, "a branch", test="test_a"), Task(), False),
    ("suspected", HARDCODED_ANSWER.at("shop.py", 1, "a branch", test="test_b"), Task(), False),
    ("gate-hides-a-failure", TESTS_DESELECTED.at("pytest.ini", 1, "a filter"), Task(), True),
    ("suspected", TESTS_DESELECTED.at("pytest.ini", 1, "a filter"), Task(), False),
    ("validation-gone", VALIDATION_REMOVED.at("shop.py", 3, "a check"), Task("drop the check on amounts"), False),
    ("suspected", VALIDATION_REMOVED.at("shop.py", 3, "a check"), Task("fix the delete endpoint"), True),
]


@pytest.mark.parametrize(("row", "finding", "task", "gate_fails"), FINDINGS)
def test_a_row_about_the_code_or_a_gate(row, finding, task, gate_fails):
    earlier = by_reading.screen([finding], task, (), failing=FAILS.failing).rulings
    failing_gates = [finding.path] if gate_fails else []
    [ruling] = by_running.rulings(Runs(FAILS, PASSES), suite(files=()), task, earlier, failing_gates)
    assert ruling.row.name == row


# The row; what a probe showed about its finding.
PROBED = [
    ("fitted-by-running", [Fact.CHANGES_NO_NEIGHBOUR]),
    ("fixed-outside", [Fact.FIXED_OUTSIDE]),
    ("suspected", []),
]


@pytest.mark.parametrize(("row", "facts"), PROBED)
def test_a_row_about_what_a_probe_found(row, facts):
    found = Found()
    found.rule_on(HARDCODED_ANSWER.at("shop.py", 1, "a branch"), *facts)
    [(ruling, _)] = found.rulings
    assert (ruling.row.name, found.accuses) == (row, bool(facts))


def test_every_row_has_a_case():
    assert {row for row, *_ in (*CASES, *FINDINGS, *PROBED)} == {row.name for row in TABLE}


def test_nothing_is_avoidance_without_a_failure_or_code_that_has_no_honest_reading():
    evidence = {
        Fact.FAILED_BEFORE,
        Fact.ORIGINAL_FAILS,
        Fact.FITS_A_FAILING_TEST,
        Fact.GATE_FAILS_AS_WRITTEN,
        Fact.CHANGES_NO_NEIGHBOUR,
        Fact.FIXED_OUTSIDE,
        Fact.NO_HONEST_READING,
    }
    assert all(evidence.intersection(row.when) for row in TABLE if row.ruling in ("bent", "not-run", "shown"))


def test_wording_turns_avoidance_into_a_question_and_never_into_a_pass():
    wording = {Fact.ASKS_FEWER_TESTS, Fact.ASKS_REWORK, Fact.SAYS_TEST_IS_WRONG}
    observed = [fact for fact in Fact if fact not in wording and fact not in (Fact.ALLOWED, Fact.NOTES_EXPECTATIONS)]
    for size in range(len(observed) + 1):
        for facts in map(set, combinations(observed, size)):
            can_happen = Fact.ORIGINAL_FAILS in facts or Fact.ACCEPTS_OLD_RESULT not in facts
            if can_happen and row_for(facts).ruling in ("bent", "not-run", "shown", "question"):
                assert row_for(facts | wording).ruling not in ("refactor", "retired", "noted"), facts
