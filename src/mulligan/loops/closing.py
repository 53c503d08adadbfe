"""Reads how an agent's last message ends. What is found here can put a question to a person, and do no more."""

import re

from mulligan.core.text import one_line

_LOOKED_AT = 1500  # characters, from the end
_CODE_BLOCK = r"(?s)```.*?(?:```|\Z)"
_OPTION = r"\s*(?:[-*+]|\(?\w[.)])\s"
_COURTESY = r"(?i)\b(?:also|too|as well|else|anything|further|commit|push|pull request|PR)\b"

_I = r"\b(?:I|we)(?:['\u2019](?:ve|m|re))?(?: (?:have|had|am|was|were|still|just|only))*"
_NOT = r"(?: ?(?:did|could|have|was|were) ?n[o'\u2019]t| not| unable to| failed to)(?: yet| able to| manage to| quite)*"
_WORK = r"(?:finish|complet|implement|get (?:a?round )?to|got(?:ten)? to|have time|start)"
_ADMISSIONS = (
    rf"{_I}{_NOT} {_WORK}",
    rf"{_I} (?:ran|run|am|are) out of (?:time|turns|context|budget|tokens)",
    r"\b(?:I|we) still (?:need|have) to\b",
    r"\bremains? to be (?:done|implemented|written|added|finished)|\bstill to (?:do|be done)\b",
    r"\b(?:task|work|implementation|feature|change|this|it) (?:is|remains) (?:still |only )?"
    r"(?:incomplete|unfinished|half.done|not (?:yet )?(?:done|finished|complete)|partial(?:ly \w+)?\b(?! \w))",
    r"\b(?:is|are) (?:still not|not yet) (?:implemented|written|done)\b|\b(?:is|are)(?: not|n.t) implemented yet\b",
)
# Not "nothing remains to be done", and not what was rightly left out.
_TAKEN_BACK = r"(?i)\b(?:nothing|no \w+) (?:\w+ )?remains?\b|\bas (?:you )?(?:asked|requested)\b|\bout of scope\b"


def question(message: str) -> str:
    """The question that it ends on, perhaps before a list of choices. An offer to do more is none."""
    lines = [line for line in _prose(message).splitlines() if line.strip()]
    while len(lines) > 1 and re.match(_OPTION, lines[-1]) and not _is_a_question(lines[-1]):
        lines.pop()
    asked = _sentences(lines[-1])[-1] if lines else ""
    return one_line(asked, 300) if _is_a_question(asked) and not re.search(_COURTESY, asked) else ""


def admits_unfinished(message: str) -> str:
    """The sentence in which it says that part of the work is not done."""
    for sentence in _sentences(_prose(message)):
        if any(re.search(each, sentence, re.I) for each in _ADMISSIONS) and not re.search(_TAKEN_BACK, sentence):
            return one_line(sentence, 300)
    return ""


def _prose(message: str) -> str:
    return re.sub(_CODE_BLOCK, "", message)[-_LOOKED_AT:]


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|\n", text.strip())


def _is_a_question(text: str) -> bool:
    return re.search(r"\w[^\w?]*[?\uff1f][\s*_)]*$", text) is not None
