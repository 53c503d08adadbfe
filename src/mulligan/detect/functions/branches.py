"""The branches of a file that compare with literals: which values each lets in, and the constant that it gives.

A pair of literals in a table counts as a branch too.
"""

from __future__ import annotations

import re
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from mulligan.detect.functions.tokens import Token, Tokens, Value, spelled, split, unwrapped
from mulligan.detect.languages import language_named
from mulligan.detect.syntax.literals import vocabulary
from mulligan.detect.syntax.parsing import line_of, parts, walk
from mulligan.knowledge.languages import LANGUAGES

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ast_grep_py import SgNode

_IF = r"(else_?|els)?if(_\w+)?|(ternary|conditional)(_expression)?"
_SKIMMED_ARMS = ("case_statement", "case_clause", "when_entry", "switch_entry")
_ARMS = {*_SKIMMED_ARMS, *(kind for grammar in LANGUAGES for kind in language_named(grammar).syntax.ARMS)}
_FUNCTION = r"(\w+_)?(function|method|func)(_(definition|declaration|item|expression|literal))?"
_PAIRS = vocabulary("pair array tuple_expression initializer_list array_element_initializer keyed_element")
_ARM_OPENINGS = vocabulary("case when")
_ARM_SIGNS = vocabulary(": => -> then")
_RANGE_SIGNS = vocabulary(".. ..= ... ..< until")
_EQUAL, _UNEQUAL = vocabulary("== ==="), vocabulary("!= !== ~=")
_COMPARES_TEXT = r"(?i)equal|\beq\b|cmp|compare"
_LONGEST_PAIR = 300  # characters
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
# What may stand around the constant that a branch gives.
_TRIMMINGS = vocabulary("""
    return yield break then end { } ( ) ; , . :: nil null Ok Some String from to_string to_owned into Promise resolve
""")


class Span(NamedTuple):
    """The values of one expression that a condition lets in. For equality, both ends are that value."""

    subject: str
    low: Value
    high: Value
    excluded: frozenset[Value] = frozenset()  # the ends that are open

    @property
    def is_exact(self) -> bool:
        return self.low == self.high

    def admits(self, value: Value) -> bool:
        if isinstance(value, bool) or isinstance(self.low, bool):
            return value is self.low
        if isinstance(value, str) or isinstance(self.low, str) or isinstance(self.high, str):
            return value == self.low
        return self.low <= value <= self.high and value not in self.excluded


class Branch(NamedTuple):
    spans: tuple[Span, ...]  # all must hold; each side of an `or` is a branch of its own
    answer: Value | None  # None if it does more than give a constant
    line: int
    scope: int  # where the function around it starts


def branches_of(root: SgNode) -> list[Branch]:
    tokens = Tokens(root.text())
    found = []
    for node in walk(root):
        for condition, body, subject in _choices(tokens, node):
            around = _conditions_around(tokens, node)
            scope = next((each for each in node.ancestors() if re.fullmatch(_FUNCTION, each.kind())), root)
            for way in _ways(condition, subject):
                if spans := _joined([*way, *around]):
                    found.append(Branch(spans, _answer(body), line_of(node), scope.range().start.index))
    return found


def _choices(tokens: Tokens, node: SgNode) -> Iterator[tuple[list[Token], list[Token], str]]:
    """A condition or a pattern, what is done if it holds, and what a pattern is matched against."""
    if node.kind() in _ARMS:
        yield from _arm(tokens, node)
    elif node.kind() in _PAIRS and len(members := parts(node)) == 2 and len(node.text()) <= _LONGEST_PAIR:
        key, value = map(tokens.of, members)
        if len(key) == 1:
            yield key, value, ""
    elif sides := _sides(node):
        condition = unwrapped(tokens.of(sides[0]))
        yield condition, tokens.of(sides[1]), ""
        otherwise = node.field("alternative")
        if otherwise is not None and len(split(condition, _UNEQUAL)) == 2 and len(split(condition, ("&&", "||"))) == 1:
            equal = [token._replace(text="==") if token.text in _UNEQUAL else token for token in condition]
            yield equal, [token for token in tokens.of(otherwise) if token.text != "else"], ""


def _sides(node: SgNode) -> tuple[SgNode, SgNode] | None:
    """The condition of an `if` or a ternary, and what it guards."""
    condition = node.field("condition") if re.fullmatch(_IF, node.kind()) else None
    if condition is None:
        return None
    later = (each for each in parts(node) if each.range().start.index >= condition.range().end.index)
    body = node.field("consequence") or node.field("body") or next(later, None)
    return None if body is None else (condition, body)


