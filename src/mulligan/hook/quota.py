"""Keeps a checkout's snapshots within the quota while a conversation goes on, and the hooks' records within bounds."""

import time
from contextlib import suppress
from pathlib import Path

from mulligan.core.errors import MechanismFailed
from mulligan.hook.checkout import Checkout
from mulligan.hook.contents import readable
from mulligan.hook.conversation import Conversation
from mulligan.hook.ledger import Ledger
from mulligan.hook.losses import owner_of
from mulligan.journal.runs import Journal
from mulligan.supervisor import retention
from mulligan.workspace.disk import MB

_DAY = 86400.0
_IN_USE = 2 * _DAY  # for so long a turn may go on, and a person may want their discarded work back


def once_a_day(conversation: Conversation, checkout: Checkout) -> None:
    store, now = conversation.store, time.time()
    if checkout.root in store.since("tidied", now - _DAY):
        return
    store.keep("tidied", checkout.root, True)
    with suppress(MechanismFailed):
        days = checkout.settings.policy(checkout.root).store.retention_days
        store.forget(now - max(days * _DAY, _IN_USE), spared=["settings"])
        _prune(conversation, checkout)


def apply(conversation: Conversation, checkout: Checkout) -> str:
    """Gives a line for the person if the store is still over its quota. They get it once an hour."""
    _keep_only_what_the_turn_needs(checkout)
    quota = _prune(conversation, checkout)
    size, store = checkout.workspace.size() / MB, conversation.store
    if size <= quota or checkout.root in store.since("over-quota", time.time() - 3600):
        return ""
    store.keep("over-quota", checkout.root, True)
    cure = "ignore bulky files in .gitignore, or raise quota_mb under [store]"
    return f"Mulligan: the snapshots that are still needed take {size:.0f} MB, over the quota of {quota:g}; {cure}."


def _keep_only_what_the_turn_needs(checkout: Checkout) -> None:
    turn, ledger = checkout.turn, Ledger(checkout)
    if not turn.origin:
        return
    origin = checkout.workspace.tree(turn.origin, ignored=True)
    for path in turn.owned:
        if (earlier := ledger.baseline(path, None)) is not None and earlier == readable(origin, path):
            checkout.store.put("file", f"{turn.id} {path}", None)
            turn.owned[path] = turn.origin
    checkout.workspace.keep_only(turn.calls_owner, {turn.window, *turn.owned.values(), *turn.departed.values()})


def _prune(conversation: Conversation, checkout: Checkout) -> float:
    """Gives the quota, in MB."""
    store, since = conversation.store, time.time() - _IN_USE
    conversation.save()  # so that no record names a snapshot that is gone, should this process be killed
    states = (
        state for saved in store.since("conversation", since).values() for state in (saved, *saved.get("others", ()))
    )
    turns = {state["turn"]["id"] for state in states}
    keep = {*turns, *(f"{turn}-calls" for turn in turns), *map(owner_of, store.since("saved", since))}
    limits = checkout.settings.policy(checkout.root).store
    with Journal(Path(store.home)) as journal:
        latest = [run.id for run in journal.summaries(checkout.root, limit=1)]
        retention.prune(checkout.workspace, journal, limits, keep={*keep, *latest})
    checkout.grown = 0
    return limits.quota_mb
