"""Runs a command within limits, and leaves none of its descendants alive."""

from mulligan.process.leftovers import end_leftovers
from mulligan.process.run import Finished, run

__all__ = ["Finished", "end_leftovers", "run"]
