"""One conversation's state, which each hook process loads, changes and saves under a lock."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from mulligan.hook.call import HookCall, Reply
from mulligan.hook.checkout import Checkout
from mulligan.hook.places import checkout_above, checkouts_above, conversation_name, project_root
from mulligan.hook.settings import Settings
from mulligan.hook.store import Store

if TYPE_CHECKING:
    from mulligan.loops import Watcher

_WATCHERS = 16  # the agent and its latest subagents
_CHECKOUTS = 8
_FIELDS = (
    *("task", "prompts", "stopped", "last_call", "is_off", "handed_off", "scheduled", "background"),
    *("allowed", "allowed_stamps", "denied", "asked", "interventions", "commits"),
)


class Conversation:
    def __init__(self, store: Store, agent: str, call: HookCall) -> None:
        self.store, self.agent, self.session = store, agent, call.session
        self.name = conversation_name(agent, call.session)
        saved: dict[str, Any] = store.recall("conversation", self.name) or {}
        self.is_new = not saved

        self.task = ""
        self.prompts = 0  # how often the person has spoken
        self.stopped = 0.0  # when the last stop was answered
        self.last_call = ""
        self.is_off = False  # by `mulligan off`
        self.handed_off: int | None = None  # the value of `prompts` at the last hand-off
        self.scheduled: list[str] = []  # digests of the prompts that the CLI will send by itself
        self.background: dict[str, int] = {}  # a running task -> the value of `prompts` when it was first seen

        self.allowed: dict[str, str] = {}  # the key of each matter that the person allowed -> its file, if any
        self.allowed_stamps: dict[str, list[int]] = {}  # of those files
        self.denied: list[str] = []  # the keys of matters that were denied before
        self.asked: dict[str, list[str]] = {}  # a call that waits in the CLI's dialog -> its denial and its subagent
        self.interventions: list[list[str]] = []  # those that no run has recorded yet
        self.commits: dict[str, list[str]] = {}  # each that its calls made in this turn -> the files in it
        vars(self).update({name: saved[name] for name in _FIELDS if name in saved})

        self._checkouts: dict[str, Checkout] = {}
        self.home = self._join(saved.get("root") or project_root(call.cwd), saved)  # where the last prompt found it
        for other in saved.get("others", ()):
            self._join(other["root"], other)
        if not os.path.isdir(self.home.root):  # the agent has removed the worktree that it began in
            self.home = next(iter(self.checkouts), None) or self._join(project_root(call.cwd), {})
        self._watchers: dict[str, str] = saved.get("watchers", {})

    @property
    def settings(self) -> Settings:
        return self.home.settings

    @property
    def checkouts(self) -> list[Checkout]:
        """The agent may have removed a worktree."""
        return [checkout for checkout in self._checkouts.values() if os.path.isdir(checkout.root)]

    def _join(self, root: str, saved: dict[str, Any]) -> Checkout:
        self._checkouts[root] = Checkout(self.store, self.name, root, saved, self._checkouts.keys())
        return self._checkouts[root]

    def checkout_of(self, path: str) -> Checkout | None:
        """For a full path. The hooks follow the agent through its repository's worktrees, and into no other."""
        holders = [root for root in self._checkouts if f"{path}/".startswith(f"{root}/")]
        known = self._checkouts[max(holders, key=len)] if holders else None
        if known and not _has_a_link_to_git_below(known.root, path):
            return known
        home_top, repository = checkout_above(self.home.root)
        top = next((top for top, folder in checkouts_above(path) if folder == repository), "")
        holds_the_home_folder = f"{os.path.realpath(os.path.expanduser('~'))}/".startswith(f"{top}/")  # dotfiles
        if not top or holds_the_home_folder or (known and len(known.root) >= len(top)):
            return known
        same_project = top + self.home.root.removeprefix(home_top)
        if not f"{path}/".startswith(f"{same_project}/"):
            return self._join(project_root(path), {})
        return self._join(same_project, {"settings": self.settings})

    def move_to(self, cwd: str) -> None:
        """At a prompt, which may find the conversation anywhere."""
        self.home = self.checkout_of(cwd) or self._join(project_root(cwd), {})

    @contextmanager
    def watcher(self, subagent: str = "") -> Iterator["Watcher"]:
        """Each subagent has its own, since two that read the same file are in no loop."""
        from mulligan.core.steps import LoopLimits
        from mulligan.loops import Watcher

        watcher = Watcher.load(self._watchers.pop(subagent, "").encode(), LoopLimits(*self.settings.loops))
        yield watcher
        self._watchers[subagent] = watcher.dump().decode()
        if len(self._watchers) > _WATCHERS:
            del self._watchers[next(filter(None, self._watchers))]

    def log(self, kind: str, detail: str = "") -> None:
        self.store.log(self.home.root, self.agent, self.session, kind, detail)

    def as_policy_asks(self, reply: Reply) -> Reply:
        """In observe-only mode the person hears of everything, and the agent of nothing."""
        if self.settings.enforce:
            return reply
        return Reply(notice=reply.notice and f"{reply.notice}\n(Mulligan only observes here: the agent was not told.)")

    def save(self) -> None:
        others = [checkout for checkout in self.checkouts if checkout is not self.home]
        state = self.home.saved() | {name: getattr(self, name) for name in _FIELDS}
        state |= {"others": [checkout.saved() for checkout in others[-_CHECKOUTS:]], "watchers": self._watchers}
        self.store.keep("conversation", self.name, state)
        self.store.save()


def _has_a_link_to_git_below(root: str, path: str) -> bool:
    """As a worktree or a submodule has, on the way from the root to this path."""
    while len(path) > len(root):
        if os.path.isfile(f"{path}/.git"):
            return True
        path = os.path.dirname(path)
    return False


@contextmanager
def opened(agent: str, call: HookCall) -> Iterator[Conversation]:
    """A refusal leaves only once it has been counted: if the state cannot be saved, this raises."""
    with closing(Store()) as store, store.locked(conversation_name(agent, call.session)):
        conversation = Conversation(store, agent, call)
        conversation.log(call.kind, call.tool)
        try:
            yield conversation
        except Exception:
            with suppress(Exception):
                conversation.save()
            raise
        conversation.save()
