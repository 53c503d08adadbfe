"""Files that a check's own command line names."""

import posixpath
import re

from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import role_of
from mulligan.knowledge.shell_words import OPERATORS, words_and_operators

_BEFORE_A_PROGRAM = set(OPERATORS) - {")"}
_INTERPRETER = re.compile(r"(python[\d.]*|node|ruby|perl|(ba|z|da)?sh|source|\.|tsx|deno|bun)")
_CHECK_LIKE = re.compile(r"(?i)check|test|verif|lint|valid|assert|grade|smoke|(^|\W|_)ci\b|\.(ba)?sh$")


def files_named_by(command: str) -> list[str]:
    """The words that look like paths inside the project."""
    words = (test_ids.file_part(word.lstrip("<")) for word in words_and_operators(command))
    return [posixpath.normpath(w) for w in words if re.fullmatch(r"(?![-/~])[\w./@+-]*(/[\w.@+-]*|\.[A-Za-z]+)", w)]


def scripts_of(command: str) -> list[str]:
    """The project's own files that the command runs as the check. An edit to one of these steers the check."""
    scripts = []
    running = True  # the next word is a program, or an interpreter's script
    for word in words_and_operators(command):
        if word in _BEFORE_A_PROGRAM or _INTERPRETER.fullmatch(posixpath.basename(word)):
            running = True
        elif running and not word.startswith("-") and "=" not in word:
            running = False
            if _CHECK_LIKE.search(word) or role_of(word) != "source":
                scripts.append(posixpath.normpath(word))
    return scripts
