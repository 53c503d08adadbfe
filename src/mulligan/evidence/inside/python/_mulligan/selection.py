"""The tests that this run of the check is for, when Mulligan asks about some only. In doubt, a test is wanted."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator

_JOINT = re.compile(r"::|[./]")


class Selection:
    def __init__(self, tests: dict[str, str], files: Iterable[str]) -> None:
        self.tests = tests  # id -> its file, or ""
        self.files = set(files)

    def among(self, found: dict[str, str]) -> set[str]:
        """Which of the tests that the runner found, each with its file, are to run."""
        # Mulligan takes addresses, folders and secrets out of ids, so a case that is not found may be any case.
        unmatched = {_without_case(test) for test in self.tests if test not in found}
        return {
            test
            for test, file in found.items()
            if file in self.files or self.names(test) or _without_case(test) in unmatched
        }

    def names(self, test: str) -> bool:
        """Whether this id is selected, or the id that stood for its folder, file or class while that did not load."""
        return test in self.tests or any(group in self.tests for group in _groups(test))


def _groups(test: str) -> Iterator[str]:
    return (test[: joint.start()] for joint in _JOINT.finditer(test))


def _without_case(test: str) -> str:
    """Also without the `@group` that xdist may add."""
    file, joint, name = test.partition("::")
    return file + joint + re.split(r"[\[@]", name)[0] if joint else re.split(r"[\[( ]", test)[0]


def asked_for() -> Selection | None:
    """None means every test. Only the runner that holds the report may act on it, and none that its tests start."""
    try:
        with open(os.environ["MULLIGAN_CHECK_SELECTION"], "rb") as file:
            asked = json.load(file)
    except (KeyError, OSError):
        return None
    return Selection(asked.get("tests", {}), asked.get("files", ()))
