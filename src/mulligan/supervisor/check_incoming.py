"""Finds the commits whose work a change takes in, and so did not do itself.

A merge keeps its commits, each of which was judged when it was made. A cherry-pick or a squash makes a new commit out
of old work, which counts as taken in only if the default branch has it already. A revert is new work.
"""

import contextlib
import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from mulligan.core.changes import Change
from mulligan.core.errors import UsageError
from mulligan.git import git_folders
from mulligan.workspace.history import History

_ID = "[0-9a-f]{40,64}"


class Incoming(NamedTuple):
    """One commit that is taken in. `ours` and `theirs` both start where its work starts."""

    name: str
    theirs: Change  # to this commit
    ours: Change  # to the base of the change that is judged
    onward: Change | None  # from this commit to the result; None for a copy, which need not keep all of its work

    def narrowed(self, narrow: Callable[[Change], Change]) -> "Incoming":
        return Incoming(self.name, narrow(self.theirs), narrow(self.ours), self.onward and narrow(self.onward))


class _Underway(NamedTuple):
    """What git is in the middle of, as commit ids."""

    merged: list[str]
    picked: list[str]
    squashed: list[str]


@contextlib.contextmanager
def find_incoming(
    root: str, base: str | None, head: str | None, *, staged: bool, mainline: str | None
) -> Iterator[list[Incoming]]:
    """For the comparison that `compare` makes of the same arguments. Most have none, and start no process here."""
    underway = _underway(root) if head is None else _Underway([], [], [])
    if not (mainline or any(underway)):
        yield []
        return
    with contextlib.closing(History(root)) as history:
        if staged:
            _refuse_an_open_conflict(history)
        tip = history.lookup(f"{head or 'HEAD'}^{{commit}}")
        ours = history.fork_point(history.commit(base), tip) if base else tip
        if not (tip and ours):
            yield []
            return
        if mainline:  # a head that is itself on the mainline is there to be judged
            merged = [commit for commit in _shared_with(history, mainline, [tip]) if commit != tip]
        elif base:  # what the named base does not have is this branch's to answer for
            merged = _shared_with(history, base, underway.merged)
        else:
            merged = underway.merged
        copied = {} if base else _accepted_copies(history, underway, ours)
        starts = {commit: merge_base(history, ours, commit) for commit in merged} | copied

        def change(old: str | None, new: str | None) -> Change:
            """With no `new`: to the working tree or the index."""
            before, after = history.tree(old), history.tree(new) if new else history.checkout(staged)
            return Change(before, after, after.changed_from(before))

        yield [
            Incoming(
                mainline or commit[:8],
                change(start, commit),
                change(start, ours),
                change(commit, head and tip) if commit in merged else None,
            )
            for commit, start in starts.items()
            if start != commit
        ]


def is_merging(root: str) -> bool:
    return bool(_underway(root).merged)


def default_branch(history: History, remote: str = "") -> str | None:
    """That of `remote`. With none named: that of `origin`, or else the local one."""
    usual = ("main", "master")
    candidates = [f"refs/remotes/{remote or 'origin'}/{name}" for name in ("HEAD", *usual)]
    candidates += [] if remote else [f"refs/heads/{name}" for name in usual]
    found = next(filter(history.lookup, candidates), None)
    return found and history.ask("rev-parse", "--abbrev-ref", found).strip()


def merge_base(history: History, one: str, other: str) -> str | None:
    return history.ask("merge-base", "--end-of-options", one, other, may_fail=True).strip() or None


def _refuse_an_open_conflict(history: History) -> None:
    """The index then has each side's version of the file, and none that could be committed."""
    if entries := history.ask("ls-files", "-z", "--unmerged"):
        path = entries.partition("\0")[0].partition("\t")[2]
        raise UsageError(f"{path} still has a conflict; resolve it and `git add` it, or leave out --staged")


def _shared_with(history: History, branch: str, commits: list[str]) -> list[str]:
    """For each commit, the latest one behind it that the branch has too."""
    tip = history.commit(branch)
    return list(filter(None, (merge_base(history, tip, commit) for commit in commits)))


def _underway(root: str) -> _Underway:
    folders = git_folders(root)

    def ids(name: str, opening: str = "") -> list[str]:
        if not folders or not os.path.isfile(path := f"{folders[0]}/{name}"):
            return []
        with open(path, errors="replace") as file:
            return re.findall(rf"(?m)^{opening}({_ID})\b", file.read())

    # The pre-merge-commit hook runs before MERGE_HEAD is written. Git then names the heads in the environment.
    announced = [found[1] for name in os.environ if (found := re.fullmatch(f"GITHEAD_({_ID})", name))]
    newest_squashed = ids("SQUASH_MSG", "commit ")[:1]
    return _Underway(ids("MERGE_HEAD") or announced, ids("CHERRY_PICK_HEAD"), newest_squashed)


def _accepted_copies(history: History, underway: _Underway, ours: str) -> dict[str, str | None]:
    """Each commit that is being copied from the default branch, with where the copied work starts."""
    starts = {commit: history.parent(commit) for commit in underway.picked}
    starts |= {commit: merge_base(history, ours, commit) for commit in underway.squashed}
    if not starts or not (branch := default_branch(history)):
        return {}
    return {commit: start for commit, start in starts.items() if merge_base(history, branch, commit) == commit}
