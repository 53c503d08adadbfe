"""Runs make, ninja or cmake in a CMake project. The `test` target that CMake writes calls CTest by its full path."""

from __future__ import annotations

import os
import sys

from .around_ctest import watch
from .record import REPORTS


def main(arguments: list[str]) -> int | None:
    """The variable stays, as the target may start other runners."""
    return watch([sys.argv[1], *arguments], os.environ.get(REPORTS, ""))
