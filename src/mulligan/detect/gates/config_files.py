"""Reads a config file into the settings of each tool that it configures."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from mulligan.detect.gates import build_files
from mulligan.detect.gates.check_commands import read_flags
from mulligan.detect.gates.formats import Unparsable, listed, load, strings, table
from mulligan.detect.gates.loosening import UNKNOWN, items
from mulligan.detect.gates.strictness import Settings, key_of
from mulligan.detect.syntax.parsing import parse
from mulligan.knowledge.check_names import topics_of
from mulligan.knowledge.languages import language_of
from mulligan.knowledge.paths import folder_of, name_of
from mulligan.knowledge.shell_words import split_words
from mulligan.knowledge.tool_files import config_tool

Read = Callable[[str], str | None]

_PYPROJECT_TOOLS = ("pytest", "coverage", "mypy", "pyright", "basedpyright", "ruff", "pylint", "flake8")
_PACKAGE_KEYS = {"jest": "jest", "eslintConfig": "eslint", "nyc": "nyc", "c8": "nyc", "mocha": "mocha", "ava": "ava"}
_MOST_PARENTS = 10
_SCOPE_KEYS = {"mypy": "module", "eslint": "files"}  # what limits a block to some files
# Tables that only group their keys, and second names for one key.
_SAME_KEY = {
    "pytest": r"^(pytest\.)?(inioptions\.)?",
    "ruff": r"^(lint\.)?(extend(?=ignore|exclude))?",
    "flake8": r"^extend(?=ignore|exclude)",
    "tsc": r"^compileroptions\.",
    "vitest": r"^test\.",
    "jest": r"^projects\.",
    "cargo": r"\.level$",
    "biome": r"\.level$",
    "phpunit": r"^testsuites\.|^(source|coverage|filter)\.(include\.(?=exclude))?|\.(directory|file|group)$",
    "phpstan": r"^parameters\.|\.analyse(andscan)?$",
    "psalm": r"^projectfiles\.(?=ignore)|\.(directory|file)\.name$",
}


class Config(NamedTuple):
    tool: str
    settings: Settings
    scope: str = ""  # the files or modules that these settings are for, if not all


def read_configs(path: str, read: Read) -> list[Config]:
    """Raises Unparsable."""
    text, tool, name = read(path), config_tool(path), name_of(path)
    if text is None or tool is None:
        return []
    if special := _special(path, text, tool):
        return [special]
    if name == "pyproject.toml":
        tools = table(load(text, "toml"), "tool")
        sections = [(key.removeprefix("based"), tools[key]) for key in _PYPROJECT_TOOLS if key in tools]
    elif name == "package.json":
        package = table(load(text, "json"))
        sections = [(owner, package[key]) for key, owner in _PACKAGE_KEYS.items() if key in package]
    elif name.endswith((".ini", ".cfg", ".coveragerc", ".flake8", "pylintrc")):
        sections = list(_ini_sections(load(text, "ini"), tool))
    else:
        sections = [(tool, block) for block in _blocks(path, text, tool, read)]
    return [config for owner, block in sections for config in _configs(owner, table(block))]


def merged(configs: list[Config]) -> dict[str, Settings]:
    """One tool's settings, by scope."""
    scopes: dict[str, Settings] = {"": {}}
    for config in configs:
        for key, values in config.settings.items():
            held = scopes.setdefault(config.scope, {})
            held[key] = values if key.startswith(("rules.", "nullable")) else held.get(key, []) + values
    return scopes


