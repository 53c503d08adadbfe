"""Modules and syntax trees are many small objects, which the garbage collector by default visits over and over."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_IN_OUR_PROCESS = 20_000  # new objects between two collections
_AMONG_TREES = 100_000, 1  # seldom, yet before the trees that left a cache count as long-lived


def collect_less_often() -> None:
    """For Mulligan's own programs. As a library, it leaves the collector as it found it."""
    gc.set_threshold(_IN_OUR_PROCESS)


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """For as long as the rules work on syntax trees."""
    usual = gc.get_threshold()
    gc.set_threshold(*_AMONG_TREES)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
