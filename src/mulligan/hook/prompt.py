"""A person has spoken: a new turn begins. No check runs and no snapshot is taken."""

import os
import re
from contextlib import suppress

from mulligan.core.steps import Step
from mulligan.core.text import clip, plain
from mulligan.hook.call import MARK, HookCall, Reply
from mulligan.hook.conversation import Conversation, opened
from mulligan.hook.ledger import Ledger
from mulligan.hook.places import inside, loop_file, project_root, supervising_run
from mulligan.hook.settings import outer_state
from mulligan.loops.words import only_says_go_on
from mulligan.redact import protect_dotenv, redact

_LONGEST_TASK = 8000
_ASSENT = r"(?i)\W*(?:yes|y|ok(?:ay)?|sure|please|do it|go ahead|try again)\b[^\n]{0,20}$"


def prompt(agent: str, call: HookCall) -> Reply:
    if MARK in call.text[:200] or call.subagent:
        return Reply()
    with opened(agent, call) as conversation:
        with suppress(FileNotFoundError):
            os.unlink(loop_file(agent, call.session, ""))
        _begin_turn(conversation, os.path.realpath(call.cwd or "."))
        conversation.task = _task(conversation, call.text)
        conversation.reread_policy()
        with conversation.watcher() as watcher:
            watcher.see(Step("prompt", text=call.text))
    return Reply()


def _begin_turn(conversation: Conversation, cwd: str) -> None:
    """Work that no stop has judged, because the person broke in, is judged with this turn's."""
    turn, ledger = conversation.turn, Ledger(conversation)
    if turn.refusals:
        from mulligan.hook.stop_protocol import abandon

        abandon(conversation, "the person gave a new prompt")
    below = inside(conversation.root, cwd)
    elsewhere = cwd != conversation.root and (not below or "worktrees/" in below)
    ledger.disown_what_others_changed()
    unjudged = {} if elsewhere or supervising_run() else {path: ledger.earlier(path) for path in turn.owned}
    conversation.end_turn()
    if elsewhere:
        conversation.root = project_root(cwd)
    conversation.turn.allowed = turn.allowed if unjudged else []
    ledger = Ledger(conversation)
    for path, data in unjudged.items():
        ledger.rebase(path, data)
    ledger.wrote(unjudged)


def _task(conversation: Conversation, words: str) -> str:
    if supervising_run() and (state := outer_state()):  # its prompt also lists what not to do, and what was tried
        return f"{state.task.task}\n{state.guidance}"
    with suppress(OSError), open(f"{conversation.root}/.env", errors="replace") as file:
        protect_dotenv(file.read())
    said = redact(plain(clip(words, 10 * _LONGEST_TASK))).strip()
    carries_on = conversation.task and (only_says_go_on(said) or re.match(_ASSENT, said))
    return clip(f"{conversation.task}\n{said}" if carries_on else said, _LONGEST_TASK)
