"""Plans: Markdown in which each `## heading` is a stage."""

import re
from typing import NamedTuple

from mulligan.core.encoding import decode
from mulligan.core.errors import UsageError
from mulligan.core.spec import Stage

NOTES_HEADING = "Iteration notes"
MAX_STAGES = 500
_FENCE = re.compile(r"(`{3,}+)[^`]*$|(~{3,})")
_HEADING = re.compile(r"##\s+(.*)")
_FIELD = re.compile(r"(?i)(?:[-*+]\s+)?[*_]{0,2}(verify|difficulty|kind)[*_]{0,2}\s?:[*_]{0,2}(.*)")
_COMMAND = re.compile(r"(`{1,20}+)(.+)\1\.?")


class Plan(NamedTuple):
    preamble: str  # the text before the first stage, which every stage is given
    stages: tuple[Stage, ...]
    hard: bool
    review: bool


def is_notes_heading(title: str) -> bool:
    return title.lower().replace(" ", "") == NOTES_HEADING.lower().replace(" ", "")


def parse_plan(data: bytes, name: str) -> Plan:
    sections: list[tuple[str, list[str], list[str]]] = [("", [], [])]  # heading, text, checks
    fields: dict[str, str] = {}
    fence = ""
    for number, raw in enumerate(decode(data, name).replace("\0", "").split("\n"), 1):
        prose = raw.replace("\xa0", " ").rstrip()
        line = prose.lstrip()
        title, text, checks = sections[-1]
        if mark := _FENCE.match(line):
            opened = mark[1] or mark[2]
            fence = opened if not fence else "" if opened.startswith(fence) else fence
        if fence or mark:
            text.append(raw.rstrip())
        elif heading := _HEADING.match(line):
            sections.append((" ".join(heading[1].rstrip("# ").split()), [], []))
        elif is_notes_heading(title):
            continue
        elif not (field := _FIELD.match(line)):
            text.append(prose)
        elif field[1].lower() == "verify":
            checks.append(_command(field[2].strip(), f"{name}: line {number}"))
        elif len(sections) == 1:
            fields[field[1].lower()] = field[2].strip(" *_`.").lower()
        else:
            text.append(prose)
    if fence:
        raise UsageError(f"{name}: a code block that opens with {fence} is never closed; close it")
    _, preamble, shared = sections[0]
    stages = tuple(
        Stage(_tidy(text) or title, (*shared, *checks), title)
        for title, text, checks in sections[1:]
        if not is_notes_heading(title)
    )
    if not stages:
        raise UsageError(f"{name} has no stage; start each with a `## heading`")
    if len(stages) > MAX_STAGES:
        raise UsageError(f"{name} has more than {MAX_STAGES} stages; split it")
    review = fields.get("kind") == "review" or re.search(r"(?i)(^|/)review(\.[^/]*)?\.md$", name) is not None
    return Plan(_tidy(preamble), stages, fields.get("difficulty") == "hard", review)


def _command(text: str, where: str) -> str:
    found = _COMMAND.fullmatch(text)
    if not found or found[1] in found[2] or not found[2].strip():
        raise UsageError(f"{where}: a check is one command in backticks; write Verify: `COMMAND`, a line for each")
    return found[2].strip()


def _tidy(lines: list[str]) -> str:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
