"""The agent wants to stop. If it changed nothing and was denied nothing, that is all, and nothing runs."""

import time

from mulligan.hook.call import HookCall, Reply
from mulligan.hook.conversation import Conversation, opened
from mulligan.hook.ledger import Ledger
from mulligan.hook.places import supervising_run
from mulligan.knowledge.task_wording import asks_for_green


def stop(agent: str, call: HookCall) -> Reply:
    began = time.time()
    with opened(agent, call) as conversation:
        # With the hooks in both the user's and the project's settings, a CLI may send one stop twice at once.
        twin = began < conversation.stopped < time.time()
        if supervising_run() or call.waiting or call.subagent or twin:
            return Reply()
        try:
            reply = _answer(conversation, call)
        except Exception:
            conversation.end_turn()  # what is broken may be this turn's record, and the next must not inherit it
            raise
        conversation.stopped = time.time()
        return reply


def _answer(conversation: Conversation, call: HookCall) -> Reply:
    turn, ledger = conversation.turn, Ledger(conversation)
    if conversation.is_new:
        return Reply(notice="Mulligan: not verified: it has no record of this turn. The next will be guarded.")
    with conversation.watcher() as watcher:
        claim = next((claim.message.partition(". ")[0] for claim in watcher.claims(call.text)), "")
    if turn.window:
        ledger.ran(None)
    changed = turn.acted and bool(ledger.change(ledger).paths)
    if changed or turn.denied or turn.refusals or (claim and asks_for_green(conversation.task)):
        from mulligan.hook.stop_protocol import judge

        return judge(conversation, call, claim)
    if turn.acted:
        conversation.end_turn()
    return Reply(notice=f"Mulligan: {claim}." if claim else "")
