"""What a tool call is about to do, as far as its arguments tell."""

import os
from contextlib import suppress
from typing import NamedTuple

from mulligan.agents.foresight.edits import Edits, Unforeseeable, resolved
from mulligan.agents.foresight.tool_edits import of_tool
from mulligan.core.steps import Step
from mulligan.hook.call import HookCall, text
from mulligan.hook.checkout import Checkout
from mulligan.hook.commands import Located, leaves_running, located, reads
from mulligan.hook.conversation import Conversation
from mulligan.hook.places import checkout_above


class Intent(NamedTuple):
    line: str  # of a shell call
    cwd: str
    commands: list[Located]
    named: list[str]  # the files that it says it writes, as full paths
    is_an_edit: bool
    outlives_the_call: bool


def intent_of(conversation: Conversation, call: HookCall, step: Step) -> Intent:
    line = step.action if step.kind == "shell" else ""
    folder = text(call.arguments, "workdir") or text(call.arguments, "dir_path")
    cwd = resolved(call.cwd or conversation.home.root, folder)
    commands = located(line, cwd)
    named = [resolved(cwd, name) for name in step.paths if name]
    for each in commands:
        names = (*each.command.written, *each.command.targets)
        named += [resolved(each.folder, name) for name in names if name and name != "/dev/null"]
    detached = bool(call.arguments.get("run_in_background") or call.arguments.get("is_background"))
    return Intent(line, cwd, commands, named, step.kind == "edit", detached or bool(line and leaves_running(line)))


def foreseen(call: HookCall, intent: Intent) -> Edits | None:
    """The files as it would leave them; None if only making it can tell."""
    with suppress(Unforeseeable):
        if intent.is_an_edit:
            return of_tool(call.arguments, intent.cwd)
        if intent.named or "apply_patch" in intent.line:
            from mulligan.hook.shell_edits import of_line

            return of_line(intent.line, intent.cwd)
    return None


def checkouts_reached(conversation: Conversation, intent: Intent) -> list[Checkout]:
    """Those in which it may write. Another worktree is watched only if the call names it, as others may work there."""
    places = list(intent.named)
    if not (intent.is_an_edit and places):
        writing = [each for each in intent.commands if each.program != "cd" and not reads(each.command)]
        operands = (each.path(word) for each in writing for word in each.operands if "/" in word)
        places += [intent.cwd, *(each.folder for each in writing), *filter(os.path.exists, operands)]
    found = list(dict.fromkeys(filter(None, map(conversation.checkout_of, dict.fromkeys(places)))))
    if intent.is_an_edit:
        return found
    if len(conversation.checkouts) > 1:
        tops = set(map(_top_of, found))
        found += [other for other in conversation.checkouts if other not in found and _top_of(other) in tops]
    found = [checkout for checkout in found if os.path.isdir(checkout.root)]
    return found or conversation.checkouts[:1]


def _top_of(checkout: Checkout) -> str:
    return checkout_above(checkout.root)[0] or checkout.root
