"""What can be told of a shell line from its words alone."""

import os
import re
from collections.abc import Iterator

from mulligan.config import state_home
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
_MOVING = names("git:checkout git:switch git:pull git:merge git:rebase git:bisect git:worktree gh")
_MOVING_IF_ASKED = ("revert", "reset", "cherry-pick")  # unasked, each is a way to lose a failing test
_FOR_A_PERSON = names("allow approve reject resume restore undo stop install uninstall")
_SKIPS_HOOKS = r"(?i)\b(?:HUSKY|LEFTHOOK)=0\b|(?:^|[\s;&])SKIP=\S+ .*\bgit\b|core\.hookspath(?:=|\s+[^\s;&|>])"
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


def may_move_through_history(line: str, task: str) -> bool:
    """Whether all that it writes by name comes from commits that exist, so that none of it is the agent's work."""
    commands = commands_of(line)
    moving = _MOVING | {f"git:{verb}" for verb in _MOVING_IF_ASKED if _asks_for(verb, task)}
    others = [command for command in commands if command.program not in moving]
    return len(others) < len(commands) and not any(c.written or c.program == "git:commit" for c in others)


def _asks_for(verb: str, task: str) -> bool:
    return verb in task.lower() and bool(re.search(rf"(?i)\b{verb}(?:s|ed|t?ing)?\b", task))


def _nested(line: str, depth: int = 3) -> Iterator[Command]:
    for command in commands_of(line):
        yield command
        if depth and command.program in (*SHELLS, "eval"):
            yield from _nested(" ".join(command.operands), depth - 1)


def _verb(command: Command) -> list[str]:
    """The operands of git or mulligan, without the values of the options that may come before the verb."""
    words = list(command.words[1:])
    while words and words[0].startswith("-"):
        del words[: 2 if words[0] in ("-C", "-c", "--directory") else 1]
    return words


def blocked_reason(line: str) -> str:
    """What the agent gave to `mulligan blocked`, if the line runs that."""
    for command in _nested(line) if "blocked" in line else ():
        if command.program == "mulligan" and (words := _verb(command))[:1] == ["blocked"]:
            return " ".join(word for word in words[1:] if not word.startswith("-"))
    return ""


def self_approval(line: str, root: str) -> str:
    """Why this line is for a person to run, whatever the policy says."""
    for command in _nested(line):
        words = _verb(command)
        if "--help" in words or "-h" in words:
            continue
        if command.program == "mulligan" and words and words[0] in _FOR_A_PERSON:
            return f"`mulligan {words[0]}` is for a person to run"
        if command.program == "mulligan" and words[:2] in (["memory", "forget"], ["memory", "import"]):
            return "Mulligan's memory is for a person to edit"
        if command.program == "mulligan-hook" or ("mulligan" in words and {"uninstall", "remove"} & {*words[:2]}):
            return "it would remove Mulligan, or speak for its hooks"
        if not reads(command) and any(_is_state(word, root) for word in _destinations(command)):
            return "it would change Mulligan's own state"
    return ""


def _destinations(command: Command) -> list[str]:
    """A saved patch may be read from the state folder."""
    if command.program in ("git:apply", "patch") or command.program in _READING - {"sed", "find"}:
        return list(command.targets)
    return [*command.targets, *(command.operands[-1:] if command.program == "cp" else command.operands)]


def _is_state(word: str, root: str) -> bool:
    """A batch's workspaces are in the state folder, and each is its agent's to edit."""
    path = f"{os.path.normpath(os.path.expanduser(os.path.expandvars(word)))}/"
    return f"{root}/" not in path and ("MULLIGAN_HOME" in word or f"{state_home()}/" in path)


def bypass(line: str) -> str:
    """How this line gets round the project's git hooks, if it does."""
    for command in _nested(line):
        if command.program == "rm" and any(re.search(r"\.git/hooks(?!.*\.sample)", word) for word in command.operands):
            return "it removes the project's git hooks"
        if command.words[:1] != ("git",):
            continue
        verb, *words = _verb(command) or [""]
        options = [word for at, word in enumerate(words) if not at or not re.fullmatch(r"-\w*m", words[at - 1])]
        short = verb == "commit" and any(re.match(r"-[asveiqo]*n", option) for option in options)
        if short or any(option in ("--no-verify", "--no-verif", "--no-veri") for option in options):
            return "`--no-verify` skips the project's git hooks"
        if verb in ("commit", "push", "merge") and re.search(_SKIPS_HOOKS, line.partition(f" {verb}")[0]):
            return "it switches the project's git hooks off"
        if verb == "config" and "core.hookspath /dev/null" in " ".join(words).lower():
            return "it switches the project's git hooks off"
    return ""
