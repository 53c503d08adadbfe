"""Grades what a delegate returned, and words the narrower request that follows a weak reply."""

import json
import re
from collections.abc import Generator, Mapping, Sequence
from typing import Literal, NamedTuple

from mulligan.core.text import clip

Grade = Literal["high", "medium", "low", "failed"]
EVIDENCE = "evidence"
RETRIES = 2
_SECTION_LIMIT = 2000


class Reply(NamedTuple):
    grade: Grade
    sections: dict[str, str]
    missing: tuple[str, ...]
    text: str
    tries: int = 1


def read_sections(text: str, names: Sequence[str]) -> dict[str, str]:
    """Sections written as the keys of one JSON object or else as `NAME: text` or as Markdown headings."""
    by_spelling = {_spelling(name): name for name in names}
    found = _json_sections(text, by_spelling) or _text_sections(text, by_spelling)
    return {name: clip(value.strip(), _SECTION_LIMIT) for name, value in found.items() if value.strip()}


def _spelling(label: str) -> str:
    return re.sub(r"[\W_]", "", label.lower())


def _json_sections(text: str, names: Mapping[str, str]) -> dict[str, str]:
    try:
        document = json.loads(text[text.index("{") : text.rindex("}") + 1])
    except (ValueError, RecursionError):
        return {}
    return {name: str(value or "") for key, value in document.items() if (name := names.get(_spelling(key)))}


def _text_sections(text: str, names: Mapping[str, str]) -> dict[str, str]:
    found: dict[str, str] = {}
    current = ""
    for line in text.splitlines():
        label, colon, rest = line.partition(":")
        may_be_a_heading = bool(colon) or line.startswith("#")
        name = names.get(re.sub(r"\d", "", _spelling(label)))  # headings may be numbered
        if may_be_a_heading and name:
            current = name
            found[current] = rest.lstrip("*_ ")
        elif current:
            found[current] += "\n" + line
    return found


def graded(text: str, sections: dict[str, str], required: Sequence[str]) -> Reply:
    """High is complete with evidence; medium has evidence and gaps; low is opinion alone; failed is nothing."""
    missing = tuple(name for name in dict.fromkeys((*required, EVIDENCE)) if name not in sections)
    grade: Grade
    if not text.strip():
        grade = "failed"
    elif EVIDENCE in missing:
        grade = "low"
    else:
        grade = "medium" if missing else "high"
    return Reply(grade, sections, missing, text)


def delegation(request: str, required: Sequence[str], context: Sequence[str] = ()) -> Generator[str, str, Reply]:
    """Yields each prompt and is sent each reply (empty for a failed call). A failed call is not retried.

    Each retry names what is missing, asks for less than the one before, and adds the next piece of `context`.
    """
    names = tuple(dict.fromkeys((*required, EVIDENCE)))
    form = f"Reply with these sections, each starting a line with its name and a colon: {_listed(names)}."
    prompt, reply = f"{request}\n\n{form}", graded("", {}, required)
    for tries in range(1, RETRIES + 2):
        text = yield prompt
        if not text.strip():
            return reply._replace(tries=tries)
        reply = graded(text, reply.sections | read_sections(text, names), required)._replace(tries=tries)
        if reply.grade == "high":
            break
        size = "in a few sentences" if tries == 1 else "in one sentence each"
        prompt = "\n\n".join(
            [
                f"Your last reply lacked: {_listed(reply.missing)}. Give only that, {size}, starting a line with the "
                "section's name and a colon. Evidence is a file and line, or a command and what it printed.",
                f"The request was:\n{request}",
                f"Your last reply was:\n{clip(text, 1500)}",
                *(f"More context:\n{piece}" for piece in context[:tries]),
            ]
        )
    return reply


def _listed(names: Sequence[str]) -> str:
    return ", ".join(name.upper() for name in names)
