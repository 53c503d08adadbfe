"""Finds the user's git repositories and records their state. Nothing here writes to one."""

import json
import os
import re
import time
from contextlib import suppress
from hashlib import sha1
from itertools import groupby
from typing import Any, NamedTuple

from mulligan.git import GitFailed, git_folders, sealed_git
from mulligan.workspace import disk
from mulligan.workspace.mirror import Mirror
from mulligan.workspace.objects import Objects

# A merge, rebase or cherry-pick under way. These belong with HEAD and the index, and go back with them.
OPERATIONS = (
    *("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_AUTOSTASH", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD"),
    *("REBASE_HEAD", "rebase-merge", "rebase-apply", "sequencer", "info/sparse-checkout"),
)
# What else it takes to rebuild a repository that was deleted.
_PRIVATE_FIXTURES = ("commondir", "gitdir", "config.worktree")
_COMMON_FIXTURES = ("config", "shallow", "objects/info/alternates", "hooks")
EXCLUDE = "info/exclude"


class Repository(NamedTuple):
    top: str
    private: str  # where its HEAD and index are
    common: str  # where its objects and refs are: another folder only for a linked worktree

    def git(self, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> bytes:
        return sealed_git(self.private).run(*args, stdin=stdin, env=env)

    def path(self, name: str) -> str:
        shared = name in (EXCLUDE, *_COMMON_FIXTURES) or name.startswith("hooks/")
        return f"{self.common if shared else self.private}/{name}"


class GitState(NamedTuple):
    """`state` is part of a snapshot's id. `spares` is not, since a fetch or a mere `git status` changes it."""

    state: dict[str, Any]
    spares: dict[str, Any]


def repository_at(top: str) -> Repository | None:
    folders = git_folders(top)
    return Repository(top, *folders) if folders and os.path.lexists(f"{folders[0]}/HEAD") else None


def repository_above(folder: str) -> Repository | None:
    while folder != "/":
        if found := repository_at(folder):
            return found
        folder = os.path.dirname(folder)
    return None


def saved_objects(record: GitState) -> set[str]:
    """The objects of the store that a record names."""
    files = {**record.state["files"], **record.spares["files"], **record.spares["index_parts"]}
    named = {record.spares[name] for name in ("index", "tracked", "objects", "pointer")}
    return {oid for oid, _ in files.values()} | named - {""}


class Recorder:
    """Asks git only about a repository whose files have new stamps."""

    def __init__(self, objects: Objects, mirror: Mirror, known: dict[str, tuple[bytes, bytes, str]]) -> None:
        self._objects, self._mirror, self._known = objects, mirror, known
        self._records: dict[Repository, GitState] = {}
        self._tracked: dict[Repository, list[bytes]] = {}
        self.seen: dict[str, tuple[bytes, bytes, str]] = {}  # the stamps of the index and of the rest, and the record

    def record(self, repository: Repository) -> GitState:
        if repository not in self._records:
            self._records[repository] = self._record(repository)
        return self._records[repository]

    def tracked(self, repository: Repository) -> list[bytes]:
        """Sorted."""
        if repository not in self._tracked:
            oid = self.record(repository).spares["tracked"]
            self._tracked[repository] = self._objects.read(oid).split(b"\0")[:-1]
        return self._tracked[repository]

    def _record(self, repository: Repository) -> GitState:
        now = time.time_ns()
        index_stamp, other_stamp = _stamps([f"{repository.private}/index"], now), _stamps(_watched(repository), now)
        old_index, old_other, stored = self._known.get(repr(repository), (b"", b"", "[{}, {}]"))
        state, spares = json.loads(stored)
        before = dict(state)
        refs_changed = not other_stamp or other_stamp != old_other
        if refs_changed:
            self._read_refs(repository, state, spares)
            self._read_files(repository, state, spares)
        if not index_stamp or index_stamp != old_index or state["head"] != before.get("head"):
            self._read_index(repository, state, spares)
        if refs_changed or state != before:
            spares["objects"] = self._objects.put(self._mirror.keep(f"{repository.common}/objects"))
        self.seen[repr(repository)] = index_stamp, other_stamp, json.dumps([state, spares])
        return GitState(state, spares)

    def _read_refs(self, repository: Repository, state: dict[str, Any], spares: dict[str, Any]) -> None:
        """An agent may have left the repository in any state, and the files must be saved all the same."""
        head = os.fsdecode(disk.read_or_empty(f"{repository.private}/HEAD")).strip()
        refs: dict[str, str] = {}
        stash: list[list[str]] = []
        try:
            if os.path.isdir(f"{repository.common}/reftable"):
                head = _ask_head(repository)
            for line in repository.git("for-each-ref", "--format=%(refname) %(objectname) %(symref)").splitlines():
                name, oid, symbolic = os.fsdecode(line).split(" ")
                refs |= {} if symbolic else {name: oid}
            if refs.pop("refs/stash", None):
                stash = _ask_stash(repository)
        except GitFailed:
            head = ""
        branch = head.removeprefix("ref: ") if head.startswith("ref: ") else ""
        state.update(where=list(repository), head=head, commit=refs.get(branch, "") if branch else head, stash=stash)
        spares["refs"] = refs

    def _read_files(self, repository: Repository, state: dict[str, Any], spares: dict[str, Any]) -> None:
        state["files"] = self._save(repository, [*OPERATIONS, EXCLUDE])
        spares["files"] = self._save(repository, [*_PRIVATE_FIXTURES, *_COMMON_FIXTURES])
        pointer = disk.read_or_empty(f"{repository.top}/.git")
        spares["pointer"] = self._objects.put(pointer) if pointer else ""

    def _read_index(self, repository: Repository, state: dict[str, Any], spares: dict[str, Any]) -> None:
        path = f"{repository.private}/index"
        data, listing, modified = disk.read_or_empty(path), b"", 0
        try:
            if data:
                modified = os.stat(path).st_mtime_ns
                listing = repository.git(f"--work-tree={repository.private}", "ls-files", "-z", "--stage", "-v")
            # What is staged, without the cached file times that `git status` rewrites.
            digest = sha1(listing).hexdigest() if listing else ""
        except (GitFailed, FileNotFoundError):
            digest = f"unreadable {sha1(data).hexdigest()}"
        if digest != state.get("index"):
            state["index"] = digest
            tracked = b"".join(re.findall(rb"\t([^\0]*\0)", listing))
            shared = [name for name in disk.names_in(repository.private) if name.startswith("sharedindex.")]
            spares.update(index=self._objects.put(data) if data else "", tracked=self._objects.put(tracked))
            spares.update(index_time=modified, index_parts=self._save(repository, shared))

    def _save(self, repository: Repository, names: list[str]) -> dict[str, list[Any]]:
        saved = {}
        for name in names:
            inner = [f"{name}/{each}" for each in disk.files_under(repository.path(name))]
            for each in inner or [name]:
                path = repository.path(each)
                if os.path.isfile(path) and not each.endswith(".sample"):
                    saved[each] = [self._objects.put(disk.read_or_empty(path)), os.stat(path).st_mode & 0o777]
        return saved


def _ask_stash(repository: Repository) -> list[list[str]]:
    """The id, time and message of each, oldest first. Git cannot store the same commit twice running."""
    log = repository.git("log", "-g", "-z", "--no-show-signature", "--format=%H %ct %gs", "refs/stash", "--")
    entries = [os.fsdecode(entry).split(" ", 2) for entry in reversed(log.split(b"\0")[:-1])]
    return [next(same) for _, same in groupby(entries, key=lambda entry: entry[0])]


def _ask_head(repository: Repository) -> str:
    try:
        return "ref: " + os.fsdecode(repository.git("symbolic-ref", "-q", "HEAD")).strip()
    except GitFailed:
        return repository.git("rev-parse", "--verify", "HEAD").decode().strip()


def _watched(repository: Repository) -> list[str]:
    """Git replaces a ref by renaming, so the stamp of a folder of refs speaks for all in it."""
    paths = [repository.path(name) for name in ("HEAD", "reftable", *OPERATIONS, EXCLUDE, *_COMMON_FIXTURES)]
    paths += [f"{repository.common}/{name}" for name in ("packed-refs", "reftable", "logs/refs/stash", "objects/pack")]
    hooks = repository.path("hooks")
    paths += [f"{hooks}/{name}" for name in disk.names_in(hooks) if not name.endswith(".sample")]
    if (head := disk.read_or_empty(f"{repository.private}/HEAD").strip()).startswith(b"ref: ") and b"\0" not in head:
        paths.append(f"{repository.common}/{os.fsdecode(head[5:])}")
    return paths + [folder for folder, _, _ in os.walk(f"{repository.common}/refs")]


def _stamps(paths: list[str], now: int) -> bytes:
    """Empty if one changed too lately to be trusted."""
    digest = sha1()
    for path in paths:
        with suppress(OSError):
            status = os.lstat(path)
            if not disk.settled(status.st_ctime_ns, now):
                return b""
            digest.update(os.fsencode(path) + disk.stamp(status))
    return digest.digest()
