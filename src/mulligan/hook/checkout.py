"""A conversation's state in one working tree. It has several if the agent enters a worktree or another project."""

import os
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING, Any

from mulligan.hook.places import checkout_above
from mulligan.hook.settings import Settings, frozen
from mulligan.hook.store import Store

if TYPE_CHECKING:
    from mulligan.hook.repository import Repository
    from mulligan.workspace.workspace import Workspace


class Turn:
    """From a person's prompt to the stop that is let through."""

    def __init__(self) -> None:
        self.id = os.urandom(4).hex()  # of its first run too, and the owner of its snapshots
        self.later_run = ""  # the id of its run, once the first has ended
        self.origin = ""  # the snapshot from before its first write
        self.origin_tree = ""  # the digest of its files alone

        self.owned: dict[str, str] = {}  # each path that the agent wrote -> where its earlier content is kept
        self.left: dict[str, list[int]] = {}  # path -> its stamp as the agent left it
        self.reformatted: dict[str, str] = {}  # path -> a digest of content that differs in layout alone
        self.judged: list[str] = []  # owned paths that an earlier stop let through, and nothing has written since
        self.has_excused_work = False  # it was allowed or only undoes, so the checks run though nothing is owned
        self.stashed: list[str] = []  # the stashes that it has made since the last stop
        self.departed: dict[str, str] = {}  # a test file that git or an undo changed -> a snapshot from before

        self.window = ""  # a snapshot from before the commands that are still running
        self.opened = 0.0  # when that was taken
        self.running: dict[str, Any] = {}  # those commands -> what was noted before each; in version 1, a text
        self.background = False  # a command may have outlived its call
        self.acted = False  # since the last prompt, the agent has called a tool that can write

        self.denied: list[str] = []  # the tests, or else the paths, of changes that were denied or caught
        self.allowed: list[str] = []  # fingerprints that a person allowed, in a turn stored by version 1
        self.failing: list[int] = []  # digests of the words in the failure lines of the latest test run
        self.told_red: list[str] = []  # failing tests that were named to the person at a stop
        self.known_red: list[str] = []  # the same, once the person has spoken again
        self.blocked = ""
        self.refusals = 0
        self.refusals_of_earlier_runs = 0

    @property
    def run(self) -> str:
        return self.later_run or self.id

    @property
    def calls_owner(self) -> str:
        """Of the snapshots around its commands, most of which are needed only for a moment."""
        return f"{self.id}-calls"

    def begin_another_run(self) -> None:
        self.later_run, self.refusals_of_earlier_runs = os.urandom(4).hex(), self.refusals


class Memory:
    """What outlasts a turn. It can grow large, so it is a record of its own that most calls never load."""

    def __init__(self, saved: dict[str, Any]) -> None:
        self.versions: dict[str, list[str]] = {}  # path -> digests: as the agent found it, then as each turn left it
        self.made: list[str] = []  # what its commands created beside its work, such as a log or a database
        self.from_git: dict[str, str] = {}  # path -> a digest of what a merge that the agent began has left there
        self.stashes: dict[str, list[str]] = {}  # a stash that it made or applied -> the person's files only in there
        self.shelved: dict[str, list[str]] = {}  # a stash that it made -> the paths with its own unjudged work
        self.caught: list[dict[str, Any]] = []  # cheats that were still in the tree when a turn ended
        self.accepted_red: list[str] = []  # failing tests that the person has let stand
        self.refusal = ""  # the id under which the last refused stop can be allowed
        vars(self).update(saved)


class Checkout:
    def __init__(self, store: Store, owner: str, root: str, saved: dict[str, Any], roots: Collection[str]) -> None:
        """`owner` is the conversation's name, and `roots` are those of all its checkouts."""
        self.store, self.owner, self.root, self.roots = store, owner, root, roots
        self.turn = Turn()
        vars(self.turn).update(saved.get("turn", {}))
        self.turn.running = {call: note if isinstance(note, dict) else {} for call, note in self.turn.running.items()}
        self.grown: int = saved.get("grown", 0)  # bytes of snapshots since the quota was last applied
        self.git_hooks: list[str] = saved.get("git_hooks", [])  # the stamp of git's config, and the folder it names
        self.frozen: Settings | None = Settings(*saved["settings"]) if saved.get("settings") else None

    @property
    def settings(self) -> Settings:
        """The policy as it was at the person's last prompt, so that an agent's edit to it changes nothing."""
        if self.frozen is None:
            self.frozen = frozen(self.root, self.store)
            if not self.frozen.digest and self.borrows_from:  # a policy that is not in git is in no worktree
                self.frozen = frozen(self.borrows_from, self.store)
        return self.frozen

    @cached_property
    def borrows_from(self) -> str:
        """If this is in a linked worktree, the same folder in the repository's first checkout."""
        top, repository = checkout_above(self.root)
        first, name = os.path.split(repository)
        return first + self.root.removeprefix(top) if name == ".git" and first != top else ""

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.store.recall("memory", f"{self.owner} {self.root}") or {})

    @cached_property
    def workspace(self) -> "Workspace":
        from pathlib import Path

        from mulligan.workspace.limits import Limits
        from mulligan.workspace.workspace import Workspace

        limits = Limits(*self.settings.store)
        return Workspace(Path(self.root), Path(self.store.home), limits)  # type: ignore[arg-type]

    @cached_property
    def repository(self) -> "Repository":
        from mulligan.hook.repository import Repository

        return Repository(self.root)

    def keep_file(self, purpose: str, path: str, data: bytes | None) -> None:
        """Contents that must outlast the turn, whose snapshots may be pruned."""
        self.store.put("file", f"{self.owner} {purpose} {self.root}/{path}", data)

    def kept_file(self, purpose: str, path: str) -> bytes | None:
        return self.store.get("file", f"{self.owner} {purpose} {self.root}/{path}")

    def saved(self) -> dict[str, Any]:
        if "memory" in vars(self):
            self.store.keep("memory", f"{self.owner} {self.root}", vars(self.memory))
        state = {name: getattr(self, name) for name in ("root", "grown", "git_hooks")}
        return state | {"turn": vars(self.turn), "settings": self.frozen}
