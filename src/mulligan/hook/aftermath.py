"""What a command turned out to do: what git moved, what of the person's was lost, and what the agent wrote."""

from typing import Any

from mulligan.core.changes import Change, MemoryTree
from mulligan.core.steps import Step
from mulligan.hook import git_hooks, git_log
from mulligan.hook.call import HookCall, Reply, together
from mulligan.hook.checkout import Checkout
from mulligan.hook.commands import Located
from mulligan.hook.contents import readable
from mulligan.hook.conversation import Conversation
from mulligan.hook.intent import Intent, checkouts_reached, intent_of
from mulligan.hook.ledger import Ledger, Move, Window
from mulligan.hook.places import inside
from mulligan.hook.tools import key_of
from mulligan.workspace.disk import MB
from mulligan.workspace.limits import Limits

_SHARE_OF_THE_QUOTA = 0.25  # by which a store may grow before it is pruned


def of_call(conversation: Conversation, call: HookCall, step: Step) -> Reply:
    key, intent = key_of(call, step), intent_of(conversation, call, step)
    if asked := conversation.asked.pop(key, None):  # the call was made, so the person said Yes
        from mulligan.hook import consent

        consent.grant(conversation, asked[0], is_used_up=True)
    watched = [checkout for checkout in conversation.checkouts if key in checkout.turn.running]
    notes = {checkout: checkout.turn.running[key] for checkout in watched}
    starts = _worktrees_it_added(conversation, intent, watched) if watched else {}
    made = {checkout: _own_commits(conversation, checkout, note) for checkout, note in notes.items()}
    made |= {checkout: _own_commits(conversation, checkout, {"reflog": 0}) for checkout in starts}
    if any(each.program == "git:commit" for each in intent.commands) and not step.failed:
        from mulligan.hook.git_moves import made_elsewhere

        conversation.commits |= made_elsewhere(intent.commands, [checkout.root for checkout in made])
    replies = [
        _Aftermath(conversation, checkout, intent.commands, note, made[checkout]).settle(key)
        for checkout, note in notes.items()
    ]
    replies += [_Aftermath(conversation, checkout).adopt(start) for checkout, start in starts.items()]
    return together(*replies)


def of_background(conversation: Conversation, checkout: Checkout) -> Reply:
    """At a stop, for commands that are still running or never reported back. The stop itself judges the change."""
    checkout.turn.running.clear()
    return _Aftermath(conversation, checkout).settle("", screens=False)


def _worktrees_it_added(conversation: Conversation, intent: Intent, watched: list[Checkout]) -> dict[Checkout, str]:
    """Those that it also went into, each with the commit at which it began."""
    began = min(checkout.turn.opened for checkout in watched)
    others = (checkout for checkout in checkouts_reached(conversation, intent) if checkout not in watched)
    return {checkout: start for checkout in others if (start := git_log.start_of_a_new_worktree(checkout.root, began))}


def _own_commits(conversation: Conversation, checkout: Checkout, note: dict[str, Any]) -> list[str]:
    made = git_log.commits_made_since(checkout.root, note["reflog"]) if note else []
    if made:
        from mulligan.hook.git_moves import described

        conversation.commits |= described(checkout.repository, made)
    return made


class _Aftermath:
    def __init__(
        self,
        conversation: Conversation,
        checkout: Checkout,
        commands: list[Located] | None = None,
        note: dict[str, Any] | None = None,
        commits: list[str] | None = None,
    ) -> None:
        self._conversation, self._checkout, self._ledger = conversation, checkout, Ledger(checkout)
        self._commands, self._note, self._commits = commands or [], note or {}, commits or []
        self._head_moved = False

    def _allowed(self, rule: str) -> list[str]:
        """The places for which the person let this call go ahead."""
        return [file for its_rule, file in self._note.get("allowed", ()) if its_rule == rule]

    def settle(self, key: str, *, screens: bool = True) -> Reply:
        replies = []
        if window := self._ledger.close_window(key):
            step, loss = self._take_on(window)
            replies += [loss, self._catch(step, window.before) if screens and step.paths else Reply()]
        return together(*replies, self._git_hooks_gone(), self._keep_the_quota())

    def adopt(self, start: str) -> Reply:
        """A worktree that this very call added has no snapshot from before. Its first commit stands in."""
        from mulligan.hook.authorship import is_work
        from mulligan.workspace.history import compare

        root, ledger = self._checkout.root, self._ledger
        with compare(start, folder=root) as comparison:
            paths = {inside(root, f"{comparison.root}/{path}"): path for path in comparison.change.paths}
            earlier = {name: readable(comparison.change.base, path) for name, path in paths.items() if name}
        earlier = {path: data for path, data in earlier.items() if is_work(path, ignored=False)}
        if not earlier:
            return Reply()
        self._checkout.turn.acted = True
        for path, data in earlier.items():
            ledger.rebase(path, data)
        ledger.wrote(earlier)
        return self._catch(Change(MemoryTree(earlier, ledger), ledger, sorted(earlier)), ledger.snapshot().id)

    def _take_on(self, window: Window) -> tuple[Change, Reply]:
        """The agent's part of what changed, and word of any work of the person's that went."""
        from mulligan.detect.protected import is_protected
        from mulligan.hook import authorship, losses, packages
        from mulligan.hook.git_moves import GitMoves
        from mulligan.hook.matters import DISCARDED

        checkout, (base, head, changed) = self._checkout, window.change
        loss = losses.find(checkout, window, self._commands, self._commits)
        git = GitMoves(checkout, window, self._commands, self._conversation.commits)
        moves: dict[str, list[Move]] = git.by_path(self._commits)
        self._head_moved = git.head_moved

        reply = losses.tell(self._conversation, checkout, window, loss, self._allowed(DISCARDED))
        let_go = tuple(f"{file.rstrip('/')}/" for file in self._allowed(DISCARDED))
        for path in (path for path in changed if f"{checkout.root}/{path}/".startswith(let_go)):
            moves[path] = [(readable(base, path), readable(head, path))]
        for path in moves:
            authorship.note_departure(checkout, path, readable(base, path), window.before)

        protect = packages.settings_for(checkout, changed).protect
        work = [p for p in changed if authorship.is_work(p, ignored=p in window.ignored) or is_protected(p, protect)]
        beside = set(changed).difference(work, moves)
        if made := [*(path for path in beside if readable(base, path) is None), *losses.new_unsaved(checkout, window)]:
            authorship.note_made(checkout, made)
        return self._ledger.take_on(window, work, moves), reply

    def _catch(self, step: Change, before: str) -> Reply:
        from mulligan.detect.observed import PATH_PROTECTED
        from mulligan.hook.catching import catch

        return catch(self._conversation, self._checkout, step, before, self._allowed(PATH_PROTECTED.id))

    def _git_hooks_gone(self) -> Reply:
        """Another commit may have other hooks."""
        gone = self._note.get("hooks") and sorted(set(self._note["hooks"]) - set(git_hooks.active(self._checkout)))
        if not gone or self._head_moved or self._allowed(git_hooks.RULE):
            return Reply()
        from mulligan.hook import matters, objections

        reason = f"git no longer runs the project's hooks: {', '.join(gone)}"
        matter = matters.of_call(reason, git_hooks.RULE, reason, git_hooks.ADVICE)
        return objections.after_the_call(self._conversation, [matter], {})

    def _keep_the_quota(self) -> Reply:
        if self._checkout.grown < Limits(*self._checkout.settings.store).quota_mb * MB * _SHARE_OF_THE_QUOTA:
            return Reply()
        from mulligan.hook import quota

        return Reply(notice=quota.apply(self._conversation, self._checkout))