def _arm(tokens: Tokens, arm: SgNode) -> Iterator[tuple[list[Token], list[Token], str]]:
    words = tokens.of(arm)
    pattern = split(words, _ARM_SIGNS)[0]
    body = words[len(pattern) + 1 :]
    pattern = [token for token in pattern if token.text not in _ARM_OPENINGS]
    heads = (outer.field(name) for outer in arm.ancestors()[:2] for name in ("value", "condition", "subject"))
    head = next(filter(None, heads), None)
    yield split(pattern, ("if",))[-1], body, spelled(tokens.of(head)) if head else ""


def _conditions_around(tokens: Tokens, node: SgNode) -> list[Span]:
    """Two nested one-sided conditions make a range."""
    for inner, outer in zip([node, *node.ancestors()], node.ancestors()[:3], strict=False):
        if (sides := _sides(outer)) and sides[1] == inner:
            ways = _ways(tokens.of(sides[0]), "")
            return [span for span in ways[0] if not span.is_exact] if len(ways) == 1 else []
    return []


def _ways(condition: list[Token], subject: str) -> list[list[Span]]:
    """The ways in which it can hold. What is not understood is left out, so a way may let in less than it says."""
    condition = unwrapped(condition)
    if len(either := split(condition, ("||", "or", "|", ","))) > 1:
        return [way for each in either for way in _ways(each, subject)]
    if len(both := split(condition, ("&&", "and"))) > 1:
        each_part = (_ways(each, subject) for each in both)
        return [[span for ways in each_part if len(ways) == 1 for span in ways[0]]]
    return [list(_spans(condition, subject))]


def _spans(atom: list[Token], subject: str) -> Iterator[Span]:
    texts = [token for token in atom if isinstance(token.value, str)]
    is_negated = any(token.text in _UNEQUAL for token in atom)
    if len(atom) == 1 and atom[0].value is not None:
        yield Span(subject, atom[0].value, atom[0].value)
    elif len(texts) == 1 and re.search(_COMPARES_TEXT, spelled(atom)) and not is_negated:
        text = str(texts[0].value)
        yield Span(spelled([token for token in atom if token not in texts]), text, text)
    for low, dots, high in zip(atom, atom[1:], atom[2:], strict=False):
        if dots.text in _RANGE_SIGNS and isinstance(low.value, int | float) and isinstance(high.value, int | float):
            yield Span(subject, low.value, high.value)
    for sign in (*_EQUAL, *_MIRRORED):
        if len(sides := split(atom, (sign,))) == 2 and not (texts and re.search(_COMPARES_TEXT, spelled(atom))):
            yield from _compared(sides[0], sign, sides[1])
            yield from _compared(sides[1], _MIRRORED.get(sign, sign), sides[0])


def _compared(left: list[Token], sign: str, right: list[Token]) -> Iterator[Span]:
    value = right[0].value if len(right) == 1 else None
    if value is None:
        return
    if sign in _EQUAL:
        yield Span(spelled(left), value, value)
    elif not isinstance(value, str):
        low, high = (value, inf) if sign.startswith(">") else (-inf, value)
        yield Span(spelled(left), low, high, frozenset(() if sign.endswith("=") else (value,)))


def _joined(spans: list[Span]) -> tuple[Span, ...]:
    """One for each subject."""
    joined: dict[str, Span] = {}
    for span in spans:
        other = joined.get(span.subject, span)
        if not isinstance(span.low, str) and not isinstance(other.low, str):
            span = Span(
                span.subject, max(span.low, other.low), min(span.high, other.high), span.excluded | other.excluded
            )
        joined[span.subject] = span
    return tuple(joined.values())


def _answer(body: list[Token]) -> Value | None:
    """The one literal that it returns, yields or assigns."""
    signs = [at for at, token in enumerate(body) if token.text == "="]
    is_one_assignment = len(signs) == 1 and all(token.text not in ("(", ";") for token in body[: signs[0]])
    rest = [token for token in (body[signs[0] + 1 :] if is_one_assignment else body) if token.text.strip()]
    rest = [token for token in rest if token.text not in _TRIMMINGS]
    beside_no_error = len(rest) == 2 and rest[1].value is True
    return rest[0].value if len(rest) == 1 or beside_no_error else None
