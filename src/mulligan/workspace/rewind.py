"""Puts a repository's HEAD, branch, index and stash back. Each step compares first, so all of it can be run again."""

import os
import re
import shlex
import shutil
from contextlib import suppress
from typing import Any

from mulligan.core.errors import MechanismFailed
from mulligan.core.text import one_line
from mulligan.workspace import disk, git, kinds
from mulligan.workspace.gitlocks import clear_stale_locks
from mulligan.workspace.repository import EXCLUDE, Record, Repository
from mulligan.workspace.shelf import Shelf

_REASON = "mulligan: restore"


class Rewind:
    """`now` is None if the repository is gone. A nested repository that still exists is never written to."""

    def __init__(self, shelf: Shelf, folder: str, now: Record | None, then: Record) -> None:
        self._shelf, self._folder, self._then = shelf, folder, then
        self._repository = repository = Repository(*then.state["where"])
        self._gone = not os.path.lexists(repository.private)
        blank: dict[str, Any] = {"head": "", "commit": "", "index": None, "stash": [], "files": {}}
        self._now = now if now and now.state["where"] == then.state["where"] else Record(blank, {"refs": {}})
        # Other worktrees, or other folders of the same one, may be making branches and stashes of their own.
        self._shared = bool(disk.names_in(f"{repository.common}/worktrees")) or repository.top != self._top()
        self._wanted = bool(then.state["head"]) and (self._can_rebuild() if self._gone else not folder)
        self._stash = self._wanted_stash()
        self._refs = self._wanted_refs()

    def notes(self) -> list[str]:
        now, then = self._now.state, self._then.state
        place = f"The repository in {one_line(self._folder)}" if self._folder else "The repository"
        if self._gone:
            outcome = "was rebuilt, without its reflogs" if self._wanted else "could not be rebuilt"
            return [f"{place} had been deleted, and {outcome}."]
        if not self._wanted:
            return self._nested_notes() if self._folder and now != then else []
        notes = []
        if not now["head"]:
            notes.append("The repository was damaged, and was mended from the snapshot.")
        elif now["head"] != then["head"]:
            notes.append(f"HEAD had moved to {_place(now)}, and is back at {_place(then)}.")
        branch = _branch(then)
        lost = [self._now.spares["refs"].get(branch, "") if branch else "", "" if _branch(now) else now["commit"]]
        for commit in filter(None, lost):
            if commit != then["commit"]:
                moved = f"{_short(branch)} was at" if commit == lost[0] else "HEAD was detached at"
                back = f"is back at {then['commit'][:12]}" if then["commit"] else "has no commits again"
                command = f"git branch mulligan-{commit[:8]} {commit}"
                notes.append(f"{moved} {commit[:12]}, and {back}. To get those commits: `{command}`")
        if revived := [_short(name) for name in self._refs if name not in self._now.spares["refs"]]:
            notes.append(f"Deleted, and brought back: {one_line(', '.join(revived))}.")
        for oid, _, message in now["stash"]:
            if oid not in [entry[0] for entry in self._stash]:
                notes.append(f"A new stash ({one_line(message, 60)}) was dropped. To get it: `git stash apply {oid}`")
        for name, oid in self._then.spares["refs"].items():
            at = self._now.spares["refs"].get(name, oid)
            if at != oid and name != branch and name.startswith("refs/heads/") and not self._shared:
                command = f"git branch -f {shlex.quote(_short(name))} {oid}"
                notes.append(f"{_short(name)} has moved to {at[:12]} and was left there. To put it back: `{command}`")
        return notes

    def prepare(self) -> list[str]:
        """Whatever can fail before a file is changed."""
        if not self._has_work():
            return []
        for oid in (self._then.spares["index"], self._then.spares["objects"]):
            if oid:
                self._shelf.objects.check(oid)
        return clear_stale_locks(self._repository, [*self._refs, "refs/stash"], f"{self._shelf.folder}/set-aside")

    def write(self) -> None:
        repository = self._repository
        if self._gone and self._wanted:
            self._rebuild()
        elif self._has_work():
            self._put_back(repository, mend=not self._now.state["head"] or self._lacks_history())
        pointer = f"{repository.top}/.git"
        saved = self._then.spares["pointer"]  # that of a submodule or a linked worktree
        if saved and not os.path.lexists(pointer) and os.path.isdir(repository.private) and self._is_inside(pointer):
            disk.write_whole(pointer, self._shelf.objects.read(saved), 0o644)

    def verify(self, after: dict[str, Any] | None) -> None:
        for part in ("head", "commit", "index", "stash") if self._wanted else ():
            wanted = self._stash if part == "stash" else self._then.state[part]
            if (after or {}).get(part) != wanted:
                problem = f"git's {part} was put back, yet reads differently"
                raise MechanismFailed("restore", f"{problem}; stop whatever is using the repository", phantom=True)

    def _top(self) -> str:
        return f"{self._shelf.root}/{self._folder}"[:-1]

    def _is_inside(self, path: str) -> bool:
        """And not by way of a link."""
        folder = os.path.dirname(path)
        return path.startswith(f"{self._shelf.root}/") and os.path.realpath(folder) == folder

    def _can_rebuild(self) -> bool:
        repository = self._repository
        if repository.private != repository.common:
            return os.path.isdir(repository.common)
        return self._is_inside(repository.private) or (not self._folder and self._top().startswith(repository.top))

    def _has_work(self) -> bool:
        now, then = self._now.state, self._then.state
        differs = any(now[part] != then[part] for part in ("head", "commit", "index", "files"))
        return self._wanted and (differs or bool(self._refs) or now["stash"] != self._stash)

    def _wanted_stash(self) -> list[list[str]]:
        now, then = self._now.state, self._then.state
        if not self._shared or not now["head"]:
            return list(then["stash"])
        ours = {_short(_branch(state)) or "(no branch)" for state in (now, then)}
        added = [entry for entry in now["stash"] if entry not in then["stash"]]
        return [*then["stash"], *(entry for entry in added if _stashed_on(entry[2]) not in ours)]

    def _wanted_refs(self) -> dict[str, str]:
        """The branch goes back, and deleted refs return. An empty value deletes."""
        current, then = self._now.spares["refs"], self._then
        refs = {}
        if self._repository.private == self._repository.common:
            anew = not current.keys() & then.spares["refs"].keys()
            kept = ("refs/",) if anew else ("refs/heads/", "refs/tags/")
            refs = {name: oid for name, oid in then.spares["refs"].items() if name.startswith(kept)}
            # A name is not free while it is the folder of another ref, or has another for a folder.
            taken = {"/".join(name.split("/")[:end]) for name in current for end in range(3, name.count("/") + 2)}
            refs = {
                name: oid for name, oid in refs.items() if name not in taken and name.rpartition("/")[0] not in current
            }
        if (branch := _branch(then.state)) and current.get(branch, "") != then.state["commit"]:
            refs[branch] = then.state["commit"]
        return refs

    def _nested_notes(self) -> list[str]:
        now, then = self._now.state, self._then.state
        there = f"git -C {shlex.quote(self._folder)}"
        lead = f"{one_line(self._folder)} is a repository of its own, so only its files were put back."
        notes = []
        if now["commit"] != then["commit"] and then["commit"]:
            notes.append(f"{lead} Its HEAD has moved. To put that back: `{there} reset {then['commit']}`")
        for oid, _, _ in (entry for entry in then["stash"] if entry not in now["stash"]):
            notes.append(f"{lead} One of its stashes is gone. To get it: `{there} stash store {oid}`")
        return notes

    def _lacks_history(self) -> bool:
        """Whether this is some other repository, started afresh in the same place."""
        commit = self._then.state["commit"]
        answer = self._repository.git("cat-file", "--batch-check", stdin=f"{commit}\n".encode()) if commit else b""
        return b"missing" in answer and not self._shared

    def _rebuild(self) -> None:
        """Beside its place and then renamed, so that a kill leaves no half of a repository."""
        repository = self._repository
        staged = f"{os.path.dirname(repository.private)}/{kinds.STAGING}"
        shutil.rmtree(staged, ignore_errors=True)
        os.makedirs(staged)
        linked = repository.private != repository.common
        self._put_back(Repository(repository.top, staged, repository.common if linked else staged), mend=True)
        os.rename(staged, repository.private)

    def _put_back(self, repository: Repository, *, mend: bool) -> None:
        now, (then, spares) = self._now.state, self._then
        self._shelf.mirror.give_back(self._shelf.objects.read(spares["objects"]), f"{repository.common}/objects")
        if mend:
            self._mend(repository)
        for name in now["files"].keys() - then["files"].keys():
            disk.remove(repository.path(name))
            if "/" in name and name != EXCLUDE:
                with suppress(OSError):  # git takes an empty rebase-merge folder for a rebase
                    os.removedirs(os.path.dirname(repository.path(name)))
        for name, (oid, mode) in {**then["files"], **spares["index_parts"]}.items():
            if now["files"].get(name) != [oid, mode]:
                disk.write_whole(repository.path(name), self._shelf.objects.read(oid), mode)
        if self._refs:
            lines = [f"update {name} {oid}\n" if oid else f"delete {name}\n" for name, oid in self._refs.items()]
            repository.git("update-ref", "-m", _REASON, "--create-reflog", "--stdin", stdin=os.fsencode("".join(lines)))
        if now["head"] != then["head"] and (branch := _branch(then)):
            repository.git("symbolic-ref", "-m", _REASON, "HEAD", branch)
        elif now["head"] != then["head"]:
            repository.git("update-ref", "-m", _REASON, "--no-deref", "HEAD", then["head"])
        if now["index"] != then["index"]:
            self._write_index(repository)
        if now["stash"] != self._stash:
            self._write_stash(repository)

    def _mend(self, repository: Repository) -> None:
        """Bring back the config, the hooks and what git needs to see a repository at all."""
        os.makedirs(f"{repository.common}/refs/heads", exist_ok=True)
        for name, (oid, mode) in self._then.spares["files"].items():
            path, data = repository.path(name), self._shelf.objects.read(oid)
            if os.path.lexists(path) and (disk.read_or_empty(path) == data or repository.private != repository.common):
                continue
            if os.path.lexists(path):
                disk.set_aside(path, f"{self._shelf.folder}/set-aside")
            disk.write_whole(path, data, mode)
        try:
            repository.git("rev-parse", "--git-dir")
        except git.GitError:
            disk.write_whole(f"{repository.private}/HEAD", os.fsencode(self._then.state["head"] + "\n"), 0o644)

    def _write_index(self, repository: Repository) -> None:
        path, spares = f"{repository.private}/index", self._then.spares
        with open(f"{path}.lock", "xb") as file:  # as git does it
            try:
                if spares["index"]:
                    self._shelf.objects.copy(spares["index"], file.write)
                    file.flush()
                    # Git doubts the entries that are as new as the index, and must go on doubting them.
                    os.utime(file.fileno(), ns=(spares["index_time"], spares["index_time"]))
                    os.replace(file.name, path)
                    return
                disk.remove(path)
            except BaseException:
                disk.remove(file.name)
                raise
        disk.remove(file.name)

    def _write_stash(self, repository: Repository) -> None:
        present = self._now.state["stash"]
        if present != self._stash[: len(present)] or not self._now.state["head"]:
            repository.git("update-ref", "-d", "refs/stash")
            present = []
        for oid, when, message in self._stash[len(present) :]:
            reason = ("-m", message) if message else ()
            date = {"GIT_COMMITTER_DATE": f"@{when} +0000"}
            repository.git("update-ref", "--create-reflog", *reason, "refs/stash", oid, env=date)


def _branch(state: dict[str, Any]) -> str:
    return str(state["head"].removeprefix("ref: ")) if state["head"].startswith("ref: ") else ""


def _short(ref: str) -> str:
    return ref.removeprefix("refs/heads/").removeprefix("refs/")


def _place(state: dict[str, Any]) -> str:
    return _short(_branch(state)) or str(state["commit"][:12])


def _stashed_on(message: str) -> str:
    found = re.match(r"(?:WIP on|On) ([^:]+):", message)
    return found[1] if found else ""
