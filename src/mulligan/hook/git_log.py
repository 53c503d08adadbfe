"""The reflog of a checkout's HEAD, which says what git did between two moments. It is read without starting git."""

import os

from mulligan.git import git_folders
from mulligan.hook.contents import stamp_of
from mulligan.hook.places import checkout_above

# How it names a commit that holds new work. To revert a revert is to make the first change again.
_AUTHORING = ("commit", "am:", 'revert: Revert "Revert', "revert: Reapply")


def _own_git_folder(root: str) -> str:
    top, _ = checkout_above(root)
    folders = git_folders(top) if top else None
    return folders[0] if folders else os.devnull


def length(root: str) -> int:
    return (stamp_of(f"{_own_git_folder(root)}/logs/HEAD") or [0])[-1]


def _moves_since(root: str, length: int) -> list[tuple[str, str]]:
    """The commit that each led to, and git's word for it."""
    try:
        with open(f"{_own_git_folder(root)}/logs/HEAD", "rb") as file:
            file.seek(length)
            entries = [line.partition("\t") for line in os.fsdecode(file.read()).split("\n")]
    except OSError:
        return []
    return [(about.split()[1], action) for about, _, action in entries if len(about.split()) > 1]


def commits_made_since(root: str, length: int) -> list[str]:
    return [commit for commit, action in _moves_since(root, length) if action.startswith(_AUTHORING)]


def start_of_a_new_worktree(root: str, since: float) -> str:
    """The commit at which this worktree was added, if that was after this moment."""
    added = stamp_of(f"{_own_git_folder(root)}/commondir")
    is_new = bool(added) and added[0] >= since * 1e9
    return next((commit for commit, _ in _moves_since(root, 0)), "HEAD") if is_new else ""
