import pytest

from tests.cli.shop import Shop


@pytest.fixture
def shop(project):
    return Shop(project.root).start()
