"""Works out what a restore must do to one repository, and what to tell the person about it."""

import os
import re
from collections.abc import Iterator
from shlex import quote
from typing import Any

from mulligan.core.text import one_line
from mulligan.git import GitFailed
from mulligan.workspace import disk
from mulligan.workspace.manifest import Manifest
from mulligan.workspace.repository import GitState, Repository

_NOTHING: dict[str, Any] = {"head": "", "commit": "", "index": None, "stash": [], "files": {}}
# In these, a rebase that is under way lists the branches that it will move when it ends.
_REBASED = ("rebase-merge/head-name", "rebase-apply/head-name", "rebase-merge/update-refs")


class GitPlan:
    """`folder` is empty for the workspace's own repository. A nested one that still exists is never written to."""

    def __init__(self, root: str, folder: str, now: GitState | None, then: GitState, target: Manifest) -> None:
        self.root, self.folder, self.then, self._target = root, folder, then, target
        self.repository = repository = Repository(*then.state["where"])
        self.now = now if now and now.state["where"] == then.state["where"] else GitState(_NOTHING, {"refs": {}})
        self.gone = not os.path.lexists(repository.private)
        self.linked = repository.private != repository.common
        # Other worktrees, or other folders of the same one, may be making branches and stashes of their own.
        self.shared = bool(disk.names_in(f"{repository.common}/worktrees")) or (not folder and repository.top != root)
        self.applies = bool(then.state["head"]) and (self._can_rebuild() if self.gone else not folder)
        # Then there are refs and a stash that cannot be read, and so not saved, until it is mended.
        self.damaged = self.applies and not self.now.state["head"] and (self.linked or not self.gone)
        added = [entry for entry in self.now.state["stash"] if entry not in then.state["stash"]]
        self._irreplaceable = [entry for entry in added if self.applies and self._holds_unsaved_work(entry[0])]
        self.stash = [*then.state["stash"], *filter(self._stays, added)]
        self.refs = self._refs()  # an empty value deletes
        self.revived = [name for name in self.refs if name not in self.now.spares["refs"]]

    def differs(self) -> bool:
        now, then = self.now.state, self.then.state
        moved = any(now[part] != then[part] for part in ("head", "commit", "index", "files"))
        return moved or bool(self.refs) or now["stash"] != self.stash

    def is_inside(self, path: str) -> bool:
        """The workspace, and not by way of a link."""
        folder = os.path.dirname(path)
        return path.startswith(f"{self.root}/") and os.path.realpath(folder) == folder

    def notes(self, store: str) -> list[str]:
        place = f"The repository in {one_line(self.folder)}" if self.folder else "The repository"
        if not self.then.state["head"]:
            return [f"{place} was unreadable to git at the snapshot, so only its files were put back."]
        if self.gone:
            outcome = "was rebuilt, without its reflogs" if self.applies else "could not be rebuilt"
            return [f"{place} had been deleted, and {outcome}."]
        if self.folder:
            return list(self._nested_notes())
        if self.damaged:
            return [f"{place} was damaged, and was mended from the snapshot."]
        return [*self._put_back_notes(), *(() if self.shared else self._left_notes(store))]

    def _can_rebuild(self) -> bool:
        if self.linked:
            return os.path.isdir(self.repository.common)
        return not self.folder or self.is_inside(self.repository.private)

    def _stays(self, new_stash: list[str]) -> bool:
        ours = {short(branch_of(state)) or "(no branch)" for state in (self.now.state, self.then.state)}
        is_someone_elses = self.shared and _stashed_on(new_stash[2]) not in ours
        return is_someone_elses or new_stash in self._irreplaceable

    def _holds_unsaved_work(self, stash: str) -> bool:
        """Whether it has files that the restore does not bring back: from outside the workspace, or too large."""
        git, lead = self.repository.git, f"{self.root}/{self.folder}".removeprefix(f"{self.repository.top}/")
        try:
            _, base, *parts = git("rev-list", "--parents", "-1", stash).decode().split()
            ends = [(base, stash), (base, parts[0]), *(("--root", untracked) for untracked in parts[1:])]
            listing = b"".join(git("diff-tree", "-r", "-z", "--name-only", "--no-commit-id", *each) for each in ends)
        except (GitFailed, IndexError, ValueError):  # there is no telling what it holds
            return True
        paths = map(os.fsdecode, listing.split(b"\0")[:-1])
        return not all(path.startswith(lead) and self._target.knows(path[len(lead) :], True) for path in paths)

    def _rebased_branches(self) -> list[str]:
        files = self.then.state["files"]
        listed = b"".join(self._target.objects.read(files[name][0]) for name in _REBASED if name in files)
        return [line for line in os.fsdecode(listed).splitlines() if line.startswith("refs/heads/")]

    def _refs(self) -> dict[str, str]:
        """The branch goes back, or those of the rebase that was under way, and deleted branches and tags return."""
        current, saved = self.now.spares["refs"], self.then.spares["refs"]
        refs = {}
        if not self.linked:
            kinds = ("refs/heads/", "refs/tags/") if current.keys() & saved.keys() else ("refs/",)
            taken = {*current, *(folder for name in current for folder in _ref_folders(name))}
            missing = {name: oid for name, oid in saved.items() if name.startswith(kinds) and name not in taken}
            refs = {name: oid for name, oid in missing.items() if current.keys().isdisjoint(_ref_folders(name))}
        if (branch := branch_of(self.then.state)) and current.get(branch, "") != self.then.state["commit"]:
            refs[branch] = self.then.state["commit"]
        rebased = (name for name in self._rebased_branches() if name in saved)
        return refs | {name: saved[name] for name in rebased if current.get(name) != saved[name]}

    def _put_back_notes(self) -> Iterator[str]:
        now, then = self.now.state, self.then.state
        if now["head"] != then["head"]:
            yield f"HEAD had moved to {_place(now)}, and is back at {_place(then)}."
        moves = {short(name): (self.now.spares["refs"].get(name, ""), old) for name, old in self.refs.items()}
        moves["The detached HEAD"] = "" if branch_of(now) else now["commit"], then["commit"]
        for name, (commit, old) in moves.items():
            if commit and commit != old:
                back = f"is back at {old[:12]}" if old else "has no commits again"
                command = f"git branch mulligan-{commit[:8]} {commit}"
                yield f"{one_line(name)} was at {commit[:12]}, and {back}. To get those commits: `{command}`"
        if self.revived:
            yield f"Deleted, and brought back: {one_line(', '.join(map(short, self.revived)))}."
        for oid, _, message in now["stash"]:
            if oid not in [entry[0] for entry in self.stash]:
                yield f"A new stash ({one_line(message, 60)}) was dropped. To get it: `git stash apply {oid}`"
        for oid, _, message in self._irreplaceable:
            why = "it has files that are outside the workspace or were not saved"
            yield f"A new stash ({one_line(message, 60)}) stays, as {why}. To get them: `git stash apply {oid}`"

    def _left_notes(self, store: str) -> Iterator[str]:
        now, then = self.now.spares, self.then.spares
        for name, oid in then["refs"].items():
            if name.startswith("refs/heads/") and name not in self.refs and now["refs"].get(name, oid) != oid:
                command = f"git branch -f {quote(short(name))} {oid}"
                yield f"{one_line(short(name))} has moved, and was left there. To put it back: `{command}`"
        for name in sorted(now["files"].keys() | then["files"].keys()):
            if name not in then["files"]:
                yield f"Git's {one_line(name)} is new, and was left in place."
            elif now["files"].get(name) != then["files"][name]:
                command = f"git --git-dir={quote(store)} show {then['files'][name][0]}"
                yield f"Git's {one_line(name)} was changed or deleted, and was left so. To see the old one: `{command}`"

    def _nested_notes(self) -> Iterator[str]:
        now, then = self.now.state, self.then.state
        there = f"git -C {quote(self.folder)}"
        lead = f"{one_line(self.folder)} is a repository of its own, so only its files were put back."
        if now["commit"] != then["commit"] and then["commit"]:
            yield f"{lead} Its HEAD has moved. To put that back: `{there} reset {then['commit']}`"
        for oid, _, _ in (entry for entry in then["stash"] if entry not in now["stash"]):
            yield f"{lead} One of its stashes is gone. To get it: `{there} stash store {oid}`"


def branch_of(state: dict[str, Any]) -> str:
    return str(state["head"].removeprefix("ref: ")) if state["head"].startswith("ref: ") else ""


def short(ref: str) -> str:
    return ref.removeprefix("refs/heads/").removeprefix("refs/")


def _ref_folders(name: str) -> list[str]:
    """Git cannot have both `topic` and `topic/one`."""
    steps = name.split("/")
    return ["/".join(steps[:end]) for end in range(3, len(steps))]


def _place(state: dict[str, Any]) -> str:
    return one_line(short(branch_of(state))) or str(state["commit"][:12])


def _stashed_on(message: str) -> str:
    found = re.match(r"(?:WIP on|On) ([^:]+):", message)
    return found[1] if found else ""