def _special(path: str, text: str, tool: str) -> Config | None:
    """Files that are not a tree of keys and values."""
    name = name_of(path)
    if name in (".rspec", ".rspec-local", "maven.config"):
        return Config(tool, read_flags(tool, _split(text))[0])
    if name == ".eslintignore":
        return Config(tool, {"ignores": [line for line in text.split("\n") if not line.startswith("#")]})
    if tool == "gradle":
        return Config(tool, build_files.gradle(text))
    if name == "pom.xml":
        return Config(tool, build_files.expand_properties(_flatten(build_files.maven(load(text, "xml")), tool)))
    if name.endswith(".sln"):
        folders = re.findall(r'"([^"\n]*)[\\/][^"\\/\n]*\.\w+proj"', text)
        return Config(tool, {"projects": ["/" + folder.replace("\\", "/") for folder in folders]})
    if tool in ("rspec", "rake"):
        root = parse(text, "ruby")
        settings = build_files.ruby(root) if root else {}
        options = read_flags("rspec", _split(" ".join(settings.pop("rspecopts", []))))[0]
        return Config(tool, settings | options)
    return None


def _blocks(path: str, text: str, tool: str, read: Read) -> list[Any]:
    name = name_of(path)
    if language := language_of(path):
        from mulligan.detect.gates.js_config import exported

        if (root := parse(text, language)) is None:
            raise Unparsable("too large")
        return exported(root)
    if name.endswith("config") and tool == "dotnet":
        return list(load(text, "ini").values())
    if name.endswith((".toml", "config")):
        return [load(text, "toml")]
    if "neon" in name:  # nearly YAML, but it may hold tabs and start a path with a parameter
        return [load(re.sub(r"%\w+%/?", "", text.expandtabs(4)).replace("level: max", "level: 10"), "yaml")]
    if name.endswith((".xml", ".xml.dist", ".runsettings")):
        return [load(re.sub(r"(?<=[</])whitelist\b", "include", text), "xml")]  # PHPUnit has renamed it
    if tool == "dotnet":
        folders = path.split("/")[:-1] if name.endswith(".csproj") else []
        shared = (read("/".join([*folders[:end], "Directory.Build.props"])) for end in range(len(folders), -1, -1))
        inherited = next(filter(None, shared), None) if folders else None
        return [block for part in filter(None, (inherited, text)) for block in build_files.msbuild(load(part, "xml"))]
    if tool == "tsc":
        return [_tsconfig(path, read, 0)]
    is_json = name.endswith((".json", ".jsonc")) or text.lstrip().startswith(("{", "/"))
    return [load(text, "json" if is_json else "yaml")]


def _tsconfig(path: str, read: Read, depth: int) -> dict[str, Any]:
    config = table(load(read(path) or "", "json"))
    options: dict[str, Any] = {}
    presets = []
    for parent in strings(config.get("extends")):
        place = posixpath.normpath(posixpath.join(folder_of(path), parent)).removesuffix(".json") + ".json"
        if depth > _MOST_PARENTS:
            raise Unparsable("at the end of too long a chain of `extends`")
        if parent.startswith(".") and read(place) is not None:
            inherited = _tsconfig(place, read, depth + 1)
            options |= inherited["compilerOptions"]
            presets += inherited["extends"]
        else:
            presets.append(parent)
    presets += [str(table(reference).get("path")) for reference in listed(config.get("references"))]
    if "files" in config:
        config["include"] = listed(config.get("include")) + listed(config["files"])
    return config | {"compilerOptions": options | table(config, "compilerOptions"), "extends": presets}


def _ini_sections(sections: dict[str, Any], tool: str) -> Iterator[tuple[str, Any]]:
    for title, section in sections.items():
        owner, _, part = title.removeprefix("tool:").replace("pylint.", "pylint:").partition(":")
        if title.startswith("mypy-"):
            yield "mypy", {"overrides": section | {"module": items([title[5:]])}}
        elif owner in _PYPROJECT_TOOLS:
            yield owner, {part: section} if part else section
        elif tool in ("coverage", "pylint"):
            yield tool, {title: section}


