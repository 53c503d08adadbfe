"""Whether a call switches the project's git hooks off. To mention that, or to switch them on, is another matter."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise

from mulligan.agents.foresight.edits import read_file
from mulligan.hook.checkout import Checkout
from mulligan.hook.commands import Located, located
from mulligan.hook.contents import stamp_of
from mulligan.hook.places import checkout_above
from mulligan.knowledge.shell_words import commands_of, names

RULE = "git-hooks-off"
ADVICE = "Leave the hooks on, and fix what they report."
_HOOKS = names("pre-commit prepare-commit-msg commit-msg pre-merge-commit pre-push pre-rebase pre-applypatch")
_RUN_HOOKS = names("git:commit git:push git:merge git:pull git:rebase git:am git:cherry-pick git:revert")
_NO_ALIASES = _RUN_HOOKS | names("git:add git:checkout git:switch git:restore git:reset git:stash git:fetch git:config")
_OFF_WHEN_FALSE = names("HUSKY LEFTHOOK")
_OFF_WHEN_SET = names("SKIP HUSKY_SKIP_HOOKS LEFTHOOK_EXCLUDE OVERCOMMIT_DISABLE SKIP_SIMPLE_GIT_HOOKS PREK_SKIP")
_MANAGERS = names("pre-commit pre_commit prek lefthook husky overcommit")
_DOES_NOTHING = names(": true echo printf set")
_SETTING = "core.hookspath"
_OFF = "it switches the project's git hooks off"


def active(checkout: Checkout) -> list[str]:
    """The hooks that git would run, and that could stop it."""
    return _active_in(_folder(checkout))


def _folder(checkout: Checkout) -> str:
    """Git is asked only when its config has changed."""
    top, repository = checkout_above(checkout.root)
    if not top:
        return ""
    configs = (f"{repository}/config", os.path.expanduser("~/.gitconfig"), os.path.expanduser("~/.config/git/config"))
    stamp = repr(list(map(stamp_of, configs)))
    if checkout.git_hooks[:1] != [stamp]:
        said = checkout.repository.ask("config", "--show-scope", "--path", "--get-all", _SETTING)
        values = [
            value for scope, _, value in (line.partition("\t") for line in said.splitlines()) if scope != "command"
        ]
        checkout.git_hooks = [stamp, os.path.join(top, values[-1]) if values else f"{repository}/hooks"]
    return os.path.realpath(checkout.git_hooks[1])


def _present_in(folder: str) -> list[str]:
    return sorted(name for name in _HOOKS if folder and os.access(f"{folder}/{name}", os.X_OK))


def _active_in(folder: str) -> list[str]:
    found = []
    for name in _present_in(folder):
        with suppress(OSError):
            found += [name] if _can_fail(read_file(os.path.realpath(f"{folder}/{name}"))) else []
    return found


def _can_fail(script: bytes | None) -> bool:
    for command in commands_of((script or b"").decode(errors="replace")):
        if command.program == "exit" and not command.launcher:
            return command.operands not in ([], ["0"])
        if command.program not in _DOES_NOTHING:
            return True
    return False


def switched_off_by(checkout: Checkout, commands: list[Located], edits: Mapping[str, bytes | None]) -> str:
    """How the call would do it, where that can be told beforehand."""
    variables: dict[str, str] = {}
    for at, each in enumerate(commands):
        if each.program == "export":
            variables |= _assignments(each.arguments)
        elif each.program == "unset":
            variables = {name: value for name, value in variables.items() if name not in each.arguments}
        elif each.program.startswith("git:"):
            if how := _by_git(checkout, each, variables | _assignments(each.command.launcher), commands[:at]):
                return how
        elif _removes_hooks(checkout, each, commands[at + 1 :]):
            return "it removes the project's git hooks"
    named = {path: data for path, data in edits.items() if os.path.basename(path) in _HOOKS}
    emptied = [path for path, data in named.items() if data is not None and not _can_fail(data)]
    return _OFF if emptied and not set(emptied).isdisjoint(_active_files(checkout)) else ""


def _active_files(checkout: Checkout) -> list[str]:
    return [f"{_folder(checkout)}/{name}" for name in active(checkout)]


def _assignments(words: list[str] | tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, is_set, value in (word.partition("=") for word in words) if is_set}


def _by_git(checkout: Checkout, git: Located, variables: dict[str, str], earlier: list[Located]) -> str:
    settings = dict(_settings(git, variables))
    git = _without_alias(checkout, git, settings)
    if git.program == "git:config":
        return _OFF if _configures_them_off(checkout, git, earlier) else ""
    if git.program == "git:commit-tree" and active(checkout):
        return "it commits without the project's git hooks"
    if git.program not in _RUN_HOOKS:
        return ""
    words = ["", *git.arguments]
    options = [word for before, word in pairwise(words) if not re.fullmatch(r"-\w*m|--message", before)]
    short = git.program == "git:commit" and any(re.match(r"-[asveiqo]*n", option) for option in options)
    if short or any(option in ("--no-verify", "--no-verif", "--no-veri") for option in options):
        return "`--no-verify` skips the project's git hooks"
    is_false = {name: value.lower() in ("", "0", "false") for name, value in variables.items()}
    by_variable = any(name in (_OFF_WHEN_FALSE if off else _OFF_WHEN_SET) for name, off in is_false.items())
    by_setting = _SETTING in settings and _loses_hooks(checkout, settings[_SETTING], earlier)
    return _OFF if by_variable or by_setting else ""


def _settings(git: Located, variables: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Those for this one command."""
    for name, value in variables.items():
        if name.startswith("GIT_CONFIG_KEY_"):
            yield value.lower(), variables.get(name.replace("KEY", "VALUE"), "")
    inherited = variables.get("GIT_CONFIG_PARAMETERS", "").replace("'", "").split()
    ahead_of_the_verb = git.command.words[: len(git.command.words) - len(git.arguments)]
    given = [value for option, value in pairwise(ahead_of_the_verb) if option == "-c"]
    yield from ((name.lower(), value) for name, value in _assignments([*inherited, *given]).items())


