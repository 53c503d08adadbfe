"""Finds the check on one line of a plan. A line that may hold one is read or refused, and never passed over."""

import re
from typing import NamedTuple

from mulligan.core.errors import UsageError

_MARKERS = re.compile(r"(?:>\s*|[-*+•]\s+|\d{1,9}[.)]\s+|\[[ xX]\]\s+|#{3,6}\s+)*+")
_LABEL = re.compile(r"(?i)(?<![\w*-])[*_]{0,3}verify[*_]{0,3}\s?[:\uff1a][*_]{0,3}")
_QUOTED = re.compile(r"(?<!`)(`{1,20}+)(?!`).{1,1000}?(?<!`)\1(?!`)|<!--.{0,1000}?-->")
_COMMAND = re.compile(r"(`{1,20}+)(.+)\1\.?")


class Check(NamedTuple):
    command: str
    prose: str  # what the line says before it


def without_markers(line: str) -> str:
    """The line without what makes it an item, a quotation or a subheading."""
    markers = _MARKERS.match(line := line.lstrip())
    assert markers
    return line[markers.end() :]


def check_on(line: str, where: str) -> Check | None:
    unquoted = _QUOTED.sub(lambda quoted: "`" * len(quoted[0]), line)
    labels = list(_LABEL.finditer(unquoted))
    if not labels:
        return None
    before, after = line[: labels[0].start()], line[labels[0].end() :].strip()
    if not without_markers(before):
        return Check(_command(after, where), "")
    is_capitalised = any("V" in label[0] for label in labels)
    opens_a_sentence = is_capitalised and before.rstrip().endswith((".", "!", "?", ";"))
    if opens_a_sentence:
        return Check(_command(after, where), before.rstrip())
    # "then verify: `make`" cannot be told from "set verify: `false`", and a command may be on the next line.
    if is_capitalised or "`" in after or labels[-1].end() == len(line):
        raise UsageError(f"{where}: this may be a check; put Verify: `COMMAND` on a line of its own, or reword it")
    return None


def _command(text: str, where: str) -> str:
    found = _COMMAND.fullmatch(text)
    if not found or found[1] in found[2] or not found[2].strip():
        raise UsageError(f"{where}: a check is one command in backticks; write Verify: `COMMAND`, a line for each")
    return found[2].strip()
