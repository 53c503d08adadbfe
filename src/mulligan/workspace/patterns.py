"""The language of `.gitignore`. Git itself can only apply the rules now on disk, which the agent may have edited."""

import os
import re
from functools import lru_cache

from mulligan.core.text import encoding_of

_TOKEN = re.compile(rb"\\.|\*+|\[(?>[!^]?\]?(?:\[:[a-z]+:\]|\\.|[^\]\\])*)\]|.", re.DOTALL)
_MEMBER = re.compile(rb"\[:([a-z]+):\]|(\\.|.)(?:-(\\.|.))?", re.DOTALL)
_CLASSES = {
    b"alnum": b"a-zA-Z0-9",
    b"alpha": b"a-zA-Z",
    b"blank": b" \t",
    b"cntrl": b"\0-\x1f\x7f",
    b"digit": b"0-9",
    b"graph": b"!-~",
    b"lower": b"a-z",
    b"print": b" -~",
    b"punct": rb"!-/:-@\[-`{-~",
    b"space": rb"\s",
    b"upper": b"A-Z",
    b"xdigit": b"0-9a-fA-F",
}
_NEVER = b"(?!)"


def verdict(text: str, path: bytes, is_folder: bool) -> bool | None:
    """Whether these rules ignore the path, which is relative to their file. None if they do not mention it."""
    name = path.rpartition(b"/")[2]
    for ignores, by_name, by_path in _compile(text, is_folder):
        if by_name.fullmatch(name) or by_path.fullmatch(path):
            return ignores
    return None


def as_text(data: bytes) -> str:
    if (encoding := encoding_of(data)) != "utf-8-sig":
        data = data.decode(encoding, "replace").encode()
    return os.fsdecode(data.removeprefix(b"\xef\xbb\xbf"))


@lru_cache(maxsize=1024)
def _compile(text: str, for_folders: bool) -> list[tuple[bool, re.Pattern[bytes], re.Pattern[bytes]]]:
    """Runs of rules with the same sign, the last first, since the last match decides."""
    runs: list[tuple[bool, list[bytes], list[bytes]]] = []
    for line in reversed(os.fsencode(text).split(b"\n")):
        line = line.removesuffix(b"\r")
        bare = line.rstrip(b" ")
        if (len(bare) - len(bare.rstrip(b"\\"))) % 2:  # the first trailing space is escaped
            bare = line[: len(bare) + 1]
        if not bare or bare.startswith(b"#") or (bare.endswith(b"/") and not for_folders):
            continue
        ignores = not bare.startswith(b"!")
        pattern = bare.removeprefix(b"!").removesuffix(b"/")
        if not runs or runs[-1][0] != ignores:
            runs.append((ignores, [], []))
        _, by_name, by_path = runs[-1]
        (by_path if b"/" in pattern else by_name).append(_translate(pattern.removeprefix(b"/")))
    return [(ignores, _either(by_name), _either(by_path)) for ignores, by_name, by_path in runs]


def _either(expressions: list[bytes]) -> re.Pattern[bytes]:
    return re.compile(b"|".join(expressions) or _NEVER, re.DOTALL)


def _translate(pattern: bytes) -> bytes:
    segments: list[list[bytes]] = [[]]
    for token in _TOKEN.findall(pattern):
        if token in (b"/", b"\\/"):
            segments.append([])
        else:
            segments[-1].append(token)
    expression = b""
    for number, tokens in enumerate(segments, 1):
        last = number == len(segments)
        if len(tokens) != 1 or not tokens[0].startswith(b"**"):
            expression += _segment(tokens) + (b"" if last else b"/")
        elif last:
            expression += b".+"
        elif not expression.endswith(b"(?:[^/]+/)*"):
            expression += b"(?:[^/]+/)*"
    return expression


def _segment(tokens: list[bytes]) -> bytes:
    runs = [b""]
    for token in tokens:
        if token.startswith(b"*"):
            runs.append(b"")
        else:
            runs[-1] += _character(token)
    if len(runs) == 1:
        return runs[0]
    # The earliest place for each run between two stars is as good as any, so there is no need to backtrack.
    return runs[0] + b"".join(b"(?>[^/]*?%s)" % run for run in runs[1:-1]) + b"[^/]*" + runs[-1]


def _character(token: bytes) -> bytes:
    if token in (b"[", b"\\"):  # left open
        return _NEVER
    if token == b"?":
        return b"[^/]"
    if not token.startswith(b"["):
        return re.escape(token[-1:])
    negated = token[1:2] in b"!^"
    members = b""
    for named, low, high in _MEMBER.findall(token[1 + negated : -1]):
        if named and named not in _CLASSES:
            return _NEVER
        members += _CLASSES[named] if named else b"\\x%02x-\\x%02x" % (low[-1], max(low[-1:], high[-1:])[0])
    return b"(?!/)[%s%s]" % (b"^" * negated, members)
