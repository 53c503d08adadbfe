"""Gives a worktree what git leaves out of it and the checks may need: installed packages, generated files, settings.

All of it is copied. Through a link, hard or soft, the agent's writes would reach the person's checkout.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mulligan.batch.relocation import Relocation
from mulligan.core.errors import EnvironmentBlocked
from mulligan.core.text import one_line
from mulligan.git import GitFailed, reading_git, users_git, without_redirects
from mulligan.knowledge import build_folders
from mulligan.workspace import kinds
from mulligan.workspace.disk import MB
from mulligan.workspace.remade import is_scrap

MOST_MB = 500  # of all that is not installed packages
# Both share the blocks where the disk can. Python's own copying takes several times as long on many small files.
_COPY = ("cp", "-cRpP") if sys.platform == "darwin" else ("cp", "-RpP")


class Borrowed(NamedTuple):
    paths: list[str]  # from the top of the repository
    too_large: list[str]


def borrow(checkout: Path, tree: Path) -> Borrowed:
    """Whatever the worktree has already stays as it is, so this can be done again."""
    _check_out_submodules(checkout, tree)
    found, room = Borrowed([], []), MOST_MB * MB
    for path in _candidates(checkout):
        if os.path.lexists(tree / path):
            continue
        size = 0 if _holds_packages(checkout / path) else _size(checkout / path, room)
        if size > room:
            found.too_large.append(path)
        elif _copy(checkout, tree, path):
            found.paths.append(path)
            room -= size
    return found


def _candidates(checkout: Path) -> list[str]:
    git = reading_git(str(checkout), without_redirects(os.environ))
    listing = git.text("status", "--porcelain", "-z", "--ignored=matching", "-unormal", "--no-renames")
    entries = [(entry[:2], entry[3:].removesuffix("/")) for entry in listing.split("\0")]
    ignored = {_environment_around(checkout, path) for state, path in entries if state == "!!"}
    installed = {path for state, path in entries if state == "??" and _is_installed(checkout / path)}
    described = git.text("worktree", "list", "--porcelain").splitlines()
    others = [Path(line.removeprefix("worktree ")) for line in described if line.startswith("worktree ")]
    wanted = (each for path in sorted(ignored | installed) for each in _without(others, checkout / path))
    return [path.relative_to(checkout).as_posix() for path in wanted if not _is_left_by_a_run(path)]


def _environment_around(checkout: Path, path: str) -> str:
    """One that ignores itself by a `.gitignore` of its own is listed a part at a time."""
    parent = os.path.dirname(path)
    return parent if parent and _kind_by_contents(checkout / parent) == kinds.DEPENDENCY else path


def _without(worktrees: list[Path], place: Path) -> Iterator[Path]:
    if not any(worktree.is_relative_to(place) for worktree in worktrees):
        yield place
    elif place not in worktrees:
        for child in sorted(place.iterdir()):
            yield from _without(worktrees, child)


def _is_left_by_a_run(place: Path) -> bool:
    """Caches, logs, and the folders of build tools, which record where the source is and would build that."""
    if not place.is_dir():
        is_special = place.exists() and not place.is_file()
        return is_special or is_scrap(place.name) or kinds.of_file(os.fsencode(place.name), True) == kinds.SKIPPED
    is_a_cache = place.name in build_folders.CACHES or place.name == ".cache"
    return is_a_cache or _kind_by_contents(place) == kinds.SKIPPED or (place / "CMakeCache.txt").exists()


def _is_installed(place: Path) -> bool:
    return kinds.DEPENDENCY in (kinds.of_folder(os.fsencode(place.name), False), _kind_by_contents(place))


def _holds_packages(place: Path) -> bool:
    return _is_installed(place) or place.name in build_folders.VENDORED


def _kind_by_contents(place: Path) -> int:
    _, folders, files = next(os.walk(os.fsencode(place)), (b"", [], []))
    return kinds.by_contents(os.fsencode(place.name), files, folders)


def _size(place: Path, enough: int) -> int:
    """Stops counting once it is more than enough."""
    files = (Path(parent, name) for parent, _, names in os.walk(place) for name in names)
    total = 0
    for file in files if place.is_dir() and not place.is_symlink() else [place]:
        with suppress(FileNotFoundError):
            total += file.lstat().st_size
        if total > enough:
            break
    return total


def _copy(checkout: Path, tree: Path, path: str) -> bool:
    """Beside the worktree and then moved in, so that a kill leaves no half of it. False if it has gone meanwhile."""
    staging = tree.with_name(f"{tree.name}.borrowing")
    shutil.rmtree(staging, ignore_errors=True)
    source, staged = checkout / path, staging / Path(path).name
    staging.mkdir()
    try:
        if source.is_dir() and not source.is_symlink():
            _copy_folder(source, staged)
        else:
            shutil.copy2(source, staged, follow_symlinks=False)
        Relocation(checkout, tree).adapt(staged, path)
        (tree / path).parent.mkdir(parents=True, exist_ok=True)
        staged.rename(tree / path)
    except OSError as error:
        if not os.path.lexists(source):
            return False
        cure = "Cure: free some space, check its permissions, or wait for whatever is writing there, and resume"
        raise EnvironmentBlocked(f"cannot copy {source} into the worktree: {error.strerror or error}. {cure}") from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return True


def _copy_folder(source: Path, target: Path) -> None:
    done = subprocess.run([*_COPY, source, target], stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        raise OSError(one_line(done.stderr.decode(errors="replace"), 300))


def _check_out_submodules(checkout: Path, tree: Path) -> None:
    """Those that the checkout has, from the checkout's own copies. One that lacks the commit is left to `setup`."""
    if not (tree / ".gitmodules").exists():
        return
    for entry in users_git(tree).text("ls-files", "--stage", "-z").split("\0"):
        about, _, path = entry.partition("\t")
        is_wanted = about.startswith("160000 ") and (checkout / path / ".git").exists()
        if is_wanted and not (tree / path / ".git").exists():
            with suppress(GitFailed):
                commit = about.split()[1]
                users_git(checkout / path).run("cat-file", "-e", commit)
                users_git(tree).run("clone", "-q", "--no-checkout", "--", str(checkout / path), path)
                users_git(tree / path).run("checkout", "-q", "--detach", commit)
                users_git(tree / path).run("remote", "set-url", "--push", "origin", os.devnull)
                _check_out_submodules(checkout / path, tree / path)
