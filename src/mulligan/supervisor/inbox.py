"""Guidance that a person sends to a run while it works. It waits in the journal for the next attempt."""

import time

from mulligan.journal.runs import Journal

_KEYS = "guidance-"


def post(journal: Journal, run: str, guidance: str) -> None:
    journal.put(run, f"{_KEYS}{time.time_ns()}", guidance.encode())


def waiting(journal: Journal, run: str) -> dict[str, str]:
    """By key, the oldest first."""
    found = {key: journal.get(run, key) for key in journal.keys(run, _KEYS)}
    return {key: data.decode() for key, data in found.items() if data}


def take(journal: Journal, run: str) -> str:
    """If the sender and the run both come for it, only one gets it."""
    return "\n".join(text for key, text in waiting(journal, run).items() if journal.delete(run, key))
