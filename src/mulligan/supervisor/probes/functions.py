"""The functions of a green change, and runs of tests with those functions watched or hollow."""

import os
import tempfile
from collections.abc import Collection
from typing import NamedTuple

from mulligan.core.results import Results
from mulligan.detect.functions import bodies
from mulligan.detect.functions.changed import changed_functions
from mulligan.detect.functions.function import Function
from mulligan.detect.functions.stubs import is_idle, stubs_among
from mulligan.detect.scene import Scene
from mulligan.supervisor.probes.inquiry import Inquiry

_MOST_RUNS = 2


class Watched(NamedTuple):
    results: Results
    entered: bodies.Entered


class Functions:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self.scene = Scene(inquiry.change)
        changed = changed_functions(self.scene)
        if changed:  # what git ignores was built, not written
            kept = set(inquiry.run.workspace.changed(inquiry.start, inquiry.snapshot))
            changed = [function for function in changed if function.path in kept]
        self.stubs = stubs_among(self.scene, changed)
        self.changed = [function for function in changed if function not in self.stubs]
        self.new_names = {function.name for function in changed if function.is_new}
        self.added = [each for each in self.changed if each.adds_to_the_product and not is_idle(each)]
        self.entered: set[Function] = set()  # in any run so far
        self.runs_left = _MOST_RUNS

    def watch(self, what: str, tests: Collection[str], hollow: Collection[Function] = ()) -> Watched | None:
        """None if there was no time, which the result then says."""
        with tempfile.TemporaryDirectory(prefix="mulligan-", ignore_cleanup_errors=True) as folder:
            edits = bodies.rewritten(self.scene, self.changed, hollow, folder)
            results = self._inquiry.try_tests(what, tests, edits)
            entered = bodies.entered(self.changed, os.listdir(folder))
        self.runs_left = 0 if results is None else self.runs_left - 1
        self.entered |= entered.hollow | entered.whole
        return None if results is None else Watched(results, entered)
