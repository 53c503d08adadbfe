"""Runs a command within limits, and leaves none of its descendants alive."""

from mulligan.process.leftovers import end_leftovers, running_under
from mulligan.process.run import Finished, run

__all__ = ["Finished", "end_leftovers", "run", "running_under"]
