"""What `check --staged` is to judge when the pre-commit framework starts it.

The framework runs one command line at every stage, and says the rest in the environment:

    a commit or a merge        git sets GIT_INDEX_FILE             the index
    a push, or `--from-ref`    PRE_COMMIT_FROM_REF and _TO_REF     that range, from its merge base
    a push with a root commit  PRE_COMMIT_LOCAL_BRANCH alone       that branch, since it left the default branch
    `--all-files`              nothing; and nothing is staged      the working tree, since it left the default branch
"""

import os
from contextlib import closing
from typing import NamedTuple

from mulligan.supervisor.check_incoming import default_branch, is_merging, merge_base
from mulligan.workspace.history import History

_RANGES = (("PRE_COMMIT_FROM_REF", "PRE_COMMIT_TO_REF"), ("PRE_COMMIT_ORIGIN", "PRE_COMMIT_SOURCE"))


class Subject(NamedTuple):
    """As the arguments of `check_change`."""

    base: str | None = None
    head: str | None = None
    staged: bool = False
    mainline: str | None = None


def is_started_by_pre_commit() -> bool:
    return bool(os.environ.get("PRE_COMMIT"))


def subject_of_staged(folder: str, base: str | None) -> Subject:
    """A `base` that was given stays the base."""
    index, ends = Subject(base, staged=True), _range()
    is_committing = "GIT_INDEX_FILE" in os.environ  # then no other variable may turn the hook away from the commit
    if is_committing or not (ends or is_started_by_pre_commit()):
        return index
    with closing(History(folder)) as history:
        if ends:
            mainline = default_branch(history, os.environ.get("PRE_COMMIT_REMOTE_NAME", ""))
            return Subject(base or ends[0], ends[1], mainline=None if base else mainline)
        if pushed := os.environ.get("PRE_COMMIT_LOCAL_BRANCH"):
            return Subject(base or _parted_from(history, pushed) or pushed, pushed)
        if is_merging(history.root) or _has_staged_changes(history):
            return index
        return Subject(base or _parted_from(history, "HEAD"))


def _range() -> tuple[str, str] | None:
    pairs = ((os.environ.get(start, ""), os.environ.get(end, "")) for start, end in _RANGES)
    return next((pair for pair in pairs if all(pair)), None)


def _parted_from(history: History, revision: str) -> str | None:
    """The default branch, if the clone reaches back to where the revision left it."""
    branch = default_branch(history)
    return branch if branch and merge_base(history, branch, revision) else None


def _has_staged_changes(history: History) -> bool:
    return bool(history.checkout(staged=True).changed_from(history.tree(history.lookup("HEAD^{commit}"))))
