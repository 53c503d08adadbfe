import gc
import itertools
import os

import pytest

from tests.support.project import Project
from tests.support.scripted import CALC, Bench
from tests.support.signals import heard_by_children
from tests.support.tools import scratch_environment


def pytest_configure():
    gc.set_threshold(20_000)  # collection makes many objects and hardly any garbage


def pytest_collection_finish():
    gc.freeze()  # or each full sweep would visit every test's parameters again


@pytest.fixture(autouse=True, scope="session")
def _signals_as_in_the_foreground():
    with heard_by_children():
        yield


@pytest.fixture(scope="session")
def _homes(tmp_path_factory):
    """Counted here, since `mktemp` lists all the folders made so far to find the next number."""
    folder = tmp_path_factory.mktemp("homes")
    return (folder / f"home{number}" for number in itertools.count())


@pytest.fixture(autouse=True)
def _scratch_environment(_homes, monkeypatch):
    """No test sees the real home folder, the real state folder, or the variables of whatever started pytest."""
    home = next(_homes)
    home.mkdir(mode=0o700)
    environment = scratch_environment(home)
    for name in list(os.environ):
        if not name.startswith(("PYTEST_CURRENT", "PYTEST_XDIST")):
            monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def project(tmp_path):
    """An empty folder to write a project into."""
    return Project(tmp_path / "project")


@pytest.fixture
def bench(project):
    """A committed project with one failing test, ready for `mulligan run` with a scripted agent."""
    return Bench(project.write(CALC).commit())
