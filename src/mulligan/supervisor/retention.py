"""Keeps the state folder within its quota and retention: snapshots, the runs' folders, and their journal blobs."""

import os
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from mulligan.core.policy.store import Store
from mulligan.journal.runs import Holding, Journal, as_text
from mulligan.report.files import run_folder
from mulligan.workspace.disk import MB
from mulligan.workspace.workspace import Workspace

_DAY = 86400


def prune(workspace: Workspace, journal: Journal, limits: Store, keep: Collection[str] = ()) -> None:
    """Nothing of an open run goes, nor of the owners in `keep`."""
    now = time.time()
    holdings = journal.holdings(now)
    needed = {*keep, *(run.id for run in holdings if run.open)}
    workspace.prune(needed)

    here = as_text(str(workspace.root))
    sizes = {run: _size(journal, run.id) for run in holdings if run.workspace == here}
    excess = sum(sizes.values()) - limits.quota_mb * MB
    for run, size in sizes.items():
        if run.id not in needed and (excess > 0 or now - run.updated > limits.retention_days * _DAY):
            _drop(journal, run)
            excess -= size
    # No run will come back to prune for a deleted workspace. Another project's limit may only lengthen its wait.
    patience = max(limits.retention_days, Store().retention_days) * _DAY
    for run in holdings:
        if run.id not in needed and now - run.updated > patience and not os.path.exists(run.workspace):
            _drop(journal, run)


def _size(journal: Journal, run: str) -> int:
    total = journal.size(run)
    for parent, _, names in os.walk(run_folder(journal.path.parent, run)):
        for name in names:
            with suppress(OSError):
                total += Path(parent, name).lstat().st_size
    return total


def _drop(journal: Journal, run: Holding) -> None:
    """The folder goes first, so that after a kill the next pruning still finds the run."""
    if run.id and not {"/", "."}.intersection(run.id):  # a damaged id must not name some other folder
        shutil.rmtree(run_folder(journal.path.parent, run.id), ignore_errors=True)
    journal.prune(run.id)
