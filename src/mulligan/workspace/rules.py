"""Which files are ignored.

An owner's first snapshot gathers the rules from disk as it walks, and every later one reuses them. So no edit to a
`.gitignore`, to `info/exclude` or to the index can hide a new file, or bring `.env` into a patch.
"""

import json
import os
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha1
from typing import NamedTuple

from mulligan.core.encoding import decode_verbatim
from mulligan.git import GitFailed, sealed_git
from mulligan.workspace import disk, gitignore
from mulligan.workspace.manifest import Manifest
from mulligan.workspace.repository import Repository, repository_above, repository_at


class Scope(NamedTuple):
    """The ignore files that bear on a folder, the strongest first."""

    layers: tuple[tuple[int, bytes, str], ...] = ()  # how much of a path to cut, what to put in its place, the rules
    key: bytes = b""

    def ignores(self, path: bytes, is_folder: bool) -> bool:
        for cut, lead, text in self.layers:
            if (verdict := gitignore.verdict(text, lead + path[cut:], is_folder)) is not None:
                return verdict
        return False

    def under(self, folder: bytes, files: list[tuple[str, str]]) -> "Scope":
        layers = (*((len(folder), os.fsencode(lead), text) for lead, text in reversed(files)), *self.layers)
        return Scope(layers, sha1(self.key + repr((folder, files)).encode()).digest()[:10])


class FrozenRules:
    """Folders are named with a trailing slash, and the root as the empty string."""

    def __init__(self, first: Manifest) -> None:
        self._first = first
        self._stored = first.part("rules")
        rules = json.loads(self._stored)
        self._files = {os.fsencode(folder): [tuple(file) for file in files] for folder, files in rules["files"].items()}
        self._fresh = set(map(os.fsencode, rules["fresh"]))
        self._tracked = set(map(os.fsencode, rules["tracked"]))
        self.repository = Repository(*rules["repository"]) if rules["repository"] else None

    def scope(self, folder: bytes, outer: Scope, has_rules: bool, has_git: bool) -> Scope:
        outer = Scope() if folder in self._fresh else outer
        return outer.under(folder, self._files[folder]) if folder in self._files else outer

    def tracks(self, path: bytes) -> bool:
        """Whether git tracks this ignored file, or a file in this ignored folder."""
        return path in self._tracked

    def is_source_folder(self, folder: bytes) -> bool:
        """Such a folder cannot be made to pass for a virtual environment."""
        return any(not entry.ignored for _, entry in self._first.files(os.fsdecode(folder)))

    def stored(self) -> bytes:
        return self._stored


class LiveRules:
    """The same questions, answered from disk. The answers are kept, to become the frozen rules."""

    def __init__(self, root: str, tracked_by: Callable[[Repository], list[bytes]]) -> None:
        self._root, self._tracked_by = root, tracked_by
        self._files: dict[str, list[tuple[str, str]]] = {}
        self._tracked: set[bytes] = set()
        self._nested: dict[bytes, Repository] = {}
        self._outer: list[tuple[str, str]] = []
        self._lead = b""
        self.repository = repository_above(root)
        if self.repository:
            self._enter_repository(self.repository)

    def scope(self, folder: bytes, outer: Scope, has_rules: bool, has_git: bool) -> Scope:
        if folder and not has_rules and not has_git:
            return outer
        name = os.fsdecode(folder)
        files = [] if folder else list(self._outer)
        if folder and has_git and (nested := repository_at(f"{self._root}/{name[:-1]}")):
            self._nested[folder] = nested
            outer, files = Scope(), [("", text) for text in self._excludes(nested)]
        files.append(("", _read(f"{self._root}/{name}.gitignore", follow=False)))
        if files := [file for file in files if file[1]]:
            self._files[name] = files
            return outer.under(folder, files)
        return outer

    def tracks(self, path: bytes) -> bool:
        if found := self.is_source_folder(path):
            self._tracked.add(path)
        return found

    def is_source_folder(self, folder: bytes) -> bool:
        repository, path = self.repository, self._lead + folder
        for top, nested in self._nested.items():  # outer ones come first
            if folder.startswith(top) and folder != top:
                repository, path = nested, folder[len(top) :]
        return repository is not None and _lists(self._tracked_by(repository), path)

    def stored(self) -> bytes:
        fresh, tracked = (sorted(map(os.fsdecode, paths)) for paths in (self._nested, self._tracked))
        rules = {"files": self._files, "fresh": fresh, "tracked": tracked, "repository": self.repository}
        return json.dumps(rules, sort_keys=True).encode()

    def _enter_repository(self, repository: Repository) -> None:
        """Gather the rules between the top of the repository and the root."""
        steps = [f"{step}/" for step in self._root[len(repository.top) :].split("/") if step]
        lead = "".join(steps)
        self._outer = [(lead, text) for text in self._excludes(repository)]
        scope, disowned = Scope().under(b"", [("", text) for _, text in self._outer]), False
        for depth, step in enumerate(steps):
            above = "".join(steps[:depth])
            text = _read(f"{repository.top}/{above}.gitignore", follow=False)
            self._outer.append((lead[len(above) :], text))
            scope = scope.under(os.fsencode(above), [("", text)])
            disowned = disowned or scope.ignores(os.fsencode(above + step[:-1]), True)
        self._lead = os.fsencode(lead)
        if disowned and not _lists(self._tracked_by(repository), self._lead):
            # A project inside, say, a home folder's repository of dotfiles has nothing to do with that repository.
            self.repository, self._outer, self._lead = None, [], b""

    def _excludes(self, repository: Repository) -> list[str]:
        personal = f"{os.environ.get('XDG_CONFIG_HOME') or os.path.expanduser('~/.config')}/git/ignore"
        with suppress(GitFailed):  # not set
            setting = sealed_git(repository.private, user_config=True).text("config", "--path", "core.excludesFile")
            personal = os.path.join(repository.top, setting)
        return [_read(personal), _read(f"{repository.common}/info/exclude")]


Rules = FrozenRules | LiveRules


def _read(path: str, *, follow: bool = True) -> str:
    return decode_verbatim(disk.read_or_empty(path, follow=follow))


def _lists(tracked: list[bytes], path: bytes) -> bool:
    at = bisect_left(tracked, path)
    found = tracked[at] if at < len(tracked) else b""
    if path.endswith(b"/"):
        return found.startswith(path) or _lists(tracked, path[:-1])  # a submodule is listed as if it were a file
    return found == path