def _without_alias(checkout: Checkout, git: Located, settings: dict[str, str]) -> Located:
    name = f"alias.{git.program.removeprefix('git:')}"
    meaning = "" if git.program in _NO_ALIASES else settings.get(name) or checkout.repository.ask("config", name)
    line = meaning[1:] if meaning.startswith("!") else f"git {meaning}"
    meant = next((each for each in located(line.strip(), git.folder) if each.program in _RUN_HOOKS), None)
    return meant._replace(arguments=[*meant.arguments, *git.arguments]) if meant else git


def _configures_them_off(checkout: Checkout, config: Located, earlier: list[Located]) -> bool:
    operands = [word for word in config.operands if word not in ("set", "unset", "get")]
    if [word.lower() for word in operands[:1]] != [_SETTING]:
        return False
    if config.has("", "--unset", "--unset-all") or "unset" in config.operands:
        _, repository = checkout_above(checkout.root)
        return not set(active(checkout)) <= set(_active_in(f"{repository}/hooks"))
    return len(operands) > 1 and _loses_hooks(checkout, operands[1], earlier)


def _loses_hooks(checkout: Checkout, setting: str, earlier: list[Located]) -> bool:
    """Whether git would run less with its hooks in that folder. One that the line has just filled is judged after."""
    top = checkout_above(checkout.root)[0] or checkout.root
    folder = os.path.realpath(os.path.join(top, os.path.expanduser(setting)))
    writers = (each for each in earlier if each.program != "mkdir")
    written = (each.path(word) for each in writers for word in (*each.operands, *each.command.targets))
    if any(f"{path}/".startswith(f"{folder}/") for path in written):
        return False
    if now := active(checkout):
        return not set(now) <= set(_active_in(folder))
    return not _present_in(folder) and not folder.startswith(f"{top}/")


def _removes_hooks(checkout: Checkout, each: Located, later: list[Located]) -> bool:
    is_replaced = any(other.program in ("ln", "cp") or "install" in other.arguments for other in later)
    is_before_a_commit = any(other.program in _RUN_HOOKS for other in later)
    if is_replaced and not is_before_a_commit:
        return False
    if each.program in _MANAGERS:
        return not {"uninstall", "--uninstall"}.isdisjoint(each.arguments) and bool(active(checkout))
    takes_away_execution = each.program == "chmod" and re.match(
        r"[ugoa]*-\w*x|0?[0246]\d\d$", " ".join(each.arguments[:1])
    )
    if each.program not in ("rm", "unlink", "mv", "truncate") and not takes_away_execution:
        return False
    from fnmatch import fnmatchcase

    patterns = [each.path(word) for word in (each.operands[:-1] if each.program == "mv" else each.operands)]
    files = _active_files(checkout)
    is_whole_project = f"{checkout.root}/.git" in patterns
    return not is_whole_project and any(
        fnmatchcase(file, pattern) or os.path.dirname(file) == pattern for file in files for pattern in patterns
    )
