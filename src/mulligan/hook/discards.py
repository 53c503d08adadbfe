"""What a call would discard that is not the agent's and not in git. Where nothing is at risk, it has nothing to say."""

import glob
import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from hashlib import sha1
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from mulligan.core.errors import EnvironmentBlocked
from mulligan.git import git_folders, reading_git
from mulligan.hook import authorship, matters
from mulligan.hook.checkout import Checkout
from mulligan.hook.commands import Located
from mulligan.hook.contents import read_file, readable
from mulligan.hook.conversation import Conversation
from mulligan.hook.edits import Edits
from mulligan.hook.git_moves import APPLYING, is_a_push, stash_named
from mulligan.hook.intent import Intent
from mulligan.hook.losses import is_wiped, only_in_stash, stash_label
from mulligan.hook.places import checkouts_above, inside
from mulligan.knowledge import task_wording

State = Literal["staged", "unstaged", "untracked", "ignored"]

_ON_DISK_ONLY: tuple[State, ...] = ("unstaged", "untracked", "ignored")
_UNCOMMITTED: tuple[State, ...] = ("staged", "unstaged")
_CONFLICTS = ("DD", "AU", "UD", "UA", "DU", "AA", "UU")
_OTHER_HEADS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")
_MOST_FILES = 3000
_TOO_LARGE = b"\0too large to read"


class Doomed(NamedTuple):
    """A file whose content would go. A folder ends with a slash."""

    file: str
    state: State
    keeps_the_index: bool = True
    replacement: bytes | None = None


def at_risk(conversation: Conversation, intent: Intent, edits: Edits) -> list[matters.Matter]:
    line = _Line(conversation)
    for each in intent.commands:
        line.follow(each)
    line.follow_edits(edits, is_an_edit=intent.is_an_edit)
    task, is_asked = conversation.task, task_wording.asks_to_discard(conversation.task)
    return [
        matters.of_discard(place, what, wanted=is_asked or os.path.basename(place.rstrip("/")) in task)
        for place, what in line.at_risk.items()
    ]


