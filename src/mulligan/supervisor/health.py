"""Real probes of the means of recovery."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from mulligan import evidence
from mulligan.core.errors import MechanismFailed
from mulligan.core.guard import Receipt
from mulligan.journal.runs import Journal
from mulligan.redact import redact
from mulligan.workspace.workspace import Workspace


def healthy(*mechanisms: str, detail: str = "") -> tuple[Receipt, ...]:
    return tuple(Receipt(mechanism, True, detail, at=time.time()) for mechanism in mechanisms)


def probe(workspace: Workspace, journal: Journal) -> tuple[Receipt, ...]:
    """A receipt each for the journal, snapshot, restore and verifier. The workspace is not touched."""
    return (
        *_receipts(journal.probe, "wrote and read back", "journal"),
        *_receipts(workspace.probe, "round trip on scratch files", "snapshot", "restore"),
        *_receipts(_probe_verifier, "a failing check was seen to fail", "verifier"),
    )


def _probe_verifier() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        result = evidence.run_check("exit 7", Path(scratch), timeout=60)
    if result.exit_code != 7:
        raise MechanismFailed("verifier", f"`exit 7` gave {result.exit_code}: {result.output}", phantom=result.green)


def _receipts(test: Callable[[], None], detail: str, *mechanisms: str) -> tuple[Receipt, ...]:
    try:
        test()
    except MechanismFailed as error:
        return (Receipt(error.mechanism, False, redact(str(error)), error.phantom, at=time.time()),)
    except OSError as error:
        return (Receipt(mechanisms[0], False, str(error), at=time.time()),)
    return healthy(*mechanisms, detail=detail)
