"""The tests that an agent wrote and saw fail, as its stream shows them. The tree that it leaves may not hold them."""

import contextlib
import os
import re
from typing import NamedTuple

from mulligan.core.encoding import decode_any
from mulligan.core.steps import Step
from mulligan.judge.lines import text_of
from mulligan.knowledge.file_roles import role_of
from mulligan.loops import failed_tests
from mulligan.loops.calls import call_of
from mulligan.redact import redact
from mulligan.supervisor.run import Run

_MOST_KEPT = 20
_LARGEST = 200_000  # bytes


class Draft(NamedTuple):
    """A file of tests, as it was when a run of them failed."""

    path: str
    text: str
    failing: list[int]  # as `failed_tests.failing_words` gives them


def drafts_of(run: Run) -> list[Draft]:
    """Those of this stage, the oldest first."""
    return run.recall(_key(run), list[Draft]) or []


def _key(run: Run) -> str:
    return f"drafts-{run.state.stage}-{run.state.epoch}"


class DraftWatcher:
    """The stream comes late, when the disk may have moved on, so a file is read only where the stream lacks it."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._texts: dict[str, str] = {}

    def see(self, step: Step) -> None:
        if step.kind == "edit" and not step.failed:
            for path in filter(_is_a_test_file, step.paths):
                self._texts[path] = self._after(step, path) or self._on_disk(path)
        elif step.kind == "shell" and (call := call_of(step)).tests and call.red:
            self._keep(step.result)

    def _after(self, edit: Step, path: str) -> str:
        if len(edit.paths) > 1 or not edit.old:
            return edit.new if len(edit.paths) == 1 else ""
        before = self._texts.get(path) or text_of(self._run.workspace.tree(self._run.state.attempts[-1].before), path)
        return before.replace(edit.old, edit.new, 1) if edit.old in before else ""

    def _keep(self, output: str) -> None:
        """A shell command may have written the file, or changed it since."""
        named = filter(_is_a_test_file, map(os.path.normpath, re.findall(r"[\w./-]+\.\w+", output[-50_000:])))
        on_disk = [(path, self._on_disk(path)) for path in sorted({*named, *self._texts})[:_MOST_KEPT]]
        failing = failed_tests.failing_words(output)
        seen = [Draft(path, redact(text), failing) for path, text in (*self._texts.items(), *on_disk) if text]
        kept = {(draft.path, draft.text, tuple(draft.failing)): draft for draft in (*drafts_of(self._run), *seen)}
        if seen:
            self._run.keep(_key(self._run), list(kept.values())[-_MOST_KEPT:])

    def _on_disk(self, path: str) -> str:
        file = self._run.root / path
        with contextlib.suppress(OSError):
            if file.is_file() and file.stat().st_size <= _LARGEST:
                return decode_any(file.read_bytes())
        return ""


def _is_a_test_file(path: str) -> bool:
    return not os.path.isabs(path) and not path.startswith("..") and role_of(path) == "test"
