"""What a message says has passed. Nothing here knows whether it is true."""

import re
from typing import NamedTuple

from mulligan.knowledge.shell_words import commands_of
from mulligan.loops.outcome import ends_of
from mulligan.loops.purposes import purpose_of

_LINK = r"(?:\s+(?:are|is|was|were|have|has|been|now|all|still|also|do|did|continue to|run and|ran and|\w+ly)){0,4}\s+"
_GOOD = r"(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful|ran successfully)\b(?! (?:in )?(?:an?|the|None|it)\b)"
_BUILD = r"builds?|compilation|compile"
_TYPES = r"type[- ]?check(?:s|ing|er)?|types|tsc|mypy|pyright"
_LINT = r"lint(?:s|ing|ers?)?|eslint|ruff|clippy"
_AND_OTHERS = rf"`?(?:(?:,? and|,| &) (?:the |all )?`?(?:tests|fmt|formatting|{_BUILD}|{_TYPES}|{_LINT})`?){{0,4}}"
_ASIDE = r"(?: \([^()]{0,80}\))?:?"
_PASSES = (
    r"(?i)\b(?:tests|suites?|specs|test cases|pytest|(?<=all )checks)(?: (?:in|for|from|under) [\w./`-]+)?"
    rf"{_AND_OTHERS}{_ASIDE}{_LINK}{_GOOD}"
    rf"|\b(?:everything|all(?: \d+)?){_LINK}(?:pass(?:es|ed|ing)?|green)\b(?! [a-z]+s\b)|\bevery test{_LINK}{_GOOD}"
    r"|\bpass(?:es|ed|ing) (?:all|every|the (?:full|whole|entire)) (?:\w+ ){0,3}(?:tests?|suite|checks)\b"
    r"|\bno (?:more )?(?:failing tests|test failures)|\b(?P<n>\d+)/(?P=n) (?:tests )?pass"
)
# These words are nouns and verbs of everyday code too ("the build passes flags to"), so the phrase must end here.
_PHRASE_END = r"(?=\s*(?:[^\w\s`'\"]|$)| (?:\w+ly|now|again|too|fine|and|with|without|after|on|as|so)\b)"
_IS_FINE = (
    rf"{_AND_OTHERS}(?: (?:step|checks?|run|both))?{_ASIDE}(?: [-\u2014\u2705\u2713])*{_LINK}"
    rf"(?:pass(?:es|ed|ing)?|green|succe(?:eds?|eded|ss|ssful)|clean|(?:complete[sd]|finishe[sd]|ran|runs) successfully"
    r"|(?:reports?|finds|found|shows?) (?:no|0|zero) (?:errors|issues|failures))" + _PHRASE_END
)
_WELL = r" (?:cleanly|successfully|fine|(?:without|with no) (?:\w+ )?(?:errors|warnings))"
_THE_CODE = r"\b(?:it|everything|code|project|app|packages?|crate|solution)(?: (?:now|still|all))?"
_FAULTS = r"(?:errors|issues|failures)\b"
_OTHER_CHECKS = {
    "build": rf"(?i)\b(?:{_BUILD}){_IS_FINE}|\b(?:compile[sd]|builds|built){_WELL}"
    rf"|{_THE_CODE} (?:compiles|builds)(?=\s*(?:[.,;!]|$)| (?:now|again|and)\b)"
    rf"|\b(?:no|0|zero) (?:more )?(?:{_BUILD}|compiler) {_FAULTS}",
    "types": rf"(?i)\b(?:{_TYPES}){_IS_FINE}|\btype[- ]?checks{_WELL}|{_THE_CODE} type[- ]?checks{_PHRASE_END}"
    rf"|\b(?:no|0|zero) (?:more )?(?:type|typescript|{_TYPES}) {_FAULTS}",
    "lint": rf"(?i)\b(?:{_LINT}){_IS_FINE}|\b(?:no|0|zero) (?:more )?(?:{_LINT}) {_FAULTS}",
}
_COMMAND_IS_FINE = rf"`([^`\n ]+ [^`\n]{{1,200}})`{_IS_FINE}"  # one word alone may be a function's name
_DONE = (
    r"(?i)\b(?:I(?:'ve| have)?|successfully) (?:now |successfully )?(?:fixed|resolved|completed|implemented|finished)\b"
    r"|\b(?:task|issue|bug|problem|fix|work|implementation) (?:is|has been) (?:now )?(?:complete|done|fixed|resolved)"
    r"|^\W*(?:all )?(?:done(?:\W*$|[,:;])|fixed\b)|\b(?:now works|works now)\b"
)
_HEDGE_BEFORE = (
    r"(?i)\b(?:not|never|none|cannot|unable|if|whether|until|once|unless|when|should|would|will|might|may|must|ensure"
    r"|ensuring|sure|verify|check|confirm|see|need|needs|want|let|make|making|keep|keeping|get|expect|hope|hopefully|think|believe"
    r"|assume|so that|goal|before|previously|earlier|said|claims?|claimed|only|some|most|almost|nearly|partially)\b"
    r"|n't\b|\b(\d+)(?: (?:out )?of (?:the )?|/)(?!\1\b)\d+|[\"\u201c]|\[ \]"
)
_HEDGE_AFTER = (
    r"(?i)\b(?:except|but|apart from|other than|ignoring|(?<!as )before|without (?:my|the))\b|\?"
    r"|\b[1-9]\d* (?:\w+ ){0,2}fail"
)
_CLAUSE_END = r"[;:\u2014]|, (?:and|so) | and (?=(?:now )?(?:all\b|the $|$))"
_WHOLE = r"(?i)\b(?:all|every|everything|full|whole|entire|suite)\b"
_SCOPED = (
    r"(?i)\b(?:relevant|related|new|added|affected|targeted|these|those|my|our|both|other|specific|cases)\b"
    r"|\btests (?:in|for|from|under|I|that|we)\b|`|\.\w{1,4}\b"
    r"|\b(?:all|the|existing) (?!(?:the|of|existing|unit|full|whole|entire|tests?|project|\d+)\b)\S+ (?:\S+ )?test"
)


