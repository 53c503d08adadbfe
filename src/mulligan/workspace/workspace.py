"""A project folder, its snapshots and their restores: the way in to this package.

Hooks import this after tool calls, so whatever a snapshot does not need is imported on use.
"""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha1
from pathlib import Path
from typing import TYPE_CHECKING

from mulligan.core.changes import Change, Tree
from mulligan.core.encoding import decode_verbatim
from mulligan.core.errors import EnvironmentBlocked, MechanismFailed, UsageError
from mulligan.workspace import disk, kinds
from mulligan.workspace.limits import Limits
from mulligan.workspace.manifest import SYMLINK, Manifest, SavedTree, changed_paths
from mulligan.workspace.store import WRITING, Restored, Snapshot, SnapshotStore, Witness, make_private

if TYPE_CHECKING:
    from mulligan.core.policy.store import Store

__all__ = ["Restored", "Snapshot", "Workspace"]


class Workspace:
    def __init__(self, root: Path, home: Path, limits: "Store | None" = None, *, checked: bool = True) -> None:
        """Without `checked` the folder need not exist, which is enough to read its snapshots."""
        self.root, home = Path(os.path.realpath(root)), Path(os.path.realpath(home))
        label = re.sub(r"[^A-Za-z0-9_]+", "-", self.root.name)[:40].strip("-")
        self.folder = home / "workspaces" / f"{label}-{sha1(os.fsencode(self.root)).hexdigest()[:16]}"
        chosen = Limits._make(getattr(limits, name) for name in Limits._fields) if limits else Limits()
        self._store = SnapshotStore(str(self.root), f"{self.folder}/snapshots", chosen)
        self._last: tuple[str, str | None] = ("edits", None)  # the owner of the latest snapshot, and its first
        if not checked:
            return
        _check_places(self.root, home)
        with self._state_folder():
            if not (self.folder / "root").exists():
                disk.write_whole(f"{self.folder}/root", os.fsencode(self.root))

    @contextmanager
    def lock(self) -> Iterator[None]:
        """The run lock. It dies with its process, so it is never stale."""
        with ExitStack() as stack:
            with self._state_folder():
                try:  # with patience enough to outlast a look by `in_use`
                    stack.enter_context(disk.locked(f"{self.folder}/run.lock", patience=0.3))
                except BlockingIOError:
                    cure = "wait for it, end it with `mulligan stop`, or use another worktree"
                    raise UsageError(f"another run is working in {self.root}; {cure}") from None
            yield

    def in_use(self) -> bool:
        try:
            with disk.locked(f"{self.folder}/run.lock", shared=True, patience=0):
                return False
        except OSError as error:
            return isinstance(error, BlockingIOError)

    def snapshot(self, owner: str, first: str | None = None) -> Snapshot:
        """`owner` keeps it from being pruned. `first` is that owner's first snapshot, whose ignore rules apply."""
        with self._store.opened("snapshot"):
            self._clear_up_after_a_kill()
            snapshot = self._store.take(owner, first)
        self._last = owner, first or snapshot.id
        return snapshot

    def changed(self, a: str, b: str, *, ignored: bool = False) -> list[str]:
        return list(self.change(a, b, ignored=ignored).paths)

    def change(self, a: str, b: str, *, ignored: bool = False, stand_ins: bool = False) -> Change:
        """With `stand_ins`, a file that was not saved reads as a few binary bytes that change when it does."""
        with self._store.failures("snapshot"):
            old, new = self.manifest(a), self.manifest(b)
            base, head = (SavedTree(side, ignored, stand_ins) for side in (old, new))
            return Change(base, head, changed_paths(old, new, ignored))

    def tree(self, id: str, *, ignored: bool = False) -> Tree:
        with self._store.failures("snapshot"):
            return SavedTree(self.manifest(id), ignored)

    def patch(self, a: str, b: str, paths: Collection[str] | None = None, folder: str = ".") -> bytes:
        """For `git apply`, of these files or of all, as if they lay in `folder`. It never holds an ignored file."""
        from mulligan.workspace.patch import patch

        with self._store.opened("snapshot"):
            return patch(
                self._store.objects, self.manifest(a), self.manifest(b), paths, "" if folder == "." else f"{folder}/"
            )

    def content(self, oid: str) -> bytes | None:
        """Of a saved file, by the id that a manifest gives it. None for an empty id."""
        with self._store.failures("snapshot"):
            return self._store.objects.read(oid) if oid else None

    def dotenv_files(self, id: str) -> dict[str, str]:
        """The text of each file like `.env`, at the root or ignored, so that its values can be redacted."""
        with self._store.failures("snapshot"):
            manifest = self.manifest(id)
            paths = [folder + name for folder, note in manifest.notes.items() for name in note.get("ignored", ())]
            found = {}
            for path in sorted({*paths, *manifest.listing("")[0]}):
                if (
                    kinds.is_dotenv(os.path.basename(path))
                    and (entry := manifest.entry(path))
                    and entry.mode != SYMLINK
                ):
                    found[path] = decode_verbatim(self._store.objects.read(entry.oid))
            return found

    def restore(
        self,
        target: str,
        *,
        owner: str,
        first: str | None,
        paths: Collection[str] | None = None,
        dry_run: bool = False,
        witness: Witness | None = None,
    ) -> Restored:
        """With `paths`, only those files and folders. Without, also HEAD, the branch, the index and the stash."""
        from mulligan.workspace.restore import restore

        self._last = owner, first or target
        with self._store.opened("restore"):
            if not dry_run:
                self.root.mkdir(exist_ok=True)
                self._clear_up_after_a_kill()
            return restore(self._store, target, owner, first or target, paths, dry_run, witness)

    def revive(self, target: str, *, owner: str, stashes: Collection[str]) -> list[str]:
        """Bring back the repository if it was deleted, or else these stashes, and touch no file. Returns notes."""
        from mulligan.workspace.restore import revive

        with self._store.opened("restore"):
            return revive(self._store, target, owner, stashes)

    def apply(self, edits: Mapping[str, bytes | None], witness: Witness | None = None) -> None:
        """Write files, or with None delete them. What was there is saved under the owner of the latest snapshot."""
        from mulligan.workspace.restore import apply

        with self._store.opened("restore"):
            self._clear_up_after_a_kill()
            apply(self._store, edits, *self._last, witness)

    def manual_recovery(self, id: str) -> str:
        """Shell commands that copy a snapshot's files into a new folder. They need only git."""
        from shlex import quote

        copy = f"{self.root}-recovered-{id[:8]}"
        git = f"GIT_INDEX_FILE={quote(copy + '.index')} git --git-dir={quote(self._store.objects.folder)}"
        unpack = f"{git} --work-tree={quote(copy)} read-tree --reset -u {quote(id + ':files')}"
        return f"mkdir -m 700 {quote(copy)} &&\n{unpack} &&\nrm -f {quote(copy + '.index')}"

    def probe(self) -> None:
        """Raises unless snapshots and restores work. It does not touch the workspace."""
        from mulligan.workspace import health

        with self._store.opened("snapshot"):
            health.round_trip(self._store)
            health.check_store(self._store)

    def holds(self, id: str) -> bool:
        """Whether all of that snapshot is in the store."""
        from mulligan.workspace import health

        with suppress(MechanismFailed, UsageError), self._store.failures("snapshot"):
            return health.is_whole(self._store, [self.manifest(id).id])
        return False

    def prune(self, keep: Collection[str]) -> None:
        """Apply the quota and the retention, but to nothing that the owners in `keep` have saved."""
        from mulligan.workspace import retention

        with self._store.opened("snapshot", alone=True):
            retention.prune(self._store, keep)
        for name in disk.names_in(str(self.folder.parent)):
            root = os.fsdecode(disk.read_or_empty(f"{self.folder.parent}/{name}/root"))
            if root and not os.path.exists(root):
                retention.prune_orphan(
                    SnapshotStore(root, f"{self.folder.parent}/{name}/snapshots", self._store.limits), keep
                )

    def keep_only(self, owner: str, snapshots: Collection[str]) -> None:
        """From now on the owner holds these snapshots, whoever took them, and no others."""
        from mulligan.workspace import retention

        with self._store.opened("snapshot"):
            retention.keep_only(self._store, owner, snapshots)

    def take_growth(self) -> int:
        """At most how many bytes of changes this object has saved since it was last asked."""
        grown, self._store.grown = self._store.grown, 0
        return grown

    def size(self) -> int:
        from mulligan.workspace import retention

        return retention.size(self._store.folder)

    def manifest(self, id: str) -> Manifest:
        return Manifest(self._store.objects, id)

    def _clear_up_after_a_kill(self) -> None:
        if os.path.exists(f"{self._store.folder}/{WRITING}"):
            from mulligan.workspace.stranded import clear_up

            clear_up(self._store)

    @contextmanager
    def _state_folder(self) -> Iterator[None]:
        try:
            make_private(str(self.folder))
            yield
        except OSError as error:
            cure = "make it writable, or set MULLIGAN_HOME to a folder that is"
            raise EnvironmentBlocked(
                f"cannot write to the state folder {self.folder}: {error.strerror}; {cure}"
            ) from None


def _check_places(root: Path, home: Path) -> None:
    if not os.path.isdir(root):
        problem = "is not a folder" if os.path.exists(root) else "does not exist"
        raise UsageError(f"{root} {problem}; name the project's folder")
    if not os.access(root, os.R_OK | os.X_OK):
        raise UsageError(f"{root} cannot be read; check its permissions")
    user = Path(os.path.realpath(os.path.expanduser("~")))
    if root == root.parent or user.is_relative_to(root):
        what = "your home folder" if root == user else "a folder above your home folder"
        raise UsageError(f"{root} is {what}, which is too much to snapshot; go to the project's folder")
    if home.is_relative_to(root):
        raise UsageError(f"the state folder {home} is inside the workspace; set MULLIGAN_HOME to a folder outside it")
