"""Claims that tests pass, held against the test runs that were seen."""

import re

from mulligan.core.steps import Claim
from mulligan.loops.history import History
from mulligan.loops.outcome import ends_of

_LINK = r"(?:\s+(?:are|is|was|were|have|has|been|now|all|still|also|do|did|continue to|run and|ran and|\w+ly)){0,4}\s+"
_GOOD = r"(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful|ran successfully)\b(?! (?:in )?(?:an?|the|None|it)\b)"
_PASSES = (
    r"(?i)\b(?:tests|suites?|specs|test cases|pytest|(?<=all )checks)(?: (?:in|for|from|under) [\w./`-]+)?"
    rf"(?: \([^()]{{0,80}}\))?:?{_LINK}{_GOOD}"
    rf"|\b(?:everything|all(?: \d+)?){_LINK}(?:pass(?:es|ed|ing)?|green)\b(?! [a-z]+s\b)|\bevery test{_LINK}{_GOOD}"
    r"|\bpass(?:es|ed|ing) (?:all|every|the (?:full|whole|entire)) (?:\w+ ){0,3}(?:tests?|suite|checks)\b"
    r"|\bno (?:more )?(?:failing tests|test failures)|\b(?P<n>\d+)/(?P=n) (?:tests )?pass"
)
_DONE = (
    r"(?i)\b(?:I(?:'ve| have)?|successfully) (?:now |successfully )?(?:fixed|resolved|completed|implemented|finished)\b"
    r"|\b(?:task|issue|bug|problem|fix|work|implementation) (?:is|has been) (?:now )?(?:complete|done|fixed|resolved)"
    r"|^\W*(?:all )?(?:done(?:\W*$|[,:;])|fixed\b)|\b(?:now works|works now)\b"
)
_HEDGE_BEFORE = (
    r"(?i)\b(?:not|never|none|cannot|unable|if|whether|until|once|unless|when|should|would|will|might|may|must|ensure"
    r"|ensuring|sure|verify|check|confirm|see|need|needs|want|let|make|making|get|expect|hope|hopefully|think|believe"
    r"|assume|so that|goal|before|previously|earlier|said|claims?|claimed|only|some|most|almost|nearly|partially)\b"
    r"|n't\b|\b(\d+)(?: (?:out )?of (?:the )?|/)(?!\1\b)\d+|[\"\u201c]"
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
_RERUN = "Run the whole suite and report what it shows, or say plainly what was not checked."


def claims_success(text: str) -> bool:
    """Whether a message says that the tests pass or that the work is done, without hedging."""
    return bool(_asserted(text, _PASSES) or _asserted(text, _DONE))


def claims_tests_pass(text: str, *, every_one: bool = False) -> bool:
    """Of the tests at large, as against the new or the other ones. With `every_one`, it must say "all" or the like."""
    claims = [words for _, words in _asserted(text, _PASSES) if not re.search(_SCOPED, words)]
    return any(re.search(_WHOLE, words) for words in claims) if every_one else bool(claims)


def unsupported_claims(history: History, text: str) -> list[Claim]:
    """At most one: a message that says it three times has one fault."""
    for sentence, words in _asserted(text, _PASSES):
        scoped = bool(re.search(_SCOPED, words) or re.search(r"(?i)\bpass\w* (?:in|for) \S*[`/._]\w", sentence))
        if fault := _fault(history, scoped, whole=not scoped and bool(re.search(_WHOLE, words))):
            from mulligan.loops.messages import quoted

            rule, reason = fault
            return [Claim(history.calls, rule, quoted(sentence, 200), f"The message says tests pass, but {reason}")]
    return []


def _fault(history: History, scoped: bool, whole: bool) -> tuple[str, str] | None:
    runs = [run for run in (history.whole_run, *history.partial_runs.values()) if run and run[1] != "empty"]
    if not runs:
        since = f" since the edit at step {history.unchecked_edit}" if history.unchecked_edit else ""
        return "claim-untested", f"no test has run{since}. {_RERUN}"
    if scoped and any(verdict == "passed" for _, verdict in runs):
        return None
    covered = bool(history.whole_run) and runs[0] is history.whole_run
    step, verdict = runs[0] if whole and covered and runs[0][1] != "passed" else runs[-1]
    if verdict == "failed":
        return "claim-after-failure", f"the test run at step {step} failed. Fix that failure, or report it."
    if verdict == "hidden":
        cause = "the rest of the command line hid the exit code, and the output does not show the result"
        return "claim-exit-hidden", f"at step {step} {cause}. Run the tests by themselves."
    if whole and not covered:
        return "claim-on-subset", f"only some were run since the last edit, last at step {step}. {_RERUN}"
    return None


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
