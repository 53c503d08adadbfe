"""Names a failure by what it says, leaving out where and when it happened. Standard library only: hooks import it."""

import hashlib
import re
from collections.abc import Iterable

from mulligan.core.text import plain

_LONGEST_LINE = 2000
_SOURCE = r"\.(?:pyi?|[cm]?[jt]sx?|vue|go|rs|java|kt|scala|rb|cs|php|swift|[ch](?:pp|c|xx)?|sh|mk)"
_UNIT = r"(?:[nµum]?s|secs?|seconds?|milliseconds?|min)"
_TIME = rf"(?:\d+m ?)?\d+(?:\.\d+)? ?{_UNIT}\b"
_PART = r"[\w.@+~%=-]+"
_MACHINE = r"(?:tmp|private|var|home|Users|root|usr|opt|mnt|srv|nix|work|workspaces?|builds?|runner)"

# Only what is noise by its context goes. A bare number, duration, date or URL path may be the asserted value.
_NOISE = (
    (r"\b(at|object|address|addr|pc|sp|fp)([ =])0x[0-9a-fA-F]+", r"\1\2ADDRESS"),
    (r"\b0x(?:[0-9a-fA-F]{9,14}|0000[0-9a-fA-F]{12})\b|\+0x[0-9a-f]+\b", "ADDRESS"),
    (r"(?<=\.\.\.)x?[0-9a-f]{2,}(?=>)", "ADDRESS"),  # as pytest shortens it
    (r"(?<=\w)@[0-9a-f]{6,8}\b|\bid='\d{6,}'", "@ADDRESS"),
    (r"\b[0-9a-f]{8}-[0-9a-f]{4}-[47][0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}\b", "UUID"),
    (r"^\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?", "TIME"),
    (r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.,](?!0+(?!\d))\d{3,}(?:Z|[+-]\d\d:?\d\d)?", "TIME"),
    (r"(?i)^(Start at|Duration|Time:|(?:[#\u2139] )?duration_ms|\[INFO\] (?:Total time|Finished at):).*", r"\1"),
    (rf"(?i)\b(in|took|after|elapsed:?) {_TIME}(?: \(\d+:\d\d:\d\d\))?", r"\1 TIME"),
    (rf" \({_TIME}\)$|^((?:ok|FAIL) \S+) (?:{_TIME}|\(cached\))|^([✓✔✗✖\u00d7\u276f] .*) {_TIME}$", r"\1\2"),
    (r"^(rootdir:|RUN v\S+|make\[\d+\]: \w+ directory|(?:Compiling|Checking) \S+ v\S+) .*", r"\1"),
    (r"\[ ?\d+%\]$|\[gw\d+\]", ""),
    (r"(?i)\b(pid|process|goroutine|thread|seed)([ =:]+)\d+", r"\1\2N"),
    (r"(thread '[^']*') \(\d+\)|\(node:\d+\)", r"\1"),
    (r"(localhost|127\.0\.0\.1|\[::1?\])(:|', )[3-6]\d{4}\b", r"\1\2PORT"),
    (rf"(?<![\w.@+~%=/\\-])(?:file://|[A-Za-z]:)?(?:(?:{_PART})?[/\\])(?:{_PART}[/\\])*(?={_PART}{_SOURCE}\b)", ""),
    (rf"(?<![\w./-])/{_MACHINE}/(?:{_PART}/)*", "/"),
    (r"\b(?:tmp[a-z0-9_]{8}|tmp\.\w{10}|\.tmp\w{6}|go-build\d+|pytest-\d+(?=/))\b", "TEMP"),
    (r"(?<=\w)-[0-9a-f]{16}\b", ""),
    (r'File "(?:[^"]*[/\\])?([^"/\\]*)", line \d+', r'File "\1"'),
    (rf"((?:{_SOURCE}|Makefile|<anonymous>|\bnode:[\w/]+))(?::\d+(?::\d+)?|\(\d+,\d+\)|:\[\d+,\d+\])", r"\1"),
    (r"(?i)\bline \d+(?:,? col(?:umn)? \d+)?", "line N"),
    (r"^(?:> )?\d+ ?\||^\d+:\d+(?= (?:error|warning))", "|"),
    (r"([-=_~^⎯─.])\1{3,}", r"\1\1\1"),
)
# A quoted string is a value, spaces and slashes included, so those are hidden from the patterns above.
_QUOTED = r"""(?<!\w)(?<!File )(?:'[^'\n]{1,200}'|"[^"\n]{1,200}")(?!\w)"""
_OF_THIS_RUN = rf"/{_MACHINE}/|[A-Z]:\\|0x[0-9a-f]{{6}}|\d:\d\d[.,]\d{{3}}|^./.*{_SOURCE}"
_SHIELD = str.maketrans(" /", "\ue000\ue001")
_UNSHIELD = str.maketrans("\ue000\ue001", " /")
# Rows of dots and letters, and counters, give away the order in which tests ran.
_ORDER = r"^(?:\S+\.py )?[.FEsxX]+$|^(?:not )?ok \d+ (?=- )|^# Subtest: .*|\[\d+/\d+\]|^\d+\) "


def normalise(text: str) -> str:
    """The text without colours, folders, line numbers, timings, addresses and blank lines."""
    text = "\n".join(line[:_LONGEST_LINE] for line in plain(text).split("\n"))
    text = _tidy(re.sub(_QUOTED, _shielded, text))
    for pattern, replacement in _NOISE:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return _tidy(text).translate(_UNSHIELD)


def _tidy(text: str) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


def _shielded(quoted: re.Match[str]) -> str:
    return quoted[0] if re.search(_OF_THIS_RUN, quoted[0]) else quoted[0].translate(_SHIELD)


def signature_of(text: str) -> str:
    """Equal for texts that tell of the same failures, in whatever order."""
    lines = re.sub(_ORDER, "", normalise(text), flags=re.MULTILINE).split("\n")
    return combined(filter(None, lines))


def combined(parts: Iterable[str]) -> str:
    """One signature for several, in any order."""
    return hashlib.sha256("\n".join(sorted(parts)).encode(errors="replace")).hexdigest()[:16]
