import pytest

from mulligan.core.errors import MechanismFailed
from mulligan.journal.breakers import Breaker
from mulligan.journal.runs import Journal


@pytest.fixture
def breaker(tmp_path):
    """Each call opens the journal afresh, as another process would."""
    return lambda agent="agent": Breaker(Journal(tmp_path), agent, cool_down=60)


def trip(breaker):
    return [breaker().record(False, 100.0) for _ in range(3)]


def test_three_failures_in_a_row_open_it_for_that_agent_alone(breaker):
    breaker().record(False, 100.0)
    breaker().record(True, 100.0)
    assert trip(breaker) == [False, False, True]
    assert not breaker().admits(159.0) and breaker("other").admits(159.0)


def test_after_the_cool_down_one_caller_may_try(breaker):
    trip(breaker)
    assert [breaker().admits(160.0), breaker().admits(160.0)] == [True, False]
    breaker().record(False, 161.0)
    assert [breaker().admits(220.0), breaker().admits(221.0)] == [False, True]
    breaker().record(True, 222.0)
    assert breaker().admits(222.0) and breaker().admits(222.0)


def test_a_clock_set_back_neither_closes_it_nor_keeps_it_open_for_years(breaker):
    trip(breaker)
    assert [breaker().admits(-1e9), breaker().admits(-1e9 + 60)] == [False, True]


def test_a_corrupt_row_is_not_read_as_closed(breaker, tmp_path):
    trip(breaker)
    with Journal(tmp_path).writing() as db:
        db.execute("UPDATE breakers SET failures = x'ff'")
    with pytest.raises(MechanismFailed, match="corrupt"):
        breaker().admits(101.0)
