"""A prompt has come: a new turn begins. No check runs and no snapshot is taken."""

import os
import re
from contextlib import suppress

from mulligan.core.steps import Step
from mulligan.core.text import clip, plain
from mulligan.hook import consent, guidance
from mulligan.hook.call import MARK, HookCall, Reply, typed_message
from mulligan.hook.checkout import Checkout
from mulligan.hook.contents import digest_of_words
from mulligan.hook.conversation import Conversation, opened
from mulligan.hook.ledger import Ledger
from mulligan.hook.person import was_started_by_an_agent
from mulligan.hook.places import loop_file, supervising_run
from mulligan.hook.settings import outer_state
from mulligan.loops.words import only_says_go_on
from mulligan.redact import protect_dotenv, redact

_LONGEST_TASK = 8000
_ASSENT = r"(?i)\W*(?:yes|y|ok(?:ay)?|sure|please|do it|go ahead|try again)\b[^\n]{0,20}$"


def prompt(agent: str, call: HookCall) -> Reply:
    if MARK in call.text[:200] or call.subagent:
        return Reply()
    with opened(agent, call) as conversation:
        if call.is_report:
            with conversation.watcher() as watcher:
                watcher.hear_report(call.text)
            return Reply()
        this_prompt = f"{call.id} {digest_of_words(call.text)}"
        if call.echoes and conversation.last_call == this_prompt:
            return Reply()
        conversation.last_call = this_prompt
        not_a_person = _why_it_is_no_person(conversation, call)
        conversation.prompts += not not_a_person
        _begin_turn(conversation, os.path.realpath(call.cwd or "."))
        if message := typed_message(call.text):
            return _obey(conversation, message, not_a_person)
        conversation.task = _task(conversation, call.text)
        with conversation.watcher() as watcher:
            watcher.see(Step("prompt", text=call.text))
    return Reply()


def _why_it_is_no_person(conversation: Conversation, call: HookCall) -> str:
    if supervising_run():
        return "inside `mulligan run`"
    if call.is_automatic or digest_of_words(call.text) in conversation.scheduled:
        return "from a scheduled task"
    is_nested = was_started_by_an_agent(conversation.store, conversation.agent)
    return "from a CLI that an agent started" if is_nested else ""


def _obey(conversation: Conversation, message: list[str], not_a_person: str) -> Reply:
    """The message goes on to the agent, since a CLI that is told to drop it leaves it in the person's input line."""
    typed = f"`mulligan {' '.join(message)}`"
    if not_a_person:
        notice, next_step = f"Mulligan ignored {typed}: it does not count {not_a_person}.", "It changes nothing."
    elif message[0] == "allow":
        notice, next_step = _allow(conversation, message[1:])
    else:
        conversation.is_off = message[0] == "off"
        back = "; nothing is denied, saved or verified until you type: mulligan on" if conversation.is_off else "."
        notice = f"Mulligan is {message[0]} in this conversation{back}"
        next_step = "Carry on with anything unfinished, or else acknowledge it in a word."
        for checkout in conversation.checkouts if conversation.is_off else ():
            Ledger(checkout).end_turn()
    conversation.log("typed", notice)
    return Reply(context=f"{MARK} {typed} was a message to Mulligan, not a command to run. {next_step}", notice=notice)


def _allow(conversation: Conversation, given: list[str]) -> tuple[str, str]:
    """What the person and the agent are told."""
    waiting = consent.pending(conversation.store, None)
    own = {name: denial for name, denial in waiting.items() if consent.is_of(conversation, denial)}
    name = given[0] if given else consent.meant(own)
    if name not in own:
        return "Mulligan: nothing of the kind waits to be allowed in this conversation.", "Nothing was waiting for it."
    consent.grant(conversation, name)
    subject = consent.subject_of(own[name])
    next_step = f"The person allows this: {subject}. If it was denied, make exactly that call again, and carry on."
    return f"Mulligan allows, as you asked: {subject}.", next_step


def _begin_turn(conversation: Conversation, cwd: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(loop_file(conversation.agent, conversation.session, ""))
    guidance.discard(conversation.agent, conversation.session)
    consent.end_where_the_person_edited(conversation)
    consent.forget_questions(conversation)
    conversation.commits = {}
    for checkout in conversation.checkouts:
        _carry_over(conversation, checkout)
    conversation.move_to(cwd)
    for checkout in conversation.checkouts:
        checkout.frozen = None


def _carry_over(conversation: Conversation, checkout: Checkout) -> None:
    """Work that no stop has settled is judged with this turn's. A file that the person has touched is theirs."""
    ended, ledger = checkout.turn, Ledger(checkout)
    if ended.refusals:
        from mulligan.hook.stop.protocol import abandon

        abandon(conversation, checkout, "the person gave a new prompt")
    carried = set() if supervising_run() else ended.owned.keys() - ledger.changed_by_others()
    ledger.end_turn(carried)
    if carried:
        checkout.turn.judged = [path for path in ended.judged if path in carried]
        checkout.turn.known_red = sorted({*ended.known_red, *ended.told_red})


def _said(conversation: Conversation, words: str) -> str:
    with suppress(OSError), open(f"{conversation.home.root}/.env", errors="replace") as file:
        protect_dotenv(file.read())
    return redact(plain(clip(words, 10 * _LONGEST_TASK))).strip()


def _task(conversation: Conversation, words: str) -> str:
    if supervising_run() and (state := outer_state()):  # its prompt also lists what not to do, and what was tried
        return f"{state.task.task}\n{state.guidance}"
    said = _said(conversation, words)
    carries_on = conversation.task and (only_says_go_on(said) or re.match(_ASSENT, said))
    return clip(f"{conversation.task}\n{said}" if carries_on else said, _LONGEST_TASK)


def add_to_the_task(conversation: Conversation, words: str) -> None:
    conversation.task = clip(f"{conversation.task}\n{_said(conversation, words)}", _LONGEST_TASK)
