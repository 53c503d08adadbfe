import pytest

from tests.batch.backlog import Backlog
from tests.fleet.cluster import Cluster, Server
from tests.support.project import Project
from tests.support.tools import need


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("temporal"))
    need("temporal/bin/temporal")
    try:
        server.start()
        yield server
    finally:
        server.kill()


@pytest.fixture
def cluster(server, tmp_path):
    cluster = Cluster(server, tmp_path)
    yield cluster
    for name, worker in cluster.workers.items():
        worker.kill()
        print(f"{name}:\n{worker.log}")


@pytest.fixture
def remote(bench, tmp_path):
    remote = Project(tmp_path / "remote.git")
    remote.git("init", "-q", "--bare")
    bench.project.git("remote", "add", "origin", "../remote.git")
    return remote


@pytest.fixture
def backlog(bench, cluster, remote):
    return Backlog(bench, cluster.flags)
