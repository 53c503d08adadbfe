"""Settings in the build files of Maven, Gradle and MSBuild, and in Ruby's configuration blocks."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from mulligan.detect.gates.formats import listed, table
from mulligan.detect.gates.loosening import UNKNOWN
from mulligan.detect.gates.strictness import Settings, key_of
from mulligan.detect.syntax.parsing import find_kinds, parts, text_at
from mulligan.knowledge.identifiers import has_word

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_GRADLE_TOKENS = (
    r"""//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\d[\d.]*|\w+|,\s*|[{}\n;=]"""
)
_GRADLE_FILLER = frozenset(
    ("tasks", "named", "withtype", "getbyname", "configureeach", "configure", "class", "java", "all", "it", "project",
     "subprojects", "allprojects", "afterevaluate", "set", "add")
)  # fmt: skip


def maven(project: Any) -> list[dict[str, Any]]:
    """Properties, modules, and each plugin's configuration under its short name. Opt-in profiles do not count."""
    profiles = listed(table(project, "profiles").get("profile"))
    active = [profile for profile in profiles if _is_active(table(profile, "activation"))]
    blocks = []
    for section in (project, *active):
        blocks += [table(section, "properties"), {"modules": table(section, "modules")}]
        for holder in (table(section, "build", "pluginManagement"), table(section, "build")):
            for plugin in map(table, listed(table(holder, "plugins").get("plugin"))):
                name = re.sub(r"^maven-|(-maven)?-plugin$", "", str(plugin.get("artifactId")))
                for part in (plugin, *listed(table(plugin, "executions").get("execution"))):
                    blocks += [{name: table(part, "configuration")}, {name: {"goals": table(part, "goals")}}]
    return [*blocks, {"extends": table(project, "parent").get("artifactId", [])}]


def _is_active(activation: dict[str, Any]) -> bool:
    unless = str(table(activation, "property").get("name", "")).startswith("!")
    return activation.get("activeByDefault") == "true" or "file" in activation or unless


def expand_properties(settings: Settings) -> Settings:
    def expand(value: str) -> str:
        found = re.fullmatch(r"\$\{([\w.-]+)\}", value)
        return settings.get(key_of(found[1]), [UNKNOWN])[-1] if found else value

    return {key: [expand(value) for value in values] for key, values in settings.items()}


def gradle(text: str) -> Settings:
    """Groovy has no grammar in ast-grep, and both of Gradle's dialects are blocks of `name = value` or `name value`."""
    settings: Settings = {}
    blocks: list[list[str]] = []
    words: list[str] = []
    for token in [*re.findall(_GRADLE_TOKENS, text), "\n"]:
        if token.startswith(("/", ",")):
            continue
        if token not in "{}\n;":
            words.append(token)
            continue
        outer = [name for block in blocks[:12] for name in block]
        names, values = _gradle_statement(words, is_header=token == "{")
        if words:
            settings.setdefault(".".join(outer + names), []).extend(values)
        if token == "{":
            blocks.append(names)
        elif token == "}" and blocks:
            blocks.pop()
        words = []
    return settings


def _gradle_statement(words: list[str], *, is_header: bool) -> tuple[list[str], list[str]]:
    def is_literal(word: str) -> bool:
        return word[0] in "'\"0123456789" or word in ("true", "false")

    if is_header:
        names, values = words, ["true"]
    else:
        end = words.index("=") if "=" in words else next((i for i, w in enumerate(words) if is_literal(w)), len(words))
        literals = [word.strip("'\"") for word in words[end:] if is_literal(word)]
        names, values = words[:end], literals or [UNKNOWN if "=" in words else "true"]
    keys = [re.sub(r"^(is|set)(?=[A-Z])", "", name.strip("'\"")).lower() for name in names]
    return list(dict.fromkeys(key for key in keys if key not in _GRADLE_FILLER)), values


def msbuild(project: Any) -> list[dict[str, Any]]:
    """Without the groups that hold for a release, or for one of several frameworks."""
    groups = map(table, [*listed(table(project).get("PropertyGroup")), *listed(table(project).get("ItemGroup"))])
    return [group for group in groups if not re.search("Release|TargetFramework", str(group.get("Condition")))]


def ruby(root: SgNode) -> Settings:
    """`config.name = value` and `name value`, wherever they stand."""
    settings: Settings = {}
    for node in find_kinds(root, ("call", "assignment")):
        if node.kind() == "call":
            name, arguments = text_at(node, "method"), parts(node.field("arguments"))
        else:
            owner, _, name = text_at(node, "left").rpartition(".")
            arguments = parts(node)[1:] if owner else []  # a variable is no setting
        for argument in arguments:
            key, values = key_of(name), _ruby_values(argument)
            if argument.kind() == "pair" and key.startswith("minimum"):
                key, values = f"{key}.{text_at(argument, 'key')}".removesuffix(".line"), [text_at(argument, "value")]
            if not (key.startswith("filterrun") and has_word(argument.text(), ("focus", "focused"))):
                settings.setdefault(key, []).extend(values)
    return settings


def _ruby_values(node: SgNode) -> list[str]:
    if node.kind() in ("integer", "float", "true", "false", "simple_symbol"):
        return [node.text().lstrip(":")]
    if node.kind() == "pair":
        return [text_at(node, "key").lstrip(":")]
    if node.kind() == "call" and node.field("receiver") and text_at(node, "method") == "exclude":
        return _ruby_values(parts(node)[0])
    return [content.text() for content in find_kinds(node, ("string_content",))] or [UNKNOWN]
