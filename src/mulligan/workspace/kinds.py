"""What tools leave in a project. These count as ignored whether or not a `.gitignore` says so, unless git tracks them.

A name is here only if nobody would give it to source. Names such as `build` or `target` need a second sign.
"""

from collections.abc import Collection

from mulligan.knowledge import build_folders

SOURCE = 0
IGNORED = 1  # saved if small, and kept out of patches
DEPENDENCY = 2  # the same, but a folder that is saved whole or not at all, and whose size is no news
SKIPPED = 3  # never saved and never touched

STAGING = ".mulligan-restoring"  # a file on its way into place

_CACHE_FOLDERS = {name.encode() for name in build_folders.CACHES | build_folders.FRAMEWORK_STATE}
_DEPENDENCY_FOLDERS = {name.encode() for name in build_folders.DEPENDENCIES}
_CACHE_FILES = frozenset(b".coverage .eslintcache .DS_Store .testmondata".split())
_COMPILED = (b".o", b".class", b".gcda", b".gcno", b".tsbuildinfo")
_BUILD_SIGNS = {
    b"target": {b"CACHEDIR.TAG", b".rustc_info.json", b"maven-status", b"surefire-reports", b"test-classes"},
    b"build": {b"CMakeCache.txt", b"meson-private", b"test-results"},
    b"coverage": {b"lcov.info", b"coverage-final.json"},
    b"htmlcov": {b"status.json"},
}


def of_file(name: bytes, ignored: bool) -> int:
    if name in _CACHE_FILES or name == STAGING.encode() or (ignored and name.endswith(_COMPILED)):
        return SKIPPED
    return IGNORED if ignored or name.endswith((b".pyc", *_COMPILED)) else SOURCE


def of_folder(name: bytes, ignored: bool) -> int:
    if name in _CACHE_FOLDERS or name == STAGING.encode() or (ignored and name == b".cache"):
        return SKIPPED
    if name in _DEPENDENCY_FOLDERS or name.endswith(b".egg-info"):
        return DEPENDENCY
    return IGNORED if ignored else SOURCE


def by_contents(name: bytes, files: Collection[bytes], folders: Collection[bytes]) -> int:
    if (b"pyvenv.cfg" in files and (b"bin" in folders or b"Scripts" in folders)) or b"conda-meta" in folders:
        return DEPENDENCY
    if not _BUILD_SIGNS.get(name, set()).isdisjoint([*files, *folders]):
        return SKIPPED
    return SOURCE


def is_dotenv(name: str) -> bool:
    sample = name.endswith((".example", ".sample", ".template", ".dist"))
    return not sample and (name == ".envrc" or name.startswith(".env.") or name.endswith(".env"))


def is_build_output(path: str, mode: int) -> bool:
    """Of an ignored file."""
    return bool(mode & 0o100) or path.endswith((".a", ".so")) or build_folders.is_under(path, build_folders.OUTPUT)
