import os

import pytest

from tests.support.project import Project
from tests.support.scripted import CALC, Bench
from tests.support.signals import heard_by_children
from tests.support.tools import scratch_environment


@pytest.fixture(autouse=True, scope="session")
def _signals_as_in_the_foreground():
    with heard_by_children():
        yield


@pytest.fixture(autouse=True)
def _scratch_environment(tmp_path_factory, monkeypatch):
    """No test sees the real home folder, the real state folder, or the variables of whatever started pytest."""
    environment = scratch_environment(tmp_path_factory.mktemp("home"))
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
