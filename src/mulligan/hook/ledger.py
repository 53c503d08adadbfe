"""Which changes in a checkout are this conversation's.

A path becomes the agent's when one of its tool calls writes it, and what it held before is kept. An edit names its
paths; a command is seen between two snapshots. All else, be it a person's, another conversation's or git's, is part of
the project that the agent's change is judged against.
"""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from mulligan.agents.foresight.edits import read_file
from mulligan.core.changes import Change, MemoryTree, Tree
from mulligan.core.errors import MechanismFailed
from mulligan.hook.checkout import Checkout, Turn
from mulligan.hook.contents import carried, digest_of, readable, stamp_of
from mulligan.hook.places import inside

if TYPE_CHECKING:
    from mulligan.workspace.workspace import Snapshot

_ABSENT, _STORED = "absent", "stored"  # anything else in `Turn.owned` is a snapshot's id

Move = tuple[bytes | None, bytes | None]  # a change to a file, from the first content to the second


class Window(NamedTuple):
    """What happened in a checkout while commands ran."""

    before: str  # snapshots
    after: str
    opened: float
    change: Change  # ignored files too
    ignored: frozenset[str]


class Ledger:
    """Also the `Tree` of the files as they are on disk."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout, self._store, self.root = checkout, checkout.store, checkout.root

    @property
    def _turn(self) -> Turn:
        return self._checkout.turn

    def read(self, path: str) -> bytes | None:
        return read_file(f"{self.root}/{path}")

    def paths(self) -> Iterable[str]:
        return self._checkout.workspace.tree(self.snapshot(passing=True).id).paths()

    def snapshot(self, *, passing: bool = False) -> "Snapshot":
        turn, workspace = self._turn, self._checkout.workspace
        taken = workspace.snapshot(turn.calls_owner if passing and turn.origin else turn.id, turn.origin or None)
        self._checkout.grown += workspace.take_growth()
        if not turn.origin:
            turn.origin, turn.origin_tree = taken.id, taken.tree
        return taken

    def other_checkouts(self, *snapshots: str) -> tuple[str, ...]:
        """The folders that lie inside this checkout and are no part of it. Each ends with a slash."""
        folders = {f"{folder}/" for root in self._checkout.roots if (folder := inside(self.root, root))}
        for snapshot in snapshots:
            for folder, state in self._checkout.workspace.manifest(snapshot).repositories.items():
                _, own_git_folder, shared_git_folder = state["where"]
                if folder and own_git_folder != shared_git_folder:
                    folders.add(folder)
        return tuple(folders)

    # What is judged against what

    def earlier(self, path: str) -> bytes | None:
        """What a path held before the agent wrote it."""
        kept = self._turn.owned.get(path)
        if kept is None:
            return self.read(path)
        if kept not in (_ABSENT, _STORED):
            return self._checkout.workspace.tree(kept, ignored=True).read(path)
        data = self._store.get("file", f"{self._turn.id} {path}")
        if data is None and kept == _STORED:
            raise MechanismFailed("journal", f"the earlier content of {path} is missing from {self._store.path}")
        return data

    def baseline(self, path: str, otherwise: bytes | None) -> bytes | None:
        """What a path is judged against if the agent owns it, where that can be read."""
        try:
            return self.earlier(path) if path in self._turn.owned else otherwise
        except OSError:
            return None

    def change(self, head: Tree, also: Iterable[str] = ()) -> Change:
        """The agent's part of a tree: the paths that it owns, and those that it is `also` about to write."""
        paths = {*self._turn.owned, *also}
        base = _Without(self, head, paths)
        return Change(base, head, sorted(path for path in paths if readable(base, path) != readable(head, path)))

    def without_reformatted(self, change: Change) -> Change:
        laid_out = self._turn.reformatted
        same = {p for p in change.paths if p in laid_out and laid_out[p] == digest_of(readable(change.head, p))}
        return change._replace(paths=[path for path in change.paths if path not in same])

    def rebase(self, path: str, data: bytes | None) -> None:
        """From now on, judge this path against this content."""
        self._turn.owned[path] = _ABSENT if data is None else _STORED
        self._turn.reformatted.pop(path, None)
        self._store.put("file", f"{self._turn.id} {path}", data)

    def accept(self, path: str, move: Move) -> None:
        """This change is not the agent's to answer for. Its other changes to the file still are."""
        self.rebase(path, carried(*move, onto=self.baseline(path, move[0])))

    # Edits

    def will_write(self, paths: Iterable[str]) -> None:
        for path in paths:
            if path not in self._turn.owned:
                self.rebase(path, readable(self, path))
            self._claim(path)
        if not self._turn.origin:
            self.snapshot()

    def wrote(self, paths: Iterable[str]) -> None:
        written = {path for path in paths if path in self._turn.owned}
        for path in written:
            self._turn.left[path] = stamp_of(f"{self.root}/{path}")
            self._claim(path)
        self._turn.judged = [path for path in self._turn.judged if path not in written]

    # Commands

    def will_run(self, call: str, named: Iterable[str], note: dict[str, Any]) -> None:
        """`named` are the paths that the command is known to write."""
        for path in named:
            self._claim(path)
        self.open_window()
        self._turn.running[call] = note

    def open_window(self) -> None:
        if not self._turn.window:
            self._turn.opened = time.time()
            self._turn.window = self.snapshot(passing=True).id

    def never_ran(self, call: str) -> None:
        turn = self._turn
        if turn.running.pop(call, None) is not None and not (turn.running or turn.background):
            turn.window = ""

    def close_window(self, call: str) -> Window | None:
        """None if nothing has changed since it opened. It opens again at once for commands that are still running."""
        turn, workspace = self._turn, self._checkout.workspace
        turn.running.pop(call, None)
        if not turn.window:
            return None
        before, opened = turn.window, turn.opened
        turn.window, turn.opened = "", time.time()
        after = self.snapshot(passing=True).id
        if turn.running or turn.background:
            turn.window = after
        if before == after:
            return None
        whole, elsewhere = workspace.change(before, after, ignored=True), self.other_checkouts(before, after)
        paths = [path for path in whole.paths if not path.startswith(elsewhere) and not self._is_theirs(path, opened)]
        ignored = frozenset(paths).difference(workspace.changed(before, after))
        return Window(before, after, opened, whole._replace(paths=paths), ignored)

    def take_on(self, window: Window, paths: Iterable[str], by_others: Mapping[str, Sequence[Move]]) -> Change:
        """These paths of the window become the agent's, less the moves that others made. Gives what is left."""
        from mulligan.detect.formatting import is_reformatted

        base, head, _ = window.change
        expected: dict[str, bytes | None] = {}
        own = []
        for path in paths:
            found, now = readable(base, path), readable(head, path)
            baseline = self.baseline(path, found)
            for move in by_others.get(path, ()):
                found, baseline = carried(*move, onto=found), carried(*move, onto=baseline)
            if path in by_others:
                expected[path], is_all_theirs = found, digest_of(found) == digest_of(now)
                if path in self._turn.owned or not is_all_theirs:
                    self.rebase(path, now if digest_of(baseline) == digest_of(now) else baseline)
                if is_all_theirs:
                    continue
            self._turn.owned.setdefault(path, window.before)
            if not is_reformatted(path, found, now):
                own.append(path)
            elif baseline == found or self._turn.reformatted.get(path) == digest_of(found):
                self._turn.reformatted[path] = digest_of(now)
        self.wrote(window.change.paths)
        return Change(MemoryTree(expected, base), head, own)

    # Between turns

    def changed_by_others(self) -> list[str]:
        turn = self._turn
        return [path for path in turn.owned if turn.left.get(path) != stamp_of(f"{self.root}/{path}")]

    def end_turn(self, carry: Iterable[str] = ()) -> None:
        """The paths to `carry` stay the agent's, and are judged against what they held before this turn."""
        ended = self._turn
        earlier = {path: self.baseline(path, None) for path in carry}
        for path in ended.owned:
            self._store.put("file", f"{ended.id} {path}", None)
        self._checkout.turn = Turn()
        for path, data in earlier.items():
            self.rebase(path, data)
        self.wrote(earlier)
        self._turn.reformatted = {path: digest for path, digest in ended.reformatted.items() if path in earlier}
        self._turn.allowed = ended.allowed if earlier else []

    def _claim(self, path: str) -> None:
        self._store.keep("claim", f"{self.root}/{path}", (self._checkout.owner, time.time()))

    def _is_theirs(self, path: str, since: float) -> bool:
        """Whether another conversation has answered for this path since then."""
        name, at = self._store.recall("claim", f"{self.root}/{path}") or (self._checkout.owner, 0.0)
        return bool(name != self._checkout.owner and at >= since)


class _Without:
    """A tree with the agent's paths as they were before."""

    def __init__(self, ledger: Ledger, tree: Tree, owned: set[str]) -> None:
        self._ledger, self._tree, self._owned = ledger, tree, owned

    def paths(self) -> Iterator[str]:
        yield from (path for path in self._tree.paths() if path not in self._owned)
        yield from (path for path in self._owned if readable(self, path) is not None)

    def read(self, path: str) -> bytes | None:
        return self._ledger.earlier(path) if path in self._owned else self._tree.read(path)
