"""Runs make, ninja or cmake in a CMake project. The `test` target that CMake writes calls CTest by its full path."""

from __future__ import annotations

import os
import sys

from .around_ctest import Output
from .record import REPORTS


def main(arguments: list[str]) -> int | None:
    """The variable stays, as the target may start other runners."""
    reports = os.environ.get(REPORTS)
    return Output(reports).watch([sys.argv[1], *arguments]) if reports else None
