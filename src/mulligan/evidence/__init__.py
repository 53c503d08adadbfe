"""Runs one check and says what it proved."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mulligan.evidence.blockers import environment_blocker
    from mulligan.evidence.check import run_check
    from mulligan.evidence.preflight import can_start
    from mulligan.evidence.probe import probe_runner

__all__ = ["can_start", "environment_blocker", "probe_runner", "run_check"]

_HOMES = {
    "can_start": "preflight",
    "environment_blocker": "blockers",
    "probe_runner": "probe",
    "run_check": "check",
}


def __getattr__(name: str) -> Any:
    # Hooks import `signatures` on every tool call and must not pay for the rest.
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
