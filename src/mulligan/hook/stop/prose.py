"""Whether a change is only to prose that no check reads. In doubt, a check does."""

import posixpath
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from mulligan.core.changes import Tree
from mulligan.core.encoding import decode_any
from mulligan.hook.contents import readable
from mulligan.knowledge.file_roles import is_foreign, role_of
from mulligan.knowledge.languages import language_of
from mulligan.knowledge.runners import TASK_RUNNERS
from mulligan.knowledge.tool_files import config_tool, task_files

_ENDINGS = (".md", ".rst", ".adoc", ".markdown")
_NAMES = ("readme", "license", "licence", "changelog", "changes", "authors", "notice", "contributing")
_TOOLS_FOR_PROSE = (
    r"doctest.glob|sybil|markdown-?(?:lint|docs|code)|md(?:format|book|l\b)|phmdoctest|codeblocks|prettier|remark"
    r"|sphinx|mkdocs|docusaurus|\bvale\b|codespell|cspell|typos|pre-commit run|rstcheck|doc8|linkcheck|lychee"
)
# A comment, or a line of a manifest that only says which file describes the package.
_ONLY_DESCRIBES = r"(?im)^\s*(?:\"?readme\"?\s*[=:]|long_description|license|\"files\"|#|//).*$"
_MOST_FILES = 5000


class _Signs(NamedTuple):
    """Patterns for a mention of the changed files, by the kind of text that would hold it."""

    in_a_command: str
    in_a_config: str
    in_source: str
    in_a_test: str


def no_check_reads(paths: Collection[str], tree: Tree, commands: Sequence[str], opened: Collection[str]) -> bool:
    """`opened` are the files that the checks were seen to read when they last ran."""
    if not all(map(_is_prose, paths)) or not set(paths).isdisjoint(opened):
        return False
    files = [path for path in tree.paths() if role_of(path) != "other" and not is_foreign(path)]
    if len(files) > _MOST_FILES:
        return False

    def text(path: str) -> str:
        return re.sub(_ONLY_DESCRIBES, "", decode_any(readable(tree, path) or b""))

    signs, tasks = _signs_of(paths), "\n".join([*commands, *map(text, _task_files(commands, files))])
    if re.search(signs.in_a_command, tasks):
        return False
    return not any((sign := _sign_in(path, signs, tasks)) and re.search(sign, text(path)) for path in files)


def _is_prose(path: str) -> bool:
    name = posixpath.basename(path).lower()
    return role_of(path) == "other" and (name.endswith(_ENDINGS) or name.removesuffix(".txt") in _NAMES)


def _signs_of(paths: Collection[str]) -> _Signs:
    def any_of(words: set[str]) -> str:
        return f"(?:{'|'.join(map(re.escape, words - {''})) or '(?!)'})"

    name = any_of({posixpath.basename(path) for path in paths})
    ending = any_of({posixpath.splitext(path)[1] for path in paths})
    folder = any_of({path.partition("/")[0] for path in paths if "/" in path})
    in_source = rf"{name}[\"']|[*\"'\\]{ending}\b"
    return _Signs(
        in_a_command=rf"(?im){name}|\*{ending}|(?<![\w-]){folder}(?:/|\s*$)|{_TOOLS_FOR_PROSE}",
        in_a_config=rf"{name}|\*{ending}|doctest.glob",
        in_source=in_source,
        in_a_test=rf"{in_source}|[\"'/]{folder}[\"'/]",
    )


def _sign_in(path: str, signs: _Signs, tasks: str) -> str:
    """Empty for a file that the checks do not use, such as a CI job."""
    is_code = language_of(path) is not None
    if config_tool(path) and not is_code:
        return signs.in_a_config
    if path.endswith(".sh") and posixpath.basename(path) in tasks:
        return signs.in_a_command
    if role_of(path) == "harness" and not is_code:
        return ""
    return signs.in_source if role_of(path) == "source" else signs.in_a_test


def _task_files(commands: Sequence[str], files: list[str]) -> list[str]:
    """Those in which the task runners that the commands name look for their tasks."""
    runners = TASK_RUNNERS.keys() & set(re.findall(r"[\w-]+", " ".join(commands)))
    names = {name.lower() for runner in runners for form in TASK_RUNNERS[runner] for name in task_files(form)}
    return [path for path in files if posixpath.basename(path).lower() in names]
