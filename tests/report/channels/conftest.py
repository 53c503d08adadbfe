import pytest

from mulligan.report.channels import outbox
from tests.report.channels.servers import TOKEN, GitHub, Receiver


@pytest.fixture(autouse=True)
def _short_backoff(monkeypatch):
    """For deliveries made in this process. A wait that a server asks for is not shortened."""
    monkeypatch.setattr(outbox, "_BACKOFF", (0.01, 0.02))


@pytest.fixture
def github(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    with GitHub() as server:
        yield server


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server
