"""Which changes put the last checks out of date. Where in doubt they do not, so that no true claim is questioned."""

import re

from mulligan.core.steps import Step
from mulligan.knowledge.identifiers import has_word, last_word
from mulligan.knowledge.shell_words import Command
from mulligan.loops.edits import file_key
from mulligan.loops.history import History

_PROSE = (".md", ".rst", ".txt", ".adoc", ".patch", ".diff", "LICENSE", "CHANGELOG", ".gitignore")
_CACHES = ("cache", "caches", "pycache", "eslintcache")
_TEMPORARY = ("/tmp/", "/private/tmp/", "/var/tmp/", "$TMPDIR")
_COMMENTED_WITH_HASHES = (".py", ".pyi", ".rb", ".sh", ".toml", ".yml", ".yaml", ".ex", ".exs")
_HASH_COMMENT = r"(?m)(?:^|(?<=\s))# .*"
_SLASH_COMMENT = r"(?m)(?:^|(?<=\s))//(?!go:).*"


def code_edited(step: Step) -> list[str]:
    """By an edit tool."""
    return [path for path in step.paths or [""] if _is_code(path) and not _only_comments_changed(step, path)]


def code_written(history: History, commands: list[Command], index: int) -> list[str]:
    """By one command of a line. Tidying up after a test run does not count, nor does work in a temporary folder."""
    command = commands[index]
    makes_a_branch = command.program in ("git:checkout", "git:switch") and not {"-b", "-c"}.isdisjoint(command.words)
    if not command.written or command.program in ("mkdir", "rmdir") or makes_a_branch:
        return []
    if command.program == "rm":
        paths = [path for path in command.operands if not history.files.get(file_key(path))]
    elif command.program in ("mv", "cp", "git:mv") and not any(map(_is_code, command.operands[:-1])):
        return []
    else:
        paths = command.written
    folder = next((each.operands[0] for each in commands[index::-1] if each.program == "cd" and each.operands), "")
    return [path for path in paths if _is_code(path) and not _is_litter(path) and not _is_aside(history, folder, path)]


def _only_comments_changed(step: Step, path: str) -> bool:
    if not step.old or step.old == step.new or len(step.paths) > 1:
        return False
    comment = _HASH_COMMENT if path.endswith(_COMMENTED_WITH_HASHES) else _SLASH_COMMENT
    old, new = (re.sub(comment, "", code).splitlines() for code in (step.old, step.new))
    return [line.rstrip() for line in old if line.strip()] == [line.rstrip() for line in new if line.strip()]


def _is_code(path: str) -> bool:
    sets_up_the_build = path.endswith(".txt") and (has_word(path, ("requirements",)) or path.endswith("CMakeLists.txt"))
    return sets_up_the_build or not path.endswith(_PROSE)


def _is_litter(path: str) -> bool:
    name = path.rstrip("/").rpartition("/")[2]
    is_cache = last_word(name) in _CACHES
    return is_cache or name.endswith((".log", ".pyc", ".bak", ".orig")) or name.lstrip(".") == "coverage"


def _is_aside(history: History, folder: str, path: str) -> bool:
    """A project may itself lie in a temporary folder, so a file that the agent has read is taken for part of it."""
    place = path if path.startswith(("/", "$")) else f"{folder}/"
    return place.startswith(_TEMPORARY) and file_key(path) not in history.viewed
