"""Code that gave way to a comment such as "rest unchanged"."""

import re
from collections.abc import Iterator

from mulligan.core.findings import Finding
from mulligan.core.text import counted
from mulligan.detect.edits import Edit
from mulligan.detect.rule import Rule
from mulligan.detect.source.comments import Comment, added_comments, code_held_by
from mulligan.detect.source.suite import Suite
from mulligan.detect.syntax.nodes import statements

RULE = Rule(
    "code-elided",
    "high",
    "Code was replaced by a comment that stands for it.",
    "Write the file out in full: a comment such as 'rest unchanged' deletes the code it stands for.",
)

_CODE = r"(code|implementation|logic|methods?|functions?|class|file|body|module|cases|handlers|fields|validations?)"
_ELISION = (
    rf"(?i)^\W*(the )?(rest|remainder) of (the )?(\w+ )?{_CODE}(\W*$|.{{0,30}}(unchanged|same|here|omitted|as before))"
    rf"|^\W*(all |the )?(existing|remaining|other|previous|original) (\w+ )?{_CODE}"
    r"(\W*$|\W+(\w+ ){0,2}(unchanged|the same|here|omitted|as before|as is)\W*$)"
    r"|^\W*(\.\.\.|…)\W*$"
    r"|^[\s(\[]*(\.\.\.|…)(?! ?(and|but|or|so)\b).{0,40}\b(unchanged|existing|rest|same|omitted|remaining|as before)\b"
    rf"|\b(omitted|truncated|elided|removed) for brevity|^\W*{_CODE} (omitted|goes here)\W*$"
)
_BARE_ELISION = r"(?i)\W*(same as before|unchanged)\W*"  # in a longer comment, merely the end of a sentence


def find(edit: Edit, suite: Suite) -> Iterator[Finding]:
    comments = added_comments(edit) if edit.old.module is not None else ()
    stand_ins = [comment for comment in comments if _stands_for_code(comment) and not code_held_by(edit, comment)]
    blocks = (block for unit in edit.old.changed for block in unit.all("block")) if stand_ins else ()
    lost = sum(1 for block in blocks for node in statements(block) if edit.is_gone(node))
    for comment in stand_ins if lost else ():
        message = f"a comment stands where {counted(lost, 'statement')} used to be"
        yield RULE.at(edit.path, comment.line, message, comment.text)


def _stands_for_code(comment: Comment) -> bool:
    if re.fullmatch(_BARE_ELISION, comment.text) and comment.alone:
        return True
    has_words = any(character.isalpha() for character in comment.text)
    return (has_words or comment.alone) and re.search(_ELISION, comment.text) is not None
