"""The named commands of a Makefile, package.json, tox.ini and their like, each as shell scripts."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from mulligan.detect.gates.formats import listed, load, strings, table
from mulligan.detect.gates.shell_scripts import CUT_SHORT, MAX_EXPANDED, Fate
from mulligan.detect.syntax.parsing import find_kinds, parse, parts, text_at

DEFAULT = ""  # the task that runs when none is named
SIBLING = "mulligan-sibling-task"  # stands for "run this other task of the same file"
_MAKE_VARIABLE = r"\s*(?:export |override )?(?P<name>[\w.-]+)\s*(?P<operator>[:?+]*)=\s*(?P<value>[^#]*)"
_MAKE_RULE = r"(?P<targets>[^\s:#][^:#]*)::?(?P<needs>[^#;]*)(?:;(?P<recipe>.*))?"
_FORWARDED = r"\{posargs(?::([^{}]*))?\}|\{args(?::([^{}]*))?\}|\{\{[^{}]*\}\}"
_JENKINS_STEP = r"""(?s)\bsh\b[ (]*(?:script: *)?('''|\"\"\"|'|")(?P<script>.*?)\1(?P<rest>[^\n}]*)"""
_JENKINS_EXCUSE = r"catchError\([^)]*buildResult: *.SUCCESS[^)]*\)\s*\{(?:[^{}]|\{[^{}]*\})*+"


class Script(NamedTuple):
    text: str
    fate: Fate = Fate()
    errexit: bool = False
    pipefail: bool = False
    variables: Mapping[str, str] = {}
    folder: str = ""
    names: tuple[str, ...] = ()  # in CI, those of its step and its job


Tasks = dict[str, list[Script]]


def read_tasks(reader: str, text: str) -> Tasks:
    """Raises Unparsable."""
    return _READERS[reader](text)


def _siblings(names: list[str]) -> list[Script]:
    return [Script(f"{SIBLING} '{name}'") for name in names]


class _Makefile:
    """Its variables and rules. A justfile is near enough the same."""

    def __init__(self, text: str, *, just: bool = False) -> None:
        self._just = just
        self._variables = {} if just else {"MAKE": "make"}
        self._needs: dict[str, list[str]] = {}
        self._recipes: dict[str, list[str]] = {}
        targets: list[str] = []
        recipe: list[str] = []
        for line in text.replace("\\\n", " ").split("\n"):
            if targets and line.startswith((" ", "\t") if just else "\t"):
                recipe.append(line.strip())
            elif found := re.match(_MAKE_VARIABLE, line):
                before = self._variables.get(found["name"], "") if found["operator"] == "+" else ""
                self._variables[found["name"]] = f"{before} {found['value']}".strip()
            elif found := re.match(_MAKE_RULE, line):
                targets, recipe = self._add_rule(found), strings(found["recipe"])
            if recipe:
                self._recipes |= dict.fromkeys(targets, recipe)  # of two recipes for one target, the later one runs

    def tasks(self) -> Tasks:
        tasks = {
            target: _siblings(self._expanded(" ".join(needed)).split()) + self._scripts(target)
            for target, needed in self._needs.items()
        }
        tasks |= {name: [] for name in self._needs.get(".PHONY", ()) if name not in tasks}  # make calls these done
        tasks = {name: scripts for name, scripts in tasks.items() if not name.startswith(".")}
        first = self._variables.get(".DEFAULT_GOAL") or next(iter(tasks), "")
        return tasks | {DEFAULT: _siblings([first] if first else [])}

    def _add_rule(self, rule: re.Match[str]) -> list[str]:
        words = rule["targets"].lstrip("@").split()
        targets = words[:1] if self._just else words  # after a recipe's name, just lists its parameters
        sets_a_variable = "=" in rule["needs"]
        needs = [] if sets_a_variable else re.sub(r"(?<!\$)\(([\w-]+)[^()]*\)", r"\1", rule["needs"]).split()
        for target in targets:
            self._needs.setdefault(target, []).extend(needs)  # just has `(name arguments)` among them
        return targets

    def _scripts(self, target: str) -> list[Script]:
        recipe = [self._expanded(line) for line in self._recipes.get(target, [])]
        has_shebang = self._just and "".join(recipe[:1]).startswith("#!")
        if ".ONESHELL" in self._needs or has_shebang:
            recipe = ["\n".join(line.lstrip("@") for line in recipe)]
        shell = self._variables.get("SHELL", "")
        flags = self._variables.get(".SHELLFLAGS", "") + shell
        off = "SHELL" if shell.endswith(("true", "echo")) else ""
        return [
            Script(
                line.lstrip("@-+ ").replace("$$", "$"),
                Fate(masked=self._ignores_failure(target, line), off=off),
                errexit=bool(re.search(r"-\w*e", flags)),
                pipefail="pipefail" in flags,
                variables=self._variables,
            )
            for line in recipe
        ]

    def _ignores_failure(self, target: str, line: str) -> str:
        """The words that have make go on after this line fails, if any do."""
        if re.match(r"[@+ ]*-", line):
            return line
        if re.search(r"(^|\s)-?\w*i\b|--ignore-errors", self._variables.get("MAKEFLAGS", "")):
            return "MAKEFLAGS"
        ignored = self._needs.get(".IGNORE")
        return ".IGNORE" if ignored == [] or target in (ignored or ()) else ""  # with no names, it is for all

    def _expanded(self, line: str) -> str:
        values = self._variables
        line, limit = line.replace("$(shell ", "$$("), len(line) + MAX_EXPANDED
        for _ in range(4):
            line = re.sub(r"(?<!\$)\$[({]([\w.-]+)[)}]", lambda name: values.get(name[1], f"${name[1]}"), line)
            if len(line) > limit:
                return CUT_SHORT
            line = re.sub(r"(?<!\$)\$\([a-z-]+ [^()]*\)", "$FUNCTION", line)
        return re.sub(r"\{\{\s*(\w+)\s*\}\}", lambda name: _just_value(values.get(name[1], "")), line)


def _just_value(expression: str) -> str:
    """A string, or the default of a variable of the environment. Only running would tell any other."""
    found = re.fullmatch(r"""(?:env\w*\([^,]*, *)?(["'])([^"']*)\1\)?|""", expression)
    return found[2] or "" if found else "$EXPRESSION"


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


def _composer(text: str) -> Tasks:
    """`@php` starts the interpreter, and any other `@name` another script."""
    scripts = table(load(text, "json"), "scripts")
    return {
        name: [Script(re.sub(r"^@(?!php |composer )", "composer ", line).lstrip("@")) for line in strings(lines)]
        for name, lines in scripts.items()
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
        variables = {key: str(value) for key, value in variables.items()}
        without_factors = (re.sub(r"^[\w!{},.-]+: +", "", line.strip()) for line in lines)
        tasks[name] = [_script(line, ignored)._replace(variables=variables) for line in without_factors]
    return tasks | {DEFAULT: _siblings(list(tasks))} if tasks else {}


def _joined(command: Any) -> str:
    if isinstance(command, dict):
        return _joined(command.get("cmd") or command.get("shell") or command.get("default") or "")
    if isinstance(command, list):
        return " ".join(f'"{word}"' if " " in word else word for word in strings(command))
    return str(command)


def _script(line: str, masked: str) -> Script:
    """Without the arguments that a caller would add. A dash before it lets it fail."""
    command = re.sub(_FORWARDED, lambda found: found[1] or found[2] or "", line.lstrip("- "))
    return Script(command, Fate(line if line.startswith("-") else masked))


def _in_tables(*tables: dict[str, Any], errexit: bool = False) -> Tasks:
    """For Task, mise, PDM, Poe and their like, a task is a command, a list of them, or a table that holds those."""
    tasks: Tasks = {}
    for name, task in (entry for entries in tables for entry in entries.items()):
        fields = table(task)
        scripts = tasks.setdefault(name, [])
        scripts += _siblings(strings(fields.get("deps") or fields.get("depends")))
        for command in listed(task if "cmd" in fields else fields.get("cmds") or fields.get("run") or task):
            line = f"{SIBLING} {command['task']}" if "task" in table(command) else _joined(command)
            may_fail = (fields | table(command)).get("ignore_error") == "true"
            scripts.append(_script(line, "ignore_error" if may_fail else "")._replace(errexit=errexit))
    return tasks


def _pyproject(text: str) -> Tasks:
    document = load(text, "toml")
    tools = table(document, "tool")
    tox = table(tools, "tox") or table(document)
    shared = table(tox, "env_run_base")
    environments = {name: shared | table(section) for name, section in table(tox, "env").items()}
    tasks = _tox_tasks(({"testenv": shared} if shared else {}) | environments)
    tables = [table(tools, "pdm", "scripts"), table(tools, "poe", "tasks"), table(tools, "taskipy", "tasks")]
    tables += [table(tools, "rye", "scripts"), *(table(e, "scripts") for e in table(tools, "hatch", "envs").values())]
    return tasks | _in_tables(*tables)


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
            caught = [
                text for text in caught if text.startswith("except") and not re.search(r"\braise\b|\berror\(", text)
            ]
            tasks.setdefault(session, []).append(Script(" ".join(words), Fate(lenient or "".join(caught[:1]))))
    return tasks | {DEFAULT: _siblings(list(tasks))}


def _rake(text: str) -> Tasks:
    root = parse(text, "ruby")
    tasks: Tasks = {}
    for call in find_kinds(root, ("call",)) if root else ():
        names = re.findall(r"[\w:]*\w", re.sub(r"%[iw]|(?<!\w):", " ", text_at(call, "arguments")))
        maker = text_at(call, "receiver")
        if maker.endswith(("RakeTask", "TestTask")):
            tool, name = next(pair for mark, pair in _RAKE_TASKS.items() if mark in maker)
            tasks[(names or [name])[0]] = [Script(tool)]
        elif text_at(call, "method") == "task" and names:
            commands = re.findall(r"""\b(sh|system)[ (]+["']([^\n]*)["']""", text_at(call, "block"))
            scripts = [Script(line, Fate("system" if how == "system" else "")) for how, line in commands]
            tasks.setdefault(DEFAULT if names[0] == "default" else names[0], []).extend(_siblings(names[1:]) + scripts)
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
    text = re.sub(r"(?m)^[ \t]*//.*", "", text)
    excused = {step[0] for block in re.findall(_JENKINS_EXCUSE, text) for step in re.finditer(_JENKINS_STEP, block)}
    scripts = []
    for step in re.finditer(_JENKINS_STEP, text):
        masked = "returnStatus" if "returnStatus" in step["rest"] else "catchError" if step[0] in excused else ""
        scripts.append(Script(step["script"], Fate(masked), errexit=True))
    return {DEFAULT: scripts}


_RAKE_TASKS = {"RSpec": ("rspec", "spec"), "RuboCop": ("rubocop", "rubocop"), "": ("rails test", "test")}
_HOOK_COMMANDS = {
    "ruff-check": "ruff check",
    "ruff-format": "ruff format",
    "mulligan": "mulligan check",
    "clippy": "cargo clippy",
    "go-vet": "go vet",
}
_READERS: dict[str, Callable[[str], Tasks]] = {
    "make": lambda text: _Makefile(text).tasks(),
    "just": lambda text: _Makefile(text, just=True).tasks(),
    "npm": _npm,
    "deno": _npm,
    "composer": _composer,
    "tox": _tox,
    "tox-toml": _pyproject,
    "pyproject": _pyproject,
    "nox": _nox,
    "rake": _rake,
    "task": lambda text: _in_tables(table(load(text, "yaml"), "tasks"), errexit=True),
    "mise": lambda text: _in_tables(table(load(text, "toml"), "tasks"), errexit=True),
    "pre-commit": _pre_commit,
    "jenkins": _jenkins,
    "husky": lambda text: {DEFAULT: [Script(text, errexit=True)]},
    "shell": lambda text: {DEFAULT: [Script(text)]},
}
