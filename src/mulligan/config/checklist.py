"""Checklists in Markdown: the one reader of `- [ ]` lines, for a task's requirements and for a plan's stages."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mulligan.config.plan_checks import without_markers
from mulligan.core.text import plain

_FENCE = re.compile(r"(`{3,}+)[^`]*$|(~{3,})")
_ITEM = re.compile(r"\s*+(?:[-*+•]|\d{1,9}[.)])\s+\[( *|[xX])\]\s+(.+)")
_COMMENT = re.compile(r"(?ms)^[ \t]*+<!--(?:(?!<!--).)*?-->")


class Item(NamedTuple):
    text: str
    is_ticked: bool


def item_on(line: str) -> Item | None:
    found = _ITEM.match(line)
    return Item(found[2], bool(found[1].strip())) if found else None


def is_below(line: str, item_line: str) -> bool:
    """One space more is no nesting: it comes of a slip, or of lining 9. up with 10."""
    return _indent(line) > _indent(item_line) + 1


def _indent(line: str) -> int:
    wide = line.expandtabs(4)
    return len(wide) - len(wide.lstrip())


def tidied(line: str) -> str:
    return plain(line).replace("\xa0", " ").rstrip()


class Fences:
    """Follows a text line by line, in and out of its code blocks."""

    def __init__(self) -> None:
        self.open = ""  # the mark of the block that has not ended

    def is_code(self, line: str) -> bool:
        if mark := _FENCE.match(line.lstrip("> \t") if self.open else without_markers(line)):
            fence = mark[1] or mark[2]
            self.open = fence if not self.open else "" if fence.startswith(self.open) else self.open
        return bool(self.open or mark)


def commented_lines(text: str) -> set[int]:
    """The numbers, from 1, of the lines that go on with a comment which an earlier line opens."""
    numbers: set[int] = set()
    line, position = 1, 0
    for comment in _COMMENT.finditer(text):
        line += text.count("\n", position, comment.start())
        position = comment.start()
        numbers.update(range(line + 1, line + 1 + comment[0].count("\n")))
    return numbers


def requirements(task: str) -> list[str]:
    """The open items at any depth, each with the lines that it is wrapped onto."""
    found: list[list[str]] = []
    goes_on = False
    for line in _prose(task):
        if item := item_on(line):
            goes_on = not item.is_ticked
            found += [[item.text]] if goes_on else []
        elif goes_on and line.startswith((" ", "\t")) and without_markers(line) == line.lstrip():
            found[-1].append(line.strip())
        else:
            goes_on = False
    return [" ".join(lines) for lines in found]


def _prose(text: str) -> Iterator[str]:
    fences, commented = Fences(), commented_lines(text)
    for number, line in enumerate(map(tidied, text.split("\n")), 1):
        is_passed_over = fences.is_code(line) or number in commented
        yield "" if is_passed_over else line.lstrip(">")
