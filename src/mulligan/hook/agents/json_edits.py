"""Edits JSON as text, so that a person's comments, order and layout stay. Bad input raises ValueError."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from mulligan.jsonc import STRING, as_json, without_comments

_TOKEN = rf"{STRING}|[{{}}\[\],:]|[^\s{{}}\[\],:]+"

Path = Sequence[str | int]


class _Member(NamedTuple):
    key: str | int
    start: int  # of its key, if it has one
    value: int
    end: int


def _members(strict: str, opening: int) -> tuple[list[_Member], int]:
    """Those of the object or list that opens here, and where it closes."""
    members: list[_Member] = []
    depth, start, value, end = 0, -1, -1, -1
    for token in re.compile(_TOKEN).finditer(strict, opening + 1):
        if depth == 0 and token[0] in ",}]":
            if start >= 0:
                named = strict[opening] == "{"
                key = json.JSONDecoder().raw_decode(strict, start)[0] if named else len(members)
                members.append(_Member(key, start, value, end))
            if token[0] != ",":
                return members, token.start()
            start = value = -1
        elif depth == 0 and token[0] == ":":
            value = -1
        else:
            start = token.start() if start < 0 else start
            value = token.start() if value < 0 else value
            depth += (token[0] in "{[") - (token[0] in "}]")
            end = token.end()
    raise ValueError("it is not valid JSON")


def _find(text: str, path: Path) -> tuple[int, list[_Member], int]:
    strict = as_json(text)
    opening = len(strict) - len(strict.lstrip())
    for key in path:
        opening = _last(_members(strict, opening)[0], key).value
    return opening, *_members(strict, opening)


def _last(members: list[_Member], key: str | int) -> _Member:
    return [member for member in members if member.key == key][-1]  # of a repeated key, readers keep the last


def _indent_at(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]


def append(text: str, path: Path, value: Any, key: str | None = None) -> str:
    """Add a last member to the list or, with a key, the object at this path."""
    opening, members, closing = _find(text, path)
    step = found[1] if (found := re.search(r'(?m)^([ \t]+)"', text)) else "  "
    outer = _indent_at(text, opening)
    own_line = members and "\n" in text[opening : members[-1].start]
    indent = _indent_at(text, members[-1].start) if own_line else outer + step
    written = f"{json.dumps(key)}: " * (key is not None) + json.dumps(value, indent=step, ensure_ascii=False)
    added = f"\n{written}".replace("\n", f"\n{indent}")
    content = len(text[:closing].rstrip())  # after any comment, which stays with what it follows
    if not members:
        return f"{text[:content]}{added}\n{outer}{text[closing:]}"
    end = members[-1].end
    if "," in without_comments(text[end:content]):
        return f"{text[:content]}{added},{text[content:]}"
    return f"{text[:end]},{text[end:content]}{added}{text[content:]}"


def remove(text: str, path: Path) -> str:
    """Take out the member at this path, with one comma."""
    opening, members, closing = _find(text, path[:-1])
    member = _last(members, path[-1])
    bare = without_comments(text)
    start, end = len(text[: member.start].rstrip()), member.end
    if bare[end:closing].lstrip().startswith(","):
        comma = bare.index(",", end)
        before, after = text[:start], text[end:comma] + text[comma + 1 :]
    elif len(members) > 1:
        comma = bare.rindex(",", 0, member.start)
        before, after = text[:comma] + text[comma + 1 : start], text[end:]
    else:
        before, after = text[:start], text[end:]
    if len(before) == opening + 1 and len(members) == 1 and after.lstrip()[0] in "}]":
        return before + after.lstrip()
    after_comment = bare[start - 1] == " " and not after.lstrip(" \t").startswith("\n")
    return before + "\n" * after_comment + after
