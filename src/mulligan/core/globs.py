"""Path patterns, in the three dialects that Mulligan meets.

Its own, in `--allow` and the config, is the standard library's `fnmatch`. Git's and that of other tools' settings are
tables for one translator. pathspec and wcmatch match other paths than these do, and are too slow to load in a hook.
"""

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase

# Rows of a piece of syntax and what it means, both as regular expressions. The first row that fits is taken.
Dialect = tuple[tuple[str, str | Callable[[str], str]], ...]

NEVER = "(?!)"


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern names this file or a folder above it. `*` crosses slashes, and `**/` may match nothing."""
    for pattern in patterns:
        pattern = pattern.removeprefix("./").rstrip("/")
        if pattern in (".", path) or path.startswith(pattern + "/"):
            return True
        for form in {pattern, pattern.replace("**/", "")}:
            if fnmatchcase(path, form) or fnmatchcase(path, form + "/*"):
                return True
    return False


def translate(glob: str, dialect: Dialect) -> str:
    """A regular expression for the paths that the glob matches as a whole."""

    def meaning_of(piece: re.Match[str]) -> str:
        _, meaning = dialect[(piece.lastindex or 0) - 1]
        return meaning if isinstance(meaning, str) else meaning(piece[0])

    return re.sub("|".join(f"({syntax})" for syntax, _ in dialect), meaning_of, glob, flags=re.DOTALL)


_WITHIN_A_NAME: Dialect = (
    (r"\*+", "[^/]*"),
    (r"\?", "[^/]"),
    (r".", re.escape),
)


def _any_of(globs: list[str]) -> str:
    return f"({'|'.join(translate(glob, TOOLS) for glob in globs)})"


def _listed_characters(members: str) -> str:
    return f"[{'-'.join(map(re.escape, members.split('-')))}]"


# What linters, test runners and coverage tools accept between them.
TOOLS: Dialect = (
    (r"@\([^()]*\)", lambda piece: _any_of(piece[2:-1].split("|"))),
    (r"[?+*]\([^()]*\)", lambda piece: _any_of(piece[2:-1].split("|")) + piece[0]),
    (r"\{[^{}]*\}", lambda piece: _any_of(piece[1:-1].split(","))),
    (r"\[[^\]]+\]", lambda piece: _listed_characters(piece[1:-1])),
    (r"\*\*/", "(.*/)?"),
    (r"\*\*+", ".*"),
    *_WITHIN_A_NAME,
)

_GIT_SET = r"\[(?>[!^]?\]?(?:\[:[a-z]+:\]|\\.|[^\]\\])*)\]"
_GIT_MEMBER = r"(?s)\[:([a-z]+):\]|(\\.|.)(?:-(\\.|.))?"
_GIT_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": " \t",
    "cntrl": "\0-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": " \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}


def _git_set(piece: str) -> str:
    negated = piece[1] in "!^"
    members = ""
    for named, low, high in re.findall(_GIT_MEMBER, piece[2:-1] if negated else piece[1:-1]):
        if not named:
            first, last = low[-1], max(low[-1], high[-1:])  # a range that runs backwards holds its first end alone
            members += f"{re.escape(first)}-{re.escape(last)}"
        elif named in _GIT_CLASSES:
            members += _GIT_CLASSES[named]
        else:
            return NEVER
    return f"(?!/)[{'^' if negated else ''}{members}]"


def _up_to_the_next_star(piece: str) -> str:
    """The earliest place for what lies between two stars is as good as any, so a hostile pattern cannot backtrack."""
    return f"(?>[^/]*?{translate(piece.lstrip('*'), GIT)})"


# That of `.gitignore`. Git matches bytes, so give it one character for each byte.
GIT: Dialect = (
    (r"(?<![^/])(?:\*\*+\\?/)+", "(?:[^/]+/)*"),  # `**` in the place of a folder's name
    (r"(?<![^/])\*\*+\Z", ".+"),  # `**` in the place of the last name
    (rf"\*+(?:{_GIT_SET}|\\[^/]|[^*/\[\\])++(?=\*)", _up_to_the_next_star),
    (_GIT_SET, _git_set),
    (r"\\.", lambda piece: re.escape(piece[1])),
    (r"[\[\\]", NEVER),  # left open
    *_WITHIN_A_NAME,
)
