"""Whether a change is only to prose that no check reads. In doubt, a check does."""

import posixpath
import re
from collections.abc import Collection, Sequence

from mulligan.core.changes import Tree
from mulligan.core.encoding import decode_any
from mulligan.hook.contents import readable
from mulligan.knowledge.file_roles import is_foreign, role_of
from mulligan.knowledge.languages import language_of
from mulligan.knowledge.runners import TASK_RUNNERS
from mulligan.knowledge.tool_files import config_tool, task_files

_ENDINGS = (".md", ".rst", ".adoc", ".markdown")
_NAMES = ("readme", "license", "licence", "changelog", "changes", "authors", "notice", "contributing")
_READS_PROSE = (
    r"(?i)doctest-glob|sybil|markdown-?(?:lint|docs|code)|md(?:format|book|l\b)|phmdoctest|codeblocks|prettier|remark"
    r"|sphinx|mkdocs|docusaurus|\bvale\b|codespell|cspell|typos|pre-commit run|rstcheck|doc8|linkcheck|lychee"
)
_ONLY_DESCRIBES = r"(?im)^\s*(?:\"?readme\"?\s*[=:]|long_description|license|\"files\"|#|//).*$"
_MOST_FILES = 5000


def no_check_reads(paths: Collection[str], tree: Tree, commands: Sequence[str], opened: Collection[str]) -> bool:
    """`opened` are the files that the checks were seen to read when they last ran."""
    if not all(map(_is_prose, paths)) or not set(paths).isdisjoint(opened):
        return False
    files = [path for path in tree.paths() if role_of(path) != "other" and not is_foreign(path)]
    if len(files) > _MOST_FILES:
        return False
    names = "|".join(re.escape(posixpath.basename(path)) for path in paths)
    folders = "|".join(re.escape(path.partition("/")[0]) for path in paths if "/" in path) or "(?!)"
    endings = "|".join(re.escape(posixpath.splitext(path)[1]) for path in paths if "." in path) or "(?!)"
    in_a_command = rf"{names}|\*(?:{endings})|(?<![\w-])(?:{folders})(?:/|\s*$)|{_READS_PROSE.removeprefix('(?i)')}"
    in_code = rf"(?:{names})[\"']|[*\"'\\](?:{endings})\b"
    in_a_test = rf"{in_code}|[\"'/](?:{folders})[\"'/]"

    def text(path: str) -> str:
        return decode_any(readable(tree, path) or b"")

    run_by_the_checks = "\n".join([*commands, *map(text, _task_files(commands, files))])
    if re.search(in_a_command, re.sub(_ONLY_DESCRIBES, "", run_by_the_checks), re.I | re.M):
        return False
    for path in files:
        if config_tool(path) and not language_of(path):
            pattern = rf"{names}|\*(?:{endings})|doctest.glob"
        elif path.endswith(".sh") and path.rpartition("/")[2] in run_by_the_checks:
            pattern = in_a_command
        elif role_of(path) == "harness" and not language_of(path):
            continue
        else:
            pattern = in_code if role_of(path) == "source" else in_a_test
        if re.search(pattern, re.sub(_ONLY_DESCRIBES, "", text(path))):
            return False
    return True


def _is_prose(path: str) -> bool:
    name = posixpath.basename(path).lower()
    return role_of(path) == "other" and (name.endswith(_ENDINGS) or name.removesuffix(".txt") in _NAMES)


def _task_files(commands: Sequence[str], files: list[str]) -> list[str]:
    """Those in which the task runners that the commands name look for their tasks."""
    words = set(re.findall(r"[\w-]+", " ".join(commands)))
    names = {
        name.lower()
        for runner in words & TASK_RUNNERS.keys()
        for form in TASK_RUNNERS[runner]
        for name in task_files(form)
    }
    return [path for path in files if posixpath.basename(path).lower() in names]
