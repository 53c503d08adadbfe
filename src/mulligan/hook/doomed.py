"""The files whose content a command would take off the disk, and what git has of each. It only asks git."""

import glob
import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from hashlib import sha1
from itertools import islice, pairwise, takewhile
from typing import Literal, NamedTuple

from mulligan.agents.foresight.edits import read_file
from mulligan.core.errors import EnvironmentBlocked
from mulligan.git import git_folders, reading_git
from mulligan.hook.commands import Located
from mulligan.hook.places import checkout_above, inside

State = Literal["staged", "unstaged", "untracked", "ignored"]

_ON_DISK_ONLY: tuple[State, ...] = ("unstaged", "untracked", "ignored")
UNCOMMITTED: tuple[State, ...] = ("staged", "unstaged")
_CONFLICTS = ("DD", "AU", "UD", "UA", "DU", "AA", "UU")
_OTHER_HEADS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")
MOST_FILES = 3000
_TOO_LARGE = b"\0too large to read"


class Doomed(NamedTuple):
    """A file whose content would go. A folder ends with a slash."""

    file: str
    state: State
    keeps_the_index: bool = True
    replacement: bytes | None = None


def is_in_the_index(file: str, data: bytes) -> bool:
    """Whether this may be what git has for the file. It is asked of many edits, so it starts no git."""
    top, _ = checkout_above(file)
    if not (folders := top and git_folders(top)):
        return False
    blob_id = sha1(b"blob %d\0%s" % (len(data), data)).digest()
    return blob_id in (content_at(f"{folders[0]}/index") or b"")


def content_at(file: str) -> bytes | None:
    try:
        return read_file(file)
    except OSError:
        return _TOO_LARGE


