"""Loops, stalls and unsupported claims in a stream of steps.

A hook loads this on every tool call, so it imports only `re`, `json`, `typing` and `zlib`, and compiles no pattern
before it is needed.
"""

from mulligan.loops.statements import claims_success
from mulligan.loops.watcher import Watcher
from mulligan.loops.words import near_identical

__all__ = ["Watcher", "claims_success", "near_identical"]
