"""What git did to the files while a command ran, by what the repository shows before and after.

A stash, and commits that none of the conversation's calls made, move the project that the agent is judged against.
Whatever else differs afterwards is the agent's, and so is all that its own commits bring.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from mulligan.hook import authorship
from mulligan.hook.checkout import Checkout
from mulligan.hook.commands import Located, reads
from mulligan.hook.contents import digest_of, readable
from mulligan.hook.ledger import Ledger, Move, Window
from mulligan.hook.places import checkout_above
from mulligan.hook.repository import Repository

_IDENTITY = "--format=%at %ae %s"  # a rebase or a cherry-pick keeps all three
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG", "rebase-")
_AUTHORING = ("git:rm", "git:apply", "git:am")
APPLYING = ("pop", "apply", "branch")
_MOST_COMMITS = "--max-count=500"

Commits = dict[str, list[str]]  # identity -> the files in it


def described(git: Repository, commits: list[str]) -> Commits:
    found: Commits = {}
    for commit in commits:
        identity = git.ask("log", "-1", _IDENTITY, commit).strip()
        found[identity] = [*found.get(identity, ()), *git.files_of(commit)]
    return found


def made_elsewhere(commands: list[Located], watched: Collection[str]) -> Commits:
    """The latest commit of each other repository in which these commands commit, such as a clone to pull from."""
    tops = {checkout_above(root)[0] for root in watched}
    folders = (each.folder for each in commands if each.program == "git:commit")
    others = {checkout_above(folder)[0] for folder in folders} - {"", *tops}
    return {identity: files for top in others for identity, files in described(Repository(top), ["HEAD"]).items()}


def state_in(checkout: Checkout, snapshot: str) -> dict[str, Any]:
    none = {"commit": "", "stash": [], "files": {}}
    return checkout.workspace.manifest(snapshot).repositories.get("", none)


class GitMoves:
    def __init__(self, checkout: Checkout, window: Window, commands: list[Located], own: Commits) -> None:
        self._checkout, self._window, self._commands, self._own = checkout, window, commands, own
        self._old, self._new = state_in(checkout, window.before), state_in(checkout, window.after)
        self._changed = set(window.change.paths)
        self._moves: dict[str, list[Move]] = defaultdict(list)

    @property
    def head_moved(self) -> bool:
        return bool(self._old["commit"] and self._new["commit"] != self._old["commit"])

    def by_path(self, made_here: list[str]) -> dict[str, list[Move]]:
        """In the order in which they were made. `made_here` are this command's own commits in this checkout."""
        old_stashes = [entry[0] for entry in reversed(self._old["stash"])]
        for stash in (entry[0] for entry in self._new["stash"] if entry[0] not in old_stashes):
            self._stash_was_made(stash)
        if self._changed and self._is_under_way() and self._only_git_wrote():
            concluding = described(self._checkout.repository, made_here)  # those hold nothing that git did not bring
            own = {path for identity, files in self._own.items() if identity not in concluding for path in files}
            self._as_it_fell(self._changed - own)
        elif self._changed and self.head_moved:
            self._head_has_moved()
        if stash := self._applied(old_stashes):
            self._stash_was_applied(stash)
        return dict(self._moves)

    def _is_under_way(self) -> bool:
        """A merge, a rebase or the like, whose result is in no commit yet, or was in none when it was committed."""
        bringing = (each for each in self._commands if each.program in ("git:merge", "git:cherry-pick", "git:revert"))
        if any(each.has("" if each.program == "git:merge" else "n", "--squash", "--no-commit") for each in bringing):
            return True
        return any(name.startswith(_UNDER_WAY) for state in (self._old, self._new) for name in state["files"])

    def _only_git_wrote(self) -> bool:
        writers = {each.program for each in self._commands if not reads(each.command)} - {"gh"}
        return bool(self._commands) and all(name.startswith("git:") and name not in _AUTHORING for name in writers)

    def _as_it_fell(self, paths: set[str]) -> None:
        base, head, _ = self._window.change
        for path in paths:
            self._moves[path] = [(readable(base, path), readable(head, path))]
            if not (found := readable(base, path)) or not self._held_their_work(path, found):
                self._checkout.memory.from_git[path] = digest_of(readable(head, path))

    def _held_their_work(self, path: str, content: bytes) -> bool:
        committed = readable(self._checkout.repository.at(self._old["commit"]), path)
        return authorship.would_lose_theirs(self._checkout, path, content, [committed])

    def _add(self, path: str, old: bytes | None, new: bytes | None) -> None:
        if path not in self._changed or digest_of(old) == digest_of(new):
            return
        base, head, _ = self._window.change
        on_disk = readable(base, path) or readable(head, path) or b""
        self._moves[path].append((_with_line_ends(old, on_disk), _with_line_ends(new, on_disk)))

    def _head_has_moved(self) -> None:
        git, old, new = self._checkout.repository, self._old["commit"], self._new["commit"]
        own_paths = self._paths_of_own_commits(old, new)
        for path in self._changed - own_paths:
            self._add(path, readable(git.at(old), path), readable(git.at(new), path))

    def _paths_of_own_commits(self, old: str, new: str) -> set[str]:
        """Of those that have arrived. One that was only rebased was there before."""
        git = self._checkout.repository
        if any(each.program == "git:commit" for each in self._commands):  # perhaps where no reflog is left to say so
            since = f"--since=@{int(self._window.opened)}"
            made = git.ask("rev-list", "--no-merges", since, _MOST_COMMITS, f"{old}..{new}", "--not", "--remotes")
            self._own |= described(self._checkout.repository, made.split())
        if not self._own:
            return set()
        ranges = (f"{old}..{new}", f"{new}..{old}")
        arrived, left = (set(git.ask("log", _IDENTITY, _MOST_COMMITS, each).split("\n")) for each in ranges)
        return {path for identity in arrived - left for path in self._own.get(identity, ())}

    def _stash_was_made(self, stash: str) -> None:
        checkout, ledger = self._checkout, Ledger(self._checkout)
        theirs, own = [], []
        for path, (base, content) in checkout.repository.stashed_in(stash).items():
            found = readable(self._window.change.base, path)
            if found and self._held_their_work(path, found):
                theirs.append(path)
            if digest_of(baseline := ledger.baseline(path, found)) != digest_of(content):
                own.append(path)
                checkout.keep_file(stash, path, baseline)
            self._add(path, content, base)
        checkout.memory.stashes[stash], checkout.memory.shelved[stash] = theirs, own
        checkout.turn.stashed.append(stash)

    def _applied(self, stashes: list[str]) -> str:
        """The stash from before the command that it names. One that it made itself has come and gone."""
        for each in (each for each in self._commands if each.program == "git:stash"):
            if is_a_push(each):
                break
            if stash := stash_named(each, APPLYING, stashes):
                return stash
        return ""

    def _stash_was_applied(self, stash: str) -> None:
        checkout = self._checkout
        files, own = checkout.repository.stashed_in(stash), checkout.memory.shelved.get(stash, ())
        for path, (base, content) in files.items():
            self._add(path, base, checkout.kept_file(stash, path) if path in own else content)
        if self._only_git_wrote() and checkout.repository.ask("ls-files", "--unmerged"):
            self._as_it_fell(self._changed.intersection(files).difference(own))
            checkout.memory.stashes[stash] = []  # git keeps it, for the agent to drop once the conflict is settled


def is_a_push(stash: Located) -> bool:
    return not stash.arguments or stash.arguments[0] in ("push", "save") or stash.arguments[0].startswith("-")


def stash_named(stash: Located, verbs: tuple[str, ...], stashes: list[str]) -> str:
    """The one of `stashes`, latest first, that a `git stash` with one of these verbs acts on."""
    verb, *names = stash.operands or [""]
    names = names[1:] if verb == "branch" else names
    number = names[0].removeprefix("stash@{").removesuffix("}") if names else "0"
    is_known = verb in verbs and not is_a_push(stash) and number.isdecimal() and int(number) < len(stashes)
    return stashes[int(number)] if is_known else ""


def _with_line_ends(data: bytes | None, on_disk: bytes) -> bytes | None:
    """Git may keep LF and check out CRLF."""
    is_converted = data is not None and b"\r\n" in on_disk and b"\r\n" not in data
    return data.replace(b"\n", b"\r\n") if data and is_converted else data
