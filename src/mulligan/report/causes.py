"""Chooses the few failures that a verdict keeps, so that one cause with many failures cannot crowd out another."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from mulligan.core.checks import Failure
from mulligan.core.text import clip
from mulligan.report.words import place_of

_KEPT = 8
_ALIKE = 25  # ids or places for each cause
_FRAMES = 10
_LONGEST_MESSAGE = 1500
_LONGEST_NAME = 300


def by_cause(failures: Sequence[Failure]) -> tuple[Failure, ...]:
    """One failure of each cause, which names the others. Any room that is left goes to those others."""
    groups: dict[str, list[Failure]] = {}
    for failure in failures:
        groups.setdefault(cause_of(failure), []).append(failure)
    ranked = _ranked(list(groups.values()))[:_KEPT]
    firsts = [replace(first, alike=_names(rest[:_ALIKE])) for first, *rest in ranked]
    others = [failure for group in ranked for failure in group[1:_KEPT]]
    return tuple(map(_shortened, [*firsts, *others][:_KEPT]))


def cause_of(failure: Failure) -> str:
    return failure.signature or failure.message


def says_nothing(failure: Failure) -> bool:
    """Such as a test that failed only because its subtest did, or one of too many to keep a message for."""
    return bool(failure.test) and failure.message in ("", "failed") and not failure.line


def _ranked(groups: list[list[Failure]]) -> list[list[Failure]]:
    """The largest first. One bug gives a table of cases many messages at one place, so each place has a turn first."""
    turns: Counter[str] = Counter()
    ranks = []
    for group in sorted(groups, key=len, reverse=True):
        place = place_of(group[0]) or cause_of(group[0])
        ranks.append(((says_nothing(group[0]), turns[place]), group))
        turns[place] += 1
    return [group for _, group in sorted(ranks, key=lambda ranked: ranked[0])]


def _names(failures: Sequence[Failure]) -> tuple[str, ...]:
    names = (failure.test or place_of(failure) for failure in failures)
    return tuple(name for name in names if 0 < len(name) <= _LONGEST_NAME)


def _shortened(failure: Failure) -> Failure:
    frames = tuple(clip(frame, _LONGEST_NAME) for frame in failure.frames[-_FRAMES:])
    return replace(failure, message=clip(failure.message, _LONGEST_MESSAGE), frames=frames)
