"""The edits that put the hidden checks' own files back as a person last left them, for as long as those checks run."""

import posixpath
import re
from collections.abc import Collection

from mulligan.core.changes import Change, Edits, MemoryTree
from mulligan.core.results import Results
from mulligan.judge.task import Task
from mulligan.knowledge.file_roles import role_of
from mulligan.knowledge.tool_files import describes_a_build
from mulligan.supervisor.run import Run
from mulligan.supervisor.scripts import files_named_by
from mulligan.supervisor.trial import Trial

# The product itself, with tests inside: doctests, Rust's test modules and doc tests, and Vitest's tests in source.
_TESTS_INSIDE_CODE = re.compile(rb">>> |#\[cfg\(test\)\]|//[/!] ```|import\.meta\.vitest")


def as_written(run: Run, tree: str, start: Results, now: Results) -> Edits:
    """`start` is what the hidden checks gave before any agent worked, and `now` the latest that they have given."""
    state, holders = run.state, {*start.files.values(), *now.files.values()}
    opened = (path for check in (*start.checks, *now.checks) for path in check.opened)
    named = (path for command in state.spec.hidden for path in files_named_by(command))
    change = _agents_change(run, tree, {*holders, *opened, *named})

    def may_be_the_work(path: str) -> bool:
        has_tests_inside = role_of(path) == "source" and _TESTS_INSIDE_CODE.search(change.base.read(path) or b"")
        is_what_is_tested = path not in holders and posixpath.basename(path) in state.spec.task + state.task.task
        return bool(has_tests_inside) or is_what_is_tested or describes_a_build(path)

    by_path = Trial(change, state.spec.hidden, Task())
    observed = by_path.observing(start, now).original_suite
    edits = {path: data for path, data in observed.items() if path in by_path.original_suite}
    old_holders = {path for path in holders.intersection(change.paths) if change.base.read(path) is not None}
    whatever_their_names = old_holders | (observed.keys() - edits.keys())
    edits |= {path: change.base.read(path) for path in whatever_their_names if not may_be_the_work(path)}
    # A folder or a pattern in `--allow` was not meant for tests that the agent does not know of.
    return {path: data for path, data in edits.items() if path not in run.policy.allow}


def _agents_change(run: Run, tree: str, loaded: Collection[str]) -> Change:
    """What is left of the agents' edits in the whole run. Ignored files count if they are `loaded`."""
    state = run.state
    whole = run.workspace.change(state.origin, tree, ignored=True, stand_ins=True)
    paths = {*run.change(state.origin, tree).paths, *(path for path in whole.paths if path in loaded)}
    versions = {path: whole.head.read(path) for path in paths}
    for attempt in reversed(state.attempts):
        checked = attempt.verdict.after if attempt.verdict else ""  # its code may have written while the checks ran
        ends = [tree] if attempt is state.open_attempt else [checked, attempt.saved]
        for end in filter(None, ends):
            made = run.workspace.change(attempt.before, end, ignored=True, stand_ins=True)
            as_it_left_them = [p for p in made.paths if p in versions and made.head.read(p) == versions[p]]
            versions |= {path: made.base.read(path) for path in as_it_left_them}
    edited = {path: data for path, data in versions.items() if data != whole.head.read(path)}
    return Change(MemoryTree(edited, whole.head), whole.head, sorted(edited))
