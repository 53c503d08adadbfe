import pytest

from tests.hook.talk import CALC, Talk
from tests.support.agent_clis import agent  # noqa: F401


@pytest.fixture
def calc(project):
    """A repository in which `test_add` fails and `test_mul` passes."""
    return project.write(CALC).commit()


@pytest.fixture
def talk(calc):
    return Talk(calc)
