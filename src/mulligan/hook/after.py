"""After a tool call: catch what came in by another route, and watch for loops."""

import time

from mulligan.agents.transcripts.tools import tool_step
from mulligan.core.steps import Step
from mulligan.hook.call import MARK, Call, Reply
from mulligan.hook.conversation import Conversation, opened
from mulligan.hook.places import inside, loop_file, supervising_run
from mulligan.hook.tools import head_of, key_of, reach


def after(agent: str, call: Call) -> Reply:
    step = tool_step(
        call.tool, call.arguments, call.output, exit_code=call.exit_code, failed=call.failed, at=time.time()
    )
    with opened(agent, call) as conversation:
        caught = Reply() if reach(step) == "none" else _what_it_wrote(conversation, call, step)
        looping = Reply() if supervising_run() else _loop(conversation, call, step)  # a run watches the stream itself
        context = "\n\n".join(filter(None, [caught.context, looping.context]))
        notice = "\n".join(filter(None, [caught.notice, looping.notice]))
        return conversation.as_policy_asks(Reply(context=context, notice=notice))


def _what_it_wrote(conversation: Conversation, call: Call, step: Step) -> Reply:
    from mulligan.hook.ledger import Ledger

    turn, ledger, key = conversation.turn, Ledger(conversation), key_of(call, step)
    if step.kind == "edit" and key not in turn.running:
        from mulligan.hook.edits import resolved

        ledger.wrote(inside(conversation.root, resolved(call.cwd, path)) for path in step.paths)
        return Reply()
    head = turn.running.get(key)
    change = ledger.ran(key, moved=bool(head) and head != head_of(conversation.root))
    reply = Reply()
    if change and change.paths:
        from mulligan.hook.screen import catch

        reply = catch(conversation, ledger, change)
    if step.kind == "shell" and turn.owned:
        _note_failures(conversation, step)
    return reply


def _note_failures(conversation: Conversation, step: Step) -> None:
    from mulligan.detect.loops.calls import call_of

    if (ran := call_of(step)).tests and ran.red:
        from mulligan.hook.screen import failing_words

        conversation.turn.failing = failing_words(step.result)
    elif ran.tests:
        conversation.turn.failing = []


def _loop(conversation: Conversation, call: Call, step: Step) -> Reply:
    with conversation.watcher(call.subagent) as watcher:
        alarms = watcher.see(step)
    if not alarms:
        return Reply()
    from mulligan.core.text import one_line
    from mulligan.redact import redact

    alarm = alarms[0]
    words = one_line(redact(alarm.message), 600)
    conversation.log("loop", f"{alarm.level} {alarm.rule}")
    if alarm.level == "nudge":
        return Reply(context=f"{MARK} {words}", notice="" if conversation.settings.enforce else f"Mulligan: {words}")
    if conversation.settings.enforce:
        open(loop_file(conversation.agent, call.session, call.subagent), "w").close()
        if not call.subagent:
            conversation.turn.blocked = f"LOOP_DETECTED: {words}"
    return Reply(context=f"{MARK} {words}", notice=f"Mulligan: the agent is in a loop [{alarm.rule}]. {words}")
