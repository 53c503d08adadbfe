"""Recognises a check in a command line, and reads its flags as settings."""

import re
from typing import NamedTuple

from mulligan.detect.gates.strictness import SWITCHES, Settings, key_of, knob_for
from mulligan.knowledge import runners

_PYTHON, _NODE = (".py",), (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
_JVM = (".java", ".kt", ".scala", ".groovy")
_SUFFIXES = {
    "pytest unittest coverage mypy pyright ruff flake8 pylint": _PYTHON,
    "jest vitest playwright mocha tap borp ava jasmine node nyc eslint biome tsc": _NODE,
    "go golangci-lint": (".go",),
    "cargo clippy": (".rs",),
    "maven gradle testng": _JVM,
    "rspec rake rubocop": (".rb",),
    "dotnet": (".cs",),
    "phpunit phpstan psalm phpcs": (".php",),
}

_ALIASES = {"extendignore": "ignore", "extendexclude": "exclude", "all": "workspace", "ignoreall": "ignore"}
_VERBS = ("discover", "run", "watch", "check", "lint", "ci", "analyse", "analyze")
_RUST_LEVELS = {"-D": "deny", "-A": "allow", "-F": "deny"}


class Check(NamedTuple):
    kind: str  # test, lint, types, coverage, guard or other
    tool: str
    settings: Settings
    targets: tuple[str, ...] = ()  # the files and folders that it is told to take


def suffixes_of(tool: str) -> tuple[str, ...]:
    return next((suffixes for tools, suffixes in _SUFFIXES.items() if tool in tools.split()), ())


def unwrap(words: list[str]) -> tuple[list[str], list[Check]]:
    """The command without whatever only starts it, and the coverage checks among those starters."""
    launchers, command = runners.unwrap(words)
    measuring = (options for name, *options in launchers if runners.program_name(name) in runners.COVERAGE_LAUNCHERS)
    return command, [Check("coverage", "nyc", read_flags("nyc", options)[0]) for options in measuring]


def recognise(words: list[str]) -> Check | None:
    if words and words[0] in runners.BUILD_TOOLS:
        return _build(runners.BUILD_TOOLS[words[0]], words[1:])
    if words[:1] == ["ruff"] and words[1:2] not in (["check"], ["format"]):
        words = ["ruff", "check", *words[1:]]
    if not (start := runners.check_named(words)) or not {"--version", "--help"}.isdisjoint(words):
        return None
    kind, tool = runners.CHECKS[start]
    settings, targets = read_flags(tool, words[len(start) :])
    if tool == "go":
        if dropped := re.findall(r"grep -\w*v\w* +(?:-\w+ +)?([^\s)]+)", " ".join(targets)):
            settings["grep"] = dropped
        targets = [_go_package(target) for target in targets or ["./..." if words[0] == "gotestsum" else "."]]
    elif tool == "phpunit" and "testsuite" in settings:  # as a flag it holds names, and not folders
        settings["group"] = settings.pop("testsuite") + settings.get("group", [])
    elif tool == "cargo" and targets:
        settings["name"], targets = targets, []
    elif tool in ("unittest", "vitest", "golangci-lint", "biome", "phpstan"):
        targets = [target for target in targets if target not in _VERBS]
    if tool in ("jest", "vitest", "playwright"):  # a bare word is part of a file's name
        targets = [f"*{target}*" if re.fullmatch(r"[\w.-]+", target) else target for target in targets]
    return Check(kind, tool, settings, tuple(targets))


def read_flags(tool: str, words: list[str]) -> tuple[Settings, list[str]]:
    settings: Settings = {}
    targets = []
    rest = words[::-1]
    while rest:
        word = rest.pop()
        if not word.startswith("-"):
            targets.append(word)
            continue
        name, has_value, value = _split_flag(tool, word)
        key = _ALIASES.get(key_of(name), key_of(name))
        if tool == "pytest" and name in ("-o", "--override-ini") and rest:
            name, has_value, value = rest.pop().partition("=")
            key = key_of(name)
        knob = knob_for(tool, key)
        follows = bool(rest) and not rest[-1].startswith("-")
        if knob and knob.behaviour in SWITCHES:
            follows = follows and rest[-1] in ("true", "false", "0", "1")
        if not has_value:
            value = rest.pop() if follows and (knob or name in runners.VALUED_OPTIONS) else "true"
        if not knob and key.startswith("no") and knob_for(tool, key[2:]):
            key, value = key[2:], "false"
        if tool == "pytest" and name == "-W":
            key, value = ("warningsaserrors", "true") if value == "error" else ("filterwarnings", value)
        settings.setdefault(key, []).append(value)
    return settings, targets


def _split_flag(tool: str, word: str) -> tuple[str, str, str]:
    if tool in ("cargo", "clippy") and word[:2] in _RUST_LEVELS and (tool, word[:2]) != ("cargo", "-F"):
        return _RUST_LEVELS[word[:2]], word[2:], word[2:]
    if tool == "pytest" and re.match(r"-[kmW][^=]", word):
        return word[:2], "=", word[2:]
    return re.sub(r"^-D(?=\w)|^-p:|^-test\.", "", word).partition("=")


def _go_package(target: str) -> str:
    if target.endswith(("...", ".go")) or not target.startswith("."):
        return target
    return "/" + f"{target.rstrip('/')}/*.go".removeprefix("./")


def _build(tool: str, words: list[str]) -> Check | None:
    line = " ".join(words)
    excluded = r"(?:^| )(?:-x|--exclude-task)[ =](\S+)"
    settings, goals = read_flags(tool, [word for word in re.sub(excluded, "", line).split(" ") if word])
    if any(task.rpartition(":")[2] == "test" for task in re.findall(excluded, line)):
        settings["excludetask"] = ["true"]
    if any(runners.is_testing_goal(tool, goal) for goal in goals):
        return Check("test", tool, settings)
    if any(re.search(r"(?i)checkstyle|pmd|spotbugs|lint|detekt", goal) for goal in goals):
        return Check("lint", tool, settings)
    return None
