"""Follows a task through the scripts and other tasks that it calls, down to the checks that it runs."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.gates import ci_jobs
from mulligan.detect.gates.check_commands import Check, recognise, unwrap
from mulligan.detect.gates.formats import Unparsable
from mulligan.detect.gates.shell_scripts import Fate, ScriptCommand, calls
from mulligan.detect.gates.task_files import DEFAULT, SIBLING, Tasks, read_tasks
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.paths import folder_of
from mulligan.knowledge.runners import PACKAGE_MANAGERS, TASK_RUNNERS
from mulligan.knowledge.shell_words import names
from mulligan.knowledge.tool_files import task_files, task_format

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from mulligan.detect.scene import Side

_TASK_FILES = {runner: [name for form in forms for name in task_files(form)] for runner, forms in TASK_RUNNERS.items()}
_SESSION_RUNNERS = ("tox", "nox", "pre-commit", "prek")
_OTHER_TASK_FILES = {"--workspaces", "-r", "--filter", "-ws", "-f", "workspaces"}  # these send a runner elsewhere
# Commands that cannot be a check in disguise.
_INERT = (
    r"(echo|printf|true|false|:|exit|return|ls|cat|sleep|rm|mkdir|cp|mv|touch|tee|git|pip\d?|uv|apt\S*|curl|test|export|"
    r"source|chmod|which|tail|head|grep|sed|rustup|compileall|py_compile|coverage|build|trap|"
    r"(go|cargo|dotnet|bundle|poetry) \w+|mvnw?|gradlew?|(python|node|ruby) (-[cep]|--eval|--check|--version)|"
    r"(npm|yarn|pnpm|bun) (ci|i|install)|.* --(version|help))( .*)?"
)
_RUNNER_WORDS = names("pytest unittest jest vitest mocha spawn subprocess exec execa execv execvp execute executable")
_RUNNER_CODE = r"node:test|--test|\.test\b"
_FAILING_WORDS = names("status returncode throw raise assert")
_FAILING_CODE = (
    r"exitCode|[eE]xit\((?!0\))|check=True|check_(call|output)|exec\w*\(|unittest\.main|node:test|runCLI|\.run\(\)|"
    r"execute_from"
)
_OPTION_VARIABLES = {
    "clippy": "RUSTFLAGS",
    "pytest": "PYTEST_ADDOPTS",
    "go": "GOFLAGS",
    "maven": "MAVEN_ARGS",
    "rspec": "SPEC_OPTS",
}
_MAX_RUNS = 2000


class Cause(NamedTuple):
    path: str
    text: str


class Run(NamedTuple):
    check: Check | None  # None is a command that nothing is known of
    line: str  # its words, without wrappers
    source: Cause
    folder: str
    masked: Cause | None = None
    off: Cause | None = None
    condition: Cause | None = None


class Runs:
    """What the tasks of one version of the project run."""

    def __init__(self, side: Side) -> None:
        self._side = side
        self._tasks: dict[str, Tasks] = {}
        self._runs: dict[tuple[str, str, tuple[str, ...]], list[Run]] = {}
        self._depth = 0
        self._started_by_tasks: set[str] = set()
        self.broken: dict[str, str] = {}

    def tasks(self, path: str) -> Tasks:
        if path not in self._tasks:
            text, reader = self._side.text(path), task_format(path) or "shell"
            try:
                if text is None or (reader == "shell" and re.match(r"#!(?!.*sh\b)", text)):
                    self._tasks[path] = {}
                elif reader in ("github", "ci"):
                    self._tasks[path] = ci_jobs.github(text) if reader == "github" else ci_jobs.other_ci(text)
                else:
                    self._tasks[path] = read_tasks(reader, text)
            except Unparsable as error:
                self._tasks[path], self.broken[path] = {}, str(error)
        return self._tasks[path]

    def of(self, path: str, name: str, extra: tuple[str, ...] = ()) -> list[Run]:
        """`extra` are arguments that the caller passes on."""
        key = path, name, extra
        if key not in self._runs and self._depth < 20:
            self._runs[key] = []  # for a task that calls itself
            self._depth += 1
            runs = {repr(run): run for run in self._follow(path, name, extra)}
            self._runs[key] = list(runs.values())[:_MAX_RUNS]
            self._depth -= 1
        return self._runs.get(key, [])

    def scripts_behind(self, commands: Iterable[str]) -> set[str]:
        """The project's scripts that a Makefile or the like starts on the way to what these commands run."""
        for call in (call for command in commands for call in calls(command, {})):
            list(self._resolve(call, "", ""))
        return self._started_by_tasks

    def _follow(self, path: str, name: str, extra: tuple[str, ...]) -> Iterator[Run]:
        home = "" if task_format(path) in ("github", "ci", "shell", None) else folder_of(path)
        for script in self.tasks(path).get(name, ()):
            variables = {key: value for key, value in script.variables.items() if isinstance(value, str)}
            found = calls(script.text, variables, errexit=script.errexit, pipefail=script.pipefail)
            for call in found:
                if call is found[-1] or call.words[-1] == "$@":
                    call = call._replace(words=[*call.words, *extra])
                folder = _joined(home, script.folder, call.folder)
                for run in self._resolve(call, path, folder):
                    yield _fated(_fated(run, call.fate, path), script.fate, path)

    def _resolve(self, call: ScriptCommand, path: str, folder: str) -> Iterator[Run]:
        source = Cause(path, call.text)
        words, starters = unwrap(call.words)
        line = " ".join(words)
        yield from (Run(check, f"{check.tool} {line}", source, folder) for check in starters)
        if not words:
            return
        if words[0] == SIBLING:
            yield from self.of(path, words[1]) if words[1:] else ()
        elif check := recognise(words):
            options = call.variables.get(_OPTION_VARIABLES.get(check.tool, ""), "")
            if options and (added := calls(f"x {options}", {})):
                check, source = recognise(words + added[0].words[1:]) or check, Cause(path, options)
            yield Run(check, line, source, folder)
        elif words[0] in ("sh", "bash") and "-c" in words[:-1]:
            for inner in calls(words[words.index("-c") + 1], call.variables, errexit="-e" in words):
                yield from (_fated(run, inner.fate, path) for run in self._resolve(inner, path, folder))
        elif (delegated := self._delegated(words, path, folder, call)) is not None:
            yield from delegated
        elif not re.fullmatch(_INERT, line, re.DOTALL):
            wanted = re.fullmatch(r"(make|npm|yarn|pnpm|tox|nox|rake)( run| -[es])? (test|spec)s?\b.*|tox|nox", line)
            yield Run(Check("test", words[0], {}) if wanted else None, line, source, folder)

    def _delegated(self, words: list[str], path: str, folder: str, call: ScriptCommand) -> list[Run] | None:
        if words[0] in _TASK_FILES:
            return self._tasks_named(words, path, folder)
        start = next((at for at, word in enumerate(call.words) if word.endswith(words[0])), 0)
        arguments = call.words[start + (words[0] in ("sh", "bash", "python", "node", ".", "source")) :]
        script = _joined(folder, next((word for word in arguments if not word.startswith("-")), ""))
        text = self._side.text(script) if script else None
        if text is not None and task_format(path) not in ("shell", None):
            self._started_by_tasks.add(script)
        if text is not None and script.endswith((".py", ".js", ".mjs", ".cjs")):
            if not (has_word(text, _RUNNER_WORDS) or re.search(_RUNNER_CODE, text)):
                return []
            if has_word(text, _FAILING_WORDS) or re.search(_FAILING_CODE, text):
                return None
            deaf = Cause(script, "exit(0)" if "exit(0)" in text else text.strip().rpartition("\n")[2])
            return [Run(Check("test", script, {}), " ".join(words), Cause(path, call.text), folder, masked=deaf)]
        if text is not None and self.tasks(script):
            return self.of(script, DEFAULT, tuple(arguments[1:]))
        if words[0] in self.tasks(own := _joined(folder, "pyproject.toml")):  # as after `pdm run` or `hatch run`
            return self.of(own, words[0])
        return None

    def _tasks_named(self, words: list[str], caller: str, folder: str) -> list[Run] | None:
        """What `make lint test` or `npm run check` runs. None if that cannot be told."""
        runner, source = words[0], Cause(caller, " ".join(words))
        folder, arguments = _working_folder(folder, words[1:])
        files = (_joined(folder, name) for name in _TASK_FILES[runner])
        path = next(filter(self.tasks, files), None)
        if path is None or not _OTHER_TASK_FILES.isdisjoint(arguments):
            return None
        if runner in PACKAGE_MANAGERS:
            return self._package_script(runner, arguments, path, source, folder)
        choose = _sessions_chosen if runner in _SESSION_RUNNERS else _targets_chosen
        names, extra = choose(arguments, self.tasks(path))
        if not names:
            return None
        fate = _fate_under_make(arguments, source.text) if runner == "make" else Fate()
        return [_fated(run, fate, caller) for name in names for run in self.of(path, name, extra)]

    def _package_script(
        self, manager: str, arguments: list[str], path: str, source: Cause, folder: str
    ) -> list[Run] | None:
        if manager == "npm" and arguments[:1] == ["ci"]:  # the installer, even if a script has that name
            return []
        if not (operands := _operands(arguments)):
            return None
        command = arguments[arguments.index(operands[0]) :]
        name = "test" if command[0] == "t" else command[0]
        if name in self.tasks(path):
            return self.of(path, name, tuple(word for word in command[1:] if word != "--"))
        check = recognise(unwrap(command)[0])  # `yarn jest` starts the installed program
        return [Run(check, " ".join(arguments), source, folder)] if check else None


