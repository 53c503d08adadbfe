"""One conversation's state, which each hook process loads, changes and saves under a lock."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from mulligan.hook.call import HookCall, Reply
from mulligan.hook.places import conversation_name, project_root
from mulligan.hook.settings import Settings, frozen
from mulligan.hook.store import Store

if TYPE_CHECKING:
    from mulligan.loops import Watcher

_WATCHERS = 16  # the agent and its latest subagents


class Turn:
    """From a person's prompt to the stop that is let through."""

    def __init__(self) -> None:
        self.id = os.urandom(4).hex()  # of its run too, and the owner of its snapshots
        self.origin = ""  # the snapshot from before its first write
        self.origin_tree = ""  # the digest of its files alone
        self.owned: dict[str, str] = {}  # each path that the agent wrote -> where its earlier content is kept
        self.left: dict[str, list[int]] = {}  # path -> its stamp as the agent left it
        self.window = ""  # a snapshot from before the commands that are still running
        self.opened = 0.0  # when that was taken
        self.running: dict[str, str] = {}  # those commands -> HEAD before each, if it may move through history
        self.background = False  # a command may have outlived its call
        self.acted = False  # since the last prompt, the agent has called a tool that can write
        self.denied: list[str] = []  # the tests, or else the paths, of changes that were denied or caught
        self.allowed: list[str] = []  # fingerprints of findings that a person has allowed
        self.failing: list[int] = []  # digests of the words in the failure lines of the latest test run
        self.blocked = ""
        self.refusals = 0


class Conversation:
    def __init__(self, store: Store, agent: str, call: HookCall) -> None:
        self.store, self.agent, self.session = store, agent, call.session
        self.name = conversation_name(agent, call.session)
        saved: dict[str, Any] = store.recall("conversation", self.name) or {}
        self.is_new = not saved
        self.root: str = saved.get("root") or project_root(call.cwd)
        self.task: str = saved.get("task", "")
        self.stopped: float = saved.get("stopped", 0.0)  # when the last stop was answered
        self.last_call: str = saved.get("last_call", "")
        self.turn = Turn()
        vars(self.turn).update(saved.get("turn", {}))
        self._settings: Settings | None = Settings(*saved["settings"]) if saved.get("settings") else None
        self._watchers: dict[str, str] = saved.get("watchers", {})

    @property
    def settings(self) -> Settings:
        """The policy as it was at the person's last prompt, so that an agent's edit to it changes nothing."""
        if self._settings is None:
            self._settings = frozen(self.root, self.store)
        return self._settings

    def reread_policy(self) -> None:
        self._settings = None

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

    def end_turn(self) -> None:
        for path in self.turn.owned:
            self.store.put("file", f"{self.turn.id} {path}", None)
        self.turn = Turn()

    def log(self, kind: str, detail: str = "") -> None:
        self.store.log(self.root, self.agent, self.session, kind, detail)

    def as_policy_asks(self, reply: Reply) -> Reply:
        """In observe-only mode the person hears of everything, and the agent of nothing."""
        if self.settings.enforce:
            return reply
        return Reply(notice=reply.notice and f"{reply.notice}\n(Mulligan only observes here: the agent was not told.)")

    def save(self) -> None:
        state = {name: getattr(self, name) for name in ("root", "task", "stopped", "last_call")}
        state |= {"turn": vars(self.turn), "settings": self._settings, "watchers": self._watchers}
        self.store.keep("conversation", self.name, state)
        self.store.save()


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
