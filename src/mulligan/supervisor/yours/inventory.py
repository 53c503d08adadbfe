"""What only the person's checkout holds when a run starts. The first snapshot has the bytes; this says whose."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from mulligan.git import GitFailed, reading_git, without_redirects
from mulligan.knowledge import build_folders
from mulligan.supervisor.run import Run
from mulligan.workspace.disk import MB
from mulligan.workspace.manifest import Manifest, unsaved_paths
from mulligan.workspace.remade import a_tool_makes_it_again

_KEY = "inventory"
_MOST_UNSAVED = 200_000  # files that are looked for again
_MOST_BESIDE = 1000


class Uncommitted(NamedTuple):
    repository: str  # the top of the one that it lies in
    name: str  # its path there
    in_git: list[str]  # the ids of its versions in HEAD and in the index; none if it is untracked


class Marks(NamedTuple):
    """By which a file is known after a move."""

    inode: int
    size: int


class Inventory(Struct, frozen=True):
    has_git: bool = True  # a run that an earlier version began has no inventory, and must not pass for one outside git
    uncommitted: dict[str, Uncommitted] = {}
    beside: dict[str, Uncommitted] = {}  # outside the workspace, so each has a copy in the run's folder
    unsaved: dict[str, dict[str, Marks]] = {}  # for each entry too large to save, its files


def of(run: Run) -> Inventory:
    return run.recall(_KEY, Inventory) or Inventory()


def take(run: Run, origin: str) -> None:
    """After the checks have run, so that what they write anew is not counted."""
    if not run.saves.is_kept:
        return
    manifest = run.workspace.manifest(origin)
    tops = [state["where"][0] for state in manifest.repositories.values()]
    found = {os.path.relpath(f"{top}/{each.name}", run.root): each for top in tops for each in _uncommitted(top)}
    inside = {path: each for path, each in found.items() if not path.startswith("../")}
    outside = islice((path for path in found if path not in inside), _MOST_BESIDE)
    beside = {path: found[path] for path in outside if _copied(run, path, found[path])}
    has_git = bool(manifest.repositories.get("", {}).get("commit"))
    run.keep(_KEY, Inventory(has_git, inside, beside, unsaved_files(run, manifest, older_than=run.state.started)))


def versions_in_git(file: Uncommitted) -> list[bytes | None]:
    """As a checkout would write them. The first is None if HEAD lacks the file."""
    git = reading_git(file.repository, without_redirects(os.environ))
    versions: list[bytes | None] = []
    for oid in dict.fromkeys(file.in_git):
        with suppress(GitFailed):
            versions.append(git.run("cat-file", "--filters", f"--path={file.name}", oid) if oid.strip("0") else None)
    return versions or [None]


def copy_of(run: Run, file: Uncommitted) -> Path:
    return run.folder / "beside" / file.name


def unsaved_files(run: Run, manifest: Manifest, older_than: float = float("inf")) -> dict[str, dict[str, Marks]]:
    found: dict[str, dict[str, Marks]] = {}
    room = _MOST_UNSAVED
    for entry in unsaved_paths(manifest.notes):
        if not a_tool_makes_it_again(str(run.root), entry.removesuffix("*"), ignored=entry.endswith("/")):
            statuses = _statuses(run.root, entry)
            old = (
                (path, Marks(status.st_ino, status.st_size))
                for path, status in statuses
                if status.st_mtime < older_than
            )
            found[entry] = dict(islice((each for each in old if not manifest.entry(each[0])), room))
            room -= len(found[entry])
    return found


def _statuses(root: Path, entry: str) -> Iterator[tuple[str, os.stat_result]]:
    for path in _files_of(root, entry):
        is_kept_by_hand = not a_tool_makes_it_again(str(root), os.path.basename(path), ignored=False)
        if is_kept_by_hand and (root / path).is_file():
            with suppress(OSError):
                yield path, (root / path).lstat()


def _files_of(root: Path, entry: str) -> Iterator[str]:
    """An entry is a file, a `folder/`, or the files right in a `folder/*`."""
    if not entry.endswith(("/", "*")):
        yield entry
        return
    for parent, folders, names in os.walk(root / entry.removesuffix("*")):
        made_by_tools = build_folders.CACHES | build_folders.INSTALLED | build_folders.VERSION_CONTROL
        folders[:] = [name for name in folders if name not in made_by_tools and entry.endswith("/")]
        yield from (os.path.relpath(f"{parent}/{name}", root) for name in names)


def _uncommitted(top: str) -> Iterator[Uncommitted]:
    """A file in conflict is left out: to resolve it is to drop a part of it."""
    asked = ("status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules")
    try:
        listing = reading_git(top, without_redirects(os.environ)).text(*asked)
    except GitFailed:
        return
    for entry in listing.split("\0"):
        if entry.startswith("? "):
            yield Uncommitted(top, entry[2:], [])
        elif entry.startswith("1 "):
            *_, in_head, in_the_index, name = entry.split(" ", 8)
            yield Uncommitted(top, name, [in_head, in_the_index])


def _copied(run: Run, path: str, file: Uncommitted) -> bool:
    """Only tracked files, as git's commands reach those from any folder."""
    source, copy = run.root / path, copy_of(run, file)
    if not file.in_git or source.is_symlink() or not source.is_file():
        return False
    if source.stat().st_size > run.policy.store.max_ignored_mb * MB:
        return False
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, copy)
    return True
