"""The test command that a project gives to tox, nox or its CI, as one that runs here with nothing installed first.

Doubt falls on the side of no command: the project's layout then suggests one.
"""

import os
import re
import shlex
import shutil
from pathlib import Path

from mulligan.detect.gates.check_commands import recognise
from mulligan.detect.gates.shell_scripts import ScriptCommand, calls
from mulligan.detect.gates.task_files import DEFAULT, SIBLING
from mulligan.evidence.files import text_of
from mulligan.knowledge import runners
from mulligan.knowledge.check_names import topics_of
from mulligan.knowledge.identifiers import has_word
from mulligan.knowledge.shell_words import TEXT_AND_SETUP, names
from mulligan.knowledge.tool_files import task_files
from mulligan.supervisor.usual import python
from mulligan.supervisor.usual.jobs import Job, ci_jobs_of, python_jobs, tasks_in

_MAIN_JOBS = names("testenv test tests unit unittest unittests")
_SIDE_JOBS = names(
    "integration acceptance browser playwright cypress smoke bench benchmark benchmarks fuzz mutation docs doc "
    "doctest doctests examples release publish deploy nightly windows miri downstream"
)
_PREPARATION = names("gen generate make create prepare setup install fetch update clean data")
INSTALLS_OR_PUBLISHES = (
    r"\b(install|publish|deploy|upload|twine|sudo|curl|wget|docker|tox|nox|uvx|pipx|dlx|codecov|coveralls)\b"
    r"|\b(npm (ci|i)|uv sync|go get|(git|gem) push|setup\.py)\b"
)
# With one of these a runner runs no test, tests code that an earlier step built, or needs another toolchain.
_NO_PLAIN_RUN = r"(--no-run|--no-build|--collect-only|--co|--list|--doc|--watch|--target|-bench|-fuzz)(=.*)?|\+.+|miri"
# These only add a report or speed, and each needs a plug-in that tox or CI would have installed.
_PYTEST_EXTRAS = names(
    "--cov --cov-report --cov-config --cov-fail-under --cov-context -n --numprocesses --dist --junitxml --junit-xml "
    "--html --basetemp"
)
_PYTEST_SWITCHES = names("--cov-append --cov-branch --no-cov --no-cov-on-fail --self-contained-html")
_PYTHON_MODULES = {"pytest": "pytest", "py.test": "pytest", "nose2": "nose2", "django-admin": "django"}
_NOT_FOR_HERE = r"(?i)^(PATH|HOME)$|^(PIP|UV|TOX|COV|GITHUB)|COLOR|TOKEN|_VERSION$"
_UNRESOLVED = r"[$`{}]|<<"
_DEEPEST = 5  # tasks that start tasks


def declared_command(root: Path, *, other_language: bool) -> str | None:
    """In a project of an `other_language`, Python's tests and those of one folder are only a side part."""
    sources = [ci_jobs_of(root)] if other_language else [*python_jobs(root), ci_jobs_of(root)]
    here = _Here(root, other_language)
    return next(filter(None, (here.command_of(jobs) for jobs in sources)), None)


def _rank(job: Job) -> int:
    return 0 if job.name in _MAIN_JOBS else 1 if "test" in topics_of(job.name) else 2


def _is_a_side_job(job: Job) -> bool:
    return _is_on_the_side(job.name) or _is_on_the_side(os.path.basename(job.file))


def _is_on_the_side(name: str) -> bool:
    return has_word(name, _SIDE_JOBS) or "e2e" in name.lower()


def _builds(command: ScriptCommand) -> bool:
    """The tests after it may run what it built, and so miss an edit."""
    words = runners.unwrap(command.words)[1]
    rebuilds_by_itself = words[:1] in (["go"], ["cargo"])
    return not rebuilds_by_itself and not {"make", "cmake", "ninja", "build", "compile"}.isdisjoint(words[:3])


def _without_extras(arguments: list[str]) -> list[str]:
    kept = []
    for previous, word in zip(["", *arguments], arguments, strict=False):
        is_value_of_extra = previous in _PYTEST_EXTRAS and not word.startswith("-")
        if not is_value_of_extra and word.partition("=")[0] not in _PYTEST_EXTRAS | _PYTEST_SWITCHES:
            kept.append(word)
    return kept


