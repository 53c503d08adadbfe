import pytest

from mulligan.core.checks import CheckResult, Failure
from mulligan.core.results import Results
from mulligan.judge import proof

TEST = "test_ship.py::test_rows"


def results(tests, **fields):
    return Results([CheckResult(command="pytest", exit_code=int("failed" in tests.values()), tests=tests, **fields)])


def failing(message, *frames):
    return results({TEST: "failed"}, failures=(Failure(TEST, message, frames=frames),))


DID_NOT_LOAD = results({"test_ship.py": "failed"}, unloadable=("test_ship.py",))


@pytest.mark.parametrize(
    "old",
    [
        DID_NOT_LOAD,
        failing("AttributeError: module 'ship' has no attribute 'LIMIT'"),
        failing("TypeError: cost() got an unexpected keyword argument 'express'"),
        failing("TypeError: cost() takes 1 positional argument but 2 were given"),
        failing("TypeError: ship.Report is not a constructor"),
        failing("Error: Cannot find module '../csv'"),
        failing("AssertionError: assert False, where False = hasattr(ship, 'to_csv')"),
        failing("AssertionError: 'undefined' == 'function'"),
    ],
)
def test_a_missing_name_is_no_difference_in_behaviour(old):
    assert proof.on_old_code({TEST}, old, {"to_csv"}) == (set(), {TEST}, set())


@pytest.mark.parametrize(
    "old",
    [
        failing("AssertionError: assert 900 == 1100"),
        failing("ZeroDivisionError: division by zero"),
        failing("NameError: name 'kilo' is not defined", "test_ship.py:3 in test_rows", "ship.py:2 in cost"),
    ],
)
def test_a_wrong_value_or_a_crash_of_the_old_code_is_one(old):
    assert proof.on_old_code({TEST}, old, {"to_csv"}) == ({TEST}, set(), set())


@pytest.mark.parametrize(
    ("hollowed", "noticed"),
    [
        (failing("AssertionError: assert None == 'a,1'"), {TEST}),
        (results({TEST: "passed"}), set()),
        (DID_NOT_LOAD, None),
        (results({TEST: "skipped"}), None),
        (
            failing("TypeError: 'NoneType' is not iterable", "test_ship.py:2 in test_rows", "ship.py:9 in <module>"),
            None,
        ),
    ],
)
def test_a_hollow_tree_says_something_only_if_it_ran_the_tests(hollowed, noticed):
    assert proof.noticing({TEST}, hollowed) == noticed