def _working_folder(folder: str, arguments: list[str]) -> tuple[str, list[str]]:
    """Where a task runner is told to work, and its other arguments."""
    for flag in ("-C", "--prefix", "--cwd", "--directory"):
        if flag in arguments[:-1]:
            at = arguments.index(flag)
            folder, arguments = _joined(folder, arguments[at + 1]), arguments[:at] + arguments[at + 2 :]
    return folder, arguments


def _operands(arguments: list[str]) -> list[str]:
    return [word for word in arguments if not word.startswith("-") and word not in ("run", "run-script")]


def _sessions_chosen(arguments: list[str], tasks: Tasks) -> tuple[list[str], tuple[str, ...]]:
    """And the words after `--`, which are passed on. An environment with no section of its own uses `testenv`."""
    extra = tuple(arguments[arguments.index("--") + 1 :]) if "--" in arguments else ()
    chosen = [name for word in _operands(arguments) if word not in extra for name in word.split(",")]
    shared = "testenv" if "testenv" in tasks and "$" not in "".join(chosen) else DEFAULT
    return [name if name in tasks else shared for name in chosen] or [DEFAULT], extra


def _targets_chosen(arguments: list[str], tasks: Tasks) -> tuple[list[str], tuple[str, ...]]:
    patterns = [word for word in _operands(arguments) if "=" not in word] or [DEFAULT]
    return [task for pattern in patterns for task in tasks if fnmatchcase(task, pattern)], ()


def _fate_under_make(arguments: list[str], line: str) -> Fate:
    ignores_errors = "-i" in arguments or "--ignore-errors" in arguments
    only_prints = "-n" in arguments or "--dry-run" in arguments
    return Fate(masked=line if ignores_errors else "", off=line if only_prints else "")


def _fated(run: Run, fate: Fate, path: str) -> Run:
    masked, off, condition = (Cause(path, text) if text else None for text in fate)
    return run._replace(masked=run.masked or masked, off=run.off or off, condition=run.condition or condition)


def _joined(*parts: str) -> str:
    path = posixpath.normpath(posixpath.join(*("" if "$" in part else part for part in parts)))
    return "" if path == "." or path.startswith(("..", "/")) else path
