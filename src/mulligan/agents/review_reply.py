"""Finds a reviewer's answer in what it said. Doubt falls on the side of no answer, which is never an approval."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_LONGEST = 200_000  # characters, at the end of what it said
_OPENING = re.compile(r'\{\s*"')
_KEY = '"unmet"'


class Unmet(NamedTuple):
    requirement: str
    evidence: str


def _object(**properties: object) -> dict[str, object]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


SCHEMA = json.dumps(
    _object(unmet={"type": "array", "items": _object(**{name: {"type": "string"} for name in Unmet._fields})})
)


def unmet_in(said: str, prompt: str) -> list[Unmet] | None:
    """None if there is no readable answer. The last one counts, and one on its own lines outranks one in a sentence."""
    words = _without_echo(said, prompt)[-_LONGEST:]
    answers = list(_answers(words))
    if not answers:
        return None
    apart = [answer for answer in answers if answer.stands_apart]
    complaints = [answer for answer in answers if answer.entries]  # in a sentence, the other may be a quotation
    answer = (apart or complaints or answers)[-1]
    a_later_one_is_broken = re.search(rf"\{{\s*{_KEY}", words[answers[-1].end :])
    if a_later_one_is_broken or not isinstance(answer.entries, list):
        return None
    entries = [_entry(each) for each in answer.entries]
    return [entry for entry in entries if entry] if all(entries) else None


class _Answer(NamedTuple):
    entries: Any
    end: int
    stands_apart: bool


def _without_echo(said: str, prompt: str) -> str:
    """The task or the diff may itself hold what looks like an answer."""
    lines = prompt.strip().splitlines()
    look_alikes = {line for line in lines if _KEY in line}
    after_the_prompt = said.rpartition(lines[-1])[2]
    return "\n".join(line for line in after_the_prompt.split("\n") if line not in look_alikes)


def _answers(words: str) -> Iterator[_Answer]:
    decoder, end = json.JSONDecoder(strict=False), 0
    for opening in _OPENING.finditer(words):
        start = opening.start()
        if start < end:
            continue
        try:
            value, length = decoder.raw_decode(words[start:])
        except (ValueError, RecursionError):
            continue
        if "unmet" in value:
            end = start + length
            before, after = words[:start].rpartition("\n")[2], words[end:].partition("\n")[0]
            yield _Answer(value["unmet"], end, not (before.strip() or after.strip()))


def _entry(value: object) -> Unmet | None:
    fields = value if isinstance(value, dict) else {"requirement": value}
    requirement, evidence = (_text(fields.get(name)) for name in Unmet._fields)
    return Unmet(requirement, evidence) if requirement else None


def _text(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(str(part) for part in value)
    return "" if value is None else str(value).strip()
