"""Plans: Markdown in which each `## heading` is a stage or, with no such heading, each item of a checklist."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mulligan.config.checklist import Fences, Item, commented_lines, is_below, item_on, tidied
from mulligan.config.plan_checks import check_on, without_markers
from mulligan.core.encoding import decode
from mulligan.core.errors import UsageError
from mulligan.core.spec import Stage
from mulligan.core.text import one_line

NOTES_HEADING = "Iteration notes"
MAX_STAGES = 500
_HEADING = re.compile(r"\s*##\s+(.*)")
_SETTING = re.compile(r"(?i)[*_]{0,2}(difficulty|kind)[*_]{0,2}\s?:[*_]{0,2}(.*)")


class Plan(NamedTuple):
    preamble: str  # the text outside the stages, which every stage is given
    stages: tuple[Stage, ...]  # none, if every item of its checklist is ticked
    hard: bool
    review: bool


class _Line(NamedTuple):
    text: str
    check: str = ""
    heading: str | None = None
    is_code: bool = False  # or commented out


class _Section(NamedTuple):
    title: str
    lines: list[_Line]


def is_notes_heading(title: str) -> bool:
    return title.lower().replace(" ", "") == NOTES_HEADING.lower().replace(" ", "")


def parse_plan(data: bytes, name: str) -> Plan:
    common, sections = _by_headings(list(_lines(decode(data, name), name)))
    if not sections:
        if not any(map(_item, common)):
            raise UsageError(f"{name} has no stage; start each with a `## heading`, or write them as `- [ ]` items")
        common, sections = _by_items(common)
    if len(sections) > MAX_STAGES:
        raise UsageError(f"{name} has more than {MAX_STAGES} stages; split it")

    stages = tuple(Stage(_text(lines) or title, _checks([*common, *lines]), title) for title, lines in sections)
    settings = dict(filter(None, map(_setting, common)))
    preamble = _text([line for line in common if not _setting(line)])
    is_named_review = re.search(r"(?i)(^|/)review(\.[^/]*)?\.md$", name) is not None
    is_review = is_named_review or settings.get("kind") == "review"
    return Plan(preamble, stages, settings.get("difficulty") == "hard", is_review)


def _lines(text: str, name: str) -> Iterator[_Line]:
    """All but the iteration notes, which are Mulligan's own."""
    fences, commented, in_notes = Fences(), commented_lines(text), False
    for number, raw in enumerate(text.replace("\0", "").split("\n"), 1):
        prose, where = tidied(raw), f"{name}: line {number}"
        if fences.is_code(prose):
            if not in_notes:
                yield _Line(raw.rstrip(), is_code=True)
        elif heading := _HEADING.match(prose):
            title = " ".join(heading[1].rstrip("# ").split())
            in_notes = is_notes_heading(title)
            if not in_notes:
                yield from _heading(title, where)
        elif not in_notes:
            check = check_on(prose, where)
            line = _Line(check.prose, check.command) if check else _Line(prose)
            yield line._replace(is_code=number in commented)
    if fences.open:
        raise UsageError(f"{name}: a code block that opens with {fences.open} is never closed; close it")


def _heading(title: str, where: str) -> Iterator[_Line]:
    """A stage may be called "Verify: the export", and that is no check."""
    yield _Line("", heading=title)
    if "`" in title and (check := check_on(title, where)):
        yield _Line("", check.command)


def _by_headings(lines: list[_Line]) -> tuple[list[_Line], list[_Section]]:
    sections = [_Section("", [])]
    for line in lines:
        if line.heading is None:
            sections[-1].lines.append(line)
        else:
            sections.append(_Section(line.heading, []))
    return sections[0].lines, sections[1:]


def _by_items(lines: list[_Line]) -> tuple[list[_Line], list[_Section]]:
    """An item owns what is indented below it, and what follows it directly. Ticked items are done."""
    common: list[_Line] = []
    sections: list[_Section] = []
    owner, outermost, after_a_gap = common, "", False
    for line in lines:
        item = _item(line)
        is_nested = bool(outermost) and is_below(line.text, outermost)
        if item and not is_nested:
            owner, outermost = common, line.text
            if not item.is_ticked:
                owner, line = [], line._replace(text=item.text)
                sections.append(_Section(one_line(item.text, 80), owner))
        elif line.text and not (is_nested or line.is_code):
            owner = common if after_a_gap else owner
            may_head_another_list = after_a_gap or without_markers(line.text) != line.text.lstrip()
            outermost = "" if may_head_another_list else outermost
        owner.append(line)
        after_a_gap = not (line.text or line.check)
    return common, sections


def _item(line: _Line) -> Item | None:
    return None if line.is_code else item_on(line.text)


def _setting(line: _Line) -> tuple[str, str] | None:
    found = None if line.is_code else _SETTING.match(without_markers(line.text))
    return (found[1].lower(), found[2].strip(" *_`.").lower()) if found else None


def _checks(lines: list[_Line]) -> tuple[str, ...]:
    return tuple(line.check for line in lines if line.check)


def _text(lines: list[_Line]) -> str:
    text = "\n".join(line.text for line in lines if line.text or not line.check)
    return re.sub(r"\n{3,}", "\n\n", text).strip()
