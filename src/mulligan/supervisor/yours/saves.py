"""A log of what is written to the tree by anyone but the agent and Mulligan.

Each snapshot is compared with the one before it, less what Mulligan has written since. That is logged before any
restore goes over it, so a kill loses nothing. Nothing tells a person's save from a check's write: both are logged.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Literal, Protocol, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from mulligan.core.changes import Tree
from mulligan.core.edits import Edit, lines_of
from mulligan.core.state import State
from mulligan.workspace.manifest import Manifest, differences
from mulligan.workspace.remade import a_tool_makes_it_again
from mulligan.workspace.workspace import Workspace

T = TypeVar("T")
# Who had the tree. Under `checks` falls all the rest: waits, pauses, and the time for which the run was dead.
Holder = Literal["checks", "agent", "adviser", "hidden-checks"]
_KEY = "saves"


class Save(Struct, frozen=True, array_like=True):
    path: str
    old: str  # the ids of its contents in the store; empty for no file
    new: str
    snapshot: str  # one that holds it
    during: Holder
    attempt: int


class _Log(Struct, frozen=True):
    seen: str = ""  # the latest snapshot
    written: dict[str, str] = {}  # by Mulligan since then, unless it was cut short
    holder: Holder = "checks"
    lent: str = ""  # the snapshot from which the agent began its latest attempt
    lent_for: int = 0  # that attempt
    saves: tuple[Save, ...] = ()


class _Keeper(Protocol):
    workspace: Workspace

    @property
    def state(self) -> State: ...
    @property
    def plan_path(self) -> str: ...
    def keep(self, key: str, value: object) -> None: ...
    def recall(self, key: str, kind: type[T]) -> T | None: ...
    def snapshot(self) -> str: ...


class Saves:
    """It logs nothing where the tree is not the person's."""

    def __init__(self, run: _Keeper) -> None:
        self._run, self._workspace = run, run.workspace
        self.is_kept = run.state.spec.front_end.takes_over_the_checkout
        self._loaded: _Log | None = None
        self.named_by_the_agent: set[str] = set()  # as edits of its own, in its stream

    @property
    def all(self) -> tuple[Save, ...]:
        """The oldest first."""
        return self._log.saves

    @property
    def lent(self) -> str:
        return self._log.lent

    def by_path(self) -> dict[str, list[Save]]:
        found: dict[str, list[Save]] = {}
        for save in self.all:
            found.setdefault(save.path, []).append(save)
        return found

    def edit_of(self, save: Save) -> Edit:
        return Edit(self._workspace.content(save.old), self._workspace.content(save.new))

    def made_again(self, wanted: Iterable[Save], tree: Tree) -> dict[str, bytes | None]:
        """The files that change if each of these is made in the tree, where it is missing and collides with nothing."""
        files: dict[str, bytes | None] = {}
        for save in wanted:
            edit, version = self.edit_of(save), files.get(save.path, tree.read(save.path))
            if not edit.is_in(version) and (merged := edit.made_in(version)).is_clean:
                files[save.path] = merged.data
        return {path: data for path, data in files.items() if data != tree.read(path)}

    def see(self, snapshot: str, about_to_write: Mapping[str, str] | None = None) -> None:
        log = self._log
        if self.is_kept:
            found = self._since(log, snapshot) if log.seen else ()
            self._keep(replace(log, seen=snapshot, written=dict(about_to_write or {}), saves=(*log.saves, *found)))

    def hand_to(self, holder: Holder, now: str = "") -> None:
        """What was written up to now is the last holder's. `now` is a snapshot, if one has just been taken."""
        if not self.is_kept or holder == self._log.holder:
            return
        now, attempt = now or self._run.snapshot(), len(self._run.state.attempts)
        begins_an_attempt = holder == "agent" and attempt != self._log.lent_for
        log = replace(self._log, lent=now, lent_for=attempt) if begins_an_attempt else self._log
        self._keep(replace(log, holder=holder))

    @contextmanager
    def held_by(self, holder: Holder) -> Iterator[None]:
        """After an error it stays with that holder, until the run is taken up again."""
        self.hand_to(holder)
        yield
        self.hand_to("checks")

    def reclaim(self, since: int, is_not_the_holders: Callable[[Save], bool]) -> list[Save]:
        """Of the saves from `since` on, these count as if no adviser or hidden check had had the tree."""
        later = [replace(each, during="checks") if is_not_the_holders(each) else each for each in self.all[since:]]
        self._keep(replace(self._log, saves=(*self.all[:since], *later)))
        return [each for each in later if each.during == "checks"]

    @property
    def _log(self) -> _Log:
        if self._loaded is None:
            self._loaded = (self._run.recall(_KEY, _Log) if self.is_kept else None) or _Log()
        return self._loaded

    def _keep(self, log: _Log) -> None:
        if log != self._log:
            self._run.keep(_KEY, log)
            self._loaded = log

    def _since(self, log: _Log, snapshot: str) -> Iterator[Save]:
        if snapshot == log.seen:
            return
        before, now, lent = map(self._workspace.manifest, (log.seen, snapshot, log.lent or snapshot))
        attempt = len(self._run.state.attempts)
        for each in differences(before, now):
            path, old, new = each.path, _id_in(before, each.path), _id_in(now, each.path)
            is_known = before.knows(path, each.ignored) and now.knows(path, each.ignored)
            if new in (old, log.written.get(path)) or not is_known or self._is_nobodys(path, each.ignored):
                continue
            if path in log.written:
                old = self._nearer(new, old, log.written[path])
            if log.holder != "agent":
                yield Save(path, old, new, snapshot, log.holder, attempt)
            elif self._came_and_went(path, at_first := _id_in(lent, path), old, new):
                yield Save(path, at_first, old, log.seen, "agent", attempt)

    def _is_nobodys(self, path: str, ignored: bool) -> bool:
        return path == self._run.plan_path or a_tool_makes_it_again(str(self._workspace.root), path, ignored=ignored)

    def _nearer(self, version: str, *candidates: str) -> str:
        """A save may be made on what Mulligan wrote, or on what was there before."""
        lines = lines_of(self._workspace.content(version))
        return min(candidates, key=lambda each: len(lines ^ lines_of(self._workspace.content(each))))

    def _came_and_went(self, path: str, at_first: str, meanwhile: str, now: str) -> bool:
        """All that lasts until the agent has finished is saved as its attempt. This would be in no attempt."""
        if not meanwhile or meanwhile == at_first or path in self.named_by_the_agent:
            return False
        content = self._workspace.content
        return Edit(content(at_first), content(meanwhile)).was_discarded_by(content(now))


def _id_in(manifest: Manifest, path: str) -> str:
    entry = manifest.entry(path)
    return entry.oid if entry else ""
