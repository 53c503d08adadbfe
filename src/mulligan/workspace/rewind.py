"""Puts a repository's HEAD, branch, index and stash back. Each step compares first, so all of it can be run again."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from mulligan.core.errors import MechanismFailed
from mulligan.git import GitFailed, sealed_git
from mulligan.workspace import disk, kinds
from mulligan.workspace.gitlocks import clear_stale_locks
from mulligan.workspace.gitplan import GitPlan, branch_of, short
from mulligan.workspace.repository import EXCLUDE, Repository, saved_objects
from mulligan.workspace.store import SnapshotStore

_REASON = ("-m", "mulligan: restore")


class Rewind:
    def __init__(self, store: SnapshotStore, plan: GitPlan) -> None:
        self._store, self._plan = store, plan
        self._now, (self._then, self._spares) = plan.now.state, plan.then
        self._set_aside = f"{store.folder}/set-aside"

    def prepare(self) -> list[str]:
        """Whatever can fail before a file is changed. Returns notes."""
        plan = self._plan
        if not (plan.applies and plan.differs()):
            return []
        for oid in saved_objects(plan.then):
            self._store.objects.check(oid)
        return clear_stale_locks(plan.repository, [*plan.refs, "refs/stash"], self._set_aside)

    def write(self) -> None:
        plan, repository = self._plan, self._plan.repository
        if plan.applies and plan.gone:
            self._rebuild(whole=not plan.linked)
        elif plan.applies and plan.differs():
            self._put_back(repository)
        pointer, saved = f"{repository.top}/.git", self._spares["pointer"]  # of a submodule or a linked worktree
        if saved and not os.path.lexists(pointer) and os.path.isdir(repository.private) and plan.is_inside(pointer):
            disk.write_whole(pointer, self._store.objects.read(saved), 0o644)

    def verify(self, after: dict[str, Any]) -> None:
        plan, wanted = self._plan, {**self._then, "stash": self._plan.stash}
        shared = () if plan.gone and plan.linked else ("commit", "stash")
        for part in ("head", "index", *shared) if plan.applies else ():
            if after.get(part) != wanted[part]:
                problem = f"git's {part} was put back, yet reads differently"
                raise MechanismFailed("restore", f"{problem}; stop whatever is using the repository", phantom=True)

    def needs_mending(self) -> bool:
        """Also if its objects were deleted, or another repository was started in its place."""
        plan, commit = self._plan, self._then["commit"]
        if plan.damaged or plan.gone or not plan.applies or not commit:
            return plan.damaged
        return b"missing" in plan.repository.git("cat-file", "--batch-check", stdin=f"{commit}\n".encode())

    def mend(self) -> None:
        """Make the repository readable, and move no ref."""
        if self._plan.gone:
            self._rebuild(whole=False)
        else:
            self._mend(self._plan.repository)

    def add_stashes(self, ids: Collection[str]) -> None:
        """Put these of the snapshot's stashes on top of the present ones, even if `git gc` has been by."""
        missing = set(ids).difference(oid for oid, _, _ in self._now["stash"])
        if missing:
            self._give_back_objects(self._plan.repository)
            _push_stashes(self._plan.repository, [entry for entry in self._then["stash"] if entry[0] in missing])

    def _mend(self, repository: Repository) -> None:
        """Bring back the objects, the config, the hooks and what git needs to see a repository at all."""
        self._give_back_objects(repository)
        os.makedirs(f"{repository.common}/refs/heads", exist_ok=True)
        for name, (oid, mode) in self._spares["files"].items():
            path, data = repository.path(name), self._store.objects.read(oid)
            if not os.path.lexists(path):
                disk.write_whole(path, data, mode)
            elif name == "config" and _is_dispensable(disk.read_or_empty(path), data):
                disk.set_aside(path, self._set_aside)
                disk.write_whole(path, data, mode)
        try:
            repository.git("rev-parse", "--git-dir")
        except GitFailed:
            disk.write_whole(f"{repository.private}/HEAD", os.fsencode(self._then["head"] + "\n"), 0o644)

    def _give_back_objects(self, repository: Repository) -> None:
        self._store.mirror.give_back(self._store.objects.read(self._spares["objects"]), f"{repository.common}/objects")

    def _rebuild(self, *, whole: bool) -> None:
        """Beside its place and then renamed, so that a kill leaves no half of a repository."""
        repository = self._plan.repository
        folder = f"{os.path.dirname(repository.private)}/{kinds.STAGING}"
        shutil.rmtree(folder, ignore_errors=True)
        os.makedirs(folder)
        staged = Repository(repository.top, folder, repository.common if self._plan.linked else folder)
        self._mend(staged)
        if whole:
            self._put_back(staged)
        else:
            self._write_index(staged)
        os.rename(folder, repository.private)

    def _put_back(self, repository: Repository) -> None:
        now, then = self._now, self._then
        self._give_back_objects(repository)
        self._write_files(repository)
        if self._plan.refs:
            self._write_upstreams(repository)
            lines = [f"update {name} {oid}\n" if oid else f"delete {name}\n" for name, oid in self._plan.refs.items()]
            repository.git("update-ref", *_REASON, "--stdin", stdin=os.fsencode("".join(lines)))
        if now["head"] != then["head"] and branch_of(then):
            repository.git("symbolic-ref", *_REASON, "HEAD", branch_of(then))
        elif now["head"] != then["head"]:
            repository.git("update-ref", *_REASON, "--no-deref", "HEAD", then["head"])
        if now["index"] != then["index"]:
            self._write_index(repository)
        if now["stash"] != self._plan.stash:
            self._write_stash(repository)

    def _write_files(self, repository: Repository) -> None:
        for name in self._now["files"].keys() - self._then["files"].keys():
            disk.remove(repository.path(name))
            if "/" in name and name != EXCLUDE:
                with suppress(OSError):  # git takes an empty rebase-merge folder for a rebase
                    os.removedirs(os.path.dirname(repository.path(name)))
        for name, (oid, mode) in {**self._then["files"], **self._spares["index_parts"]}.items():
            if self._now["files"].get(name) != [oid, mode]:
                disk.write_whole(repository.path(name), self._store.objects.read(oid), mode)

    def _write_upstreams(self, repository: Repository) -> None:
        """Deleting a branch also deleted its section of the config."""
        sections = {os.fsencode(f"branch.{short(name)}") for name in self._plan.revived}
        if sections and self._now["head"] and "config" in self._spares["files"]:
            saved = self._store.objects.read(self._spares["files"]["config"][0])
            for setting in repository.git("config", "--file=-", "--list", "-z", stdin=saved).split(b"\0"):
                key, _, value = setting.partition(b"\n")
                if key.rpartition(b".")[0] in sections:
                    repository.git("config", "--local", "--replace-all", os.fsdecode(key), os.fsdecode(value))

    def _write_index(self, repository: Repository) -> None:
        path, lock = f"{repository.private}/index", f"{repository.private}/index.lock"
        saved, when = self._spares["index"], self._spares["index_time"]
        with open(lock, "xb") as file:  # as git does it
            try:
                if saved:
                    self._store.objects.copy(saved, file.write)
                    file.flush()
                    # Git doubts the entries that are as new as the index, and must go on doubting them.
                    os.utime(lock, ns=(when, when))
            except BaseException:
                disk.remove(lock)
                raise
        os.replace(lock, path)
        if not saved:
            disk.remove(path)

    def _write_stash(self, repository: Repository) -> None:
        present, wanted = self._now["stash"], self._plan.stash
        if present != wanted[: len(present)] or self._plan.damaged:
            repository.git("update-ref", "-d", "refs/stash")
            present = []
        _push_stashes(repository, wanted[len(present) :])


def _push_stashes(repository: Repository, entries: list[list[str]]) -> None:
    for oid, when, message in entries:
        reason = ("-m", message) if message else ()
        date = {"GIT_COMMITTER_DATE": f"@{when} +0000"}
        repository.git("update-ref", "--create-reflog", *reason, "refs/stash", oid, env=date)


def _is_dispensable(config: bytes, saved: bytes) -> bool:
    """Whether it says nothing that the saved one does not, as after a fresh `git init`, or cannot be read at all."""
    if set(config.splitlines()) <= set(saved.splitlines()):
        return config != saved
    try:
        sealed_git(os.devnull).run("config", "--file=-", "--list", stdin=config)
    except GitFailed:
        return True
    return False
