"""Where a run keeps the files that people and agents are pointed to."""

from pathlib import Path

INTERVENTIONS = "interventions"  # in a run's folder: what the hooks did during the agent's call


def run_folder(home: Path, run: str) -> Path:
    return home / "runs" / run


def patch_file(home: Path, run: str, attempt: int) -> Path:
    return run_folder(home, run) / f"attempt-{attempt}.patch"


def prompt_key(attempt: int) -> str:
    """The journal's key for the exact words that an attempt was given."""
    return f"prompt-{attempt}"