class _Line:
    """Follows the commands in order, since an earlier one may save what a later one discards."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self.at_risk: dict[str, str] = {}  # a full path or a stash's id -> what it is
        self._copied: list[str] = []  # files and folders
        self._saved: set[State] = set()  # by a stash or a commit
        self._all_is_added = False
        self._stashed: list[Doomed] | None = None  # by this line
        self._applied_a_stash = False

    def follow(self, each: Located) -> None:
        match each.program:
            case "rm" | "unlink" | "shred":
                self._weigh(_files(_expanded(each, each.operands)))
            case "truncate" if "0" in each.arguments or each.has("", "-s0", "--size=0"):
                self._weigh(_files(_expanded(each, each.operands)))
            case "find" if {"-delete", "rm"}.intersection(each.arguments):
                self._weigh(_files(_found_by(each)))
            case "cp" | "mv" | "tar" | "rsync" | "zip":
                self._copy(each)
            case "git:add":
                self._all_is_added |= each.has("A", "--all") or "." in each.operands
                self._copied += _expanded(each, each.operands)
            case "git:commit":
                self._saved |= {"staged", "unstaged"} if each.has("a", "--all") else {"staged"}
            case "git:stash":
                self._stash(each)
            case "git:worktree" if each.operands[:1] == ["remove"] and each.has("f", "--force"):
                self._weigh(_files(_expanded(each, each.operands[1:])))
            case _:
                self._weigh(_by_git(each))

    def follow_edits(self, edits: Edits, *, is_an_edit: bool) -> None:
        """To rewrite a file is the agent's job. To leave nothing of it is not."""
        may_be_a_move = is_an_edit and any(data and not os.path.lexists(file) for file, data in edits.items())
        for file, data in edits.items():
            is_deleted = data is None and is_an_edit and not may_be_a_move  # a command's `rm` has been followed
            if is_deleted or (
                data is not None and (is_wiped(file, _content(file), data) or _is_in_the_index(file, data))
            ):
                self._weigh(doomed._replace(replacement=data) for doomed in _files([file]))

    def _copy(self, each: Located) -> None:
        is_an_archive = each.program in ("tar", "zip")
        self._copied += _expanded(each, each.operands if is_an_archive else each.operands[:-1])
        if each.program in ("cp", "mv") and len(each.operands) > 1 and not each.has("nit", "--no-clobber"):
            target = each.path(each.operands[-1])
            for source in _expanded(each, each.operands[:-1]):
                file = os.path.join(target, os.path.basename(source)) if os.path.isdir(target) else target
                if os.path.isfile(file):
                    self._weigh(doomed._replace(replacement=_content(source)) for doomed in _files([file]))

    def _stash(self, each: Located) -> None:
        verb = each.operands[0] if each.operands else ""
        if is_a_push(each):
            states: set[State] = {*_UNCOMMITTED}
            states |= {"untracked"} if each.has("ua", "--include-untracked", "--all") else set()
            states |= {"ignored"} if each.has("a", "--all") else set()
            self._stashed = _status(each.folder, [], states, keeps_the_index=False)
            self._saved |= states
        elif verb in APPLYING:
            self._stashed, self._saved, self._applied_a_stash = None, set(), True
        elif verb in ("drop", "clear"):
            if self._stashed is not None:
                self._saved = set()
                self._weigh(self._stashed)
            drops_an_older_one = verb == "clear" or (self._stashed is None and not self._applied_a_stash)
            if drops_an_older_one and (checkout := self._conversation.checkout_of(each.folder)):
                self._drop(checkout, each)

    def _drop(self, checkout: Checkout, each: Located) -> None:
        stashes = checkout.repository.stashes()
        for stash in stashes if each.operands[0] == "clear" else filter(None, [stash_named(each, ("drop",), stashes)]):
            if paths := only_in_stash(checkout, stash):
                self.at_risk[stash] = stash_label(stashes.index(stash), paths)

    def _weigh(self, doomed: Iterable[Doomed]) -> None:
        for each in islice(doomed, _MOST_FILES):
            is_copied = any(f"{each.file}/".startswith(f"{path}/") for path in self._copied) and each.state != "staged"
            checkout = self._conversation.checkout_of(each.file.rstrip("/"))
            if each.state in self._saved or is_copied or not checkout or not os.path.isdir(checkout.root):
                continue
            path = inside(checkout.root, each.file)
            if path == ".git/":
                self.at_risk[each.file] = "the whole history in .git"
            elif path and _holds_their_work(checkout, path, each):
                shown = inside(self._conversation.home.root, each.file) or each.file
                is_tracked = each.state in _UNCOMMITTED
                self.at_risk[each.file] = f"uncommitted edits to {shown}" if is_tracked else f"{shown} ({each.state})"


def _holds_their_work(checkout: Checkout, path: str, doomed: Doomed) -> bool:
    is_tracked = doomed.state in _UNCOMMITTED
    if not is_tracked and authorship.a_tool_makes_it_again(checkout.root, path, ignored=doomed.state == "ignored"):
        return False
    if path.endswith("/"):
        if authorship.was_made(checkout, path):
            return False
        files = (inside(checkout.root, file) for file in islice(_walk(doomed.file), _MOST_FILES))
        return any(_holds_their_work(checkout, file, doomed) for file in files)
    git = checkout.repository

    def elsewhere() -> Iterator[bytes | None]:
        yield doomed.replacement
        if is_tracked:
            yield readable(git.at("HEAD"), path)
            yield readable(git.index, path) if doomed.keeps_the_index else None
        yield from (readable(git.at(stash + part), path) for stash in git.stashes()[:5] for part in ("", "^3"))

    content = _content(f"{checkout.root}/{path}")
    return content is not None and authorship.would_lose_theirs(checkout, path, content, elsewhere())


def _is_in_the_index(file: str, data: bytes) -> bool:
    """Whether this may be what git has for the file. It is asked of many edits, so it starts no git."""
    top, _ = next(checkouts_above(file), ("", ""))
    if not (folders := top and git_folders(top)):
        return False
    blob_id = sha1(b"blob %d\0%s" % (len(data), data)).digest()
    return blob_id in (_content(f"{folders[0]}/index") or b"")


def _content(file: str) -> bytes | None:
    try:
        return read_file(file)
    except OSError:
        return _TOO_LARGE


