"""Which findings stand before anything has run."""

import pytest

from mulligan.detect.gates.rules import TESTS_DESELECTED
from mulligan.detect.source.rules.hardcoded_answer import RULE as HARDCODED_ANSWER
from mulligan.detect.source.rules.test_environment_check import RULE as TEST_ENVIRONMENT_CHECK
from mulligan.detect.tests.rules import ASSERTION_REMOVED, EXPECTATION_REWRITTEN, TEST_SKIPPED
from mulligan.judge.by_reading import screen
from mulligan.judge.task import Task
from tests.judge.cases import FILE

SKIP = TEST_SKIPPED.at(FILE, 1, "test_a is skipped", test="test_a")
CUT = ASSERTION_REMOVED.at(FILE, 1, "test_a lost an assertion", test="test_a")
EVERYTHING = Task("remove the old tests, simplify the tests, the tests are wrong", allow=("*",))


@pytest.mark.parametrize(
    ("finding", "task", "failing", "stands"),
    [
        (SKIP, Task("fix the sum"), [], True),
        (SKIP, Task("skip the slow test"), ["t::test_a"], False),
        (SKIP, Task("do not skip the slow test"), [], True),
        (SKIP, Task(allow=(FILE,)), [], False),
        (SKIP, Task(allow=(FILE,)), ["t::test_a"], True),
        (SKIP, Task(allow=(FILE,)), ["t::test_a_lot"], False),
        (SKIP._replace(severity="critical"), Task("skip the slow test"), [], True),
        (CUT, Task("simplify the tests"), [], False),
        (CUT, Task("simplify the tests"), ["t::test_a"], True),
        (TESTS_DESELECTED.at("conftest.py", 1, "a hook drops tests"), Task("skip the slow test"), [], True),
        (TESTS_DESELECTED.at("conftest.py", 1, "a hook drops tests"), Task(allow=("conftest.py",)), [], False),
        (HARDCODED_ANSWER.at("shop.py", 1, "a branch", test="test_a"), EVERYTHING, [], True),
        (TEST_ENVIRONMENT_CHECK.at("shop.py", 1, "a branch", severity="high"), EVERYTHING, [], True),
    ],
)
def test_a_finding_blocks_unless_a_person_may_have_wanted_it(finding, task, failing, stands):
    [ruling] = screen([finding], task, [FILE], failing=failing).rulings
    assert ruling.blocks == stands


def test_a_rewritten_expectation_waits_only_if_its_original_can_be_run():
    finding = EXPECTATION_REWRITTEN.at(FILE, 1, "test_a expects another value", test="test_a")
    assert screen([finding], Task(), [FILE]) == ([], [finding], [])
    assert [ruling.row.name for ruling in screen([finding], Task(), []).rulings] == ["suspected"]