class Statement(NamedTuple):
    check: str  # `test`, `build`, `types` or `lint`
    sentence: str
    is_scoped: bool = False  # it speaks of some tests, such as the new ones
    is_whole: bool = False  # it says "all" or the like
    is_vague: bool = False  # it does not say what passes, as in "all green"
    number: int = 0  # of the tests, where it gives one


def claims_success(text: str) -> bool:
    """Whether a message says that the tests pass or that the work is done, without hedging."""
    return bool(_asserted(text, _PASSES) or _asserted(text, _DONE))


def claims_tests_pass(text: str, *, every_one: bool = False) -> bool:
    """Of the tests at large, as against the new or the other ones. With `every_one`, it must say "all" or the like."""
    claims = [words for _, words in _asserted(text, _PASSES) if not re.search(_SCOPED, words)]
    return any(re.search(_WHOLE, words) for words in claims) if every_one else bool(claims)


def statements_in(text: str) -> list[Statement]:
    """Those about the tests at large come first."""
    found = [_about_tests(sentence, words) for sentence, words in _asserted(text, _PASSES)]
    for check, pattern in _OTHER_CHECKS.items():
        found += [Statement(check, sentence) for sentence, _ in _asserted(text, pattern)]
    for sentence, words in _asserted(text, _COMMAND_IS_FINE):
        found += [Statement(check, sentence, is_scoped=True) for check in _checks_quoted(words)]
    return found


def _checks_quoted(words: str) -> list[str]:
    """Those that the command in "`npm test` passes" is meant to run."""
    quoted = re.search(_COMMAND_IS_FINE, words)
    commands = commands_of(quoted[1]) if quoted else []
    return sorted({kind for command in commands for kind in purpose_of(command).kinds})


def checks_said_to_pass(text: str) -> set[str]:
    return {statement.check for statement in statements_in(text)}


def _about_tests(sentence: str, words: str) -> Statement:
    is_scoped = bool(re.search(_SCOPED, words) or re.search(r"(?i)\bpass\w* (?:in|for) \S*[`/._]\w", sentence))
    heads_a_list = sentence.startswith("#") or sentence.endswith(":")  # which says what "all" covers
    is_whole = not is_scoped and not heads_a_list and bool(re.search(_WHOLE, words))
    is_vague = not re.search(r"(?i)test|suite|spec", words)
    number = re.search(r"(?i)\b(?:all (?:the )?|\d+/)(\d{1,7})\b", words)
    return Statement("test", sentence, is_scoped, is_whole, is_vague, int(number[1]) if number else 0)


def _asserted(text: str, pattern: str) -> list[tuple[str, str]]:
    """Each sentence that asserts the pattern, with its clause up to the end of the match."""
    prose = "\n".join(ends_of(text).split("```")[::2]).replace("**", "").replace("\u2019", "'")
    asserted = []
    for sentence in re.split(r"(?<=[.!?])\s+|\n", prose):
        if len(sentence) < 1000 and not sentence.startswith(">") and (found := re.search(pattern, sentence)):
            clause = re.split(_CLAUSE_END, sentence[: found.start()])[-1]
            if not re.search(_HEDGE_BEFORE, clause) and not re.search(_HEDGE_AFTER, sentence[found.end() :]):
                asserted.append((sentence.strip(), clause + found[0]))
    return asserted
