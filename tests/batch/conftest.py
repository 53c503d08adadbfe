import pytest

from tests.batch.backlog import Backlog


@pytest.fixture
def backlog(bench):
    return Backlog(bench)
