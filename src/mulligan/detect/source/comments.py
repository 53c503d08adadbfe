"""The comments and docstrings that a change added."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mulligan.detect.edits import Edit
from mulligan.detect.syntax.parsing import find_kinds, is_comment, line_of


class Comment(NamedTuple):
    line: int
    text: str  # one line, without the comment's marks
    alone: bool  # not part of a longer comment


def added_comments(edit: Edit) -> Iterator[Comment]:
    for raw in find_kinds(edit.module.root.raw, edit.module.lowering.COMMENTS):
        beside = (each for each in (raw.prev(), raw.next()) if each is not None and is_comment(each))
        alone = "\n" not in raw.text().strip() and not any(abs(line_of(each) - line_of(raw)) < 2 for each in beside)
        for line, text in enumerate(raw.text().split("\n"), line_of(raw)):
            whole = edit.new.lines[line - 1]
            if text.strip() and edit.new.counts[whole] > edit.old.counts[whole]:
                yield Comment(line, re.sub(r"^\s*(#+|//+|/\*+|\*+)|\*+/$", "", text.rstrip()).strip(), alone)


def code_held_by(edit: Edit, comment: Comment) -> str:
    """The line of code that became this comment, if one did."""
    code = "".join(comment.text.split())
    return code if edit.old.counts[code] > edit.new.counts[code] else ""