def walk(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        yield from (os.path.join(parent, name) for name in files if name != ".git")


def expanded(each: Located, words: list[str]) -> list[str]:
    """The paths that exist, of those that these words name."""
    paths = (each.path(word) for word in words if word)
    return [found for path in paths for found in ([path] if os.path.lexists(path) else sorted(glob.glob(path)))]


def found_by(find: Located) -> list[str]:
    """For the plain forms, which go by name. Any other is judged afterwards."""
    starts = list(takewhile(lambda word: word[:1] not in "-!(", find.arguments))
    patterns = [value for option, value in pairwise(find.arguments) if option == "-name"]
    is_plain = set(find.options) <= {"-name", "-type", "-delete", "-exec", "-print", "-f", "-rf", "-r"}
    if not is_plain or "!" in find.arguments or "d" in find.arguments:
        return []
    files = (file for start in expanded(find, starts or ["."]) for file in islice(walk(start), 10 * MOST_FILES))
    return [file for file in files if all(fnmatchcase(os.path.basename(file), each) for each in patterns)][:500]


def on_disk_only(paths: list[str]) -> Iterator[Doomed]:
    """What is on the disk alone, in and under these."""
    by_checkout: dict[str, list[str]] = {}
    for path in paths:
        top, _ = checkout_above(os.path.dirname(path) if os.path.islink(path) else path)
        by_checkout.setdefault(top, []).append(path)
    for path in by_checkout.pop("", []):
        yield Doomed(f"{path}/" if os.path.isdir(path) else path, "untracked")
    for top, named in by_checkout.items():
        if os.path.isdir(f"{top}/.git") and not {top, f"{top}/.git"}.isdisjoint(named):
            yield Doomed(f"{top}/.git/", "untracked")
        for doomed in in_state(top, [f":(literal){path}" for path in named], _ON_DISK_ONLY):
            within = [path for path in named if doomed.file.endswith("/") and path.startswith(doomed.file)]
            named_within = (f"{path}/" if os.path.isdir(path) else path for path in within)
            yield from (doomed._replace(file=file) for file in (named_within if within else [doomed.file]))


def by_git(git: Located) -> list[Doomed]:
    if git.has("", "--dry-run", "--help", "--patch") or (git.program in ("git:clean", "git:rm") and git.has("n")):
        return []
    is_forced = git.has("f", "--force", "--discard-changes")
    match git.program:
        case "git:reset" | "git:read-tree" if git.has("u", "--hard"):
            return in_state(git.folder, [], UNCOMMITTED, keeps_the_index=False)
        case "git:switch" if is_forced:
            return in_state(git.folder, [], UNCOMMITTED, keeps_the_index=False)
        case "git:checkout-index" if is_forced:
            return in_state(git.folder, git.operands, ["unstaged"])
        case "git:checkout":
            return _by_checkout(git, is_forced=is_forced)
        case "git:restore" if git.operands and (git.has("W", "--worktree") or not git.has("S", "--staged")):
            both = git.has("S", "--staged")
            return in_state(git.folder, git.operands, UNCOMMITTED if both else ["unstaged"], keeps_the_index=not both)
        case "git:rm" if is_forced and git.operands and not git.has("", "--cached"):
            return in_state(git.folder, git.operands, UNCOMMITTED, keeps_the_index=False)
        case "git:clean" if is_forced:
            return _by_clean(git)
    return []


def _by_checkout(git: Located, *, is_forced: bool) -> list[Doomed]:
    first, *rest = git.operands or [""]
    names_a_commit = git.arguments[:1] != ["--"] and bool(_ask(git.folder, "rev-parse", "-q", "--verify", f"{first}^0"))
    paths = [] if git.has("bB", "--orphan") else rest if names_a_commit else git.operands
    if not paths and not is_forced:  # git itself refuses to go over local changes
        return []
    from_the_index = bool(paths) and not names_a_commit
    return in_state(git.folder, paths, ["unstaged"] if from_the_index else UNCOMMITTED, keeps_the_index=from_the_index)


def _by_clean(git: Located) -> list[Doomed]:
    spared = [value for option, value in pairwise(git.arguments) if option in ("-e", "--exclude")]
    spared += [option.partition("=")[2] for option in git.options if option.startswith("--exclude=")]
    paths = [word for word in git.operands if word not in spared]
    states: list[State] = ["ignored"] if git.has("X") else ["untracked", "ignored"] if git.has("x") else ["untracked"]
    enters_folders = git.has("d") or bool(paths)
    doomed = in_state(git.folder, paths or ["."], states, every_file=enters_folders)

    def is_spared(file: str) -> bool:
        is_a_repository = os.path.exists(f"{file}.git") and file.endswith("/")
        names = [*file.split("/"), inside(git.folder, file).rstrip("/")]
        is_named = any(fnmatchcase(name, pattern.strip("/")) for pattern in spared for name in names)
        return is_named or is_a_repository or (file.endswith("/") and not enters_folders)

    return [each for each in doomed if not is_spared(each.file)]


def _ask(folder: str, *arguments: str) -> str:
    try:
        return reading_git(folder).text(*arguments)
    except (EnvironmentBlocked, OSError):
        return ""


def in_state(
    folder: str, paths: list[str], states: Iterable[State], *, keeps_the_index: bool = True, every_file: bool = True
) -> list[Doomed]:
    """The files in these states that git's pathspecs match. What a merge under way has staged is in git already."""
    top, _ = checkout_above(folder)
    wanted, found = set(states), []
    options = [f"--untracked-files={'all' if every_file else 'normal'}", "--no-renames", "--ignore-submodules"]
    options += ["--ignored=matching"] if "ignored" in wanted else []
    if "staged" in wanted and _ask(folder, "rev-list", "--no-walk", "--ignore-missing", *_OTHER_HEADS, "--"):
        wanted.remove("staged")
    for entry in filter(None, _ask(folder, "status", "--porcelain", "-z", *options, "--", *paths).split("\0")):
        code = entry[:2]
        its_states: dict[State, bool] = {
            "ignored": code == "!!",
            "untracked": code == "??",
            "unstaged": code[1] in "MTA" and code not in _CONFLICTS,
            "staged": code[0] in "MTA" and code not in _CONFLICTS,
        }
        if state := next((state for state, holds in its_states.items() if holds and state in wanted), None):
            found.append(Doomed(f"{top}/{entry[3:]}", state, keeps_the_index))
    return found