def _words(command: ScriptCommand) -> list[str]:
    """From the program on. A Python script or module comes after `python`, whatever started it."""
    launchers, words = runners.split_launchers(command.words)
    if not words:
        return []
    starter = launchers[-1] if launchers else [""]
    program = runners.program_name(words[0])
    if runners.program_name(starter[0]) == "python" and program != "coverage":
        return ["python", *starter[1:], *words]
    if program == "coverage" and words[1:2] == ["run"]:  # as in `python -m coverage run`
        return _words(command._replace(words=words))
    if runners.program_name(starter[0]) == "coverage":
        return ["python", *(["-m"] if "-m" in starter else []), *words]
    if program in _PYTHON_MODULES:
        return ["python", "-m", _PYTHON_MODULES[program], *words[1:]]
    if program == "python":
        return ["python", *words[1:]]
    return ["python", *words] if program.endswith(".py") else words


class _Here:
    """The project as it is on this machine."""

    def __init__(self, root: Path, other_language: bool) -> None:
        self._root = root
        self._other_language = other_language

    def command_of(self, jobs: list[Job]) -> str | None:
        """That of the main test job. Jobs of one rank that differ each run only a part of the suite."""
        testing = [job for job in jobs if not _is_a_side_job(job) and any(map(self._runs_tests, job.commands))]
        best = min(map(_rank, testing), default=0)
        commands = {self._job_command(job) for job in testing if _rank(job) == best}
        return commands.pop() if len(commands) == 1 else None

    def _job_command(self, job: Job) -> str | None:
        tests = [command for command in job.commands if self._runs_tests(command)]
        folder = tests[0].folder
        if any(map(_builds, job.commands[: job.commands.index(tests[0])])):
            return None
        if any(command.folder != folder for command in tests) or not self._may_enter(folder):
            return None
        lines = [self._line(command) for command in tests]
        if not all(lines):
            return None
        enter = [] if folder == "." else [f"cd {shlex.quote(folder)}"]
        return " && ".join(dict.fromkeys([*enter, *lines]))

    def _may_enter(self, folder: str) -> bool:
        is_inside = not folder.startswith(("/", "..")) and os.path.isdir(self._root / folder)
        return folder == "." or (is_inside and not self._other_language)

    def _runs_tests(self, command: ScriptCommand) -> bool:
        return any(self._is_test(part) for part in self._all_that_runs(command))

    def _is_test(self, command: ScriptCommand) -> bool:
        """A known runner, or a script or module of the project's own that is named for its tests."""
        words = _words(command)
        if check := recognise(runners.unwrap(words)[1]):
            return check.kind == "test"
        script = self._script(words, command.folder)
        name = script.stem if script else ""
        return "test" in topics_of(name) and not _is_on_the_side(name) and not has_word(name, _PREPARATION)

    def _script(self, words: list[str], folder: str) -> Path | None:
        """The project's file or package that the command runs."""
        if not words or (words[0] not in runners.INTERPRETERS and "/" not in words[0]):
            return None
        operands = words if "/" in words[0] else [word for word in words[1:] if not word.startswith("-")]
        name = operands[0] if operands else ""
        spellings = [name.replace(".", "/") + end for end in (".py", "")] if words[1:2] == ["-m"] else [name]
        paths = (self._root / folder / spelling for spelling in spellings if name and not os.path.isabs(name))
        return next((path for path in paths if os.path.exists(path)), None)

    def _all_that_runs(self, command: ScriptCommand, depth: int = 0) -> list[ScriptCommand]:
        """The command, and those of the tasks and shell scripts that it starts."""
        inner = self._started_by(command) if depth < _DEEPEST else []
        inner = [part._replace(folder=os.path.join(command.folder, part.folder)) for part in inner]
        return [command, *(found for part in inner for found in self._all_that_runs(part, depth + 1))]

    def _started_by(self, command: ScriptCommand) -> list[ScriptCommand]:
        words = _words(command)
        if script := self._script(words, command.folder):
            text = text_of(script)
            return calls(text, {}) if script.suffix == ".sh" or re.match(r"#!.*sh\b", text) else []
        program = words[0] if words else ""
        form = runners.TASK_RUNNERS.get(program, ("",))[0]
        folder = self._root / command.folder
        if form not in ("npm", "make", "just", "rake", "task") or not os.path.isdir(folder):
            return []
        tasks = next(filter(None, (tasks_in(folder, file, form) for file in task_files(form))), {})
        asked = [word for word in words[1:] if not word.startswith("-") and "=" not in word] or [DEFAULT]
        parts = [part for name in asked for part in tasks.get(name, ())]
        return [part._replace(words=[program, *part.words[1:]]) if part.words[0] == SIBLING else part for part in parts]

    def _line(self, command: ScriptCommand) -> str:
        """Empty if it cannot run here as it is."""
        words = _words(command)
        if words[:3] == ["python", "-m", "pytest"]:
            words = _without_extras(words)
        variables = {
            name: value
            for name, value in command.variables.items()
            if name.isidentifier() and not re.search(_NOT_FOR_HERE, name) and not re.search(_UNRESOLVED, value)
        }
        names_a_service = any("://" in value for value in variables.values())
        if names_a_service or not self._is_plain(command, words):
            return ""
        is_python = words[0] == "python"
        program = self._python(words, command.folder) if is_python else self._program(words, command)
        if not program:
            return ""
        if is_python and python.needs_src_on_path(self._root, python.interpreter(self._root)):
            paths = [os.path.relpath("src", command.folder), *variables.get("PYTHONPATH", "").split(os.pathsep)]
            variables["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(map(os.path.normpath, filter(None, paths))))
        settings = [f"{name}={shlex.quote(value)}" for name, value in variables.items()]
        unquoted = command.text.split()  # a pattern that the shell is meant to expand stays bare
        arguments = [word if word in unquoted else shlex.quote(word) for word in words[1:]]
        if program == "pytest":
            arguments = arguments[2:]
        return " ".join([*settings, program, *arguments])

    def _is_plain(self, command: ScriptCommand, words: list[str]) -> bool:
        """It holds no blank for CI to fill, and only tests."""
        spelled = (*command.words[:2], *words)
        if any(re.search(_UNRESOLVED, word) or re.fullmatch(_NO_PLAIN_RUN, word) for word in spelled):
            return False
        if runners.program_name(words[0]) in (*runners.BUILD_TOOLS, "ctest"):  # the layout's command builds afresh
            return False
        started = [part for part in self._all_that_runs(command)[1:] if part.words[0] not in TEXT_AND_SETUP]
        lines = [" ".join(words), *(" ".join(part.words) for part in started)]
        script = self._script(words, command.folder) if words[0] == "python" else None
        script_installs = script is not None and re.search(r"\bpip\W+install\b|\btwine\b", text_of(script))
        return not script_installs and not any(re.search(INSTALLS_OR_PUBLISHES, line) for line in lines)

    def _python(self, words: list[str], folder: str) -> str:
        """The project's own Python, if it has the module or the script that the command runs."""
        if self._other_language:
            return ""
        interpreter = python.interpreter(self._root)
        if words[1:3] == ["-m", "pytest"] and interpreter.pytest_is_elsewhere:
            return "pytest"
        module = words[words.index("-m") + 1] if "-m" in words[1:-1][:3] else ""
        if not self._script(words, folder) and not (module and interpreter.has(module, self._root)):
            return ""
        return os.path.relpath(interpreter.command, folder) if "/" in interpreter.command else interpreter.command

    def _program(self, words: list[str], command: ScriptCommand) -> str:
        """How to start it here, if it is installed."""
        program, folder = words[0], self._root / command.folder
        if "/" in program:
            return program if os.access(folder / program, os.X_OK) else ""
        if (folder / "node_modules/.bin" / program).exists():  # npx would fetch what is missing
            return f"node_modules/.bin/{program}"
        if command.words[:2] == ["bundle", "exec"]:
            return f"bundle exec {program}" if shutil.which("bundle") else ""
        is_an_add_on = program == "cargo" and words[1] not in ("test", "t")
        return program if shutil.which(f"cargo-{words[1]}" if is_an_add_on else program) else ""
