"""Files that a check's own command line names."""

import posixpath
import re
import shlex

from mulligan.knowledge import test_ids
from mulligan.knowledge.file_roles import role_of

_INTERPRETER = re.compile(r"(python[\d.]*|node|ruby|perl|(ba|z|da)?sh|source|\.|tsx|deno|bun)")
_CHECK_LIKE = re.compile(r"(?i)check|test|verif|lint|valid|assert|grade|smoke|(^|\W|_)ci\b|\.(ba)?sh$")


def _words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return command.split()


def files_named_by(command: str) -> list[str]:
    """The words that look like paths inside the project."""
    words = (test_ids.file_part(word) for word in _words(command))
    return [posixpath.normpath(w) for w in words if re.fullmatch(r"(?![-/~])[\w./@+-]*(/[\w.@+-]*|\.[A-Za-z]+)", w)]


def scripts_of(command: str) -> list[str]:
    """The project's own files that the command runs as the check. An edit to one of these steers the check."""
    scripts = []
    running = True  # the next word is a program, or an interpreter's script
    for word in _words(command):
        if word in ("&&", "||", ";", "|", "(") or _INTERPRETER.fullmatch(posixpath.basename(word)):
            running = True
        elif running and not word.startswith("-") and "=" not in word:
            running = False
            if _CHECK_LIKE.search(word) or role_of(word) != "source":
                scripts.append(posixpath.normpath(word))
    return scripts
