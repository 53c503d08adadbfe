"""Follows a task through the scripts and other tasks that it calls, down to the commands that can fail it."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from fnmatch import filter as matching
from itertools import takewhile
from typing import NamedTuple

from mulligan.detect.gates import ci_jobs
from mulligan.detect.gates.check_commands import Check, recognise, unwrap
from mulligan.detect.gates.formats import Unparsable
from mulligan.detect.gates.shell_scripts import CUT_SHORT, Fate, ScriptCommand, calls
from mulligan.detect.gates.strictness import Settings
from mulligan.detect.gates.task_files import DEFAULT, SIBLING, Script, Tasks, read_tasks
from mulligan.detect.scene import Side
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.paths import folder_of, name_of
from mulligan.knowledge.runners import PACKAGE_MANAGERS, TASK_RUNNERS, UTILITIES
from mulligan.knowledge.shell_words import names
from mulligan.knowledge.tool_files import task_files, task_format

_TASK_FILES = {runner: [name for form in forms for name in task_files(form)] for runner, forms in TASK_RUNNERS.items()}
SCRIPTS = ("shell", "husky")  # the formats in which the whole file is one task
_SESSION_RUNNERS = ("tox", "nox", "pre-commit", "prek")
_OTHER_TASK_FILES = {"--workspaces", "-r", "--filter", "-ws", "-f", "workspaces"}  # these send a runner elsewhere
_NEVER_FAILS = r"(echo|printf|true|:|export|trap|shift|break|continue)( .*)?|(exit|return)( 0)?"
_ONLY_WARNS = r" --(exit-zero|no-fail|soft-fail|warn-only|exit-code[ =]0)(?!\S)"
# What these do is plain to see, so none of them is a check in disguise.
_PLAIN = (
    r"(\[\[?|\(\(.*|test|command|compileall|py_compile|coverage|build|(go|cargo|dotnet|bundle|poetry) \w+|"
    r"mvnw?|gradlew?|(python|node|ruby) (-[cep]|--eval|--check|--version)|(npm|yarn|pnpm|bun) (ci|i|install)|"
    r".* --(version|help))( .*)?"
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
_MAX_RUNS = 2000  # that one task brings into another
_MAX_DEPTH = 20


class Cause(NamedTuple):
    path: str
    text: str


class Run(NamedTuple):
    check: Check | None  # None unless it starts a tool that Mulligan knows
    line: str  # its words, without wrappers
    source: Cause
    folder: str
    masked: Cause | None = None
    off: Cause | None = None
    condition: Cause | None = None
    is_opaque: bool = False  # it may start any check, unseen
    must_fail: bool = False  # the task fails if it succeeds
    trail: tuple[str, ...] = ()  # the names of the tasks, step and job that lead to it, the nearest first

    @property
    def kind(self) -> str:
        return self.check.kind if self.check else ""

    @property
    def tool(self) -> str:
        return self.check.tool if self.check else ""

    @property
    def settings(self) -> Settings:
        return self.check.settings if self.check else {}

    @property
    def files(self) -> tuple[str, ...]:
        """Its folder, and what it is told to take there."""
        return self.folder, *(self.check.targets if self.check else ())

    @property
    def operands(self) -> list[str]:
        """From the program on."""
        return [word for word in self.line.split() if not word.startswith("-")]

    @property
    def call(self) -> tuple[str, str]:
        """The same wherever it stands and whatever becomes of it. In another folder, a tool checks other files."""
        return self.line, self.folder if self.check else ""

    @property
    def counts(self) -> bool:
        """Whether it runs, and its failure fails the task."""
        return not (self.masked or self.off)

    @property
    def job(self) -> tuple[str, ...]:
        """Outside CI, its outermost tasks."""
        return self.trail[-2:]

    @property
    def is_comparison(self) -> bool:
        return self.line.startswith(("[", "((", "test "))

    @property
    def identity(self) -> tuple[object, ...]:
        """The same for a command that only moved to another task of its file."""
        return self.line, self.source, self.folder, self.masked, self.off, self.condition


class Runs:
    """What the tasks of one version of the project run."""

    def __init__(self, side: Side) -> None:
        self._side = side
        self._tasks: dict[str, Tasks] = {}
        self._runs: dict[tuple[str, str, tuple[str, ...]], list[Run]] = {}
        self._callers: list[str] = []  # the files of the tasks that are being followed
        self._started_by_tasks: set[str] = set()
        self.broken: dict[str, str] = {}
        self.cut_short: set[str] = set()  # the files with a task that leads past a limit on size or depth
        self.followed: set[tuple[str, str]] = set()  # the file and name of each task asked for so far

    def tasks(self, path: str) -> Tasks:
        if path not in self._tasks:
            text, reader = self._side.text(path), task_format(path) or "shell"
            try:
                if text is None or (reader in SCRIPTS and re.match(r"#!(?!.*sh\b)", text)):
                    self._tasks[path] = {}
                elif reader in ("github", "ci", "lefthook"):
                    self._tasks[path] = ci_jobs.github(text) if reader == "github" else ci_jobs.other_ci(text)
                else:
                    self._tasks[path] = read_tasks(reader, text)
            except Unparsable as error:
                self._tasks[path], self.broken[path] = {}, str(error)
        return self._tasks[path]

    def of(self, path: str, name: str, extra: tuple[str, ...] = ()) -> list[Run]:
        """`extra` are arguments that the caller passes on."""
        key = path, name, extra
        self.followed.add((path, name))
        if key not in self._runs and len(self._callers) < _MAX_DEPTH:
            self._runs[key] = []  # for a task that calls itself
            self._callers.append(path)
            runs = {
                (run.identity, script.names): run._replace(trail=(*run.trail, *trail_of(path, name, script)))
                for script in self.tasks(path).get(name, ())
                for run in self._follow(path, script, extra)
            }
            self._runs[key] = list(runs.values())
            self._callers.pop()
        found = self._runs.get(key, [])
        passed_on = [run for run in found[:_MAX_RUNS] if len(run.trail) < _MAX_DEPTH] if self._callers else found
        if key not in self._runs or len(passed_on) < len(found):
            self.cut_short.update(self._callers)
        return passed_on

    def in_files(self, paths: Iterable[str]) -> list[Run]:
        return [run for path in paths for name in self.tasks(path) for run in self.of(path, name)]

    def scripts_behind(self, commands: Iterable[str]) -> set[str]:
        """The project's scripts that a Makefile or the like starts on the way to what these commands run."""
        for call in (call for command in commands for call in calls(command, {})):
            list(self._resolve(call, "", ""))
        return self._started_by_tasks

    def _follow(self, path: str, script: Script, extra: tuple[str, ...]) -> Iterator[Run]:
        home = "" if task_format(path) in ("github", "ci", None, *SCRIPTS) else folder_of(path)
        found = calls(script.text, script.variables, errexit=script.errexit, pipefail=script.pipefail)
        for call in found:
            if call is found[-1] or call.words[-1] == "$@":
                call = call._replace(words=[*call.words, *extra])
            for run in self._resolve(call, path, _joined(home, script.folder, call.folder)):
                yield _fated(_fated(run, call.fate, path), script.fate, path)

    def _resolve(self, call: ScriptCommand, path: str, folder: str) -> Iterator[Run]:
        source = Cause(path, call.text)
        is_the_shells_own = call.text.startswith(("[", "((", "command -v "))
        words, starters = (call.words, []) if is_the_shells_own else unwrap(call.words)
        line = " ".join(words)
        yield from (Run(check, f"{check.tool} {line}", source, folder) for check in starters)
        if not words:
            return
        if words[0] == CUT_SHORT:
            self.cut_short.update(self._callers)
        elif words[0] == SIBLING:
            yield from (run for name in _matching(words[1:], self.tasks(path)) for run in self.of(path, name))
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
        elif re.fullmatch(r"(make|npm|yarn|pnpm|tox|nox|rake)( run| -[es])? (test|spec)s?\b.*|tox|nox", line):
            yield Run(Check("test", words[0], {}), line, source, folder)
        elif not re.fullmatch(_NEVER_FAILS, line, re.DOTALL):
            is_plain = words[0] in UTILITIES or re.fullmatch(_PLAIN, line, re.DOTALL)
            strict_line, excuses = re.subn(_ONLY_WARNS, "", line)
            masked = source if excuses else None
            yield Run(None, strict_line, source, folder, masked, is_opaque=not is_plain, must_fail=call.must_fail)

    def _delegated(self, words: list[str], path: str, folder: str, call: ScriptCommand) -> list[Run] | None:
        if words[0] in _TASK_FILES:
            return self._tasks_named(words, path, folder)
        start = next((at for at, word in enumerate(call.words) if word.endswith(words[0])), 0)
        arguments = call.words[start + (words[0] in ("sh", "bash", "python", "node", ".", "source")) :]
        script = _joined(folder, next((word for word in arguments if not word.startswith("-")), ""))
        text = self._side.text(script) if script else None
        if text is not None and task_format(path) not in (None, *SCRIPTS):
            self._started_by_tasks.add(script)
        if text is not None and script.endswith((".py", ".js", ".mjs", ".cjs")):
            if not (has_word(text, _RUNNER_WORDS) or re.search(_RUNNER_CODE, text)):
                return [Run(None, " ".join(words), Cause(path, call.text), folder)]
            if has_word(text, _FAILING_WORDS) or re.search(_FAILING_CODE, text):
                return None
            deaf = Cause(script, "exit(0)" if "exit(0)" in text else text.strip().rpartition("\n")[2])
            return [Run(Check("test", script, {}), " ".join(words), Cause(path, call.text), folder, masked=deaf)]
        may_be_shell = task_format(script) or "." not in name_of(script) or (text or "").startswith("#!")
        if text is not None and may_be_shell and self.tasks(script):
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
        own_options = takewhile(lambda word: word != "--", arguments)
        if path is None or not _OTHER_TASK_FILES.isdisjoint(own_options):
            return None
        if runner in (*PACKAGE_MANAGERS, "composer"):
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


def trail_of(path: str, task: str, script: Script) -> tuple[str, ...]:
    """A workflow or a script has a name of the project's choosing, and a Makefile has not."""
    file = [name_of(path)] if task_format(path) in ("github", None, *SCRIPTS) else []
    return *script.names, task, *file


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
    return _matching([word for word in _operands(arguments) if "=" not in word] or [DEFAULT], tasks), ()


def _matching(patterns: list[str], tasks: Tasks) -> list[str]:
    """As in `lint:*`."""
    return [task for it in patterns for task in (matching(tasks, it) if "*" in it else [it]) if task in tasks]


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
