"""Finds a provider's error at the end of plain output, which also holds whatever the agent said or quoted.

Doubt falls on the side of no fault: the attempt is then verified like any other.
"""

import re

from mulligan.agents.faults import is_unpaid, provider_fault
from mulligan.core.agent import ProviderFault

_LAST_LINES = 6  # an error may be followed by a few lines of advice
_LONGEST_BANNER = 20  # lines

# What a program puts before its error: a symbol, a time, its own name.
_DECORATION = r"(?:[^\w\s\"'`>#*|\[{\u2022+-]+ *)?(?:\[?\d[\d:.,TZ/ +-]{7,}\]? *)?(?:[a-z][\w-]*: )?"
# After one of these, the rest of the line is an error in any words.
_LABEL = (
    r"\[?(?:error|fatal)\b(?:\]:?|:)|\[?API Error(?::| \(| \d{3}\b)|Error code: \d{3}\b|Error when talking to \w+ API"
    r"|(?:anthropic|openai|litellm|google)\.[\w.]*(?:Error|Exhausted|Unavailable|Unauthenticated)(?::|$)"
    r"|(?:AI_)?(?:RateLimit|Authentication|API\w*|Overloaded|\w+Quota|Retry)Error:"
    r"|(?:\d{3} )?\{.{0,40}\"(?:error|type|code)\": ?|(?:rate_limit|overloaded|authentication|billing)_error\b"
    r"|exceeded retry limit, last status|unexpected status \d{3}\b|stream disconnected before completion"
)
# Without a label, a line must open as the providers' own messages do.
_ADDRESS = (
    r"You(?:.ve|.re| have| are)? (?:hit|reached|exceeded|exhausted|(?:run )?out of) "
    r"|Your (?:org|organization|access token)\b|We.re currently experiencing|(?:Selected|The) model is "
)
_HEADLINE = (
    r"(?:HTTP )?(?:[45]\d\d\W+)?(?:(?:\w[\w-]* ){0,3}(?:limit|quota|cap) (?:has been )?(?:reached|exceeded|exhausted)"
    r"|too many requests|rate.limited|overloaded|service unavailable|bad gateway|internal server error|unauthorized"
    r"|payment required|insufficient[_ ]\w+|credit balance is too low|out of credits|not logged in"
    r"|(?:invalid|incorrect|missing) (?:x-)?api.key|api key not valid|authentication failed|oauth token (?:has )?\w+"
    r"|resource[_ ](?:has been )?exhausted|request timed out|connection (?:error|lost|closed|reset)"
    r")(?: *$| *[^\w\s]| (?:for|provided|by|mid-response)\b)"  # not "Invalid API key handling is done"
)
_ABOUT_THE_ACCOUNT = r"(?:Your|This request|To use)\b"

_TEST_SUMMARY = r"\b\d+ (failed|passed|failing|errors?)\b|^(FAILED|FAIL|not ok)\b|^Ran \d+ tests?"
_AGENTS_VOICE = r"(?<![\w/-])I[ '\u2019][a-z]|(?i:\blet me\b|\b(the|this|a) tests?\b|\btests? (fail|pass|expect))|^```"
_NAMES_CODE = r"\btest_\w|\bassert|\w\.(py|[jt]sx?|go|rs|rb|java|php)\b"


def fault_in(output: str, *, failed: bool) -> ProviderFault | None:
    """If the command `failed`, the error need only be its last words. After exit 0, it must be all that it said."""
    lines = [line[:2000] for line in output.splitlines() if line.strip()]
    for index in range(max(len(lines) - _LAST_LINES, 0), len(lines)):
        before, error = lines[:index], [line.strip() for line in lines[index:]]
        if not _opens_an_error(error[0]) or any(map(_is_about_the_work, error)) or _introduces_a_quote(before):
            continue
        if (failed or _is_only_a_banner(before)) and (fault := provider_fault("\n".join(error))):
            return fault
    return None


def _opens_an_error(line: str) -> bool:
    if re.match(rf"{_DECORATION}(?:{_LABEL}|{_ADDRESS}|{_HEADLINE})", line, re.I):
        return not re.search(_NAMES_CODE, line)
    return bool(re.match(_DECORATION + _ABOUT_THE_ACCOUNT, line)) and is_unpaid(line)


def _is_about_the_work(line: str) -> bool:
    return bool(re.search(_TEST_SUMMARY, line) or re.search(_AGENTS_VOICE, line))


def _introduces_a_quote(before: list[str]) -> bool:
    lead_in = before[-1].strip() if before else ""
    is_a_sentence = len(lead_in.split()) > 2 and not re.search(r"(?i)error occurred|^traceback", lead_in)
    return lead_in.startswith("```") or (lead_in.endswith(":") and is_a_sentence)


def _is_only_a_banner(before: list[str]) -> bool:
    """What a program prints by itself: its version and settings, a stack trace, the errors that it retried."""
    unindented = {re.sub(r"\d+", "", line) for line in before if not line[0].isspace()}
    return len(unindented) <= _LONGEST_BANNER and not any(map(_is_about_the_work, before))
