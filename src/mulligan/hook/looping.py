"""Loops in a conversation: a nudge first, then the end of the turn."""

from mulligan.core.steps import Step
from mulligan.hook.call import MARK, HookCall, Reply
from mulligan.hook.conversation import Conversation
from mulligan.hook.places import loop_file, supervising_run


def watch(conversation: Conversation, call: HookCall, step: Step) -> Reply:
    echo = call.echoes and call.id == conversation.last_call
    if supervising_run() or echo:  # a run watches the agent's stream itself
        return Reply()
    conversation.last_call = call.id
    with conversation.watcher(call.subagent) as watcher:
        alarms = watcher.see(step._replace(batch=call.batch, text=call.reasoning))
    if not alarms:
        return Reply()
    from mulligan.core.text import one_line
    from mulligan.redact import redact

    alarm, enforce = alarms[0], conversation.settings.enforce
    words = one_line(redact(alarm.message), 600)
    conversation.log("loop", f"{alarm.level} {alarm.rule}")
    if alarm.level == "nudge":
        return Reply(context=f"{MARK} {words}", notice="" if enforce else f"Mulligan: {words}")
    if enforce:
        open(loop_file(conversation.agent, call.session, call.subagent), "w").close()
        if not call.subagent:
            conversation.home.turn.blocked = f"LOOP_DETECTED: {words}"
    return Reply(context=f"{MARK} {words}", notice=f"Mulligan: the agent is in a loop [{alarm.rule}]. {words}")