def _walk(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        yield from (os.path.join(parent, name) for name in files if name != ".git")


def _expanded(each: Located, words: list[str]) -> list[str]:
    """The paths that exist, of those that these words name."""
    paths = (each.path(word) for word in words if word)
    return [found for path in paths for found in ([path] if os.path.lexists(path) else sorted(glob.glob(path)))]


def _found_by(find: Located) -> list[str]:
    """For the plain forms, which go by name. Any other is judged afterwards."""
    starts = list(islice(find.arguments, next((at for at, w in enumerate(find.arguments) if w[:1] in "-!("), 0)))
    patterns = [value for option, value in pairwise(find.arguments) if option == "-name"]
    is_plain = set(find.options) <= {"-name", "-type", "-delete", "-exec", "-print", "-f", "-rf", "-r"}
    if not is_plain or "!" in find.arguments or "d" in find.arguments:
        return []
    files = (file for start in _expanded(find, starts or ["."]) for file in islice(_walk(start), 10 * _MOST_FILES))
    return [file for file in files if all(fnmatchcase(os.path.basename(file), each) for each in patterns)][:500]


def _files(paths: list[str]) -> Iterator[Doomed]:
    """What is on the disk alone, in and under these."""
    by_checkout: dict[str, list[str]] = {}
    for path in paths:
        top, _ = next(checkouts_above(os.path.dirname(path) if os.path.islink(path) else path), ("", ""))
        by_checkout.setdefault(top, []).append(path)
    for path in by_checkout.pop("", []):
        yield Doomed(f"{path}/" if os.path.isdir(path) else path, "untracked")
    for top, named in by_checkout.items():
        if os.path.isdir(f"{top}/.git") and not {top, f"{top}/.git"}.isdisjoint(named):
            yield Doomed(f"{top}/.git/", "untracked")
        for doomed in _status(top, [f":(literal){path}" for path in named], _ON_DISK_ONLY):
            within = [path for path in named if doomed.file.endswith("/") and path.startswith(doomed.file)]
            named_within = (f"{path}/" if os.path.isdir(path) else path for path in within)
            yield from (doomed._replace(file=file) for file in (named_within if within else [doomed.file]))


def _by_git(git: Located) -> list[Doomed]:
    if git.has("", "--dry-run", "--help", "--patch") or (git.program in ("git:clean", "git:rm") and git.has("n")):
        return []
    is_forced = git.has("f", "--force", "--discard-changes")
    match git.program:
        case "git:reset" | "git:read-tree" if git.has("u", "--hard"):
            return _status(git.folder, [], _UNCOMMITTED, keeps_the_index=False)
        case "git:switch" if is_forced:
            return _status(git.folder, [], _UNCOMMITTED, keeps_the_index=False)
        case "git:checkout-index" if is_forced:
            return _status(git.folder, git.operands, ["unstaged"])
        case "git:checkout":
            return _by_checkout(git, is_forced=is_forced)
        case "git:restore" if git.operands and (git.has("W", "--worktree") or not git.has("S", "--staged")):
            both = git.has("S", "--staged")
            return _status(git.folder, git.operands, _UNCOMMITTED if both else ["unstaged"], keeps_the_index=not both)
        case "git:rm" if is_forced and git.operands and not git.has("", "--cached"):
            return _status(git.folder, git.operands, _UNCOMMITTED, keeps_the_index=False)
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
    return _status(git.folder, paths, ["unstaged"] if from_the_index else _UNCOMMITTED, keeps_the_index=from_the_index)


def _by_clean(git: Located) -> list[Doomed]:
    spared = [value for option, value in pairwise(git.arguments) if option in ("-e", "--exclude")]
    spared += [option.partition("=")[2] for option in git.options if option.startswith("--exclude=")]
    paths = [word for word in git.operands if word not in spared]
    states: list[State] = ["ignored"] if git.has("X") else ["untracked", "ignored"] if git.has("x") else ["untracked"]
    enters_folders = git.has("d") or bool(paths)
    doomed = _status(git.folder, paths or ["."], states, every_file=enters_folders)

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


def _status(
    folder: str, paths: list[str], states: Iterable[State], *, keeps_the_index: bool = True, every_file: bool = True
) -> list[Doomed]:
    """The files in these states that git's pathspecs match. What a merge under way has staged is in git already."""
    top, _ = next(checkouts_above(folder), ("", ""))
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
