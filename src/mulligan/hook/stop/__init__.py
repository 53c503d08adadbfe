"""The agent wants to stop. If it changed nothing and was denied nothing, that is all, and nothing runs."""

import time

from mulligan.hook import guidance
from mulligan.hook.call import HookCall, Reply, together
from mulligan.hook.checkout import Checkout
from mulligan.hook.contents import digest_of_words
from mulligan.hook.conversation import Conversation, opened
from mulligan.hook.ledger import Ledger
from mulligan.hook.places import supervising_run
from mulligan.hook.stop.ending import Ending, ending_of
from mulligan.knowledge.task_wording import asks_for_green


def stop(agent: str, call: HookCall) -> Reply:
    began = time.time()
    with opened(agent, call) as conversation:
        # With the hooks in both the user's and the project's settings, a CLI may send one stop twice at once.
        twin = began < conversation.stopped < time.time()
        if supervising_run() or call.subagent or twin:
            return Reply()
        conversation.scheduled = list(map(digest_of_words, call.scheduled))
        if conversation.is_off:
            return Reply()
        if conversation.is_new:
            return Reply(notice="Mulligan: not verified: it has no record of this turn. The next will be guarded.")
        guidance.discard(agent, call.session)
        try:
            reply = _answer(conversation, call, ending_of(conversation, call))
        except Exception:
            for checkout in conversation.checkouts:  # the next turn must not inherit a record that may be broken
                Ledger(checkout).end_turn()
            raise
        conversation.stopped = time.time()
        return reply


def _answer(conversation: Conversation, call: HookCall, ending: Ending) -> Reply:
    was_caught = any(kind == "caught" for kind, _, _ in conversation.interventions)
    if call.others_write and not (ending.claims_a_pass or was_caught):  # the tree is in nobody's final state
        return Reply()
    from mulligan.hook import aftermath, consent
    from mulligan.hook.stop import leftovers

    consent.forget_questions(conversation, None if not call.others_write else "")
    consent.take_up(conversation)
    replies = [aftermath.of_background(conversation, each) for each in conversation.checkouts if each.turn.window]
    replies = [Reply(notice=reply.notice) for reply in replies]
    replies += map(_work_left_in_a_stash, conversation.checkouts)
    busy = [checkout for checkout in conversation.checkouts if _has_work_to_judge(checkout)]
    is_a_bare_claim = bool(ending.unsupported_claim) and asks_for_green(conversation.task)
    if not busy and (is_a_bare_claim or conversation.interventions):
        here = conversation.checkout_of(call.cwd or conversation.home.root)
        busy = [here] if here in conversation.checkouts and here else conversation.checkouts[:1]

    for checkout in (checkout for checkout in conversation.checkouts if checkout not in busy):
        if checkout.turn.acted or ending.claims_a_pass:
            replies.append(Reply(notice="\n".join(leftovers.reminders(conversation, checkout))))
        if checkout.turn.acted and not (ending.is_a_pause or checkout.turn.judged):
            Ledger(checkout).end_turn()
    if not busy and ending.unsupported_claim:
        replies.append(Reply(notice=f"Mulligan: {ending.unsupported_claim}."))
    for checkout in busy:
        from mulligan.hook.stop.protocol import judge

        replies.append(judge(conversation, checkout, ending, must_run=is_a_bare_claim))
        if replies[-1].refusal:  # one thing at a time; the next stop comes to the rest
            break
    consent.note_allowed_files(conversation)
    return together(*replies)


def _work_left_in_a_stash(checkout: Checkout) -> Reply:
    """An agent that stashes the person's work to get it out of its way may forget to bring it back."""
    if not checkout.turn.stashed:
        return Reply()
    from mulligan.hook.losses import only_in_stash, stash_label

    made, checkout.turn.stashed = checkout.turn.stashed, []
    held = {at: only_in_stash(checkout, each) for at, each in enumerate(checkout.repository.stashes()) if each in made}
    labels = [stash_label(number, paths) for number, paths in held.items() if paths]
    return Reply(notice=f"Mulligan: your uncommitted work is now in {', '.join(labels)}." if labels else "")


def _has_work_to_judge(checkout: Checkout) -> bool:
    turn, ledger = checkout.turn, Ledger(checkout)
    if turn.denied or turn.has_excused_work or turn.refusals > turn.refusals_of_earlier_runs:
        return True
    if not turn.acted:
        return False
    if not set(ledger.change(ledger).paths) <= set(turn.judged):
        return True
    from mulligan.hook.stop.departures import tests_that_left

    return bool(turn.departed and tests_that_left(checkout))
