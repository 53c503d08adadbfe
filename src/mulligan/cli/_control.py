"""The way from a command to a run, wherever that lives: here, in a batch's worktree, or on a fleet."""

import importlib
from typing import TYPE_CHECKING, Any

from mulligan.core.errors import UsageError

if TYPE_CHECKING:
    from mulligan.runs.control import Control


def control_of(run_id: str | None) -> "Control":
    from mulligan.journal.runs import Journal
    from mulligan.runs import control
    from mulligan.runs.start import home

    state = control.find(run_id)
    if not state.spec.front_end.has_a_worktree:
        return control
    from mulligan.batch import control as batch_control
    from mulligan.batch.ledger import order_of

    with Journal(home()) as journal:
        order = order_of(journal, state.id)
    found: Control = fleet_module("control") if order and order.fleet else batch_control
    return found


def fleet_module(name: str) -> Any:
    try:
        return importlib.import_module(f"mulligan.fleet.{name}")
    except ModuleNotFoundError as error:
        if not (error.name or "").startswith("temporalio"):
            raise
        raise UsageError("a fleet needs the Temporal SDK; install Mulligan with its `fleet` extra") from None
