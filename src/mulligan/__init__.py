"""Mulligan: a recovery supervisor for AI coding agents."""

from mulligan._version import __version__

__all__ = ["__version__"]
