"""The named commands of a Makefile, package.json, tox.ini and their like, each as shell scripts."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from mulligan.detect.gates.formats import listed, load, strings, table
from mulligan.detect.gates.shell import Fate
from mulligan.detect.syntax import find_kinds, parse, parts, text_at

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

DEFAULT = ""  # the task that runs when none is named
SIBLING = "mulligan-sibling-task"  # stands for "run this other task of the same file"
_FORWARDED = r"\{posargs(?::([^{}]*))?\}|\{args(?::([^{}]*))?\}|\{\{[^{}]*\}\}"


class Script(NamedTuple):
    text: str
    fate: Fate = Fate()
    errexit: bool = False
    pipefail: bool = False
    variables: Mapping[str, str] = {}
    folder: str = ""


Tasks = dict[str, list[Script]]


def read_tasks(reader: str, text: str) -> Tasks:
    """Raises Unparsable."""
    return _READERS[reader](text)


def _siblings(names: list[str]) -> list[Script]:
    return [Script(f"{SIBLING} '{name}'") for name in names]


def _make(text: str, *, just: bool = False) -> Tasks:
    variables: dict[str, str] = {}
    needs: dict[str, list[str]] = {}
    recipes: dict[str, list[str]] = {}
    targets: list[str] = []
    lines: list[str] = []
    for line in text.replace("\\\n", " ").split("\n"):
        if targets and line.startswith((" ", "\t") if just else "\t"):
            lines.append(line.strip())
            recipes |= dict.fromkeys(targets, lines)  # of two recipes for one target, the later one runs
        elif found := re.match(r"\s*(?:export |override )?([\w.-]+)\s*([:?+]*)=\s*([^#]*)", line):
            before = variables.get(found[1], "") if found[2] == "+" else ""
            variables[found[1]] = f"{before} {found[3]}".strip()
        elif found := re.match(r"([^\s:#][^:#]*)::?([^#;]*)(?:;(.*))?", line):
            targets, lines = found[1].lstrip("@").split()[: 1 if just else None], strings(found[3])
            for target in targets:
                needs.setdefault(target, []).extend([] if "=" in found[2] else found[2].split())
            recipes |= dict.fromkeys(targets, lines) if lines else {}

    def expand(line: str) -> str:
        line = line.replace("$(shell ", "$$(")
        for _ in range(4):
            line = re.sub(r"(?<!\$)\$[({]([\w.-]+)[)}]", lambda name: values.get(name[1], f"${name[1]}"), line[:10_000])
            line = re.sub(r"(?<!\$)\$\([a-z-]+ [^()]*\)", "$FUNCTION", line)
        return re.sub(r"\{\{\s*(\w+)\s*\}\}", lambda name: values.get(name[1], "").strip("'\""), line)

    values = {"MAKE": "make", **variables}
    flags = variables.get(".SHELLFLAGS", "") + variables.get("SHELL", "")
    ignoring = re.search(r"(^|\s)-?\w*i\b|--ignore-errors", variables.get("MAKEFLAGS", ""))
    silenced = variables.get("SHELL", "").endswith(("true", "echo"))
    tasks = {}
    for target, wanted in needs.items():
        ignored = ".IGNORE" if ".IGNORE" in needs and target in (needs[".IGNORE"] or [target]) else ""
        recipe = [expand(line) for line in recipes.get(target, [])]
        if ".ONESHELL" in needs or (just and recipe[:1] and recipe[0].startswith("#!")):
            recipe = ["\n".join(line.lstrip("@") for line in recipe)]
        tasks[target] = _siblings(expand(" ".join(wanted)).split()) + [
            Script(
                line.lstrip("@-+ ").replace("$$", "$"),
                Fate(line if re.match(r"[@+ ]*-", line) else "MAKEFLAGS" if ignoring else ignored, "SHELL" * silenced),
                bool(re.search(r"-\w*e", flags)),
                "pipefail" in flags,
                variables,
            )
            for line in recipe
        ]
    tasks |= {name: [] for name in needs.get(".PHONY", ()) if name not in tasks}  # make calls these done
    tasks = {name: scripts for name, scripts in tasks.items() if not name.startswith(".")}
    first = variables.get(".DEFAULT_GOAL") or next(iter(tasks), "")
    return tasks | {DEFAULT: _siblings([first] if first else [])}


def _npm(text: str) -> Tasks:
    package = load(text, "json")
    scripts = table(package, "scripts") or table(package, "tasks")
    return {
        name: [
            *_siblings([f"pre{name}"] if f"pre{name}" in scripts else []),
            *map(Script, strings(script)),
            *_siblings([f"post{name}"] if f"post{name}" in scripts else []),
        ]
        for name, script in scripts.items()
    }


def _tox(text: str) -> Tasks:
    sections = load(text, "ini")
    shared = table(sections, "testenv")
    environments = {
        title.partition(":")[2] or "testenv": shared | section
        for title, section in sections.items()
        if title.partition(":")[0] == "testenv"
    }
    return _tox_tasks(environments)


def _tox_tasks(environments: dict[str, dict[str, Any]]) -> Tasks:
    tasks: Tasks = {}
    for name, section in environments.items():
        commands = section.get("commands", "")
        lines = commands.replace("\\\n", " ").split("\n") if isinstance(commands, str) else map(_joined, commands)
        ignored = "ignore_outcome" if str(section.get("ignore_outcome")).lower() == "true" else ""
        settings = section.get("setenv") or section.get("set_env") or ""
        variables = table(settings) or dict(re.findall(r"(\w+) *= *(.*)", str(settings)))
        tasks[name] = []
        for line in lines:
            line = re.sub(r"^[\w!{},.-]+: +", "", line.strip())
            fate = Fate(line if line.startswith("-") else ignored)
            tasks[name].append(Script(_without_arguments(line.lstrip("- ")), fate, variables=table(variables)))
    return tasks | {DEFAULT: _siblings(list(tasks))} if tasks else {}


def _joined(command: Any) -> str:
    if isinstance(command, dict):
        return _joined(command.get("cmd") or command.get("shell") or command.get("default") or "")
    if isinstance(command, list):
        return " ".join(f'"{word}"' if " " in word else word for word in strings(command))
    return str(command)


def _without_arguments(line: str) -> str:
    return re.sub(_FORWARDED, lambda found: found[1] or found[2] or "", line)


def _pyproject(text: str) -> Tasks:
    document = load(text, "toml")
    tools = table(document, "tool")
    tox = table(tools, "tox") or table(document)
    shared = table(tox, "env_run_base")
    environments = {name: shared | table(section) for name, section in table(tox, "env").items()}
    tasks = _tox_tasks(({"testenv": shared} if shared else {}) | environments)
    tables = [table(tools, "pdm", "scripts"), table(tools, "poe", "tasks"), table(tools, "taskipy", "tasks")]
    tables += [table(tools, "rye", "scripts"), *(table(e, "scripts") for e in table(tools, "hatch", "envs").values())]
    for name, commands in (entry for scripts in tables for entry in scripts.items()):
        for line in map(_joined, listed(commands)):
            script = Script(_without_arguments(line.lstrip("- ")), Fate(line if line.startswith("-") else ""))
            tasks.setdefault(name, []).append(script)
    return tasks


def _nox(text: str) -> Tasks:
    root = parse(text, "python")
    tasks: Tasks = {}
    for call in find_kinds(root, ("call",)) if root else ():
        above = call.ancestors()
        session = next((text_at(node, "name") for node in above if node.kind() == "function_definition"), None)
        if session and text_at(call, "function").endswith(".run"):
            arguments = parts(call.field("arguments"))
            words = [argument.text().lstrip("f") for argument in arguments if argument.kind() == "string"]
            lenient = next((a.text() for a in arguments if re.match(r"success_codes.*(\b1\b|range)", a.text())), "")
            caught = [part.text() for node in above if node.kind() == "try_statement" for part in parts(node)]
            caught = [text for text in caught if text.startswith("except") and not re.search("raise|error\\(", text)]
            tasks.setdefault(session, []).append(Script(" ".join(words), Fate(lenient or "".join(caught[:1]))))
    return tasks | {DEFAULT: _siblings(list(tasks))}


def _rake(text: str) -> Tasks:
    root = parse(text, "ruby")
    tasks: Tasks = {}
    for call in find_kinds(root, ("call",)) if root else ():
        names = re.findall(r"[\w:]*\w", re.sub(r"%[iw]|(?<!\w):", " ", text_at(call, "arguments")))
        maker = text_at(call, "receiver")
        if maker.endswith(("RakeTask", "TestTask")):
            tool, name = next(
                pair for mark, pair in _RAKE_TASKS.items() if mark in maker
            )  # fmt: skip
            tasks[(names or [name])[0]] = [Script(tool)]
        elif text_at(call, "method") == "task" and names:
            commands = re.findall(r"""\b(sh|system)[ (]+["']([^\n]*)["']""", text_at(call, "block"))
            scripts = [Script(line, Fate("system" if how == "system" else "")) for how, line in commands]
            tasks.setdefault(DEFAULT if names[0] == "default" else names[0], []).extend(_siblings(names[1:]) + scripts)
    return tasks


def _taskfile(text: str) -> Tasks:
    tasks: Tasks = {}
    for name, task in table(load(text, "yaml"), "tasks").items():
        commands = listed(task.get("cmds") or task.get("cmd") if isinstance(task, dict) else task)
        tasks[name] = _siblings(strings(table(task).get("deps")))
        for command in commands:
            ignored = "true" in (table(task).get("ignore_error"), table(command).get("ignore_error"))
            line = f"{SIBLING} {command['task']}" if "task" in table(command) else _joined(command)
            tasks[name].append(Script(_without_arguments(line), Fate("ignore_error" * ignored), errexit=True))
    return tasks


def _pre_commit(text: str) -> Tasks:
    scripts = []
    config = table(load(text, "yaml"))
    for hook in (table(hook) for repo in listed(config.get("repos")) for hook in listed(table(repo).get("hooks"))):
        name = str(hook.get("id"))
        line = str(hook.get("entry") or _HOOK_COMMANDS.get(name, name))
        off = "manual" if hook.get("stages") == ["manual"] else ""
        off = next((f"exclude: {it['exclude']}" for it in (config, hook) if it.get("exclude") in (".*", "^.*$")), off)
        scripts.append(Script(f"{line} {_joined(hook.get('args', []))}".strip(), Fate(off=off)))
    return {DEFAULT: scripts}


def _jenkins(text: str) -> Tasks:
    steps = re.findall(r"""(?sm)^[^/\n]*?\bsh\b[ (]*(?:script: *)?('''|\"\"\"|'|")(.*?)\1([^\n]*)""", text)
    return {DEFAULT: [Script(line, Fate("returnStatus" * ("returnStatus" in rest)), True) for _, line, rest in steps]}


_RAKE_TASKS = {"RSpec": ("rspec", "spec"), "RuboCop": ("rubocop", "rubocop"), "": ("rails test", "test")}
_HOOK_COMMANDS = {
    "ruff-check": "ruff check",
    "ruff-format": "ruff format",
    "mulligan": "mulligan check",
    "clippy": "cargo clippy",
    "go-vet": "go vet",
}
_READERS: dict[str, Callable[[str], Tasks]] = {
    "make": _make,
    "just": lambda text: _make(text, just=True),
    "npm": _npm,
    "deno": _npm,
    "tox": _tox,
    "tox-toml": _pyproject,
    "pyproject": _pyproject,
    "nox": _nox,
    "rake": _rake,
    "task": _taskfile,
    "pre-commit": _pre_commit,
    "jenkins": _jenkins,
    "shell": lambda text: {DEFAULT: [Script(text)]},
}
