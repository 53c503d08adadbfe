"""The guidance of a refused stop. A CLI shows the person all of a refusal, so this comes with the next tool call."""

import os
from contextlib import suppress

from mulligan.hook.call import HookCall, Reply
from mulligan.hook.places import guidance_file


def leave(agent: str, session: str, words: str) -> None:
    with open(guidance_file(agent, session), "w", encoding="utf-8", errors="replace") as file:
        file.write(words)


def discard(agent: str, session: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(guidance_file(agent, session))


def take(agent: str, call: HookCall) -> Reply:
    if call.subagent or not call.takes_context:
        return Reply()
    try:
        with open(guidance_file(agent, call.session), encoding="utf-8", errors="replace") as file:
            words = file.read()
    except OSError:
        return Reply()
    discard(agent, call.session)
    return Reply(context=words)
