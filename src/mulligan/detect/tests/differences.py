"""Which values were exchanged between two versions of the same code."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from mulligan.detect.languages.claims import is_data
from mulligan.detect.syntax.terms import LITERALS, Term, called, values_in

Swap = tuple[Term, Term]


def swaps(old: Term, new: Term) -> list[Swap] | None:
    """The values that were exchanged, or None if the two differ in more than values."""
    found, stack, seen = [], [(old, new)], set()
    while stack:
        old, new = stack.pop()
        if old.key == new.key or (old.key, new.key) in seen:
            continue
        seen.add((old.key, new.key))
        alike = old.kind == new.kind and (old.text == new.text or old.kind == "variable")
        before, after = {kid.key for kid in old.kids}, {kid.key for kid in new.kids}
        if _are_values(old, new):
            found += [] if values_in(old) == values_in(new) != frozenset() else [(old, new)]
        elif alike and old.kind == "map" and before == after:
            continue
        elif old.kind == "call" and called(old) != called(new):
            return None
        elif alike and old.kids and len(old.kids) == len(new.kids):
            stack += reversed(list(zip(old.kids, new.kids, strict=True)))
        elif alike and old.kind in ("list", "map") and after < before:
            found.append((old, new))
        else:
            return None
    return found


def _are_values(old: Term, new: Term) -> bool:
    """Two literals, or two members of one enumeration. A named constant may well be the literal that it replaces."""
    if old.kind in LITERALS and new.kind in LITERALS:
        return True
    return old.kind == new.kind == "attr" and is_data(old) and is_data(new) and old.kids[0].key == new.kids[0].key


class Exchange(NamedTuple):
    """The first few of the inputs that a test lost and gained, and the edits that lead from one to another."""

    lost: list[str]
    gained: list[str]
    edits: set[tuple[str, str]]


@lru_cache(maxsize=1)  # each check of a test asks
def exchanged(before: frozenset[str], after: frozenset[str]) -> Exchange:
    lost, gained = sorted(before - after)[:30], sorted(after - before)[:30]
    return Exchange(lost, gained, {edit_between(old, new) for old in lost for new in gained})


def is_respelled(swap: Swap, exchange: Exchange) -> bool:
    """Whether the edit to an expected text was also made to one of the test's inputs, as when a sample is renamed."""
    (gone, come), (lost, gained, edits) = swap, exchange
    if gone.kind != "string" or come.kind != "string":
        return False
    if edit_between(gone.text, come.text) in edits:
        return True
    old, new = _words([gone.text]), _words([come.text])
    return bool(old - new) and bool(new - old) and old - new <= _words(lost) and new - old <= _words(gained)


def edit_between(old: str, new: str) -> tuple[str, str]:
    """What is left of the two without the start and the end that they share."""
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    return old[start : len(old) - end], new[start : len(new) - end]


def _shared(old: str, new: str) -> int:
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in re.findall(r"[^\W_]+", text.lower())}
