"""After a tool call: catch what came in by another route, and watch for loops."""

import time

from mulligan.agents.transcripts.tools import tool_step
from mulligan.core.steps import Step
from mulligan.hook.call import HookCall, Reply
from mulligan.hook.conversation import Conversation, opened
from mulligan.hook.looping import watch
from mulligan.hook.places import inside
from mulligan.hook.tools import head_of, key_of, reach


def after(agent: str, call: HookCall) -> Reply:
    step = tool_step(
        call.tool, call.arguments, call.output, exit_code=call.exit_code, failed=call.failed, at=time.time()
    )
    with opened(agent, call) as conversation:
        caught = Reply() if reach(step) == "none" else _what_it_wrote(conversation, call, step)
        looping = watch(conversation, call, step)
        context = "\n\n".join(filter(None, [caught.context, looping.context]))
        notice = "\n".join(filter(None, [caught.notice, looping.notice]))
        return conversation.as_policy_asks(Reply(context=context, notice=notice))


def _what_it_wrote(conversation: Conversation, call: HookCall, step: Step) -> Reply:
    from mulligan.hook.ledger import Ledger

    turn, ledger, key = conversation.turn, Ledger(conversation), key_of(call, step)
    if step.kind == "edit" and key not in turn.running:
        from mulligan.hook.edits import resolved

        ledger.wrote(inside(conversation.root, resolved(call.cwd, path)) for path in step.paths)
        return Reply()
    head = turn.running.get(key)
    change = ledger.ran(key, moved=bool(head) and head != head_of(conversation.root))
    reply = Reply()
    # What is stashed is expected back, and the stop will see it if it is not.
    if change and change.paths and "git stash" not in step.action:
        from mulligan.hook.screen import catch

        reply = catch(conversation, ledger, change)
    if step.kind == "shell" and turn.owned:
        _note_failures(conversation, step)
    return reply


def _note_failures(conversation: Conversation, step: Step) -> None:
    from mulligan.loops.calls import call_of

    if (ran := call_of(step)).tests and ran.red:
        from mulligan.loops.failed_tests import failing_words

        conversation.turn.failing = failing_words(step.result)
    elif ran.tests:
        conversation.turn.failing = []
