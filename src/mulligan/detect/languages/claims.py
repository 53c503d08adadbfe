"""What an assertion says, whichever framework spells it.

Frameworks name their matchers with the same few English words, so one vocabulary reads `assertNotIn`,
`.not.toContain`, `refute_includes` and `DoesNotContain` alike.
"""

from __future__ import annotations

from collections.abc import Sequence

from mulligan.detect.syntax.amounts import widest
from mulligan.detect.syntax.terms import (
    FALSE,
    LITERALS,
    NOTHING,
    NULL,
    TRUE,
    Term,
    amount,
    called,
    dotted,
    keyed,
    listed,
    number,
    op,
    positional,
    subterms,
)
from mulligan.knowledge.identifiers import has_word, words_of

_OPPOSITES = {"equal": "differs", "truthy": "falsy", "above": "below", "has": "lacks", "raises": "passes"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_NEGATIONS = {"not", "no", "never", "refute", "wont", "doesnt", "ne", "isnt"}
_FILLERS = {
    "assert", "asserts", "to", "be", "is", "should", "must", "have", "has", "been", "expect", "that", "a", "an", "does",
    "are", "strict", "deep", "it", "as",
}  # fmt: skip
_VOCABULARY = [
    (relation, set(words.split()))
    for relation, words in [
        ("called", "called received receive awaited happened"),
        ("raises", "raise raises throw throws thrown rejects rejected panic panics warns exception"),
        ("snapshot", "snapshot"),
        ("close", "almost close approx approximately within delta epsilon allclose isclose"),
        ("above", "greater above least gt gte ge positive"),
        ("below", "less below most lt lte le negative between range"),
        ("null", "none null nil undefined"),
        ("exists", "defined present exist exists"),
        ("true", "true truthy ok"),
        ("false", "false falsy falsey empty blank zero"),
        ("equal", "equal equals eq eql ne same equivalent identical exactly"),
        ("length", "length len size count"),
        ("single", "single"),
        ("type", "instance instanceof isinstance type kind"),
        ("has", "in contain contains containing include includes match matches regex regexp start starts startswith"),
        ("has", "end ends endswith subset property key like prefix suffix"),
        ("error", "error err"),
    ]
]
_PARTIAL = {"objectContaining", "arrayContaining", "stringContaining", "stringMatching", "hash_including"}


class Claim:
    """`actual` stands in `relation` to `expected`, give or take `slack`."""

    __slots__ = ("actual", "expected", "relation", "slack")

    def __init__(self, relation: str, actual: Term, expected: Term = NOTHING, slack: float | None = 0.0) -> None:
        self.relation, self.actual, self.expected = relation, actual, expected
        self.slack = slack  # None if the tolerance is not a plain number; 1 for a bound that includes its limit


FAILS = Claim("fails", NOTHING)


def opposite(relation: str) -> str:
    return _OPPOSITES.get(relation) or (relation[4:] if relation.startswith("not ") else "not " + relation)


def negated(claims: Sequence[Claim]) -> list[Claim]:
    if len(claims) > 1:
        return [Claim("either", listed([claim.actual for claim in claims]), listed([c.expected for c in claims]))]
    return [Claim(opposite(claim.relation), claim.actual, claim.expected, claim.slack) for claim in claims]


def is_data(term: Term) -> bool:
    """Whether this spells out a value: literals, collections of them, enum members, constructors such as `Some(1)`."""
    if term.kind in ("name", "attr"):
        return term.text[:1].isupper() and all(part.kind in ("name", "attr") for part in subterms(term))
    if term.kind == "call":
        builds = called(term)[:1].isupper() or called(term) in ("approx", "of", "asList", "date", "datetime", "from")
        return builds and term.depth < 8 and all(map(is_data, term.kids[1:]))
    if term.kind in ("list", "map", "pair", "op", "variable"):
        return term.depth < 12 and all(map(is_data, term.kids))
    return term.kind in LITERALS or term.kind == "key"


def is_wildcard(term: Term) -> bool:
    return called(term) in ("ANY", "anything", "Anything") or (term.kind == "call" and called(term) == "any")


def _plainness(term: Term) -> int:
    if term.kind in LITERALS or called(term) == "approx":
        return 3
    return 0 if not is_data(term) else 1 if term.kind == "call" else 2


def equal(actual: Term, expected: Term, slack: float | None = 0.0) -> list[Claim]:
    if _plainness(actual) > _plainness(expected):
        actual, expected = expected, actual
    if expected.key in (TRUE.key, FALSE.key):
        return holds(actual, expected.key == TRUE.key)
    if actual.is_op("len") and (expected.kind, expected.text) == ("number", "0"):
        return [Claim("falsy", actual.kids[0])]
    if expected.text == "-1" and (search := _search(actual)):
        return negated([search])
    if called(expected) == "approx" and (given := positional(expected)):
        relative = keyed(expected.kids, "rel") or next(iter(given[1:]), None)
        return [Claim("equal", actual, given[0], _slack(given[0], keyed(expected.kids, "abs"), relative, 1e-6))]
    if called(actual) == "Diff" and len(given := positional(actual)) > 1:
        return equal(given[0], given[1])
    if called(actual) == "round" and len(given := positional(actual)) == 2 and (places := amount(given[1])) is not None:
        rounded = positional(expected)[:1] if called(expected) == "round" else []
        return [Claim("equal", given[0], rounded[0] if rounded else expected, digits(places))]
    if is_wildcard(expected):
        return [Claim("type" if positional(expected) else "truthy", actual)]
    if called(expected) in _PARTIAL:
        return [Claim("has", actual, listed(expected.kids[1:]))]
    return [Claim("equal", actual, expected, slack)]


def _search(position: Term) -> Claim | None:
    """That `text.indexOf(piece)` finds it."""
    is_a_search = position.kind == "call" and called(position) in ("indexOf", "IndexOf", "find")
    if not is_a_search or len(position.kids) != 2 or position.kids[0].kind != "attr":
        return None
    return Claim("has", position.kids[0].kids[0], position.kids[1])


def digits(places: float) -> float:
    return float(10.0 ** -max(min(places, 300), -300) / 2)


def _slack(expected: Term, absolute: Term | None, relative: Term | None, default: float) -> float | None:
    if any(given is not None and widest(given) is None for given in (absolute, relative)):
        return None
    share = default if absolute is None and relative is None else widest(relative) or 0.0
    return max(widest(absolute) or 0.0, share * abs(amount(expected) or 1.0))


def holds(term: Term, truth: bool = True) -> list[Claim]:
    """The claim that a condition is true, or false."""
    if term.is_op("not") and len(term.kids) == 1:
        return holds(term.kids[0], not truth)
    if truth and term.key == FALSE.key:
        return [FAILS]
    if term.is_op("and" if truth else "or"):
        return [claim for kid in term.kids for claim in holds(kid, truth)]
    if term.is_op("and", "or") or (term.kind == "choice" and TRUE.key in [kid.key for kid in term.kids[1:]]):
        return [Claim("either", term if truth else op("not", term))]
    if term.is_op("<", "<=", ">", ">=") and len(term.kids) == 2:
        return [_bound(term.kids[0], term.kids[1], ("<" in term.text) == truth, ("=" in term.text) == truth)]
    claims = _condition(term)
    return claims if truth else negated(claims)


def _bound(left: Term, right: Term, below: bool, inclusive: bool) -> Claim:
    if _plainness(left) > _plainness(right):
        left, right, below = right, left, not below
    if below and called(left).lower() in ("abs", "fabs") and left.kind == "call":
        gap = left.kids[1] if len(left.kids) > 1 else next(iter(left.kids[0].kids), NOTHING)
        if gap.is_op("-") and len(gap.kids) == 2:
            return equal(gap.kids[0], gap.kids[1], widest(right))[0]
    if not below and right.text == ("0" if inclusive else "-1") and (search := _search(left)):
        return search
    if left.is_op("len") and not below and (least := amount(right)) is not None and least <= inclusive:
        return Claim("truthy", left.kids[0] if least == inclusive else TRUE)  # no length is negative
    return Claim("below" if below else "above", left, right, slack=float(inclusive))


def _condition(term: Term) -> list[Claim]:
    if term.kind == "op" and len(term.kids) == 2:
        left, right = term.kids
        match term.text:
            case "==" | "!=":
                return equal(left, right) if term.text == "==" else negated(equal(left, right))
            case "in" | "not in":
                choice = right.kind == "list" and _plainness(left) < 2
                claims = [Claim("either", left, right) if choice else Claim("has", right, left)]
                return claims if term.text == "in" else negated(claims)
            case "instanceof" | "=~":
                return [Claim("type" if term.text == "instanceof" else "has", left, right)]
    if term.kind == "call":
        relation, flipped = relation_of(called(term))
        given = list(term.kids[1:])
        if term.kids[0].kind == "attr" and len(positional(term)) < 2:
            given.insert(0, term.kids[0].kids[0])
        if relation in ("equal", "close", "type", "has") and len(given) > 1 and words_of(called(term)) != ["is"]:
            return matcher(called(term), given[0], given[1:])
        if dotted(term) in ("errors.Is", "errors.As") and len(given) == 2:
            return [Claim("equal" if called(term) == "Is" else "type", given[0], given[1])]
        if words_of(called(term)) == ["is", "empty"] and given:
            return [Claim("falsy", given[0])]
        if called(term) == "any" and (listing := _alternatives(term.kids[-1])):
            return [listing]
        if relation == "null" and given:
            return [Claim("differs" if flipped else "equal", given[0], NULL)]
    return [Claim("truthy", term)]


def _alternatives(generator: Term) -> Claim | None:
    """`word in text for word in ("a", "b")`, of which `any` accepts either."""
    if len(generator.kids) != 2 or generator.kids[1].kind != "clause":
        return None
    condition, items = generator.kids[0], generator.kids[1].kids[-1]
    return Claim("either", condition, items) if items.kind == "list" and is_data(items) else None


def relation_of(name: str) -> tuple[str, bool]:
    """What a matcher's name means, and whether it is negated."""
    words = set(words_of(name))
    flipped = not _NEGATIONS.isdisjoint(words)
    for relation, known in _VOCABULARY:
        if not known.isdisjoint(words):
            return relation, flipped
    return "other" if words - _FILLERS - _NEGATIONS else "plain", flipped


def matcher(name: str, actual: Term, given: Sequence[Term]) -> list[Claim]:
    relation, flipped = relation_of(name)
    if words_of(name)[-2:] in (["one", "of"], ["any", "of"]) and given and not flipped:
        return [Claim("either", actual, listed(given) if given[1:] else given[0])]
    if relation == "error":  # in Go and Node an error is a value: Error(err), NoError(err), ifError(err), ErrorIs(...)
        relation, flipped = ("equal", flipped) if has_word(name, ("is",)) else ("null", flipped == (name == "ifError"))
    claims = _matched(relation, name, actual, given)
    return negated(claims) if flipped else claims


def _matched(relation: str, name: str, actual: Term, given: Sequence[Term]) -> list[Claim]:
    if relation != "equal":
        given = [term for term in given if not _is_a_time_out(term)]
    plain = [term for term in given if term.kind != "pair"]
    expected = plain[0] if plain else Term("map", "", given) if given else NOTHING
    match relation:
        case "true" | "false":
            return holds(actual, relation == "true")
        case "null" | "exists":
            return [Claim("equal" if relation == "null" else "differs", actual, NULL)]
        case "plain" | "equal" if not given:
            return holds(actual)
        case "plain" | "equal":
            return equal(actual, listed(plain) if has_word(name, ("exactly",)) and len(plain) > 1 else expected)
        case "single":
            return equal(op("len", actual), number(1))
        case "length":
            return equal(op("len", actual), expected)
        case "close":
            return equal(actual, expected, _tolerance(name, expected, given, plain[1] if plain[1:] else None))
        case "above" | "below":
            return [
                _bound(actual, expected, relation == "below", bool({"equal", "least", "most"} & set(words_of(name))))
            ]
        case "snapshot" if given and has_word(name, ("inline",)):
            return equal(actual, plain[-1] if plain else expected)
        case "has" if actual.kind == "list" and is_data(actual) and _plainness(expected) < 2:
            return [Claim("either", expected, actual)]  # expect([200, 404]).toContain(status)
        case "type" | "has":
            return [Claim(relation, actual, listed(plain) if "Property" in name else expected)]
    return [Claim(relation, actual, listed(given) if given else NOTHING)]


def _is_a_time_out(option: Term) -> bool:
    """How long a browser's matcher waits is no part of what it expects."""
    return keyed([option], "timeout") is not None and (option.kind == "pair" or len(option.kids) == 1)


def _tolerance(name: str, expected: Term, given: Sequence[Term], third: Term | None) -> float | None:
    if name in ("toBeCloseTo", "assertAlmostEqual", "assertAlmostEquals", "assert_almost_equal"):
        if (delta := keyed(given, "delta")) is not None:
            return widest(delta)
        chosen = keyed(given, "places", "decimal") or third
        places = amount(chosen) if chosen else 2 if name == "toBeCloseTo" else 7
        return None if places is None else digits(places)
    relative = keyed(given, "rel_tol", "rtol", "max_relative")
    if has_word(name, ("epsilon", "allclose")) or called(third or NOTHING) == "withPercentage":
        relative, third = relative or third, None
    return _slack(expected, keyed(given, "abs_tol", "atol", "epsilon") or third, relative, 1e-9)
