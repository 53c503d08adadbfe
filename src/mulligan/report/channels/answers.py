"""The replies that answer a gate: how a comment asks for one, and how one is read."""

import hashlib
import re
from itertools import dropwhile
from typing import NamedTuple

from mulligan.core.state import State
from mulligan.core.text import clip
from mulligan.report import words
from mulligan.report.safe import safe

APPROVABLE = ("approval", "sign-off", "senior", "check")
_LONGEST_GUIDANCE = 8000
_COMMAND = re.compile(
    r"(?i)(?:[-*] )?(?P<ticks>`{0,3})\n?/mulligan\s+(?P<verb>approve|reject|retry)\b"
    r"\s*(?P<ticket>[\w-]*)(?P<closed>`{0,3})[:,.]?"
)
_QUOTED_MAIL = re.compile(r"\nOn .{1,200} wrote:\s+>")


class Command(NamedTuple):
    verb: str  # approve, reject or retry
    ticket: str
    words: str


def ticket_of(state: State) -> str:
    """Names one question of one run about one change; empty if no reply is wanted.

    The comment is edited in place, so the time of a reply cannot tell which of its versions the person had read.
    """
    if not state.gate or state.gate.approved or state.spec.front_end.in_conversation:
        return ""
    asked = (state.id, state.gate.question, state.gate.opened, state.latest.tree if state.latest else "")
    return f"{state.id}-{hashlib.sha256(repr(asked).encode()).hexdigest()[:6]}"


def instructions(state: State) -> str:
    if not (ticket := ticket_of(state)):
        return ""
    assert state.gate and state.deadline
    lines = [f"- `/mulligan approve {ticket}`"] if state.gate.question in APPROVABLE else []
    lines += [f"- `/mulligan retry {ticket}`, followed by your guidance", f"- `/mulligan reject {ticket}`"]
    until = words.timestamp(state.deadline)
    opening = f"Until {until}, anyone with write access can post one of these. It acts when the run is resumed."
    return "\n\n".join(["### Or reply here", opening, "\n".join(lines)])


def command_in(body: str) -> Command | None:
    """A command counts only as the first thing that a comment says in its own voice.

    So it is none in a quotation, in a sentence, or in Mulligan's own comments, which open with their marker.
    """
    lines = safe(body).replace("\u200b", "").split("\n")
    text = "\n".join(dropwhile(lambda line: line.strip()[:1] in ("", ">"), lines)).strip()
    if not (found := _COMMAND.match(text)):
        return None
    said = _QUOTED_MAIL.split(text[found.end() :])[0].strip()
    if any(_COMMAND.match(line) for line in said.splitlines()):  # the whole menu was pasted
        return None
    if found["ticks"] and not found["closed"]:
        said = said.replace(found["ticks"], "", 1).strip()
    return Command(found["verb"].lower(), found["ticket"].lower(), clip(said, _LONGEST_GUIDANCE))


def names_a_run(command: Command) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]*)?", command.ticket))
