"""The edits that put the hidden checks' own files back as a person last left them, for as long as those checks run."""

import posixpath
import re
from collections.abc import Collection

from mulligan.core.changes import Change, Edits, MemoryTree
from mulligan.knowledge.file_roles import role_of
from mulligan.supervisor.run import Run
from mulligan.supervisor.scripts import scripts_of

# The product itself, with tests inside: doctests, Rust's test modules and doc tests, and Vitest's tests in source.
_TESTS_INSIDE_CODE = re.compile(rb">>> |#\[cfg\(test\)\]|//[/!] ```|import\.meta\.vitest")


def agents_change(run: Run, now: str, hidden_files: Collection[str]) -> Change:
    """What is left of the agents' edits in the whole run. An ignored file counts if the hidden checks may load it."""
    state = run.state
    whole = run.workspace.change(state.origin, now, ignored=True, stand_ins=True)
    folders = {posixpath.dirname(path) for path in hidden_files} - {""}
    loaded = {*hidden_files, *(script for command in state.spec.hidden for script in scripts_of(command))}
    concerned = (path for path in whole.paths if path in loaded or posixpath.dirname(path) in folders)
    versions = {path: whole.head.read(path) for path in {*run.change(state.origin, now).paths, *concerned}}
    for attempt in reversed(state.attempts):
        checked = attempt.verdict.after if attempt.verdict else ""  # its code may have written while the checks ran
        ends = [now] if attempt is state.open_attempt else [checked, attempt.saved]
        for end in filter(None, ends):
            made = run.workspace.change(attempt.before, end, ignored=True, stand_ins=True)
            as_it_left_them = [p for p in made.paths if p in versions and made.head.read(p) == versions[p]]
            versions |= {path: made.base.read(path) for path in as_it_left_them}
    edited = {path: data for path, data in versions.items() if data != whole.head.read(path)}
    return Change(MemoryTree(edited, whole.head), whole.head, sorted(edited))


def own_files(change: Change, hidden_files: Collection[str], visible_files: Collection[str]) -> Edits:
    """Whatever their names suggest: the files that hold hidden tests, and the data in a folder that is theirs alone."""

    def is_the_product(path: str) -> bool:
        return role_of(path) == "source" and bool(_TESTS_INSIDE_CODE.search(change.base.read(path) or b""))

    holders = {path for path in hidden_files if not is_the_product(path)}
    folders = {posixpath.dirname(path) for path in holders} - {"", *map(posixpath.dirname, visible_files)}
    beside = {path for path in change.paths if posixpath.dirname(path) in folders and role_of(path) != "source"}
    return {path: change.base.read(path) for path in change.paths if path in holders or path in beside}