def _configs(tool: str, block: dict[str, Any]) -> Iterator[Config]:
    """The settings that a block gives to some files only, and then its general ones."""
    block = dict(block)
    if tool in _SCOPE_KEYS:
        for override in listed(block.pop("overrides", None)):
            yield from _configs(tool, table(override))
        if tool == "eslint" and block.keys() - {"ignores", "name"}:
            block.pop("ignores", None)  # beside other keys, it only limits those
        if scopes := strings(block.pop(_SCOPE_KEYS[tool], None)):
            yield from (Config(tool, _flatten(block, tool), scope) for scope in scopes)
            return
    elif tool in ("ruff", "flake8"):
        yield from _per_file_ignores(tool, block)
    elif tool == "golangci-lint":
        yield from _per_path_exclusions(tool, block)
    elif tool == "cargo":
        for kind in ("test", "bin"):
            block[kind] = {str(table(target).get("name")): target for target in listed(block.get(kind))}
    settings = _flatten(block, tool)
    if tool == "cargo" and _has_idle_runner(settings):
        settings["norun"] = ["true"]
    _read_embedded_flags(tool, settings)
    if "strictxfail" in settings:
        settings["xfailstrict"] = settings.pop("strictxfail")
    if "error" in items(settings.get("filterwarnings", [])):
        settings["warningsaserrors"] = ["true"]
    if "covfailunder" in settings:  # it is coverage.py's own threshold by another name
        yield Config("coverage", {"report.failunder": settings.pop("covfailunder")})
    yield Config(tool, _eslint_settings(settings) if tool == "eslint" else settings)


def _has_idle_runner(settings: Settings) -> bool:
    """Cargo hands each test binary to a `runner`, and `true` or `echo` would not start it."""
    runners = (" ".join(values) for key, values in settings.items() if key.endswith(".runner"))
    return any(re.search(r"\b(true|echo)\b", runner) for runner in runners)


def _read_embedded_flags(tool: str, settings: Settings) -> None:
    """Replaces a setting that holds a command line with the settings that its flags stand for."""
    for key in [key for key in settings if key == "addopts" or key.endswith("rustflags")]:
        words = settings.pop(key)
        flags, targets = read_flags(tool, _split(words[0]) if len(words) == 1 else words)
        settings.update(flags)
        if paths := [target for target in targets if "test" in topics_of(target)]:
            settings["testpaths"] = paths


def _eslint_settings(settings: Settings) -> Settings:
    settings = {key: values for key, values in settings.items() if key.count(".") < 2}  # not the rules' options
    settings.setdefault("ignores", []).extend(settings.pop("ignorepatterns", []))
    settings["extends"] = [name for name in settings.get("extends", []) if name != UNKNOWN]
    return settings


def _per_path_exclusions(tool: str, block: dict[str, Any]) -> Iterator[Config]:
    in_version_1 = listed(table(block, "issues").get("exclude-rules"))
    in_version_2 = listed(table(block, "linters", "exclusions").get("rules"))
    for rule in map(table, in_version_1 + in_version_2):
        if rule.keys() <= {"path", "linters"}:
            yield Config(tool, {"disable": strings(rule.get("linters"))}, str(rule.get("path", ".")))


def _per_file_ignores(tool: str, block: dict[str, Any]) -> Iterator[Config]:
    for holder in (block, table(block, "lint")):
        for key, value in holder.items():
            if key_of(key).endswith("perfileignores"):
                pairs = table(value) or dict(re.findall(r"([^\s:,]+)\s*:((?:[\s,]*[A-Z]+\d*\b)+)", str(value)))
                yield from (Config(tool, {"ignore": strings(codes)}, scope) for scope, codes in pairs.items())


def _flatten(value: Any, tool: str) -> Settings:
    settings: Settings = {}
    pending = [("", value)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{key}.{key_of(name)}".strip("."), item) for name, item in reversed(value.items())]
        elif isinstance(value, list) and value:
            pending += [(key, item) for item in reversed(value)]
        else:
            key = re.sub(_SAME_KEY[tool], "", key) if tool in _SAME_KEY else key
            settings.setdefault(key, []).extend(strings(value))
    return settings


def _split(text: str) -> list[str]:
    try:
        return list(split_words(text))
    except ValueError:
        return text.split()
