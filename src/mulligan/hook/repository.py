"""What git knows of a checkout. Paths are from the checkout's root, and outside a repository git knows nothing."""

import os
from functools import cached_property
from typing import NamedTuple

from mulligan.core.changes import MemoryTree, Tree
from mulligan.core.errors import UsageError
from mulligan.hook.contents import readable
from mulligan.workspace.history import History, under


class Stashed(NamedTuple):
    """One file of a stash."""

    base: bytes | None
    content: bytes | None


class Repository:
    def __init__(self, root: str) -> None:
        self._trees: dict[str, Tree] = {}
        try:
            self._history: History | None = History(root)
        except UsageError:
            self._history = None
        top = self._history.root if self._history else root
        self._folder = os.path.relpath(root, top) if top != root else ""

    def ask(self, *arguments: str) -> str:
        """Empty if git refuses."""
        return self._history.ask(*arguments, may_fail=True) if self._history else ""

    def has(self, commit: str) -> bool:
        return bool(self.ask("rev-parse", "--quiet", "--verify", f"{commit}^{{commit}}"))

    def at(self, revision: str) -> Tree:
        """Empty if there is no such commit."""
        if revision not in self._trees:
            commit = self._history.lookup(f"{revision}^{{commit}}") if self._history and revision else None
            self._trees[revision] = under(self._history.tree(commit), self._folder) if self._history else MemoryTree({})
        return self._trees[revision]

    @cached_property
    def index(self) -> Tree:
        return under(self._history.checkout(staged=True), self._folder) if self._history else MemoryTree({})

    def files_of(self, commit: str) -> list[str]:
        """Those that it changes. Of a merge, those that differ from every parent."""
        return self._paths("diff-tree", "-r", "-z", "-c", "--root", "--no-commit-id", "--name-only", commit)

    def stashes(self) -> list[str]:
        """The latest first."""
        return self.ask("rev-list", "-g", "refs/stash", "--").split()

    def stashed_in(self, stash: str) -> dict[str, Stashed]:
        base, tracked, untracked = (self.at(stash + parent) for parent in ("^1", "", "^3"))
        changed = self._paths("diff-tree", "-r", "-z", "--name-only", f"{stash}^1", stash)
        files = {path: Stashed(readable(base, path), readable(tracked, path)) for path in changed}
        return files | {path: Stashed(None, readable(untracked, path)) for path in untracked.paths()}

    def _paths(self, *arguments: str) -> list[str]:
        prefix = self._folder and f"{self._folder}/"
        paths = self.ask(*arguments).split("\0")
        return [path.removeprefix(prefix) for path in paths if path and path.startswith(prefix)]
