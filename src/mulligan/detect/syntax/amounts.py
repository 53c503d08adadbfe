"""The numbers that a limit or a tolerance may stand for, through units, conditions and defaults."""

from __future__ import annotations

from mulligan.detect.syntax.terms import Term, amount, called
from mulligan.knowledge.identifiers import words_of

_SECONDS = {"nano": 1e-9, "micro": 1e-6, "milli": 1e-3, "sec": 1.0, "minute": 60.0, "hour": 3600.0}
_WITH_A_DEFAULT = ("get", "getenv", "fetch", "getInteger", "getLong")
_MOST_VALUES = 16


def amounts(term: Term) -> list[float]:
    """Each number that this may stand for, with times in seconds. Empty if any of them is not known."""
    if term.depth > 8:
        return []
    has_a_default = term.kind == "call" and called(term) in _WITH_A_DEFAULT and len(term.kids) == 3
    if term.is_op("or") or has_a_default:
        return amounts(term.kids[-1])
    if term.kind == "choice" or (term.kind == "call" and called(term).lower() == "max"):
        sides = [amounts(side) for side in term.kids[1:]]
        return [value for side in sides for value in side][:_MOST_VALUES] if all(sides) else []
    if term.is_op("*", "+") and len(term.kids) == 2:
        left, right = map(amounts, term.kids)
        return [a * b if term.text == "*" else a + b for a in left for b in right][:_MOST_VALUES]
    if term.kind == "attr":  # time.Second
        return [unit] if (unit := _unit(term.text)) and term.kids[0].text == "time" else []
    if term.kind in ("call", "variable") and len(term.kids) == (2 if term.kind == "call" else 1):
        given = term.kids[-1]  # Duration::from_secs(5), timedelta(seconds=5), Decimal("0.5")
        name, given = (given.kids[0].text, given.kids[1]) if given.kind == "pair" else (called(term), given)
        return [value * (_unit(name) or 1.0) for value in amounts(given)]
    return [] if (value := amount(term)) is None else [value]


def _unit(name: str) -> float | None:
    last = "".join(words_of(name)[-1:])
    return next((seconds for unit, seconds in _SECONDS.items() if last.startswith(unit)), None)


def widest(tolerance: Term | None) -> float | None:
    return max(amounts(tolerance), default=None) if tolerance else None


def loosest(limit: Term, relation: str) -> float | None:
    """The widest value of an upper limit, or of a lower one negated, so that more is looser."""
    return max((value if relation == "below" else -value for value in amounts(limit)), default=None)


def one_of(condition: Term, values: list[Term]) -> Term | None:
    """A number that depends on a condition. None for any other value, which is not followed."""
    return Term("choice", "", [condition, *values], values[0].line) if all(map(amounts, values)) else None
