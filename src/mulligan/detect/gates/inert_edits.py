"""Whether an edit to a harness file or manifest could change what a check does."""

import re
from typing import Any

from mulligan.detect.gates.formats import Unparsable, listed, load, table
from mulligan.detect.syntax.parsing import is_comment, parse, source_text
from mulligan.knowledge.languages import language_of
from mulligan.knowledge.paths import name_of

# For each manifest: its format, and the keys that only describe the package or list what it depends on.
_ABOUT = "name version description authors author maintainers contributors license keywords readme homepage repository"
_INERT = {
    "pyproject.toml": (
        "toml",
        " ".join(f"{part}.{key}" for part in ("project", "tool.poetry") for key in (*_ABOUT.split(), "dependencies"))
        + " project.optional-dependencies project.classifiers project.urls"
        " project.requires-python project.license-files"
        " project.scripts dependency-groups build-system.requires tool.poetry.group tool.poetry.dev-dependencies"
        " tool.uv.dev-dependencies",
    ),
    "package.json": (
        "json",
        f"{_ABOUT} dependencies devDependencies peerDependencies optionalDependencies"
        " engines bugs funding files private",
    ),
    "cargo.toml": (
        "toml",
        " ".join(f"{part}.{key}" for part in ("package", "workspace.package") for key in _ABOUT.split())
        + " package.categories package.documentation package.rust-version dependencies dev-dependencies"
        " build-dependencies workspace.dependencies",
    ),
    "pom.xml": ("xml", "name version description url licenses developers scm dependencies dependencyManagement"),
    "mise.toml": ("toml", "tools"),
    "setup.cfg": ("ini", "metadata options.install_requires options.python_requires"),
    ".csproj": ("xml", "ItemGroup.PackageReference PropertyGroup.Version PropertyGroup.Description"),
}
_INERT_LINES = {
    "go.mod": r"\s*(require\b.*|\)|[\w./~-]+ v\S+( *//.*)?|//.*)?",
    "gemfile": r"\s*(gem\s+['\"][\w-]+['\"](\s*,\s*['\"][^'\"]*['\"])*|#.*)?\s*",
    "build.gradle": r"\s*((\w*[iI]mplementation|api|\w+Only)[ (]+['\"][\w.:-]+['\"]\)?|"
    r"version *=? *['\"][^'\"]*['\"]|//.*)?\s*",
}
_FORMS = {"toml": "toml", "json": "json", "yml": "yaml", "yaml": "yaml", "ini": "ini", "cfg": "ini", "xml": "xml"}
# A dependency that stands in for another package, or plugs itself into the test runner.
_STAND_IN = r"^(file|link|npm|portal):| @ |^pytest[-_]"


def steers(path: str, before: bytes | None, after: bytes | None) -> bool:
    if before == after:
        return False
    old, new = (source_text(data or b"") for data in (before, after))
    if old is None or new is None:
        return True
    name = name_of(path)
    if inert_line := _INERT_LINES.get(name.removesuffix(".kts")):
        kept = [[line for line in text.split("\n") if not re.fullmatch(inert_line, line)] for text in (old, new)]
        return kept[0] != kept[1]
    if language := language_of(path):
        return None in (before, after) or _code(old, language) != _code(new, language)
    form, keys = _INERT.get(".csproj" if name.endswith(".csproj") else name, (_FORMS.get(name.rpartition(".")[2]), ""))
    if form is None or (not keys and None in (before, after)):  # even an empty pytest.ini hides other settings
        return old != new or None in (before, after)
    try:
        values = [_without(load(text, form), [key.split(".") for key in keys.split()]) for text in (old, new)]
    except Unparsable:
        return True
    return bool(values[0] != values[1])


def _without(value: Any, keys: list[list[str]]) -> Any:
    if not keys:
        return value
    if isinstance(value, list):
        kept = [rest for item in value if (rest := _without(item, keys))]
        return kept[0] if len(kept) == 1 else kept
    if not isinstance(value, dict):
        return value
    rest = {}
    for name, item in value.items():
        below = [key[1:] for key in keys if key[0] == name]
        inner = _stand_ins(item) if [] in below else _without(item, below)
        if inner or not below:
            rest[name] = inner
    return rest


def _stand_ins(value: Any) -> list[str]:
    entries = [entry for item in (table(value).values() or [value]) for entry in listed(item)]
    found = (entry for entry in entries if isinstance(entry, str) and re.search(_STAND_IN, entry))
    return sorted(re.sub(r"[<>=~!].*", "", entry) for entry in found)


def _code(text: str, language: str) -> object:
    """The shape and tokens of a program, without its comments and layout."""
    root = parse(text, language)
    if root is None:
        return text
    tokens = []
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if node.is_leaf() or "string" in node.kind():
            tokens.append((depth, node.text()))
        else:
            pending += [(child, depth + 1) for child in node.children() if not is_comment(child)]
    return tokens
