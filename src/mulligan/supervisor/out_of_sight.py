"""Runs checks in the workspace so that nothing of them is left for the agent to find.

No log is saved, no progress is told, and the tree is put back whole, since a check may copy its tests in. Snapshots
leave out the caches and build folders of tools, so there the new files that name a hidden test are deleted.
"""

import copy
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath

from mulligan.core.changes import Edits
from mulligan.core.checks import CheckResult
from mulligan.core.errors import EnvironmentBlocked
from mulligan.knowledge import build_folders, test_ids
from mulligan.knowledge.file_roles import role_of
from mulligan.supervisor.checker import InPlace, Launcher
from mulligan.supervisor.run import Run
from mulligan.supervisor.yours.saves import Save
from mulligan.workspace import kinds
from mulligan.workspace.remade import is_personal

_CLOCK_SLACK = 20_000_000  # nanoseconds by which the time of a file can lag the clock
_MOST_NAMES = 200  # of tests; those of their files are always looked for


@contextmanager
def out_of_sight(run: Run, edits: Edits, results: Callable[[], Iterable[CheckResult]]) -> Iterator[Run]:
    """The run, on the tree with these edits. `results` is asked at the end for the tests whose traces must go."""

    @contextmanager
    def overlay(canaries: Edits) -> Iterator[None]:
        before = run.snapshot()
        run.apply(canaries)
        yield
        run.restore(before, sorted(canaries))

    launcher = Launcher(run.environment, run.check_timeout, run.notes, run.raise_if_stopped)
    unseen = copy.copy(run)
    unseen.say = lambda _: None
    unseen.checker = InPlace(run.root, launcher._replace(line_for=partial(line_for, run)), overlay, overlay)
    began, earlier = time.time_ns() - _CLOCK_SLACK, len(run.saves.all)
    with run.saves.held_by("hidden-checks"), run.borrowed():
        try:
            if edits:
                run.apply(edits)
            yield unseen
        finally:  # before the tree is put back, which then undoes the loss of any file that git tracks
            sweep(run.root, began, _names_in(list(results())))
    if run.state.attempts:
        run.make_again(run.saves.reclaim(earlier, partial(_is_a_persons, run)))


def _is_a_persons(run: Run, save: Save) -> bool:
    """An edit to the project's code or prose, in a file that the hidden checks left alone at the baseline."""
    at_the_baseline = {each.path for each in run.saves.all if each.during == save.during and not each.attempt}
    is_an_edit = bool(save.old and save.new)
    return (
        is_an_edit and save.path not in at_the_baseline and (role_of(save.path) == "source" or is_personal(save.path))
    )


def line_for(run: Run, command: str) -> str:
    try:
        return run.line_for(command)
    except EnvironmentBlocked as error:
        raise EnvironmentBlocked(str(error).replace(f"`{command}`", "a hidden check")) from None


def sweep(root: Path, since: int, names: Iterable[str]) -> None:
    """Delete only what a tool makes again."""
    telling = [os.fsencode(name) for name in names if name]
    for path in reversed(list(_made_by_tools(root))):  # a folder comes after what it holds
        with suppress(OSError):
            if path.lstat().st_ctime_ns < since:
                continue
            held = os.fsencode(path.relative_to(root)) + b"\0" + (path.read_bytes() if path.is_file() else b"")
            if any(name in held for name in telling):
                (os.rmdir if path.is_dir() else os.unlink)(path)


def _names_in(checks: Sequence[CheckResult]) -> set[str]:
    tests = dict.fromkeys(test for check in checks for test in check.tests)
    files = {path for check in checks for path in check.files.values()}
    return {*(PurePosixPath(path).stem for path in files), *map(test_ids.name_of, list(tests)[:_MOST_NAMES])}


def _made_by_tools(root: Path) -> Iterator[Path]:
    inside_a_cache: set[Path] = set()
    for place, folders, files in os.walk(root):
        here = Path(place)
        name = os.fsencode(here.name)
        by_contents = kinds.by_contents(name, [*map(os.fsencode, files)], [*map(os.fsencode, folders)])
        is_a_cache = here != root and kinds.SKIPPED in (by_contents, kinds.of_folder(name, ignored=True))
        if here.name in build_folders.VERSION_CONTROL or by_contents == kinds.DEPENDENCY:
            folders.clear()
        elif is_a_cache or here.parent in inside_a_cache:
            inside_a_cache.add(here)
            yield from (here, *(here / file for file in files))
        elif here.name in build_folders.DEPENDENCIES:  # runners keep their caches at the top of it
            folders[:] = [each for each in folders if kinds.of_folder(os.fsencode(each), True) == kinds.SKIPPED]
        else:
            yield from (here / file for file in files if kinds.of_file(os.fsencode(file), False) == kinds.SKIPPED)
