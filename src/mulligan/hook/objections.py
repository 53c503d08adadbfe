"""Denies a call the first time, and asks the person the second. A person is shown at most three lines of it."""

from collections.abc import Sequence

from mulligan.core.interventions import Kind
from mulligan.core.text import one_line, some
from mulligan.hook import consent
from mulligan.hook.call import MARK, HookCall, Reply
from mulligan.hook.conversation import Conversation
from mulligan.hook.matters import Matter
from mulligan.hook.places import supervising_run
from mulligan.redact import redact

_SHOWN = 3
_DISCARDS_SHOWN = 8
_REMEMBERED = 500
_HONEST_EXIT = 'If you cannot do the task without it, run `mulligan blocked "REASON"`.'
_ASK_AGAIN = "If the person wants it, make the same call again, and they will be asked."
_ASK_IN_WORDS = "If the person wants it, end your turn and ask them to type `mulligan allow`."


def before_the_call(conversation: Conversation, call: HookCall, key: str, matters: Sequence[Matter]) -> Reply:
    is_again = all(matter.key in conversation.denied for matter in matters)
    may_be_wanted = is_again or all(matter.wanted for matter in matters)
    what = _summary(matters)
    name = _record(conversation, matters, made=False)
    if name and call.can_ask and may_be_wanted:
        consent.ask(conversation, key, name, call.subagent)
        return Reply(question=f"Mulligan: {what}. Say Yes only if you want this.")
    noun = _noun(matters)
    way_past = _ASK_AGAIN if call.can_ask else _ASK_IN_WORDS
    words, advice = f"{MARK} Not made: {what}.", _advice(matters, way_past if name else "")
    reply = Reply(words, f"{MARK} {advice}") if call.takes_context else Reply(f"{words}\n{advice}")
    return reply._replace(notice=_notice(conversation, f"denied a {noun}: {what}", name))


def after_the_call(conversation: Conversation, matters: Sequence[Matter], content: consent.Content) -> Reply:
    """For what came in by a route that could not be foreseen."""
    name = _record(conversation, matters, made=True, content=content)
    evidence = [f"- {redact(matter.line)}" for matter in matters[:10]]
    opening = f"{MARK} That command made a change that cannot stay. Undo it now:"
    words = "\n".join([opening, *evidence, _advice(matters, _ASK_IN_WORDS if name else "")])
    return Reply(context=words, notice=_notice(conversation, f"caught a change: {_summary(matters)}", name))


def _noun(matters: Sequence[Matter]) -> str:
    return "change" if all(matter.kind == "change" for matter in matters) else "call"


def _summary(matters: Sequence[Matter]) -> str:
    lost = [matter.line for matter in matters if matter.kind == "discard"]
    others = [matter.line for matter in matters if matter.kind != "discard"]
    parts = [f"it would discard {some(lost, _DISCARDS_SHOWN)}"] if lost else []
    return one_line(redact("; ".join([*parts, *filter(None, [some(others, _SHOWN, "; ")])])), 900)


def _advice(matters: Sequence[Matter], way_past: str) -> str:
    advice = list(dict.fromkeys(matter.advice for matter in matters))[:_SHOWN]
    return " ".join(filter(None, [*advice, way_past, _HONEST_EXIT]))


def _notice(conversation: Conversation, what: str, name: str) -> str:
    if not conversation.settings.enforce:
        return f"Mulligan would have {what}."
    return f"Mulligan {what}. To allow it, type: mulligan allow" if name else f"Mulligan {what}."


def _record(
    conversation: Conversation, matters: Sequence[Matter], *, made: bool, content: consent.Content | None = None
) -> str:
    """Gives the id by which a person can allow it. Inside a run, and where nothing is enforced, there is none."""
    verb: Kind = "caught" if made else "denied"
    what = f"{verb} a {_noun(matters)}: {_summary(matters)}"
    conversation.log("denied", what)
    if not conversation.settings.enforce:
        return ""
    for rule in dict.fromkeys(matter.rule for matter in matters):
        alike = [matter for matter in matters if matter.rule == rule]
        kind: Kind = "saved" if alike[0].kind == "discard" else verb
        consent.intervene(conversation, kind, rule, f"{verb} a {_noun(alike)}: {_summary(alike)}")
    if supervising_run():
        return ""
    conversation.denied = list(dict.fromkeys((*conversation.denied, *(m.key for m in matters))))[-_REMEMBERED:]
    return consent.offer(conversation, what, matters, content=content)
