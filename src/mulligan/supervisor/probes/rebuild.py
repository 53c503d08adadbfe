"""What the project's own build makes of some files, in a copy that lacks them as a fresh clone would.

A build is a script that a file's header names, or a task or script that is named for building. None is run that
installs or publishes.
"""

import os
import posixpath
import re
import shlex
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from mulligan import process
from mulligan.core.changes import MemoryTree, Tree
from mulligan.detect.gates.task_files import DEFAULT, SIBLING
from mulligan.evidence.files import text_of
from mulligan.knowledge import build_folders, generated, identifiers
from mulligan.knowledge.file_roles import role_of
from mulligan.knowledge.shell_words import names
from mulligan.knowledge.tool_files import task_files
from mulligan.supervisor.probes.inquiry import Inquiry
from mulligan.supervisor.scratch import scratch_copy
from mulligan.supervisor.usual import python
from mulligan.supervisor.usual.declared import INSTALLS_OR_PUBLISHES
from mulligan.supervisor.usual.jobs import tasks_in

_BUILDS = names("build compile bundle gen generate generator codegen regen regenerate")
_NO_PLAIN_BUILD = names("watch dev serve clean docker image release publish deploy doc docs test")
_INTERPRETERS = {".sh": "bash", ".js": "node", ".mjs": "node", ".cjs": "node", ".rb": "ruby", ".php": "php"}
_TASK_RUNNERS = {"npm": "npm run", "make": "make", "just": "just"}
_MOST = 4  # commands tried


def rebuilt(inquiry: Inquiry, paths: Collection[str], packages: Collection[str], deadline: float) -> dict[str, bytes]:
    """Those of the files that a build made. `packages` are the unsaved folders that it may need."""
    run = inquiry.run
    tree = MemoryTree(dict.fromkeys(paths), run.workspace.tree(inquiry.snapshot))
    if not (commands := list(dict.fromkeys(_builds(run.root, tree, paths)))[:_MOST]):
        return {}
    ignored = (path for path, entry in run.workspace.manifest(inquiry.snapshot).files() if entry.ignored)
    borrowed = {_environment_of(run.root, path) for path in ignored if path not in paths and not _is_output(path)}
    made: dict[str, bytes] = {}
    with scratch_copy(tree, run.root, [*packages, *sorted(borrowed)], run.environment()) as copy:
        for command in commands:
            if len(made) == len(paths):
                break
            if (seconds := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            run.say(f"running {command} in a copy, to see what it makes")
            done = process.run(
                command, copy.root, env=copy.env, timeout=seconds, notes=run.notes, should_stop=run.raise_if_stopped
            )
            if done.ended != "exit":
                raise TimeoutError
            for path in (path for path in paths if path not in made and os.path.isfile(copy.root / path)):
                if done.exit_code:  # it may be half written
                    return made
                made[path] = (copy.root / path).read_bytes().replace(bytes(copy.root), bytes(run.root))
    return made


def _is_output(path: str) -> bool:
    return build_folders.is_built(path) and not build_folders.is_under(path, build_folders.INSTALLED)


def _environment_of(root: Path, path: str) -> str:
    """A Python environment is borrowed whole."""
    return next((str(folder) for folder in Path(path).parents if (root / folder / "pyvenv.cfg").exists()), path)


def _builds(root: Path, tree: Tree, paths: Collection[str]) -> Iterator[str]:
    """The likeliest first."""
    own = [path for path in tree.paths() if role_of(path) not in ("test", "fixture")]
    headers = {generated.header_of(text_of(root / path).encode(errors="replace")) for path in paths}
    named = {name for header in headers for name in generated.files_named_in(header)}
    yield from _scripts(root, [path for path in own if path in named or posixpath.basename(path) in named], paths)
    for folder in sorted({folder for path in paths for folder in Path(path).parents}, reverse=True):
        yield from _tasks(root, folder, paths)
    yield from _scripts(root, [path for path in own if _is_for_building(Path(path).stem)], paths)


def _is_for_building(name: str) -> bool:
    return identifiers.has_word(name, _BUILDS) and not identifiers.has_word(name, _NO_PLAIN_BUILD)


def _scripts(root: Path, scripts: list[str], outputs: Collection[str]) -> Iterator[str]:
    """Only those that name what they are to make, or its folder."""
    made = {part for path in outputs for part in (Path(path).stem, Path(path).parent.name) if part}
    for script in scripts:
        text, suffix = text_of(root / script), Path(script).suffix
        program = python.interpreter(root).command if suffix == ".py" else _INTERPRETERS.get(suffix)
        names_an_output = any(identifiers.mentions(text, name) for name in made)
        if program and names_an_output and not re.search(INSTALLS_OR_PUBLISHES, text):
            yield f"{program} {shlex.quote(script)}"


def _tasks(root: Path, folder: Path, outputs: Collection[str]) -> Iterator[str]:
    for form, runner in _TASK_RUNNERS.items():
        tasks = next(filter(None, (tasks_in(root / folder, file, form) for file in task_files(form))), {})
        lines = {name: [" ".join(command.words) for command in commands] for name, commands in tasks.items()}
        its_own_rules = [name for name in lines if str(folder / name) in outputs]
        for name in [*its_own_rules, *sorted(filter(_is_for_building, lines), key=len), *{"all"}.intersection(lines)]:
            if not re.search(INSTALLS_OR_PUBLISHES, "\n".join(_all_lines(lines, name))):
                yield f"cd {shlex.quote(str(folder))} && {runner} {shlex.quote(name)}".removeprefix("cd . && ")


def _all_lines(tasks: dict[str, list[str]], name: str) -> list[str]:
    """Those of the task, and of every task that they name or that npm runs around it."""
    found, pending = {}, [name]
    while pending:
        if (task := pending.pop()) in tasks and task not in found and task != DEFAULT:
            found[task] = [line.removeprefix(SIBLING) for line in tasks[task]]
            pending += [f"pre{task}", f"post{task}", *(word for line in found[task] for word in line.split())]
    return [line for lines in found.values() for line in lines]
