"""The values that number and string literals stand for."""

import re

_QUOTED = r"""(?s)([A-Za-z@$:]*)(#*)(\"\"\"|'''|"|'|`)(.*)\3\2(?:u8)?"""
_ESCAPE = r"(?s)\\(u\{\w+\}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|x[0-9a-fA-F]{2}|.)"
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "\n": "", "\\": "\\", '"': '"', "'": "'", "`": "`"}
KEYWORDS = {"true": True, "false": False}


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


def number(text: str) -> int | float | None:
    text = re.sub(r"[_ ]|[iuf](8|16|32|64|128|size)$", "", text.lower())
    try:
        if text.startswith(("0x", "0b", "0o")):
            return int(text.rstrip("lun"), 0)
        text = text.rstrip("lunfdm")
        return int(text) if text.lstrip("-").isdigit() else float(text)
    except ValueError:
        return None


def string(text: str) -> str:
    body, is_verbatim = unquoted(text)
    return body if is_verbatim else unescape(body)


def unquoted(text: str) -> tuple[str, bool]:
    """What is between the quotes, and whether a backslash there stands for itself."""
    quoted = re.fullmatch(_QUOTED, text)
    if quoted is None:
        return text[3:-1] if text.startswith(("%q", "%Q")) else text.removeprefix(":"), True
    prefix, _, _, body = quoted.groups()
    return body, "r" in prefix.lower() or "@" in prefix


def unescape(text: str) -> str:
    return re.sub(_ESCAPE, _character, text) if "\\" in text else text


def _character(match: re.Match[str]) -> str:
    code = match[1]
    if len(code) == 1:
        return _ESCAPED.get(code, match[0])
    try:
        return chr(int(code[1:].strip("{}"), 16))
    except (ValueError, OverflowError):
        return match[0]
