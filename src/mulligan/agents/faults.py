"""Tells a provider's failure from an agent's. Only for errors that a CLI itself reports, never for a tool's output."""

import re
import time
from datetime import datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from mulligan.core.agent import ProviderFault

Kind = Literal["rate_limit", "overload", "auth"]

# No credit, or a cap on spending. No wait cures these, whatever status they come with.
_UNPAID = (
    r"insufficient[_ ](g1_)?(quota|credits?|balance|funds)|credit balance is too low|payment required|billing_error"
    r"|\b(out of|requires( more)?|no) (usage )?credits\b|credits (are|have been) (depleted|exhausted|used up)"
    r"|quota exceeded\. check your plan|(hit|reached|exceeded) [\w'\u2019 ]{0,40}\bspend(ing)? (cap|limit)"
    r"|(spend(ing)?|billing[_ ]hard)[_ ](cap|limit)[_ ](has been |was |is )?(reached|exceeded)"
    r"|reached your (specified )?(workspace )?api usage limits|budget has been exceeded|usage_not_included"
    r"|to use codex with your chatgpt plan|seat type doesn.t include|usage allocation has been disabled"
    r"|account is on hold"
)
# A plan's allowance if it says when it comes back, and otherwise credit.
_USED_UP = r"out of (extra )?usage"
_STATUS = r"(?:status(?:[ _]?code)?|error code|api error|http(?: error)?|\"code\")\W{1,4}([45]\d\d)\b"
_WORDS: tuple[tuple[Kind, str], ...] = (
    (
        "auth",
        r"authentication[ _]?(error|failed)|(invalid|incorrect|missing|no)[ _](x-)?api[ _-]key|unauthorized"
        r"|api[ _]key[\w ]{0,20}(not valid|invalid|missing|not set|expired)|not (logged|signed) in|(log|sign) ?in again"
        r"|run /login|(token|session) (has )?(been )?(expired|revoked)|missing environment variable|set an auth method"
        r"|organization has (been )?disabled",
    ),
    (
        "rate_limit",
        r"rate[ _-]?limit|usage ?limit|(hit|reached) your [\w'\u2019 -]{0,30}limit|too many requests|quota"
        r"|(hour|daily|weekly|monthly|session|free) limit reached|resource[ _]?(has been )?exhausted"
        r"|exhausted your capacity",
    ),
    (
        "overload",
        r"overloaded|high demand|at capacity|capacity (is unavailable|exceeded)|service[ _]?unavailable|bad gateway"
        r"|server[ _]?error|gateway time-?out|provider returned error|transient api issue",
    ),
    (  # no connection
        "overload",
        r"connection ?(error|refused|failed)|(unable to|cannot) connect|fetch failed|error sending request"
        r"|(request|connection|stream|response) time(d )?out|apitimeouterror|network error|waiting for network"
        r"|econnrefused|enotfound|eai_again|etimedout|e(net|host)unreach",
    ),
    (  # an answer that was cut
        "overload",
        r"connection (was )?(reset|lost|closed)|econnreset|socket hang up|premature[ _]close|other side closed"
        r"|stream (disconnected|ended without a finish reason)|incomplete (json segment|chunked read)"
        r"|mid-response|response above may be incomplete|response (stalled|stopped arriving|never arrived)"
        r"|response decompression failed|(^|error: )terminated\W*$",
    ),
)
_UNITS = {"ms": 0.001, "mi": 60, "m": 60, "s": 1, "h": 3600, "d": 86400}
_SPAN = r"(\d{1,9}(?:\.\d+)?) ?(ms|mi|m|s|h|d)[a-z]*"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = (
    r"(?:resets?|try again)(?: at| on)? (?:(?P<month>[a-z]{3})[a-z]* (?P<day>\d\d?)\w*,? (?:\d{4},? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)(?: \((?P<zone>[\w/+-]+)\))?"
)


def provider_fault(
    text: str, status: int | None = None, retry_at: float | None = None, *, labelled: Kind | None = None
) -> ProviderFault | None:
    """The fault that an error is: by the kind that the CLI `labelled` it with, its HTTP status, or else its words.

    Only words tell an empty account from a rate limit, since both come as 429.
    """
    text = text[:4000]
    when = retry_at or reset_time(text, time.time())
    kind: Kind | None
    if is_unpaid(text):
        kind = "auth"
    elif re.search(_USED_UP, text, re.I):
        kind = "rate_limit" if when else "auth"
    else:
        kind = labelled or _kind(text, status)
    return ProviderFault(kind, text or f"HTTP {status}", None if kind == "auth" else when) if kind else None


def is_unpaid(text: str) -> bool:
    """Whether an error, or its code, tells of no credit or of a cap on spending."""
    return bool(re.search(_UNPAID, text[:4000], re.I))


def _kind(text: str, status: int | None) -> Kind | None:
    if status is None and (found := re.search(_STATUS, text, re.I)):
        status = int(found[1])
    elif status is None and "invalid_request_error" in text:
        status = 400
    if status in (401, 402, 403):
        return "auth"
    if status == 429:
        return "rate_limit"
    if status and (status == 408 or 500 <= status < 600):
        return "overload"
    kind = next((kind for kind, words in _WORDS if re.search(words, text, re.I)), None)
    # Google answers a bad key with 400. Any other 4xx is about the request, whatever words it quotes.
    return None if status and 400 <= status < 500 and kind != "auth" else kind


def reset_time(text: str, now: float) -> float | None:
    """When a limit ends, from "try again in 1m30s", "resets 3pm (Europe/Paris)" and the like."""
    if found := re.search(rf"(?:again|retry|resets?)(?:ing)? (?:in|after):? ((?:{_SPAN},? ?)+)", text, re.I):
        return now + sum(float(count) * _UNITS[unit] for count, unit in re.findall(_SPAN, found[1].lower()))
    if found := re.search(r"retry-after\W{1,4}(\d{1,6})\b", text, re.I):
        return now + int(found[1])
    if found := re.search(r"(?:limit reached\||resets_?at\W{1,4})(\d{10})\b", text, re.I):
        return float(found[1])
    if found := re.search(_CLOCK, text, re.I):
        try:
            return _next_on_the_clock(found, now)
        except (ValueError, KeyError, OSError):
            return None
    return None


def _next_on_the_clock(found: re.Match[str], now: float) -> float:
    today = datetime.fromtimestamp(now, ZoneInfo(found["zone"]) if found["zone"] else None)
    hour = int(found["hour"]) % 12 + (12 if found["half"].lower() == "pm" else 0)
    then = today.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
    if found["month"]:
        then = then.replace(month=_MONTHS.index(found["month"].lower()) + 1, day=int(found["day"]))
    # The time is cut to the minute, so one that has only just gone by is not tomorrow's.
    if then < today - timedelta(minutes=5):
        then = then.replace(year=then.year + 1) if found["month"] else then + timedelta(days=1)
    return then.timestamp() + 60  # the end of that minute
