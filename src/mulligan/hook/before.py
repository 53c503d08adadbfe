"""Before a tool call: work out what it would do, and object to avoidance and to the loss of a person's work."""

import os

from mulligan.agents.transcripts.tools import tool_step
from mulligan.core.steps import Step
from mulligan.hook import commands, guidance
from mulligan.hook.call import MARK, HookCall, Reply, together
from mulligan.hook.places import loop_file
from mulligan.hook.tools import reach


def before(agent: str, call: HookCall) -> Reply:
    step = tool_step(call.tool, call.arguments)
    blocked = commands.blocked_reason(step.action) if step.kind == "shell" else ""
    if not blocked and os.path.exists(loop_file(agent, call.session, call.subagent)):
        words = f"{MARK} You are in a loop, so no more tool calls are made. End your turn and say where you are stuck."
        return Reply(words, notice="Mulligan ended the turn: the agent was in a loop.", end=not call.subagent)
    reply = Reply() if reach(step) == "none" else _before_a_write(agent, call, step, blocked)
    return together(guidance.take(agent, call), reply)


def _before_a_write(agent: str, call: HookCall, step: Step, blocked: str) -> Reply:
    from mulligan.hook.conversation import opened
    from mulligan.hook.writing import admit

    with opened(agent, call) as conversation:
        if conversation.is_off:
            return Reply()
        if blocked and not call.subagent:
            from mulligan.core.text import one_line
            from mulligan.redact import redact

            conversation.home.turn.blocked = one_line(redact(blocked), 2000)
        reply = admit(conversation, call, step)
        if not (reply.refusal or reply.question):
            return reply
        from mulligan.hook.looping import watch

        # No hook follows a denied call, and to try it again and again is a loop too.
        looping = watch(conversation, call, step._replace(failed=True, result="denied"))
        if call.takes_context:
            return together(reply, Reply(context=looping.context))
        return reply._replace(refusal=f"{reply.refusal} {looping.context}".strip())
