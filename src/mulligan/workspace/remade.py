"""Files that are nobody's work, because a tool makes them again, and files that no tool makes."""

import os

from mulligan.knowledge import build_folders
from mulligan.knowledge.file_roles import is_prose, role_of
from mulligan.workspace import kinds

_REPORT_STARTS = ("coverage.", ".coverage", "junit", "lcov.", "nohup.")
_SCRAP_ENDS = (".log", ".out", ".tmp", ".pid", ".swp")


def is_personal(path: str) -> bool:
    return kinds.is_dotenv(os.path.basename(path)) or is_prose(path)


def is_scrap(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.startswith(_REPORT_STARTS) or name.endswith(_SCRAP_ENDS)


def a_tool_makes_it_again(root: str, path: str, *, ignored: bool) -> bool:
    """Of a path that git does not track. A folder ends with a slash."""
    *folders, name = path.split("/")
    if any(kinds.of_folder(os.fsencode(folder), ignored) in (kinds.DEPENDENCY, kinds.SKIPPED) for folder in folders):
        return True
    if kinds.of_file(os.fsencode(name), ignored) == kinds.SKIPPED or name.endswith(".pyc"):
        return True
    if is_scrap(path) and role_of(path) not in ("source", "test"):
        return True
    above = ["/".join(folders[: depth + 1]) for depth in range(len(folders))]
    if any(os.path.exists(f"{root}/{folder}/{sign}") for folder in above for sign in build_folders.ENVIRONMENT_SIGNS):
        return True
    if not ignored:
        return False
    is_a_program = bool(name) and os.access(f"{root}/{path}", os.X_OK) and role_of(path) == "other"
    is_fetched = build_folders.is_under(path, build_folders.VENDORED)
    return build_folders.is_built(path) or is_fetched or is_a_program or name.endswith((".a", ".so"))
