"""What a test expected before a change and what it expects now, for a person who is asked about it."""

import difflib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mulligan.core.changes import Change
from mulligan.core.encoding import decode_any
from mulligan.core.text import one_line
from mulligan.redact import redact

_MOST_PLACES = 2
_MOST_LINES_COMPARED = 5000


class Rewrite(NamedTuple):
    path: str
    old_lines: range  # counted from 1
    new_line: int
    before: str
    now: str

    def __str__(self) -> str:
        before, now = (one_line(redact(text), 240) for text in (self.before, self.now))
        return f"  {self.path}:{self.new_line}\n    before: {before or '(nothing)'}\n    now:    {now or '(nothing)'}"


def rewrites(change: Change, path: str) -> list[Rewrite]:
    """The places in a file where lines were replaced, taken out or put in."""
    old, new = (decode_any(side.read(path) or b"").split("\n") for side in (change.base, change.head))
    if "\0" in old[0] or not any(old):
        return []
    same = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), 0)
    old, new = ([line.strip() for line in lines[same : same + _MOST_LINES_COMPARED]] for lines in (old, new))
    return [
        Rewrite(path, range(same + i + 1, same + j + 1), same + k + 1, " ".join(old[i:j]), " ".join(new[k:m]))
        for kind, i, j, k, m in difflib.SequenceMatcher(None, old, new).get_opcodes()
        if kind != "equal" and any((*old[i:j], *new[k:m]))
    ]


def within(found: Iterable[Rewrite], first: int, last: int) -> Iterator[Rewrite]:
    return (each for each in found if each.old_lines.start <= last and first < each.old_lines.stop)


def most_telling(found: list[Rewrite]) -> list[Rewrite]:
    """Lines that were only put in say what a test expected before only if nothing else changed."""
    return [each for each in found if each.before] or found


def shown(found: list[Rewrite]) -> str:
    more = [f"  and {len(found) - _MOST_PLACES} more"] if len(found) > _MOST_PLACES else []
    return "".join(f"\n{each}" for each in (*found[:_MOST_PLACES], *more))
