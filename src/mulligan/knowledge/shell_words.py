"""What a command line does, as far as loops and claims need to know.

A hook reads one on every tool call, so this splits words and operators itself instead of loading a parser.
"""

import re
from typing import NamedTuple

_LONGEST = 20_000
_TOKEN = re.compile(
    r"\d?[<>]&[\d-]|&?\d?>>?|&&|\|[|&]?|[;&\n()]|#.*"
    r"""|(?:[^\s;&|()>'"\\]|\\[\s\S]|'[^']*'|"(?:[^"\\]|\\[\s\S])*+")++"""
)
_OPERATORS = ("&&", "||", "|", "|&", ";", "&", "\n", "(", ")")


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PREFIXES = names(
    "sudo env time timeout nice nohup exec command npx bunx uvx xvfb-run xargs do then else if while until ! { }"
)
_LAUNCHERS = names("uv poetry pipenv hatch pdm bundle pnpm yarn npm coverage")
_SETTING = names("cd pushd popd export source . set unset true : echo printf done fi for pwd")
_READING = _SETTING | names(
    "cat ls nl head tail grep egrep rg find fd sed awk wc sort uniq cut tr diff stat file tree which less jq test [ du "
    "git:status git:diff git:log git:show git:grep git:blame git:branch git:ls-files git:rev-parse "
    "git:add git:commit tee"
)
_WRITING = names(
    "mv cp rm ln touch mkdir rmdir chmod patch truncate black isort git:checkout git:switch git:restore git:reset "
    "git:apply git:stash git:mv git:rm git:revert git:merge git:rebase git:cherry-pick git:pull git:clean"
)
_WAITING = names("sleep wait watch")


class Command(NamedTuple):
    """One simple command, without variables, wrappers such as `timeout` or `uv run`, and redirections."""

    words: tuple[str, ...]
    targets: tuple[str, ...]  # files that its output goes to
    then: str  # the operator after it

    @property
    def program(self) -> str:
        name = self.words[0] if self.words else ":"
        return f"git:{self.operands[0]}" if name == "git" and self.operands else name

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-")]

    @property
    def written(self) -> list[str]:
        """The files that it is known to change. An empty name stands for files that it does not name."""
        files = [*self.targets, *(self.operands if self.program == "tee" else ())]
        files = [file for file in files if not file.startswith("/dev/") and not file.endswith((".log", ".out"))]
        if self.program not in _READING:
            files = []  # a program's captured output is not work
        options = [word for word in self.words if word.startswith("-")]
        if self.program in ("sed", "perl") and any(re.match(r"-[a-zA-Z]{0,3}i|--in-place", o) for o in options):
            return self.operands[-1:]
        if self.program in _WRITING:
            return self.operands[-1:] or [""]
        return [*files, ""] if "--fix" in options or "--write" in options else files

    @property
    def runs(self) -> bool:
        """Whether it runs a program that may do anything."""
        return self.program not in _READING and self.program not in _WAITING and not self.written

    @property
    def waits(self) -> bool:
        return self.program in _WAITING

    @property
    def only_sets_up(self) -> bool:
        return self.program in _SETTING and not self.written


def commands_of(line: str) -> list[Command]:
    commands: list[Command] = []
    words: list[str] = []
    targets: list[str] = []
    redirected = False
    for token in [*_TOKEN.findall(_without_documents(line)[:_LONGEST].replace("\\\n", " ")), ""]:
        if token in _OPERATORS or not token:
            if words or targets:
                commands.append(Command(_unwrapped(words), tuple(targets), token))
            elif commands and commands[-1].then == ")":
                commands[-1] = commands[-1]._replace(then=token)
            words, targets, redirected = [], [], False
        elif token.endswith(">"):
            redirected = True
        elif not token.startswith(("#", "<")) and token.lstrip("012")[:2] != ">&":
            (targets if redirected else words).append(token.strip("'\""))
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


def _unwrapped(words: list[str]) -> tuple[str, ...]:
    start, wrapped = 0, False
    while start < len(words):
        word, following = words[start].rpartition("/")[2], words[start + 1 : start + 2]
        if word in _PREFIXES or "=" in words[start] or (wrapped and word.startswith(("-", *"0123456789"))):
            start, wrapped = start + 1, True
        elif word.startswith("python") and following == ["-m"]:
            start += 2
        elif word in _LAUNCHERS and following in (["run"], ["exec"]) and word not in ("npm", "pnpm", "yarn"):
            start, wrapped = start + 2, True
        else:
            # `bin/test` is a script, not the shell's own `test`.
            return ("tests" if words[start].endswith("/test") else word, *words[start + 1 :])
    return ()
