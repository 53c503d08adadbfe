"""After a tool call: take stock of what it changed, hear the person's answers, and watch for loops."""

import json
import time
from contextlib import suppress

from mulligan.agents.transcripts.tools import tool_step
from mulligan.core.steps import Step
from mulligan.hook import guidance
from mulligan.hook.call import HookCall, Reply, together
from mulligan.hook.conversation import Conversation, opened
from mulligan.hook.looping import watch
from mulligan.hook.places import inside
from mulligan.hook.tools import ASKING, key_of, reach


def after(agent: str, call: HookCall) -> Reply:
    step = tool_step(
        call.tool, call.arguments, call.output, exit_code=call.exit_code, failed=call.failed, at=time.time()
    )
    with opened(agent, call) as conversation:
        if conversation.is_off:
            return Reply()
        if call.tool.lower() in ASKING and not call.failed:
            _hear_the_answers(conversation, call.output)
        caught = Reply() if reach(step) == "none" else _what_it_wrote(conversation, call, step)
        reply = together(guidance.take(agent, call), caught, watch(conversation, call, step))
        return conversation.as_policy_asks(reply)


def _hear_the_answers(conversation: Conversation, result: str) -> None:
    """They join the task, as a prompt would. The questions are the agent's words, and do not."""
    from mulligan.hook.prompt import add_to_the_task

    with suppress(ValueError, LookupError, TypeError, AttributeError):
        result = "\n".join(map(str, json.loads(result)["answers"].values()))
    add_to_the_task(conversation, result)


def _what_it_wrote(conversation: Conversation, call: HookCall, step: Step) -> Reply:
    key = key_of(call, step)
    if step.kind == "edit" and not any(key in checkout.turn.running for checkout in conversation.checkouts):
        _note_an_edit(conversation, call, step)
        reply = Reply()
    else:
        from mulligan.hook.aftermath import of_call

        reply = of_call(conversation, call, step)
    if conversation.allowed:
        from mulligan.hook.consent import note_allowed_files

        note_allowed_files(conversation)
    if step.kind == "shell" and any(checkout.turn.owned for checkout in conversation.checkouts):
        _note_failures(conversation, step)
    return reply


def _note_an_edit(conversation: Conversation, call: HookCall, step: Step) -> None:
    from mulligan.agents.foresight.edits import resolved
    from mulligan.hook.ledger import Ledger

    for file in (resolved(call.cwd, path) for path in step.paths):
        if checkout := conversation.checkout_of(file):
            Ledger(checkout).wrote([inside(checkout.root, file)])


def _note_failures(conversation: Conversation, step: Step) -> None:
    from mulligan.loops.calls import call_of

    if not (ran := call_of(step)).tests:
        return
    from mulligan.loops.failed_tests import failing_words

    for checkout in conversation.checkouts:
        checkout.turn.failing = failing_words(step.result) if ran.red else []
