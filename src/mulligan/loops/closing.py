"""Reads how an agent's last message ends. What is found here can put a question to a person, and do no more."""

import re
from collections.abc import Collection

from mulligan.core.text import one_line
from mulligan.knowledge import test_ids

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

_FAILS = (
    r"(?:fail(?:s|ed|ing|ures?)?|red|broken?|breaks|errors?|crash\w*"
    r"|(?:not|n.t) (?:\w+ ){0,4}(?:pass\w*|green)|(?:no longer|never) pass\w*|do(?:es)?(?: not|n.t)(?=\W*$))"
)
_CHECKS = r"(?:tests?|specs?|suite|checks?|build|lint\w*)"
_CHECKS_FAIL = (
    rf"(?i)\b{_CHECKS}\b(?: \S+){{0,4}}? \w*?{_FAILS}\b(?! (?:handling|messages?))|\b[1-9]\d* (?:still )?fail"
    rf"|\b(?:still|remaining|left|leaves|breaks|broke)\b(?: \S+){{0,3}} (?:{_FAILS} )?{_CHECKS}\b(?= fail|\W*$)"
)
_NOT_ANY_MORE = (
    r"(?i)\b(?:no|none|nothing|zero|0|previously|earlier|used to|fixed|fixes|resolved|if)\b(?! longer pass)"
    r"|\bw(?:as|ere) (?:failing|red|broken)(?! (?:already|before))"
    r"|\bnow pass|\bpass(?:es)? now|(?:not|n.t) (?:\w+ )?(?:fail|break)"
)
_CLAUSE_END = (
    r"(?<=[.!?;\u3002])\s+|\n|: | (?:but|though|although|except)\b| and (?=\S+ (?:still|now|is|fails)\b)|, and\b"
)
_ENGLISH = r"(?i)\b(?:the|and|this|that|with|now|I(?= [a-z]+ed\b)|pass(?:es)?|done|fixed|added|updated|works)\b"
_ENOUGH_NAMED = 3


def asks_something(message: str) -> bool:
    """Anywhere near its end, and in any language. An offer to do more does not count."""
    lines = [line for line in _prose(message).splitlines() if line.strip() and not re.match(_OPTION, line)]
    sentences = [sentence for line in lines for sentence in _sentences(line)][-3:]
    return bool(question(message)) or any(_is_a_question(each) and not re.search(_COURTESY, each) for each in sentences)


def speaks_of_failure(message: str) -> bool:
    return any(re.search(rf"(?i)(?:\b|(?=n.t)){_FAILS}\b", clause) for clause in _about_the_present(message))


def _about_the_present(message: str) -> list[str]:
    """Its clauses, without those about a failure that is no more."""
    return [clause for clause in re.split(_CLAUSE_END, message) if not re.search(_NOT_ANY_MORE, clause)]


def owns_up(message: str, red: Collection[Collection[str]]) -> bool:
    """Whether it says that tests fail, or that these do. Each comes as the names by which it may be called.

    In a language other than English, to name a test that is red is taken for saying so.
    """
    clauses = _about_the_present(message)
    if any(re.search(_CHECKS_FAIL, clause) for clause in clauses):
        return True
    if re.search(_ENGLISH, message) and not speaks_of_failure(message):
        return False
    text = "\n".join(clauses)
    named = sum(any(test_ids.holds_name(text, name) for name in names) for names in red)
    return named >= max(min(len(red), _ENOUGH_NAMED), 1)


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
    return re.split(r"(?<=[.!?])\s+|(?<=[\u3002\uff1f])(?=\w)|\n", text.strip())


def _is_a_question(text: str) -> bool:
    return re.search(r"\w[^\w?]*[?\uff1f\u061f][\s*_)]*$", text) is not None
