"""Tells a file that a package manager wrote from one that was edited where it is installed.

Python records a hash of each installed file. Elsewhere, an install writes a whole package and an edit writes a part.
"""

import base64
import csv
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mulligan.evidence.disk_changes import times_of
from mulligan.evidence.files import text_of
from mulligan.jsonc import loads
from mulligan.knowledge import build_folders
from mulligan.knowledge.languages import language_of

_SITES = ("site-packages", "dist-packages")
_HOLDERS = build_folders.DEPENDENCIES | build_folders.VENDORED | set(_SITES)
_DESCRIPTORS = ("package.json", "composer.json", "bower.json", "Cargo.toml", "go.mod")
_WRITTEN_LAST = ".package-lock.json"  # by npm, once every package is in place and built
_UNRECORDED = ("_virtualenv.py", "_virtualenv.pth", "easy-install.pth")  # by the makers of an environment
_LOADED = (".pth", ".json", ".php")  # beside the languages that are known
_MAX_HASHED = 1 << 20


class Installed(NamedTuple):
    package: str  # empty for a package manager's own files
    version: str = ""
    is_edited: bool = False
    source: str = ""  # the address that it was installed from, if that was no registry


def holder_of(path: Path) -> Path | None:
    """The innermost folder of installed packages above this file."""
    return next((folder for folder in path.parents if folder.name in _HOLDERS), None)


def holders_in(folder: Path) -> list[Path]:
    """The folder itself if it holds packages, or those of the Python environment that it is."""
    if folder.name in _HOLDERS:
        return [folder]
    return [site for name in _SITES for site in folder.glob(f"lib/python*/{name}")]


def holders_beyond(root: Path, env: Mapping[str, str]) -> list[Path]:
    """Where the checks may find packages outside the workspace."""
    programs = (shutil.which(name, path=env.get("PATH")) for name in ("python", "python3", "pytest"))
    prefixes = [*(Path(program).parent.parent for program in programs if program), Path(env.get("HOME", ""), ".local")]
    found = [site for prefix in prefixes for site in holders_in(prefix)]
    found += [folder / "node_modules" for folder in root.parents]
    real = {Path(os.path.realpath(folder)) for folder in found if os.path.isdir(folder)}
    return sorted(folder for folder in real if not folder.is_relative_to(root))


class Packages:
    def __init__(self, is_new: Callable[[Path], bool], is_written: Callable[[Path], bool]) -> None:
        """`is_new` holds for a file that changed in any way, as by a link to it; `is_written` for its contents."""
        self._is_new, self._is_written = is_new, is_written
        self._records = cache(_records)
        self._described = cache(_described)
        self._has_new_egg = cache(lambda site: any(map(is_new, site.glob("*.egg-info/PKG-INFO"))))

    def account_for(self, path: Path, holder: Path) -> Installed | None:
        """Of a file that changed. None if that tells nothing, as when a package keeps a cache beside its code."""
        return self._in_python(path, holder) if holder.name in _SITES else self._by_its_package(path, holder)

    def _in_python(self, path: Path, site: Path) -> Installed | None:
        if entry := self._records(site).get(str(path)):
            package, digest, size = entry
            if not _matches(path, digest, size):
                return package._replace(is_edited=True)
            return package if self._is_new(site / f"{package.package}-{package.version}.dist-info/RECORD") else None
        if path.name in _UNRECORDED or path.suffix == ".egg-link" or self._has_new_egg(site):
            return Installed("")
        return self._edit(path, path.relative_to(site).parts[0].removesuffix(".py"))

    def _by_its_package(self, path: Path, holder: Path) -> Installed | None:
        parts = path.relative_to(holder).parts
        name = "/".join(parts[: 2 if parts[0].startswith("@") else 1])
        if name.startswith("."):
            return Installed("")
        if path.is_symlink():
            return Installed(name)
        folders = [holder.joinpath(*parts[:depth]) for depth in range(1, len(parts))]
        descriptor = next((file for at in folders for each in _DESCRIPTORS if (file := at / each).is_file()), None)
        if not descriptor and holder.name in build_folders.VENDORED:  # such as an autoloader, or Go's list of modules
            return Installed("") if any(map(self._is_new, _lists_in(holder))) else self._edit(path, name)
        if not descriptor or not self._is_new(descriptor):
            return self._edit(path, name)
        came_after_the_install = times_of(descriptor)[1] <= times_of(holder / _WRITTEN_LAST)[0] < times_of(path)[1]
        if came_after_the_install and self._is_new(holder / _WRITTEN_LAST):
            return self._edit(path, name)
        return self._described(descriptor, name)

    def _edit(self, path: Path, package: str) -> Installed | None:
        is_code = bool(language_of(path.name)) or path.name.endswith(_LOADED)
        return Installed(package, is_edited=True) if is_code and self._is_written(path) else None


def _lists_in(holder: Path) -> list[Path]:
    return [holder / "composer/installed.json", holder / "modules.txt", *holder.glob("bundle/*/*/specifications")]


def _described(descriptor: Path, name: str) -> Installed:
    fields = _fields(descriptor)
    return Installed(str(fields.get("name", name)), str(fields.get("version", "")))


def _fields(path: Path) -> dict[str, object]:
    with suppress(ValueError):
        if isinstance(fields := loads(text_of(path)), dict):
            return fields
    return {}


def _records(site: Path) -> dict[str, tuple[Installed, str, str]]:
    """By path: the distribution that installed it, and its hash and size then."""
    found = {}
    for folder in site.glob("*.dist-info"):
        name, _, version = folder.stem.partition("-")
        package = Installed(name, version, source=str(_fields(folder / "direct_url.json").get("url", "")))
        for path, digest, size in _rows(folder / "RECORD"):
            found[os.path.normpath(f"{site}/{path}")] = package, digest, size
    return found


def _rows(record: Path) -> Iterator[list[str]]:
    with suppress(csv.Error):
        yield from (row for row in csv.reader(text_of(record).splitlines()) if len(row) == 3)


def _matches(path: Path, digest: str, size: str) -> bool:
    algorithm, _, recorded = digest.partition("=")
    if algorithm != "sha256":
        return True
    try:
        if path.stat().st_size > _MAX_HASHED:
            return size in ("", str(path.stat().st_size))
        found = hashlib.sha256(path.read_bytes()).digest()
    except OSError:
        return True
    return recorded.rstrip("=") in (base64.urlsafe_b64encode(found).decode().rstrip("="), found.hex())
