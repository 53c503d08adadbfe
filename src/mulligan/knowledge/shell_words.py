"""The words and simple commands of a shell line.

A hook reads one on every tool call, so this splits words and operators itself instead of loading a parser.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mulligan.knowledge.runners import split_launchers

_LONGEST = 20_000
_QUOTED = r"""\\[\s\S]|'[^']*'|"(?:[^"\\]|\\[\s\S])*+\""""
_TOKEN = rf"""\d?[<>]&[\d-]|&?\d?>>?|&&|\|[|&]?|[;&\n()]|#.*|(?:[^\s;&|()>'"\\]|{_QUOTED})++"""
_WORD = rf"""(?P<comment>#.*)|(?:[^ \t\r\n'"\\]|{_QUOTED})++(?![^ \t\r\n])|(?P<unclosed>[^ \t\r\n])"""
OPERATORS = ("&&", "||", "|", "|&", ";", "&", "\n", "(", ")")


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def split_words(text: str) -> Iterator[str]:
    """Split at white space alone, without quotes and comments. Raises ValueError on reaching a quote left open."""
    for found in re.finditer(_WORD, text):
        if found["unclosed"]:
            raise ValueError("a quote is not closed")
        if not found["comment"] and found[0] != "\\\n":
            yield _unquoted(found[0])


def words_and_operators(line: str) -> list[str]:
    """Also its redirections, but no quotes, comments or here-documents. A quote left open is passed over."""
    return [_unquoted(token) for token in _tokens(line)]


def _tokens(line: str) -> list[str]:
    tokens = re.findall(_TOKEN, _without_documents(line)[:_LONGEST].replace("\\\n", " "))
    return [token for token in tokens if not token.startswith("#")]


def _unquoted(word: str) -> str:
    """Most words are bare or quoted as a whole, and spare a hook the pattern."""
    specials = word.count("'") + word.count('"') + word.count("\\")
    if not specials:
        return word
    if specials == 2 and word[0] in "'\"" and word[-1] == word[0]:
        return word[1:-1]
    return re.sub(_QUOTED, _content, word)


def _content(quoted: re.Match[str]) -> str:
    text = quoted[0]
    if text.startswith("\\"):
        return text[1:].removesuffix("\n")
    if text.startswith("'") or "\\" not in text:
        return text[1:-1]
    return re.sub(r'\\([$`"\\])|\\\n', r"\1", text[1:-1])  # all that a backslash escapes between double quotes


# Programs that print or set something, and as a rule change no file.
LOOKING = names(
    "cat ls nl head tail grep egrep rg find fd sed sort uniq cut tr wc diff stat file tree which jq du test [ cd pwd "
    "echo printf true : git:status git:diff git:log git:show git:grep git:blame git:branch git:ls-files git:rev-parse"
)
# What these print is text that the agent chose, and none of them runs the project's code.
TEXT_AND_SETUP = LOOKING | names("pushd popd export source . set unset done fi for awk less tee git:add git:commit")
_WRITING = names(
    "mv cp rm ln touch mkdir rmdir chmod patch truncate black isort git:checkout git:switch git:restore git:reset "
    "git:apply git:stash git:mv git:rm git:revert git:merge git:rebase git:cherry-pick git:pull git:clean"
)


class Command(NamedTuple):
    """One simple command, without variables, wrappers such as `timeout` or `uv run`, and redirections."""

    words: tuple[str, ...]
    targets: tuple[str, ...]  # files that its output goes to
    then: str  # the operator after it
    launcher: tuple[str, ...] = ()  # the variables and wrappers, with their options

    @property
    def program(self) -> str:
        name = self.words[0] if self.words else ":"
        return f"git:{self.from_verb[0]}" if name == "git" and self.from_verb else name

    @property
    def from_verb(self) -> list[str]:
        """The arguments of git or mulligan, without the options that may come before the verb."""
        words = list(self.words[1:])
        while words and words[0].startswith("-"):
            del words[: 2 if words[0] in ("-C", "-c", "--directory") else 1]
        return words

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-")]

    @property
    def written(self) -> list[str]:
        """The files that it is known to change. An empty name stands for files that it does not name."""
        files = [*self.targets, *(self.operands if self.program == "tee" else ())]
        files = [file for file in files if not file.startswith("/dev/") and not file.endswith((".log", ".out"))]
        if self.program not in TEXT_AND_SETUP:
            files = []  # a program's captured output is not work
        options = [word for word in self.words if word.startswith("-")]
        if self.program in ("sed", "perl") and any(re.match(r"-[a-zA-Z]{0,3}i|--in-place", o) for o in options):
            return self.operands[-1:]
        if self.program in _WRITING:
            return self.operands[-1:] or [""]
        return [*files, ""] if "--fix" in options or "--write" in options else files


def commands_of(line: str) -> list[Command]:
    commands: list[Command] = []
    words: list[str] = []
    targets: list[str] = []
    redirected = False
    for token in [*_tokens(line), ""]:
        if token in OPERATORS or not token:
            if words or targets:
                commands.append(_command(words, targets, token))
            elif commands and commands[-1].then == ")":
                commands[-1] = commands[-1]._replace(then=token)
            words, targets, redirected = [], [], False
        elif token.endswith(">"):
            redirected = True
        elif not token.startswith("<") and token.lstrip("012")[:2] != ">&":
            (targets if redirected else words).append(_unquoted(token))
            redirected = False
    return commands


def documents_of(line: str) -> list[tuple[str, str]]:
    """Each here-document, as the row that opens it and its body."""
    return [(row, "\n".join(body)) for row, body in _rows(line) if body] if "<<" in line else []


def _without_documents(line: str) -> str:
    """The body of a here-document is data."""
    return "\n".join(row for row, _ in _rows(line)) if "<<" in line else line


def _rows(line: str) -> list[tuple[str, list[str]]]:
    rows: list[tuple[str, list[str]]] = []
    end = ""
    for row in line.split("\n"):
        if not end:
            rows.append((row, []))
            end = found[1] if (found := re.search(r"(?<!<)<<-? ?['\"\\]?([A-Za-z_]\w*)", row)) else ""
        elif row.strip() == end:
            end = ""
        else:
            rows[-1][1].append(row)
    return rows


def _command(words: list[str], targets: list[str], then: str) -> Command:
    launchers, words = split_launchers(words)
    launcher = tuple(word for part in launchers for word in part)
    if words:
        # `bin/test` and `hatch run test` are the project's own, not the shell's `test`.
        is_script = words[0].endswith("/test") or (words[0] == "test" and "run" in launcher)
        words[0] = "tests" if is_script else words[0].rpartition("/")[2]
    return Command(tuple(words), tuple(targets), then, launcher)
