import pytest

from mulligan.supervisor import health
from tests.e2e.faults.injection import Rehearsal

_made = []


@pytest.fixture
def rehearsal(tmp_path_factory, monkeypatch):
    """Made once in each process, but inside a test, so that it sees the scratch environment."""
    if not _made:
        _made.append(Rehearsal(tmp_path_factory.mktemp("rehearsal")))
    # The probes work on scratch files that no injected fault touches, and would take half of the time.
    probed = _made[0].moments[0].state.receipts[:4]
    monkeypatch.setattr(health, "probe", lambda *_, skip=(): tuple(r for r in probed if r.mechanism not in skip))
    monkeypatch.setattr(health, "probe_reach", lambda *_: ())
    with _made[0].entered():
        yield _made[0]
