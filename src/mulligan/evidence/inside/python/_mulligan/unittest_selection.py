"""Narrows a run of unittest to a selection: the files that discovery imports, and then the tests in the suite."""

from __future__ import annotations

import os
from collections.abc import Callable
from fnmatch import fnmatch
from typing import Any

from .record import ROOT, relative
from .selection import Selection


class Discovery:
    """A test's file is the one that defines its class, and discovery may reach it only through another file."""

    def __init__(self, selection: Selection) -> None:
        files = selection.files | set(selection.tests.values())
        self.files_are_known = "" not in files
        self.files = {file for file in files if file and os.path.exists(os.path.join(ROOT, file))}
        self.names = {os.path.basename(file) for file in self.files}

    def may_skip(self, path: str, pattern: str) -> bool:
        found_by_their_own_names = all(fnmatch(name, pattern) for name in self.names)
        if not (self.files_are_known and found_by_their_own_names) or relative(path) in self.files:
            return False
        try:
            with open(path, "rb") as file:
                source = file.read()
        except OSError:
            return False
        could_import_one = any(os.fsencode(os.path.splitext(name)[0]) in source for name in self.names)
        return not could_import_one and b"load_tests" not in source


def prune(suite: Any, keep: Callable[[Any], bool]) -> None:
    """In place, as a suite may be of a class of its own. One that keeps its tests in an unknown way stays whole."""
    if hasattr(suite, "failfast"):  # Django's parallel suite
        suite.failfast = False
    members = getattr(suite, "subsuites", None) or getattr(suite, "_tests", None)
    if not isinstance(members, list):
        return
    members[:] = [member for member in members if not hasattr(member, "id") or keep(member)]
    for member in members:
        if not hasattr(member, "id"):
            prune(member, keep)
