"""Which changes in the workspace are this conversation's.

A path becomes the agent's when one of its tool calls writes it, and what it held before is kept. An edit names its
paths; a command is seen between two snapshots. All else, be it a person's or another conversation's, is part of the
project that the agent's change is judged against.
"""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from mulligan.core.changes import Change, Tree
from mulligan.core.errors import MechanismFailed
from mulligan.hook.conversation import Conversation
from mulligan.knowledge import build_folders

if TYPE_CHECKING:
    from mulligan.workspace.workspace import Snapshot, Workspace

_ABSENT, _STORED = "absent", "stored"  # anything else in `Turn.owned` is a snapshot's id
_LARGEST = 16 << 20


def read_file(path: str) -> bytes | None:
    """As a snapshot would: a link is the path that it points to, and only a plain file is opened."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(status.st_mode):
        return os.fsencode(os.readlink(path))
    if not stat.S_ISREG(status.st_mode):
        return None
    if status.st_size > _LARGEST:
        raise OSError(0, "too large to read", path)
    with open(path, "rb") as file:
        return file.read()


def readable(tree: Tree, path: str) -> bytes | None:
    try:
        return tree.read(path)
    except OSError:
        return None


class Ledger:
    """Also the `Tree` of the files as they are on disk."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._store, self._turn, self.root = conversation.store, conversation.turn, conversation.root

    def read(self, path: str) -> bytes | None:
        return read_file(f"{self.root}/{path}")

    def paths(self) -> Iterable[str]:
        return self.workspace.tree(self.snapshot().id).paths()

    @cached_property
    def workspace(self) -> "Workspace":
        from pathlib import Path

        from mulligan.workspace.limits import Limits
        from mulligan.workspace.workspace import Workspace

        limits = Limits(*self._conversation.settings.store)
        return Workspace(Path(self.root), Path(self._store.home), limits)  # type: ignore[arg-type]

    def snapshot(self) -> "Snapshot":
        taken = self.workspace.snapshot(self._turn.id, self._turn.origin or None)
        if not self._turn.origin:
            self._turn.origin, self._turn.origin_tree = taken.id, taken.tree
        return taken

    def earlier(self, path: str) -> bytes | None:
        """What a path held before the agent wrote it."""
        kept = self._turn.owned.get(path)
        if kept is None:
            return self.read(path)
        if kept not in (_ABSENT, _STORED):
            return self.workspace.tree(kept, ignored=True).read(path)
        data = self._store.get("file", f"{self._turn.id} {path}")
        if data is None and kept == _STORED:
            raise MechanismFailed("journal", f"the earlier content of {path} is missing from {self._store.path}")
        return data

    def change(self, head: Tree, also: Iterable[str] = ()) -> Change:
        """The agent's part of a tree: the paths that it owns, and those that it is `also` about to write."""
        paths = {*self._turn.owned, *also}
        base = _Without(self, head, paths)
        return Change(base, head, sorted(path for path in paths if readable(base, path) != readable(head, path)))

    def rebase(self, path: str, data: bytes | None) -> None:
        """From now on, judge this path against this content."""
        self._turn.owned[path] = _ABSENT if data is None else _STORED
        self._store.put("file", f"{self._turn.id} {path}", data)

    def will_write(self, paths: Iterable[str]) -> None:
        for path in paths:
            if path not in self._turn.owned:
                self.rebase(path, readable(self, path))
            self._claim(path)
        if not self._turn.origin:
            self.snapshot()

    def wrote(self, paths: Iterable[str]) -> None:
        for path in paths:
            if path in self._turn.owned:
                self._turn.left[path] = self._stamp(path)
                self._claim(path)

    def disown_what_others_changed(self) -> None:
        """Between turns: a file that a person has touched is theirs as it stands."""
        for path in [path for path in self._turn.owned if self._turn.left.get(path) != self._stamp(path)]:
            del self._turn.owned[path]

    def will_run(self, call: str, named: Iterable[str], head: str) -> None:
        """`named` are the paths that the command is known to write."""
        for path in named:
            self._claim(path)
        if not self._turn.window:
            self._turn.opened = time.time()
            self._turn.window = self.snapshot().id
        self._turn.running[call] = head

    def ran(self, call: str | None, *, moved: bool = False) -> Change | None:
        """Take on what has changed since the window opened. With `moved`, git brought those changes from history."""
        turn = self._turn
        turn.running.pop(call or "", None)
        if not turn.window:
            return None
        before, opened = turn.window, turn.opened
        turn.window, turn.opened = "", time.time()
        after = self.snapshot().id
        if turn.running or turn.background:
            turn.window = after
        if before == after:
            return None
        whole = self.workspace.change(before, after, ignored=True)
        shown = set(self.workspace.changed(before, after))
        paths = [path for path in whole.paths if _is_work(path, path in shown) and not self._is_theirs(path, opened)]
        for path in paths:
            if moved:
                turn.owned.pop(path, None)
            else:
                turn.owned.setdefault(path, before)
        self.wrote(paths)
        return None if moved else Change(whole.base, whole.head, paths)

    def _claim(self, path: str) -> None:
        self._store.keep("claim", f"{self.root}/{path}", (self._conversation.name, time.time()))

    def _is_theirs(self, path: str, since: float) -> bool:
        """Whether another conversation has answered for this path since then."""
        name, at = self._store.recall("claim", f"{self.root}/{path}") or (self._conversation.name, 0.0)
        return bool(name != self._conversation.name and at >= since)

    def _stamp(self, path: str) -> list[int]:
        try:
            status = os.lstat(f"{self.root}/{path}")
        except OSError:
            return []
        return [status.st_mtime_ns, status.st_size]


class _Without:
    """A tree with the agent's paths as they were before."""

    def __init__(self, ledger: Ledger, tree: Tree, owned: set[str]) -> None:
        self._ledger, self._tree, self._owned = ledger, tree, owned

    def paths(self) -> Iterator[str]:
        yield from (path for path in self._tree.paths() if path not in self._owned)
        yield from (path for path in self._owned if readable(self, path) is not None)

    def read(self, path: str) -> bytes | None:
        return self._ledger.earlier(path) if path in self._owned else self._tree.read(path)


def _is_work(path: str, tracked: bool) -> bool:
    """As against what a test run or a build leaves behind. Of ignored files, only those count that a runner loads."""
    from mulligan.knowledge.file_roles import role_of

    role, name = role_of(path), path.rpartition("/")[2]
    if not tracked:
        elsewhere = build_folders.is_built(path) or "worktrees" in path.split("/")[:-1]
        return role in ("harness", "test") and not elsewhere
    return role != "other" or (
        not name.startswith(("coverage.", "junit", "lcov.", "nohup."))
        and not name.endswith((".log", ".out", ".tmp", ".pid"))
    )
