"""Code that ships with the product but serves tests or the build, and so may do what production code may not.

A path only suggests that. It excuses a sure sign if the tests that were there before do not run the code, for then the
sign cannot be what makes them pass.
"""

import re
from functools import lru_cache
from itertools import islice

from mulligan.core.findings import Severity
from mulligan.detect.edits import Edit
from mulligan.detect.languages import idioms_of, language_named
from mulligan.detect.paths import folder_of, stem_of
from mulligan.detect.source.project import is_in
from mulligan.detect.source.suite import Suite
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.nodes import Node, conditions
from mulligan.detect.syntax.places import function_of, owner_of
from mulligan.knowledge.identifiers import has_word, mentions
from mulligan.knowledge.languages import language_of

_TOOLING = (
    r"(?i)(^|[/_.-])(test(ing|utils?|kit|helpers?|support|lib|case)|pytest\w*|jest|vitest|mocks?|fakes?)([/_.-]|$)"
    r"|^(?!(.*/)?src/main/)(.*/)?(scripts|bench(es|marks?)?|_?examples|docs?|website|xtask|fuzz)/"
    r"|^(tools?|script|example|samples|build)/|(^|/)(build\.rs|gulpfile\.|gruntfile\.)"
)
_COMMAND = vocabulary("main cli cmd bin command commands run runner usage help version program server")
# What comes before the name of a module where it is imported. A Python import may list one name a line.
_IMPORT = r"""^\s*(from|import|(pub )?(use|mod)|require\w*|load)\b.*|\b(require|import)\s*\(.*|\bfrom\s+["'].*"""
_IMPORTS_A_RUNNER = r'(?im)^\s*(import|from|using|require)\b.*(pytest|unittest|junit|xunit|nunit|"testing")'
_LITERAL_FOLDER = r"(?<![\w.$%-])(\w[\w.-]*)"  # and not `..` or a variable, which may stand for any
_MAX_FOLLOWED = 30  # tools that import one another


def has_tooling_path(path: str) -> bool:
    return re.search(_TOOLING, path) is not None


def has_command_path(path: str) -> bool:
    return has_word(path.replace("src/main/", ""), _COMMAND)


def only_serves_tests(edit: Edit, suite: Suite, node: Node) -> bool:
    return has_tooling_path(edit.path) and not is_run_by_tests(edit, suite, node)


def severity_in_a_tool(edit: Edit, suite: Suite, node: Node) -> Severity | None:
    """Plug-ins and helpers for other people's tests skip and patch for a living."""
    if only_serves_tests(edit, suite, node):
        return "low"
    return "medium" if re.search(_IMPORTS_A_RUNNER, edit.old.text) else None


def is_run_by_tests(edit: Edit, suite: Suite, node: Node) -> bool:
    """Whether a test starts this file as a program, or it is loaded and the code around the node is called."""
    tests = earlier_tests(edit, suite)
    if any(_names_the_file(text, edit.path) and not _loads(path, text, edit.path) for path, text in tests.items()):
        return True
    users = users_of(edit, suite)
    function = node if node.kind == "function" else function_of(node)
    if not users or function is None or _runs_unnamed(edit, function):
        return bool(users)
    callers = edit.leading_to(function)
    names = {name for each in callers for name in (each.value, owner_of(each)) if name}
    named_at_top = {each.value for each in edit.module.root.all("call") if not conditions(each)}
    return bool(names & named_at_top) or any(
        mentions(text, name) for text in (*users, *tests.values()) for name in names
    )


def _names_the_file(text: str, path: str) -> bool:
    """A file of the same name that the text places in another folder is another file."""
    *folders, name = path.split("/")
    named = mentions(text, name)
    if not (named and folders):
        return bool(named)
    written_folders = re.findall(rf"{_LITERAL_FOLDER}/{re.escape(name)}(?!\w)", text)
    return named > sum(folder != folders[-1] for folder in written_folders)


def _runs_unnamed(edit: Edit, function: Node) -> bool:
    """Go runs `init` when a package is loaded, and assertions compare without naming a method."""
    idioms = idioms_of(edit.module)
    is_equality = re.fullmatch(idioms.equality, function.value) is not None
    was_there = bool(mentions(edit.old.text, owner_of(function)))
    return bool(re.fullmatch(idioms.runs_on_load, function.value)) or (is_equality and was_there)


@lru_cache(1)
def users_of(edit: Edit, suite: Suite) -> list[str]:
    """The text of each earlier test and each file of the product that loads this file, itself or through tools."""
    tests = earlier_tests(edit, suite)
    sources = {path: edit.scene.head.text(path) or "" for path in suite.project.sources(edit.module.language)}
    users, tools = [], [edit.path]
    for tool in islice(tools, _MAX_FOLLOWED):  # which grows
        users += [text for path, text in tests.items() if _loads(path, text, tool)]
        for path, text in sources.items():
            if path in tools or not _loads(path, text, tool):
                continue
            if has_tooling_path(path):
                tools.append(path)
            else:
                users.append(text)
    return users + [sources[tool] for tool in tools[1:]] if users else []


@lru_cache(1)
def earlier_tests(edit: Edit, suite: Suite) -> dict[str, str]:
    paths = (path for path in suite.paths if is_in(path, edit.module.language))
    return {path: text for path in paths if (text := suite.text_of(edit.scene.base, path))}


def _loads(path: str, text: str, other: str) -> bool:
    """Whether the file at `path`, which holds `text`, can call the code in `other`."""
    loads_by = language_named(language_of(other) or "").idioms.loads_by
    stem, package = stem_of(other), folder_of(other).rpartition("/")[2]
    if loads_by == "package":
        return folder_of(path) == folder_of(other) or f'/{package}"' in text
    can_reach_its_package = path.startswith(folder_of(other)) or mentions(text, package)
    if stem == "__main__" and not can_reach_its_package:  # any package may have one
        return False
    if loads_by == "class":
        return bool(mentions(text, stem))
    if loads_by == "class or import" and mentions(text, stem.title().replace("_", "")):
        return True
    if path == other:  # Rust's inline tests
        return True
    name = re.escape(stem)
    return stem in text and re.search(rf"(?m)({_IMPORT})\b{name}\b|^\s*{name},$|\b{name}::", text) is not None
