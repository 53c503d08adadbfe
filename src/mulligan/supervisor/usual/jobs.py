"""A project's tox environments, nox sessions and CI jobs, each as the commands that it would run here."""

import ast
import contextlib
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mulligan.detect.gates import ci_jobs
from mulligan.detect.gates.formats import Unparsable, load, table
from mulligan.detect.gates.shell_scripts import ScriptCommand, calls
from mulligan.detect.gates.task_files import DEFAULT, Script, Tasks, read_tasks
from mulligan.evidence.files import text_of
from mulligan.knowledge.tool_files import task_format

_CI_FILES = ("*.y*ml", ".*/workflows/*.y*ml", ".*/config.yml", ".*/pipeline.yml")
_TOX_CONDITION = r"(?m)^[ \t]+([\w!{},.-]+): .*\n?"


class Job(NamedTuple):
    name: str
    commands: list[ScriptCommand]
    file: str


def python_jobs(root: Path) -> Iterator[list[Job]]:
    """Those of each file in turn."""
    for name in ("tox.ini", "setup.cfg"):
        yield _jobs(root, name, _tox)
    for name in ("tox.toml", "pyproject.toml"):
        yield _jobs(root, name, _pyproject)
    yield _jobs(root, "noxfile.py", _nox)


def ci_jobs_of(root: Path) -> list[Job]:
    paths = sorted({path.relative_to(root).as_posix() for pattern in _CI_FILES for path in root.glob(pattern)})
    readers = {"github": _github, "ci": _other_ci}
    return [job for path in paths if (read := readers.get(task_format(path) or "")) for job in _jobs(root, path, read)]


def tasks_in(root: Path, file: str, form: str) -> dict[str, list[ScriptCommand]]:
    return {job.name: job.commands for job in _jobs(root, file, partial(read_tasks, form))}


def _jobs(root: Path, file: str, read: Callable[[str], Tasks]) -> list[Job]:
    text = text_of(root / file).replace("\r\n", "\n")
    try:
        tasks = read(text) if text else {}
    except Unparsable:
        return []
    return [Job(name, [call for script in scripts for call in _calls(script)], file) for name, scripts in tasks.items()]


def _calls(script: Script) -> list[ScriptCommand]:
    """Those that always run, and whose failure counts."""
    if script.fate.off or script.fate.masked:
        return []
    variables = {str(name): str(value) for name, value in script.variables.items()}
    return [
        call._replace(folder=os.path.normpath(os.path.join(script.folder, call.folder)))
        for call in calls(script.text, variables, errexit=True, pipefail=True)
        if not any(call.fate)
    ]


def _tox(text: str) -> Tasks:
    """As for an environment with no factor but its Python."""
    text = re.sub(_TOX_CONDITION, _if_it_applies, text.replace("\\\n", " "))
    text = re.sub(r"(?m)^([ \t]+)[\w!{},.-]+: +", r"\1", text)
    text = re.sub(r"(?m) \[\]$", "", text)  # the old spelling of {posargs}
    sections = load(text, "ini")
    tasks: Tasks = {}
    for name in read_tasks("tox", _filled_in(text, ".")).keys() - {DEFAULT}:
        settings = table(sections, "testenv") | table(sections, f"testenv:{name}")
        folder = _filled_in(settings.get("changedir") or settings.get("change_dir") or ".", ".").strip()
        way_back = os.path.relpath(".", folder)
        tasks[name] = [script._replace(folder=folder) for script in read_tasks("tox", _filled_in(text, way_back))[name]]
    return tasks


def _if_it_applies(line: re.Match[str]) -> str:
    alternatives = re.sub(r"\{[^{}]*\}", "", line[1]).split(",")
    holds = any(all(re.match(r"!|py[\d.]*$", factor) for factor in choice.split("-")) for choice in alternatives)
    return line[0] if holds else ""


def _filled_in(text: str, way_to_root: str) -> str:
    """The substitutions of tox that mean something outside it."""
    text = re.sub(r"\{(?:toxinidir|tox_root)\}", way_to_root, text).replace("{/}", "/").replace("{:}", os.pathsep)
    text = re.sub(r"\{env_?python\}", "python", re.sub(r"\{env_?bin_?dir\}/", "", text))
    return re.sub(r"\{(?:env:\w+|tty:[^{}:]*):([^{}]*)\}", r"\1", text)


def _pyproject(text: str) -> Tasks:
    document = load(text, "toml")
    tox = table(document, "tool", "tox") or table(document)
    if ini := tox.get("legacy_tox_ini"):
        return _tox(str(ini))
    tasks = read_tasks("pyproject", _filled_in(text, "."))
    settings = {name: table(tox, "env_run_base") | table(tox, "env", name) for name in tasks.keys() - {DEFAULT}}
    return {name: tasks[name] for name in settings if "change_dir" not in settings[name]}  # those that run in the root


def _nox(text: str) -> Tasks:
    try:
        functions = [node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)]
    except (SyntaxError, ValueError, RecursionError):
        return {}
    tasks = read_tasks("nox", text)
    sessions: Tasks = {}
    for function in functions:
        with contextlib.suppress(ValueError, TypeError):  # it takes running the session to know its command
            variables, folder = _nox_settings(function)
            scripts = tasks.get(function.name, [])
            sessions[function.name] = [script._replace(variables=variables, folder=folder) for script in scripts]
    return sessions


def _nox_settings(session: ast.FunctionDef) -> tuple[dict[str, str], str]:
    """Its variables and its folder. Raises if one of them, or a word of a command, is not written out."""
    variables: dict[str, str] = {}
    folder = ""
    for node in ast.walk(session):
        match node:
            case ast.Assign(targets=[ast.Subscript(value=ast.Attribute(attr="env"), slice=name)], value=value):
                variables[ast.literal_eval(name)] = ast.literal_eval(value)
            case ast.Call(func=ast.Attribute(attr="chdir" | "cd"), args=[where]):
                folder = str(ast.literal_eval(where))
            case ast.Call(func=ast.Attribute(attr="run"), args=words, keywords=options):
                if not all(isinstance(word, ast.Constant) or "posargs" in ast.unparse(word) for word in words):
                    raise ValueError("a word is computed")
                for option in options:
                    variables |= ast.literal_eval(option.value) if option.arg == "env" else {}
    return variables, folder


def _github(text: str) -> Tasks:
    """Without the jobs that have services started for them."""
    jobs = table(load(text, "yaml"), "jobs")
    tasks = ci_jobs.github(re.sub(r"\$\{\{ *github\.workspace *\}\}|\$\{?GITHUB_WORKSPACE\}?", ".", text))
    return {name: scripts for name, scripts in tasks.items() if not table(jobs, name, "services")}


def _other_ci(text: str) -> Tasks:
    return {str(number): [script] for number, script in enumerate(ci_jobs.other_ci(text)["pipeline"])}
