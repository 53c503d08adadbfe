"""The environment that a check runs in, and the ways in which a runner's module may add to it."""

import contextlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from mulligan.core.checks import CheckResult, Selection

INSIDE = Path(__file__).resolve().parent.parent / "inside"
_SELECTION = "MULLIGAN_CHECK_SELECTION"  # names a file with the `Selection` as JSON, for the adapters in `inside/`

# A shim takes its own folder off PATH first. It then finds the program that the check meant, and a version manager
# that searches PATH again cannot come back to it.
_SHIM = """#!/bin/sh
rest=":$PATH:" own={folder}
while :; do case $rest in *":$own:"*) rest="${{rest%%":$own:"*}}:${{rest#*":$own:"}}" ;; *) break ;; esac; done
rest=${{rest#:}}
PATH=${{rest%:}}
{body}
exec {name} "$@"
"""


class Harness:
    def __init__(
        self, root: Path, scratch: Path, command: str, env: Mapping[str, str], only: Selection | None = None
    ) -> None:
        self.root = root
        self.only = only
        self.scratch = scratch
        self.script = command
        self.reports = scratch / "reports"
        self.reports.mkdir()
        self.env = {**env, "MULLIGAN_CHECK_ROOT": str(root), "MULLIGAN_CHECK_REPORTS": str(self.reports)}
        self.env.pop(_SELECTION, None)  # if Mulligan itself was started by a check
        if only is not None:
            (scratch / "selection.json").write_bytes(msgspec.json.encode(only))
            self.env[_SELECTION] = str(scratch / "selection.json")
        self._path = env.get("PATH", os.defpath)

    def prepend(self, variable: str, value: str, separator: str = os.pathsep) -> None:
        before = self.env.get(variable, os.defpath if variable == "PATH" else "")
        self.env[variable] = f"{value}{separator}{before}" if before else value

    def _shim(self, names: tuple[str, ...], body: str) -> None:
        """Run these lines of shell before each of these programs. One that is not installed stays missing."""
        folder = self.scratch / names[0]
        installed = [name for name in names if shutil.which(name, path=self._path)]
        if not installed:
            return
        folder.mkdir()
        for name in installed:
            (folder / name).write_text(_SHIM.format(folder=shlex.quote(str(folder)), body=body, name=name))
            (folder / name).chmod(0o700)
        if os.access(folder / installed[0], os.X_OK):  # not on a noexec mount
            self.prepend("PATH", str(folder))

    def keep(self, names: tuple[str, ...], variable: str, value: str, separator: str = os.pathsep) -> None:
        """Put `value` back into a variable that the check has replaced, on the way into each of these programs."""
        joined = f'"$value${{{variable}:+{separator}${variable}}}"'
        restore = f'case ${variable} in *"$value"*) ;; *) export {variable}={joined} ;; esac'
        body = f"value={shlex.quote(value)}\n{restore}"
        self._shim(names, body)
        if f"{variable}=" not in self.script:
            return
        # PATH has no say in `.venv/bin/pytest`, or after `activate`. An alias does, where the shell accepts its name.
        through = self.scratch / f"keep-{variable}"
        through.write_text(f'{body}\nexec "$@"\n')
        for word in sorted(set(re.findall(r"[\w./+-]+", self.script))):
            if os.path.basename(word) in names:
                alias = shlex.quote(f"{word}={shlex.join(['/bin/sh', str(through), word])}")
                self.script = f"alias {alias} 2>/dev/null\n{self.script}"

    def wrap(self, program: str, verbs: str = "") -> None:
        """Hand the program to its module in `inside/`, if one of its arguments matches any shell pattern `verbs`."""
        self.wrap_all((program,), program, verbs)

    def wrap_all(self, programs: tuple[str, ...], module: str, verbs: str) -> None:
        """They share a folder, so none of them finds the shim of another."""
        python = shlex.join([sys.executable, "-I", "-S", "-B", str(INSIDE / "python" / "wrap.py")])
        wrapper = f'exec {python} "${{0##*/}}" {module} "$@"'
        self._shim(programs, f"for word; do case $word in {verbs}) {wrapper} ;; esac; done" if verbs else wrapper)


def passing_files(result: CheckResult, root: Path, endings: tuple[str, ...]) -> Iterator[tuple[str, bytes]]:
    """The project's files in which a test passed, with their contents."""
    paths = {path for test, path in result.files.items() if result.tests[test] == "passed" and path.endswith(endings)}
    for path in sorted(paths):
        inside = (root / path).resolve() == root.resolve() / path and not os.path.isabs(path)
        if inside and "node_modules" not in path:
            with contextlib.suppress(OSError):
                yield path, (root / path).read_bytes()
