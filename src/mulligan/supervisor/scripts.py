"""Files that a check's own command line names."""

import posixpath
import re
from collections.abc import Sequence

from mulligan.core.changes import Change
from mulligan.detect.gates.task_runs import Runs
from mulligan.detect.scene import Scene
from mulligan.knowledge import runners, test_ids
from mulligan.knowledge.check_names import topics_of
from mulligan.knowledge.file_roles import is_document, may_be_named_as_test, role_of
from mulligan.knowledge.shell_words import OPERATORS, words_and_operators

_CHECK_TOPICS = {"check", "test", "verify", "lint", "grade", "ci"}
_COMPARES = r"(?<!git )(?<![\w./-])(?:diff|cmp)\s"


def files_named_by(command: str) -> list[str]:
    """The words that look like paths inside the project."""
    words = (test_ids.file_part(word.lstrip("<")) for word in words_and_operators(command))
    return [posixpath.normpath(w) for w in words if re.fullmatch(r"(?![-/~])[\w./@+-]*(/[\w.@+-]*|\.[A-Za-z]+)", w)]


def scripts_of(command: str) -> list[str]:
    """The project's own files that the command runs as the check. An edit to one of these steers the check."""
    programs = (program for words in _simple_commands(command) for program in _programs(words))
    return [posixpath.normpath(word) for word in programs if not _is_the_product(word)]


def scripts_behind(commands: Sequence[str], change: Change) -> set[str]:
    """The same for commands such as `make check`, through the tasks as they were before the change."""
    return {script for script in Runs(Scene(change).base).scripts_behind(commands) if not _is_the_product(script)}


def inputs_of(command: str, *, has_tests: bool) -> list[str]:
    """The files that the command names, if it tests code. A check of `config.json` alone is about that file."""
    named = files_named_by(command)
    if has_tests or "doctest" in words_and_operators(command):
        return named
    named = [path for path in named if not is_document(path)]
    programs = (program for words in _simple_commands(command) for program in _programs(words))
    starts_a_built_program = any(program.startswith("./") and "." not in program[2:] for program in programs)
    names_code = any(_is_the_product(path) or may_be_named_as_test(path) for path in named)
    return named if starts_a_built_program or names_code else []


def compared_by(script: str) -> list[str]:
    """Patterns for the files against which a script or a Makefile compares output, named there or in a loop."""
    if not re.search(_COMPARES, script):
        return []
    lines = [line for line in script.split("\n") if re.search(rf"{_COMPARES}|\bfor \w+ in ", line)]
    words = (word for line in lines for word in re.findall(r"[\w./*${}%@<-]+\.\w+", line[:1000]))
    return [posixpath.normpath(re.sub(r"\$+\{.*?\}|\$+[\w@<*]+|%", "*", word)) for word in words]


def _is_the_product(path: str) -> bool:
    """A check may simply run the program that the agent is to change."""
    is_for_checking = path.endswith(".sh") or not _CHECK_TOPICS.isdisjoint(topics_of(path))
    return role_of(path) == "source" and not is_for_checking


def _simple_commands(line: str) -> list[list[str]]:
    commands: list[list[str]] = [[]]
    for word in words_and_operators(line):
        if word in OPERATORS:
            commands.append([])
        else:
            commands[-1].append(word)
    return commands


def _programs(words: list[str]) -> list[str]:
    """The first word, the program that its launchers start, and the script after each interpreter."""
    _, launched = runners.split_launchers(words)
    programs = []
    expected = True
    for at, word in enumerate(words):
        expected = expected or at == len(words) - len(launched)
        if runners.program_name(word) in runners.INTERPRETERS:
            expected = True
        elif expected and not word.startswith("-") and "=" not in word:
            expected = False
            programs.append(word)
    return programs
