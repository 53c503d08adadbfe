"""A throwaway copy of a tree in which checks load the copy's code, and write nothing into the real one."""

import contextlib
import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from mulligan.core.changes import Tree
from mulligan.core.errors import EnvironmentBlocked
from mulligan.knowledge import build_folders

_MAX_COPIED = 200 << 20  # bytes of files that git ignores
# Made from the source or by an earlier run, so they would show the real tree's code or results.
_DERIVED = (
    build_folders.OUTPUT
    | build_folders.COVERAGE_REPORTS
    | build_folders.CACHES
    | {".git", ".cache", ".coverage", "coverage.xml"}
)
_SAMPLE = r"(^|/)(tests?|testdata|fixtures|examples?|docs|vendor)/"
_PYTHON_PROJECTS = ("pyproject.toml", "setup.py", "setup.cfg")


class Scratch(NamedTuple):
    root: Path
    env: dict[str, str]  # the whole environment to run checks in


@contextlib.contextmanager
def scratch_copy(
    tree: Tree, root: Path, extras: Iterable[str] = (), env: Mapping[str, str] = os.environ, edited: Iterable[str] = ()
) -> Iterator[Scratch]:
    """`tree` is a version of the project in `root`. `extras` are paths in `root` that no version holds and that checks
    may need: installed packages, generated files, submodules. `edited` are the files that differ from the real tree's.

    Editable Python installs and linked Node packages are pointed at the copy. Other ways of finding the real tree
    exist, so before trusting a pass, show that breaking the copy's code makes the check fail.
    """
    with tempfile.TemporaryDirectory(prefix="mulligan-copy-", ignore_cleanup_errors=True) as folder:
        copy = Path(folder).resolve() / (root.name or "project")
        paths = [path for path in tree.paths() if not {"..", ".git", ""} & set(path.split("/"))]
        try:
            copy.mkdir()
            links = {path: target for path in paths if (target := _write(tree, path, root, copy))}
            room = [_MAX_COPIED]
            for path in extras:
                _borrow(root / path, copy / path, root, copy, room)
            for path, target in links.items():  # last, so that nothing is written through one
                with contextlib.suppress(FileExistsError):
                    (copy / path).symlink_to(_rebased(target, root, copy))
        except OSError as error:
            cure = "free some space, or point TMPDIR at another folder"
            raise EnvironmentBlocked(f"cannot copy the project to {folder}: {error.strerror}; {cure}") from None
        yield Scratch(copy, _environment(env, paths, edited, root, copy))


def _write(tree: Tree, path: str, root: Path, copy: Path) -> str:
    """Returns the target instead if the path is a symbolic link. A tree has no modes, so the real files give them."""
    real, place = root / path, copy / path
    place.parent.mkdir(parents=True, exist_ok=True)
    try:
        data = tree.read(path) or b""
    except OSError:
        with contextlib.suppress(OSError):
            shutil.copy(real, place)
        return ""
    if real.is_symlink() and data and b"\n" not in data:
        return os.fsdecode(data)
    place.write_bytes(data)
    if os.access(real, os.X_OK) if real.is_file() else data.startswith(b"#!"):
        place.chmod(0o755)
    return ""


def _borrow(real: Path, place: Path, root: Path, copy: Path, room: list[int]) -> None:
    if real.name in _DERIVED or not os.access(real, os.R_OK) or place.is_symlink() or place.is_file():
        return
    place.parent.mkdir(parents=True, exist_ok=True)
    installed = "node_modules" in real.relative_to(root).parts
    if real.is_symlink():
        target = Path(os.path.normpath(real.parent / os.readlink(real)))
        place.symlink_to(_rebased(str(target), root, copy))
    elif real.is_dir():
        holds_packages = real.name in ("node_modules", ".bin") or real.name.startswith("@")
        if (real / "pyvenv.cfg").exists() or (installed and not holds_packages):
            if not place.exists():
                place.symlink_to(real)
        else:
            for child in real.iterdir():
                _borrow(child, place / child.name, root, copy, room)
    elif real.is_file() and (size := real.stat().st_size) <= room[0]:
        room[0] -= size
        shutil.copy(real, place)


def _rebased(path: str, root: Path, copy: Path) -> str:
    return str(copy / Path(path).relative_to(root)) if Path(path).is_relative_to(root) else path


def _environment(
    outer: Mapping[str, str], paths: list[str], edited: Iterable[str], root: Path, copy: Path
) -> dict[str, str]:
    # Inside a git hook, these would send a test's own git commands to the real repository.
    env = {name: value for name, value in outer.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")}
    # The virtual environment is shared with the real tree: no bytecode goes into it, and uv must not re-point it.
    return with_own_code_first(env, paths, edited, root, copy) | {"PYTHONDONTWRITEBYTECODE": "1", "UV_NO_SYNC": "1"}


def with_own_code_first(
    env: Mapping[str, str], paths: list[str], edited: Iterable[str], root: Path, copy: Path
) -> dict[str, str]:
    """The environment in which Python finds the code of `copy`, though the project was installed from `root`."""
    manifests = (path for path in paths if path.rpartition("/")[2] in _PYTHON_PROJECTS and not re.search(_SAMPLE, path))
    projects = sorted({(copy / path).parent for path in manifests})
    sources = [folder / "src" if (folder / "src").is_dir() else folder for folder in projects]
    sources += [copy / folder for folder in _import_roots(set(paths), edited)]
    given = [_rebased(entry, root, copy) for entry in env.get("PYTHONPATH", "").split(os.pathsep) if entry]
    # PYTHONPATH is searched before site-packages, where an editable install points at the real tree.
    entries = [*given, *map(str, sources)]
    return {**env, "PYTHONPATH": os.pathsep.join(entries)} if entries else dict(env)


def _import_roots(paths: set[str], edited: Iterable[str]) -> list[str]:
    """The folders above the edited Python packages, which an editable install would find in the real tree."""
    roots = set()
    for path in edited:
        folder = posixpath.dirname(path)
        if path.endswith(".py") and f"{folder}/__init__.py" in paths:
            while f"{folder}/__init__.py" in paths:
                folder = posixpath.dirname(folder)
            roots.add(folder)
    return sorted(roots)
