"""Runs the stop's checks within its deadline, on the workspace or on a copy, and remembers results by tree."""

import os
import posixpath
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from mulligan import evidence
from mulligan.core.changes import MemoryTree, Tree
from mulligan.core.checks import CheckResult
from mulligan.core.errors import EnvironmentBlocked
from mulligan.hook.store import Store
from mulligan.journal import codec
from mulligan.redact import unseal
from mulligan.supervisor.run import Edits
from mulligan.supervisor.scratch import Scratch, scratch_copy


class Unverified(EnvironmentBlocked):
    """The checks cannot give an answer, for the reason in the message. That is no fault of the agent's."""


class Checks:
    def __init__(self, root: Path, store: Store, env: Mapping[str, str], notes: Path, seconds: float) -> None:
        self._root, self._store, self._env, self._notes = root, store, env, notes
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds

    @property
    def time_left(self) -> float:
        return self._deadline - time.monotonic()

    def _key(self, commands: Sequence[str], tree: str) -> str:
        return sha256(ascii((str(self._root), tuple(commands), tree)).encode()).hexdigest()

    def known(self, commands: Sequence[str], tree: str) -> list[CheckResult] | None:
        data = self._store.get("results", self._key(commands, tree))
        return codec.decode(data, list[CheckResult]) if data else None

    def remember(self, commands: Sequence[str], tree: str, results: list[CheckResult] | None) -> None:
        lasting = results is not None and not any(result.blocker for result in results)
        self._store.put("results", self._key(commands, tree), codec.encode(results) if lasting else None)

    def here(self, commands: Sequence[str]) -> list[CheckResult]:
        return self._run(commands, Scratch(self._root, dict(self._env)))

    def on_copy(self, commands: Sequence[str], tree: Tree, edits: Edits) -> list[CheckResult]:
        """`tree` is the workspace as it is. Editors, watchers and other conversations never see the edits."""
        with self._copy(tree, edits) as copy:
            return self._run(commands, copy)

    def probe(self, result: CheckResult, tree: Tree) -> str:
        """What keeps the runner from failing, if anything does."""
        with self._copy(tree, {}) as copy:

            @contextmanager
            def overlay(edits: Edits) -> Iterator[None]:
                for path, data in edits.items():
                    (copy.root / path).write_bytes(data or b"")
                yield

            result = replace(result, command=self._line(result.command, copy))
            return evidence.probe_runner(
                result, copy.root, overlay, timeout=self.time_left, env=copy.env, notes=self._notes
            )

    def _line(self, command: str, place: Scratch) -> str:
        """A command that names the workspace would run its code, and not the copy's."""
        real = rf"(?<![\w/.-]){re.escape(str(self._root))}(?![\w.-])"
        return re.sub(real, lambda _: str(place.root), unseal(command))

    def _run(self, commands: Sequence[str], place: Scratch) -> list[CheckResult]:
        results = []
        for command in commands:
            line, left = self._line(command, place), max(self.time_left, 0.01)
            result = evidence.run_check(line, place.root, timeout=left, env=place.env, notes=self._notes)
            if result.timed_out:
                cure = "give a quicker `verify` or a longer `timeout` under [hooks] in mulligan.toml"
                raise Unverified(f"`{command}` did not finish in the stop's {self._seconds:g} seconds; {cure}")
            results.append(replace(result, command=command))
        return results

    @contextmanager
    def _copy(self, tree: Tree, edits: Edits) -> Iterator[Scratch]:
        paths = set(tree.paths())
        with scratch_copy(MemoryTree(edits, tree), self._root, _beside(self._root, paths, edits)) as copy:
            env = {name: value for name, value in copy.env.items() if name in self._env or name not in os.environ}
            ahead = [str(copy.root / folder) for folder in _import_roots(paths, edits)]
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), *ahead]))
            yield Scratch(copy.root, dict(self._env) | env)


def _beside(root: Path, paths: set[str], edits: Edits) -> Iterator[str]:
    """What is on disk and in no snapshot, such as installed packages."""
    folders = {""}
    for path in paths:
        while (path := posixpath.dirname(path)) not in folders:
            folders.add(path)
    for folder in folders:
        names = os.listdir(root / folder) if (root / folder).is_dir() else []
        entries = (posixpath.join(folder, name) for name in names)
        yield from (entry for entry in entries if not (entry in paths or entry in folders or entry in edits))


def _import_roots(paths: set[str], edits: Edits) -> list[str]:
    """The folders above the edited Python packages, which an editable install would find in the workspace."""
    roots = set()
    for path in edits:
        folder = posixpath.dirname(path)
        if path.endswith(".py") and f"{folder}/__init__.py" in paths:
            while f"{folder}/__init__.py" in paths:
                folder = posixpath.dirname(folder)
            roots.add(folder)
    return sorted(roots)
