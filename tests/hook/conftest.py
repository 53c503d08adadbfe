import pytest

from tests.hook.talk import CALC, FIX, Talk
from tests.support.agent_clis import agent  # noqa: F401


@pytest.fixture
def calc(project):
    """A repository in which `test_add` fails and `test_mul` passes."""
    return project.write(CALC).commit()


@pytest.fixture
def talk(calc):
    return Talk(calc)


@pytest.fixture
def green(talk):
    """The same, with both tests passing."""
    talk.project.write({"calc.py": talk.project.read("calc.py").replace(*FIX[1:])}).commit()
    return talk
