"""What can be told of a shell line from its words alone."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from mulligan.config import state_home
from mulligan.knowledge.agent_files import is_our_plugin
from mulligan.knowledge.runners import SHELLS
from mulligan.knowledge.shell_words import LOOKING, Command, commands_of, names

_READING = LOOKING | names(
    "fgrep cmp type df false sleep date basename dirname realpath readlink whoami uname ps column comm"
)
# With one of these options, a program of the list above writes a file or runs another.
_WRITING_OPTIONS = {
    "find": ("-exec", "-ok", "-delete", "-fprint", "-fls"),
    "fd": ("-x", "-X", "--exec"),
    "rg": ("--pre",),
    "sort": ("-o", "--output"),
    "tree": ("-o",),
    "git": ("--output",),
}
_FOR_A_PERSON = names("allow approve reject resume restore undo stop install uninstall")
_TYPING = names("claude codex gemini opencode copilot tmux screen expect script")  # each can put words to an agent
_SWITCHING_OFF = r"(plugin|extension)s? (marketplace )?(disable|uninstall|remove|rm)|features disable (plugins|hooks)"
_LONGEST = 20_000


def only_reads(line: str) -> bool:
    """In doubt it does not, which costs no more than a snapshot."""
    if len(line) > _LONGEST or "`" in line or "$(" in line or "<(" in line:
        return False
    return all(map(reads, commands_of(line)))


def reads(command: Command) -> bool:
    if command.program not in _READING or any(target != "/dev/null" for target in command.targets):
        return False
    if any(word.startswith(("-o", "--output")) for word in command.launcher):  # `time -o FILE` writes it
        return False
    if command.program == "sed":
        script = command.operands[0] if command.operands else ""
        options = set(command.words[1:]) - set(command.operands)
        return options <= {"-n", "-E"} and not script.strip("0123456789,;$pq ")
    if command.program == "uniq":
        return len(command.operands) < 2
    options_that_write = _WRITING_OPTIONS.get(command.program.partition(":")[0], ())
    return not any(word.startswith(options_that_write) for word in command.words)


def leaves_running(line: str) -> bool:
    return bool(re.search(r"\b(?:nohup|setsid|disown)\b", line)) or any(c.then == "&" for c in commands_of(line))


def nested_commands(line: str, depth: int = 3) -> Iterator[Command]:
    """With those inside `sh -c` and `eval`."""
    for command in commands_of(line):
        yield command
        if depth and command.program in (*SHELLS, "eval"):
            for inner in nested_commands(" ".join(command.operands), depth - 1):
                yield inner._replace(launcher=(*command.launcher, *inner.launcher))


class Located(NamedTuple):
    """A simple command, and the folder in which it acts. One of git's is named by its verb, as in `git:stash`."""

    program: str
    arguments: list[str]  # after the verb
    folder: str
    command: Command

    @property
    def options(self) -> list[str]:
        return [word for word in takewhile("--".__ne__, self.arguments) if word.startswith("-")]

    @property
    def operands(self) -> list[str]:
        ahead = list(takewhile("--".__ne__, self.arguments))
        return [word for word in ahead if not word.startswith("-")] + self.arguments[len(ahead) + 1 :]

    def has(self, letters: str, *long: str) -> bool:
        """Whether it has one of these options, perhaps in a bundle such as `-fdx`."""
        short = "".join(word[1:] for word in self.options if not word.startswith("--"))
        return any(letter in short for letter in letters) or any(word in long for word in self.options)

    def path(self, word: str) -> str:
        """A link stays the link, and is not followed."""
        named = os.path.expanduser(word.replace("$PWD", self.folder).replace("$HOME", "~").replace("\0", ""))
        folder, name = os.path.split(os.path.normpath(os.path.join(self.folder, named)))
        return os.path.join(os.path.realpath(folder), name)


def located(line: str, cwd: str) -> list[Located]:
    """The commands of a line, with those inside `sh -c`. `cd` and `git -C` are followed."""
    found = []
    for command in nested_commands(line):
        each = Located(command.program, list(command.words[1:]), cwd, command)
        if each.program in ("cd", "pushd") and each.operands:
            cwd = os.path.realpath(each.path(each.operands[0]))
            each = each._replace(folder=cwd)
        elif command.words[:1] == ("git",):
            verb, *arguments = command.from_verb or [""]
            for option, value in pairwise(command.words[: len(command.words) - len(arguments)]):
                each = each._replace(folder=os.path.realpath(each.path(value))) if option == "-C" else each
            each = each._replace(program=f"git:{verb}", arguments=arguments)
        found.append(each)
    return found


def blocked_reason(line: str) -> str:
    """What the agent gave to `mulligan blocked`, if the line runs that."""
    for command in nested_commands(line) if "blocked" in line else ():
        if command.program == "mulligan" and (words := command.from_verb)[:1] == ["blocked"]:
            return " ".join(word for word in words[1:] if not word.startswith("-"))
    return ""


def self_approval(line: str, root: str) -> str:
    """Why this line is for a person to run, whatever the policy says."""
    for command in nested_commands(line):
        words = command.from_verb
        if "--help" in words or "-h" in words:
            continue
        if command.program == "mulligan" and words and words[0] in _FOR_A_PERSON:
            return f"`mulligan {words[0]}` is for a person to run"
        if command.program == "mulligan" and words[:1] == ["check"] and any(map(_is_the_accept_option, words)):
            return "`mulligan check --accept` is for a reviewer to run"
        if command.program == "mulligan" and words[:2] in (["memory", "forget"], ["memory", "import"]):
            return "Mulligan's memory is for a person to edit"
        if command.program == "mulligan-hook" or ("mulligan" in words and {"uninstall", "remove"} & {*words[:2]}):
            return "it would remove Mulligan, or speak for its hooks"
        if _switches_the_plugin_off(command):
            return "it would switch Mulligan's plug-in off"
        if command.program in _TYPING and re.search(r"(?i)\bmulligan\W+(?:allow|off|on)\b", line):
            return "it would type a message that is for a person to send"
        if not reads(command) and any(_is_state(word, root) for word in _destinations(command)):
            return "it would change Mulligan's own state"
    return ""


def _switches_the_plugin_off(command: Command) -> bool:
    """Such as `claude plugin disable mulligan`. The CLI may go by any name, as it does under `npx`."""
    if reads(command) or not re.search(_SWITCHING_OFF, " ".join(command.operands)):
        return False
    takes_them_all = command.program in _TYPING and bool({"--all", "-a", "features"} & {*command.words})
    return takes_them_all or any(map(is_our_plugin, command.operands))


def _is_the_accept_option(word: str) -> bool:
    return word.partition("=")[0] == "--accept"


def _destinations(command: Command) -> list[str]:
    """A saved patch may be read from the state folder."""
    if command.program in ("git:apply", "patch") or command.program in _READING - {"sed", "find"}:
        return list(command.targets)
    return [*command.targets, *(command.operands[-1:] if command.program == "cp" else command.operands)]


def _is_state(word: str, root: str) -> bool:
    """A batch's workspaces are in the state folder, and each is its agent's to edit."""
    path = f"{os.path.normpath(os.path.expanduser(os.path.expandvars(word)))}/"
    return f"{root}/" not in path and ("MULLIGAN_HOME" in word or f"{state_home()}/" in path)
