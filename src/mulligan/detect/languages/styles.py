"""The three ways in which frameworks lay out an assertion."""

from __future__ import annotations

from collections.abc import Sequence

from mulligan.detect.languages.claims import FAILS, Claim, equal, holds, is_data, matcher, negated, relation_of
from mulligan.detect.syntax.amounts import widest
from mulligan.detect.syntax.terms import NOTHING, Term, called, links, listed
from mulligan.knowledge.identifiers import words_of


def classic(name: str, given: Sequence[Term], *, expected_first: bool = False) -> list[Claim]:
    """`assertEqual(a, b)` and its kin."""
    relation, _ = relation_of(name)
    words = words_of(name)
    if "fail" in words or "flunk" in words or "unreachable" in words:
        return [FAILS]
    if not given:
        return [Claim("other", Term("name", name))]
    if relation == "raises":
        usual = given[1 if expected_first else 0 :][:1]
        action = next(iter([term for term in given if term.kind == "func"] or usual), None)
        rest = [term for term in given if term is not action]
        return matcher(name, action or NOTHING, rest)
    if relation == "other":
        return [Claim("other", listed([Term("name", name), *given]))]
    if relation == "plain" and "is" not in words:
        return matcher(name, given[0], ())  # assert(condition, message)
    if len(given) > 1 and relation in ("equal", "close", "type", "has", "plain"):
        swap = words[-1] == "in" if relation == "has" and not expected_first else expected_first
        if swap and not (relation == "has" and is_data(given[1]) and not is_data(given[0])):
            given = [given[1], given[0], *given[2:]]
    return matcher(name, given[0], given[1:])


def fluent(actual: Term, chain: Sequence[tuple[str, Sequence[Term]]]) -> list[Claim]:
    """The matchers after `expect(actual)` or `assertThat(actual)`."""
    claims: list[Claim] = []
    flipped, waiting = False, None
    for at, (name, given) in enumerate(chain):
        relation, negative = relation_of(name)
        final = at == len(chain) - 1
        if name in ("as", "describedAs", "withFailMessage", "withMessage", "Because", "resolves", "eventually"):
            continue
        if relation in ("close", "plain") and words_of(name)[-1:] == ["within"] and len(given) == 1:
            if claims:
                claims[-1].slack = widest(given[0])  # Is.EqualTo(1).Within(0.1)
            else:
                waiting = given[0]  # be_within(0.1).of(1)
        elif waiting is not None and given:
            claims += equal(actual, given[0], widest(waiting))
        elif name == "rejects" and not final:
            claims.append(Claim("raises", actual, listed(chain[-1][1]) if chain[-1][1] else NOTHING))
            break
        elif not given and not final and relation in ("plain", "other", "has", "length"):
            flipped ^= negative
        else:
            found = matcher("type" if name in ("a", "an") else name, actual, given)
            claims += negated(found) if flipped else found
    return claims


def nested(actual: Term, wanted: Term) -> list[Claim]:
    """A matcher passed as a value: `is(not(equalTo(1)))`, `Is.Not.Null`, `eq(1)`."""
    chain = links(wanted)
    name, given = chain[0]
    if not name:
        return equal(actual, wanted)
    if len(chain) == 1 and len(given) == 1 and name.lower() in ("is", "not", "be"):
        inside = given[0]
        if inside.is_op("<", "<=", ">", ">=", "=="):
            return holds(inside.having([actual, inside.kids[-1]]))
        known = inside.kind == "call" and relation_of(called(inside))[0] != "other"
        claims = nested(actual, inside) if known else equal(actual, inside)
        return negated(claims) if name.lower() == "not" else claims
    return fluent(actual, chain)
